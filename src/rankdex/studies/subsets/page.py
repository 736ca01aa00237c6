"""The study's report. Every verdict is worked out from the results."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from rankdex.core.subsets.criteria import CRITERIA
from rankdex.report.plots import logarithmic, panel, svg
from rankdex.studies.page import Block, Cell, Heading, Plot, Points, TableBlock
from rankdex.studies.plots import with_legend
from rankdex.studies.subsets.designs import DESIGNS, draw_tables
from rankdex.studies.subsets.every_subset import RULES, all_subsets, choices, tabulate
from rankdex.studies.subsets.measures import EACH_SUBSET
from rankdex.studies.subsets.results import SubsetMeans
from rankdex.studies.winner import CLEAR, winner

TITLE = "Wang's rule Δ* against the usual subset criteria"
LABELS = {name: criterion.label for name, criterion in CRITERIA.items()} | {"oracle_delta": "Δ", "full": "full fit"}
PAPERS_RIVALS = ("cp", "sp", "press")
ERRORS = {
    "kept_error": "Squared error of the kept coefficients",
    "error_per_kept": "Squared error per kept coefficient",
    "whole_error": "Squared error of the whole vector",
}


def subsets_page(results: SubsetMeans) -> list[Block]:
    return [
        "The rule of Wang Zhengming (A new rule to select the best regression equations) "
        "keeps the subset whose coefficients it expects to gain most from dropping the other columns. Δ is "
        f"that gain, from the true β and σ; Δ* estimates it from the data. Each setting has {results.count:,} draws "
        f"(seed {results.seed}), and ± is the Monte Carlo error. A difference is clear when it is "
        f"{CLEAR} times its own error on the same draws.",
        Heading("Which rule wins"),
        Points([_best_rule(results, metric) for metric in ERRORS]),
        Heading("Where Δ* wins and where it loses"),
        Points(list(_findings(results))),
        Heading("Designs"),
        Points([(f"{d.title}.", f"X is {d.about}; β = ({', '.join(map(_plain, d.beta))}).") for d in DESIGNS.values()]),
        "As in the paper, there is no intercept and columns keep their units. Every rule keeps at least one column.",
        Heading("Errors of the coefficients"),
        "A dropped coefficient is estimated as 0. Bold green: clearly smaller than under Δ*, which loses there.",
        *(block for metric in ERRORS for block in (_error_plot(results, metric), _error_table(results, metric))),
        Heading("How well Δ* tracks Δ"),
        _tracking_table(results),
        Heading("Theorem 1"),
        *_theorem(results),
        Heading("One draw, laid out as in the paper"),
        *_one_draw(results),
    ]


def _best_rule(results: SubsetMeans, metric: str) -> tuple[str, str]:
    rules = [rule for rule in RULES if rule in CRITERIA]  # Δ needs the truth, and the full fit chooses nothing
    means = {LABELS[rule]: _across(results, rule, metric) for rule in rules}
    return winner(ERRORS[metric].lower(), means)


def _findings(results: SubsetMeans) -> Iterator[tuple[str, str]]:
    yield (
        "The kept coefficients.",
        "The paper claims that they are more accurate than under Cp, Sp or PRESS. " + _verdict(results, "kept_error"),
    )
    yield (
        "Per kept coefficient.",
        "A sum over fewer coefficients is smaller for that reason alone. " + _verdict(results, "error_per_kept"),
    )
    dropped = {rule: _across(results, rule, "drops_largest")[:: len(results.sigmas)].max() for rule in ("delta", "cp")}
    yield (
        "The whole vector.",
        f"Δ* ignores what it drops. At σ = {_plain(results.sigmas[0])} it drops the largest coefficient in up to "
        f"{dropped['delta']:.0%} of a design's draws (Cp: {dropped['cp']:.0%}). " + _verdict(results, "whole_error"),
    )
    claimed, true = (_across(results, "delta", metric) for metric in ("claimed_delta", "true_delta"))
    same, ranks = (_across(results, "delta", metric) for metric in ("same_as_oracle", "rank_corr_with_oracle"))
    yield (
        "Δ* as an estimate of Δ.",
        f"Their rank correlation over the subsets is {ranks.min():.2f} to {ranks.max():.2f}, and they pick the same "
        f"subset in {same.min():.0%} to {same.max():.0%} of draws. The winner's Δ* overstates its true Δ in "
        f"{np.sum(claimed > true)} of {len(true)} settings, and that true Δ averages a loss in {np.sum(true < 0)}.",
    )


def _verdict(results: SubsetMeans, metric: str) -> str:
    wins: dict[str, Any] = {}
    losses: dict[str, Any] = {}
    for design in DESIGNS:
        leads = np.array([_lead(results, design, rule, metric) for rule in PAPERS_RIVALS])
        wins[design], losses[design] = (leads > 0).all(axis=0), (leads < 0).any(axis=0)
    won, lost = _where(results, wins), _where(results, losses)
    against_bic = np.concatenate([_lead(results, design, "bic", metric) for design in DESIGNS])
    return (
        f"Δ* clearly beats Cp, Sp and PRESS in {won}. It loses to one or more of them in {lost}. BIC, which the paper "
        f"does not try, clearly beats Δ* in {np.sum(against_bic < 0)} of {len(against_bic)} settings, and "
        f"clearly loses to it in {np.sum(against_bic > 0)}."
    )


def _lead(results: SubsetMeans, design: str, rule: str, metric: str) -> np.ndarray:
    """For each σ, 1 where Δ* clearly has the smaller error on the same draws, −1 where the other rule has, or 0."""
    key = design, rule, f"{metric}_over_delta"
    return np.sign(results.mean[key]) * (np.abs(results.mean[key]) > CLEAR * results.error[key])


def _where(results: SubsetMeans, settings: dict[str, np.ndarray]) -> str:
    places = [
        f"{DESIGNS[design].title} at "
        + ("every σ" if mask.all() else "σ = " + ", ".join(map(_plain, np.compress(mask, results.sigmas))))
        for design, mask in settings.items()
        if mask.any()
    ]
    count = f"{sum(mask.sum() for mask in settings.values())} of {len(DESIGNS) * len(results.sigmas)} settings"
    return f"{count} ({'; '.join(places)})" if places else "no setting"


def _across(results: SubsetMeans, method: str, metric: str) -> np.ndarray:
    return np.concatenate([results.mean[design, method, metric] for design in DESIGNS])


def _error_plot(results: SubsetMeans, metric: str) -> Plot:
    panels: list[str] = []
    for name, design in DESIGNS.items():
        axes = panel(design.title, "σ", "error ÷ the full fit's")
        for rule in RULES[:-1]:
            ratios = results.mean[name, rule, metric] / results.mean[name, "full", metric]
            axes.plot(results.sigmas, ratios, label=LABELS[rule], linewidth=1.8 if rule == "delta" else 1)
        axes.axhline(1, color="#888888", linewidth=0.8, marker="")
        logarithmic(axes, "x", results.sigmas)
        low, high = axes.dataLim.intervaly
        decades = 10.0 ** np.arange(np.log10(low) // 1, np.log10(high) + 1)
        logarithmic(axes, "y", None if high < 50 * low else list(decades))
        panels.append(with_legend(axes))
    return Plot(f"{ERRORS[metric]}, beside the full fit's. Lower is better.", panels)


def _error_table(results: SubsetMeans, metric: str) -> TableBlock:
    def cell(design: str, rule: str, at: int) -> Cell:
        mean, error = _estimate(results, (design, rule, metric), at)
        beats = rule != "delta" and _lead(results, design, rule, metric)[at] < 0
        size = f"\nkeeps {results.mean[design, rule, 'size'][at]:.1f}" if metric == "kept_error" else ""
        return Cell(mean, error + size, "good" if beats else "")

    rows: list[list[Cell | str]] = [
        [*labels, *(cell(design, rule, at) for rule in RULES)] for design, at, labels in _settings(results)
    ]
    return TableBlock(f"{ERRORS[metric]}.", ["design", "σ", *(LABELS[rule] for rule in RULES)], rows, labels=2)


def _tracking_table(results: SubsetMeans) -> TableBlock:
    columns = {
        "rank correlation": ("delta", "rank_corr_with_oracle"),
        "same subset": ("delta", "same_as_oracle"),
        "winner's Δ*": ("delta", "claimed_delta"),
        "winner's true Δ": ("delta", "true_delta"),
        "gain seen": ("delta", "gain"),
        "best Δ": ("oracle_delta", "true_delta"),
    }
    return _means_table(
        results,
        "The rank correlation is over all subsets of one draw. The gain seen is the full fit's squared error on the "
        "columns that Δ* keeps, less the subset fit's.",
        columns,
    )


def _theorem(results: SubsetMeans) -> Iterator[Block]:
    identities = {"full_fit": "E‖b_P − β_P‖² = σ² tr(D⁻¹) + σ²s", "kept": "E‖b̃ − β_P‖² = σ² tr(D⁻¹) + ‖Tβ_R‖²"}
    panels, largest = [], 0.0
    for side, identity in identities.items():
        theory, seen = (results.mean["wang", EACH_SUBSET, f"{side}_{part}"] for part in ("theory", "error"))
        errors = results.error["wang", EACH_SUBSET, f"{side}_error"]
        largest = max(largest, float(np.max(np.abs(seen - theory) / errors)))
        axes = panel(identity, "by the theorem", "simulated")
        axes.plot([theory.min(), theory.max()], [theory.min(), theory.max()], color="#888888", linewidth=0.8, marker="")
        axes.plot(theory.ravel(), seen.ravel(), linestyle="", markersize=2.5)
        decades = 10.0 ** np.arange(np.ceil(np.log10(theory.min())), np.log10(theory.max()), 2)
        for which in "xy":
            logarithmic(axes, which, list(decades))
        panels.append(svg(axes))
    yield (
        "The theorem gives the expected squared error of a fixed subset's coefficients, in the full fit and in the "
        f"subset's own. On Wang's design, over both identities, all {theory.shape[1]} subsets and every σ, the largest "
        f"gap between simulation and theory is {largest:.1f} Monte Carlo errors."
    )
    yield Plot("Wang's design: one point for each subset and σ.", panels)
    yield _means_table(
        results,
        "Simulated ÷ theoretical squared error, averaged over the subsets. The theorem says 1.",
        {"full fit": ("theorem_1", "full_fit_ratio"), "subset fit": ("theorem_1", "kept_ratio")},
    )


def _one_draw(results: SubsetMeans) -> Iterator[Block]:
    beta, sigmas = np.array(DESIGNS["wang"].beta), np.array(results.sigmas)[[len(results.sigmas) // 2]]
    x, y = draw_tables("wang", sigmas, results.seed, range(1))
    table = tabulate(x, y, beta, sigmas)
    rows = [["true β", "", "", *map(_plain, beta), "", ""]]
    for rule in RULES:
        number = choices(table, rule).item()
        kept, coef = all_subsets(len(beta))[number], np.zeros(len(beta))
        coef[kept] = np.linalg.lstsq(x[0][:, kept], y[0, :, 0])[0]
        rows.append(
            [
                LABELS[rule],
                ", ".join(map(str, np.flatnonzero(kept) + 1)),
                _digits(table[rule][0, 0, number], 4) if rule in table else "",
                *(f"{weight:.4f}".replace("-", "−") if weight else "" for weight in coef),
                *(_digits(table[error][0, 0, number]) for error in ("kept_error", "whole_error")),
            ]
        )
    header = ["rule", "keeps", "value", *(f"b{j + 1}" for j in range(len(beta))), "kept error", "whole error"]
    yield TableBlock(f"The first draw of Wang's design, at σ = {_plain(sigmas[0])}.", header, rows, labels=2)
    yield (
        "In the paper's own draw, Cp and Sp keep columns 1, 3, 4, 6; Δ* keeps 1, 3, 6 (0.01682); and Δ keeps "
        "1, 2, 3, 6 (0.01696). It gives neither that draw's Y nor its σ, so the draw cannot be repeated."
    )


def _means_table(results: SubsetMeans, caption: str, columns: dict[str, tuple[str, str]]) -> TableBlock:
    rows: list[list[Cell | str]] = [
        [*labels, *(Cell(*_estimate(results, (design, *key), at)) for key in columns.values())]
        for design, at, labels in _settings(results)
    ]
    return TableBlock(caption, ["design", "σ", *columns], rows, labels=2)


def _settings(results: SubsetMeans) -> Iterator[tuple[str, int, list[str]]]:
    for name, design in DESIGNS.items():
        for at, sigma in enumerate(results.sigmas):
            yield name, at, [design.title, _plain(sigma)]


def _estimate(results: SubsetMeans, key: tuple[str, str, str], at: int) -> tuple[str, str]:
    mean = results.mean[key][at]
    return _digits(mean), f"± {_digits(results.error[key][at], beside=mean)}"


def _digits(value: float, digits: int = 3, beside: float | None = None) -> str:
    """With no exponent, to the place of a number's significant digits: its own, or another's. A leading 1 is free."""
    size = abs(value if beside is None else beside)
    decimals = digits - 1 - int(np.floor(np.log10(size / 2))) if size > 1e-15 else 0
    return f"{value:.{max(decimals, 0)}f}".replace("-", "−")


def _plain(value: float) -> str:
    return f"{value:g}".replace("-", "−")
