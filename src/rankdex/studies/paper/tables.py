"""Tables 1 to 4 and Figure 1."""

from collections.abc import Iterator

import numpy as np

from rankdex.report.plots import COLOURS, panel, svg
from rankdex.studies.page import Cell, Plot, TableBlock
from rankdex.studies.paper.published import EQUATIONS, TOBIT_MODELS, excess, published
from rankdex.studies.results import Setting, StudyResults, judged

RATES = {"tpr": "tpr", "fpr": "fpr", "tpr_cutoff": "tpr, cut-off", "fpr_cutoff": "fpr, cut-off"}


def tables(results: StudyResults, design: str) -> Iterator[TableBlock]:
    settings = [each for each in results.settings if each.design == design]
    tobit = [each for each in settings if each.model in TOBIT_MODELS]
    added = [each for each in settings if each.model not in EQUATIONS]
    parts = [
        (tobit, "Table 1", "Table 2", "the Tobit models"),
        (
            [each for each in settings if each not in tobit + added],
            "Table 3",
            "Table 4",
            "the sine and exponential models",
        ),
        (added, "Added models", "Added models", "models that are not in the paper"),
    ]
    for columns, first, second, models in parts:
        if not columns:
            continue
        header = ["method", *map(str, columns)]
        rows = [[method, *(_cell(results, each, method, "corr") for each in columns)] for method in results.methods]
        yield TableBlock(f"{first}, {design} design. Correlation with the true index on {models}.", header, rows)
        rows = [
            [method, label, *(_cell(results, each, method, rate) for each in columns)]
            for method in results.methods
            if _selects(results, method)
            for rate, label in RATES.items()
            if any(results.get(each, method, rate) for each in columns)
        ]
        if rows:
            caption = f"{second}, {design} design. Shares of true (tpr) and idle (fpr) columns selected on {models}."
            yield TableBlock(caption, ["method", "rate", *header[1:]], rows, labels=2)


def stem_plots(results: StudyResults) -> Iterator[Plot]:
    """The first replication of the widest Tobit setting, or else of the first setting."""
    setting = max(results.settings, key=lambda each: each == ("orthonormal", "tobit", 60))
    example = results.settings[setting]
    beta = np.array(example.beta)
    vectors = {"β, the truth": beta / (np.linalg.norm(beta) or 1.0)}
    for method, title in (("rank_ols", "βn0, rank_ols"), ("rank_l1", "βn, rank_l1")):
        if method in example.coefs:
            vectors[title] = np.array(example.coefs[method])
    reach = 1.1 * max(0.5, *(np.abs(vector).max() for vector in vectors.values()))
    panels = []
    for title, vector in vectors.items():
        axes = panel(title, "column", "weight", height=2.5)
        axes.axhline(0, color="#8794a1", linewidth=0.8)
        for shown, colour in ((beta != 0, COLOURS[0]), (beta == 0, COLOURS[1])):
            columns = np.flatnonzero(shown & (vector != 0))
            axes.vlines(columns + 1, 0, vector[columns], color=colour, linewidth=1)
            axes.plot(columns + 1, vector[columns], linestyle="", marker="o", markersize=3, color=colour)
        axes.set(xlim=(0, len(beta) + 1), ylim=(-reach, reach))
        panels.append(svg(axes))
    yield Plot(
        f"Figure 1. The first replication of {setting}, {setting.design} design, each direction at length 1. "
        "True columns are blue and idle ones orange; an exact zero has no stem.",
        panels,
    )


def _selects(results: StudyResults, method: str) -> bool:
    """Whether a method ever leaves an idle column out of a fit that did not fail."""
    rates = ((results.get(each, method, "fpr"), results.metrics[each, method, "failed"]) for each in results.settings)
    return any(rate and rate.mean + failed.mean < 1 - 1e-9 for rate, failed in rates)


def _cell(results: StudyResults, setting: Setting, method: str, metric: str) -> Cell | str:
    found, figure = results.get(setting, method, metric), published(results, setting, method, metric)
    if found is None:
        return ""
    notes = [f"sd {found.sd:.3f}"] if metric == "corr" and found.sd is not None else []
    if figure:
        notes.append(f"paper {figure.mean:.4f}" + ("" if figure.sd is None else f" ({figure.sd:.3f})"))
    return judged(found.text(), "\n".join(notes), (excess(results, setting, method, metric) or 0) > 0)
