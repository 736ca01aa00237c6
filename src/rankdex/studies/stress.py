"""The page of the `stress` study: SparseIndex on hard links and noises, beside its targets."""

from collections import defaultdict
from typing import NamedTuple

from rankdex.report.plots import COLOURS, logarithmic, panel
from rankdex.studies.page import Block, Cell, Heading, Plot, Points, TableBlock
from rankdex.studies.plots import with_legend
from rankdex.studies.results import Setting, StudyResults, best_method, failure_blocks, judged, short, verdict

TITLE = "The stress study: SparseIndex on hard links and noises"
METHOD = "sparse_index"
EMPTY_UNDER_NULL = 0.95
EXACT_SELECTION = 0.8
INVENTED_SHAPES = 0.05


class Yardstick(NamedTuple):
    peer: float
    limit: float
    target: float


# Mean errors by model, n and p. The peers and limits were measured once, on up to 150 replications.
YARDSTICKS = {
    ("linear", 200, 100): Yardstick(0.0029, 0.0027, 0.0032),
    ("skewed", 200, 100): Yardstick(0.0034, 0.0027, 0.0032),
    ("cauchy", 200, 100): Yardstick(0.0068, 0.0009, 0.0020),
    ("outliers", 200, 100): Yardstick(0.0094, 0.0005, 0.0010),
    ("censored", 200, 100): Yardstick(0.0042, 0.0014, 0.0020),
    ("ordinal", 200, 100): Yardstick(0.0028, 0.0019, 0.0024),
    ("binary", 200, 100): Yardstick(0.0097, 0.0050, 0.0070),
    ("wide", 200, 2000): Yardstick(0.0014, 0.0009, 0.0012),
    ("square", 400, 50): Yardstick(0.94, 0.0001, 0.0010),
    ("sine", 400, 50): Yardstick(0.13, 0.0001, 0.0020),
    ("spread", 1000, 50): Yardstick(0.90, 0.0011, 0.0040),
}


def stress_page(results: StudyResults) -> list[Block]:
    indexed = [each for each in results.settings if results.get(each, results.methods[0], "error")]
    null = [each for each in results.settings if each not in indexed]
    blocks: list[Block] = [
        f"{results.replications:,} replications of each model, from seed {results.seed}. The columns are Gaussian, "
        "with correlation 0.5 between neighbours. The index u is a signed sum of five of them, unless the model "
        "gives another. It is scaled to sd 1, and e is standard normal noise. No method is told the model. "
        f"Made by: rankdex study stress --set replications={results.replications}",
        Points(best_method(results) + _findings(results, indexed, null) + _shapes(results)),
    ]
    if indexed:
        blocks += [Heading("Error of the index"), _errors(results, indexed), _plot(results, indexed)]
    return [*blocks, Heading("Selection"), _selection(results), *failure_blocks(results)]


def _yardstick(results: StudyResults, setting: Setting) -> Yardstick | None:
    known = YARDSTICKS.get((setting.model, results.settings[setting].n, setting.p))
    return known if setting.design == "autoregressive" else None


def _name(results: StudyResults, setting: Setting) -> str:
    return setting.model if len(results.designs) == 1 else f"{setting.model} ({setting.design})"


def _findings(results: StudyResults, indexed: list[Setting], null: list[Setting]) -> list[tuple[str, str]]:
    pairs = [(results.get(each, METHOD, "error"), _yardstick(results, each)) for each in indexed]
    known = [(found, yardstick) for found, yardstick in pairs if found and yardstick]
    models = defaultdict(list)
    for found, yardstick in known:
        models[verdict(found.mean - yardstick.target, found.error)].append(found.model)
    findings = []
    if known:
        met, beaten = models.pop("met", []), sum(found.mean < yardstick.peer for found, yardstick in known)
        text = "".join(
            f"{state[0].upper()}{state[1:]}: {', '.join(names)}. " for state, names in sorted(models.items())
        )
        text += f"Its error is below the best peer's on {beaten}."
        findings.append((f"SparseIndex meets its target on {len(met)} of {len(known)} models.", text))
    for empty in filter(None, (results.get(each, METHOD, "empty") for each in null)):
        text = f"The target of {EMPTY_UNDER_NULL:.0%} is {verdict(EMPTY_UNDER_NULL - empty.mean, empty.error)}."
        findings.append((f"On {empty.model}, with no index, it selects nothing in {empty.mean:.1%} of runs.", text))
    return findings


def _shapes(results: StudyResults) -> list[tuple[str, str]]:
    """How often curves and pairs are found where they are true, and invented where they are not."""
    if METHOD not in results.methods:
        return []
    findings = []
    exact = {
        _name(results, each): results.metrics[each, METHOD, "exact"].mean
        for each, about in results.settings.items()
        if about.index
    }
    if exact:
        lead = f"With curves or pairs, it picks exactly the true columns in {min(exact.values()):.0%} of runs or more."
        shares = ", ".join(f"{name} {share:.0%}" for name, share in exact.items())
        findings.append((lead, f"By model: {shares}. The target is {EXACT_SELECTION:.0%}."))
    invented = [
        results.metrics[each, METHOD, "nonlinear"] for each, about in results.settings.items() if not about.index
    ]
    if invented:
        worst = max(invented, key=lambda metric: metric.mean)
        lead = f"Where lines are true, it adds a curve or a pair in at most {worst.mean:.1%} of a model's runs."
        state = verdict(worst.mean - INVENTED_SHAPES, worst.error)
        where = f"That is on {worst.model}. " if worst.mean else ""
        findings.append((lead, f"{where}The target of {INVENTED_SHAPES:.0%} is {state}."))
    return findings


def _errors(results: StudyResults, settings: list[Setting]) -> TableBlock:
    rows = []
    for setting in settings:
        about, yardstick = results.settings[setting], _yardstick(results, setting)
        formula = about.formula + (f"\nu: {about.index}" if about.index else "")
        row: list[Cell | str] = [Cell(_name(results, setting), formula), f"{about.n} × {setting.p}"]
        for method in results.methods:
            found = results.metrics[setting, method, "error"]
            missed = method == METHOD and yardstick is not None and found.mean > yardstick.target
            row.append(judged(found.text(5), "", missed))
        rows.append(row + ([short(f"{value:.4f}") for value in reversed(yardstick)] if yardstick else [""] * 3))
    caption = (
        "Mean of 1 − correlation with the true index, ± its Monte Carlo error; an empty selection counts 1, and ✗ "
        "marks a missed target. The last two columns were measured once, on up to 150 replications, and not in this "
        "run: the limit is maximum likelihood told the true columns, link and noise, and the peer is the best of "
        "abess on y, abess on ranks and LassoCV."
    )
    return TableBlock(caption, ["model", "n × p", *results.methods, "target", "limit", "peer"], rows, labels=2)


def _plot(results: StudyResults, settings: list[Setting]) -> Plot:
    axes = panel("", "mean of 1 − correlation", "", height=1.2 + 0.27 * len(settings))
    places = range(len(settings))
    for method in sorted(results.methods, key=lambda method: method != METHOD):
        errors = [max(results.metrics[each, method, "error"].mean, 1e-6) for each in settings]
        axes.plot(errors, places, linestyle="", markersize=6, label=method)
    known = {place: found for place, each in enumerate(settings) if (found := _yardstick(results, each))}
    for name, marker, colour in (("target", "|", "black"), ("limit", "<", "#8794a1"), ("peer", "x", COLOURS[3])):
        values = [getattr(yardstick, name) for yardstick in known.values()]
        axes.plot(values, list(known), linestyle="", marker=marker, color=colour, markersize=6, label=name, zorder=1.9)
    logarithmic(axes, "x", [1e-4, 1e-2, 1])
    axes.set_yticks(places, [_name(results, each) for each in settings])
    axes.invert_yaxis()
    return Plot("The same errors. Further left is better.", [with_legend(axes)])


def _selection(results: StudyResults) -> TableBlock:
    columns = [(method, metric) for method in results.methods for metric in ("tpr", "fpr", "exact")]
    columns += [(METHOD, "nonlinear")] * (METHOD in results.methods)
    rows = [
        [_name(results, each)]
        + [short(found.text()) if (found := results.get(each, *column)) else "" for column in columns]
        for each in results.settings
    ]
    caption = (
        "Shares of the true columns (tpr) and of the idle ones (fpr) selected, of runs that select exactly the true "
        "ones, and of runs with a curve or a pair."
    )
    return TableBlock(caption, ["model", *map(" ".join, columns)], rows)
