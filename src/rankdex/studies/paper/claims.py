"""The plots of the paper's other claims, each with what it shows."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from rankdex.core.problem import Floats
from rankdex.studies.page import Block, Heading, Plot
from rankdex.studies.plots import logarithmic, panel, svg

GUIDE = {"marker": "", "color": "#5b6773", "linewidth": 1}


class Curve:
    """The replications of one series: `curve[measure]` has a row for each of `at` and a column for each replication."""

    def __init__(self, points: dict[float, list[dict[str, float]]]) -> None:
        self.at, self._points = np.array(list(points)), list(points.values())
        self.measures, self.replications = list(self._points[0][0]), len(self._points[0])

    def __getitem__(self, measure: str) -> Floats:
        return np.array([[each[measure] for each in point] for point in self._points])

    def mean(self, measure: str) -> Floats:
        return self[measure].mean(axis=1)

    def draw(self, axes: Any, measure: str, label: str, at: Floats | None = None) -> None:
        """The mean, in a band of two Monte Carlo errors."""
        at, mean = self.at if at is None else at, self.mean(measure)
        reach = 2 * self[measure].std(axis=1) / np.sqrt(max(self.replications - 1, 1))
        (line,) = axes.plot(at, mean, label=label, linewidth=1.3)
        axes.fill_between(at, mean - reach, mean + reach, color=line.get_color(), alpha=0.18, linewidth=0)


def claim_blocks(batches: Iterable[dict[str, Any]]) -> Iterator[Block]:
    points: dict[str, Any] = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for batch in batches:
        for series, at, measures in batch["points"]:
            points[batch["claim"]][series][at].append(measures)
    claims = {claim: {name: Curve(each) for name, each in series.items()} for claim, series in points.items()}
    if claims:
        replications = next(iter(claims["tolerance"].values())).replications
        yield Heading("The paper's other claims")
        yield f"Each point is the mean of {replications:,} replications, in a band of two Monte Carlo errors."
        for claim, blocks in (
            ("tolerance", _tolerance),
            ("growth", _growth),
            ("bound", _bound),
            ("variance", _variance),
        ):
            yield from blocks(claims[claim])


def _tolerance(curves: dict[str, Curve]) -> Iterator[Block]:
    yield Heading("Does C matter little?", 3)
    spans = []
    for name, curve in curves.items():
        corr = curve.mean("corr")[curve.at >= 1.5]
        spans.append(f"from {corr.max():.3f} to {corr.min():.3f} at {name}")
    name, curve = max(curves.items(), key=lambda item: item[1].mean("empty")[-1])
    yield (
        f"The paper reports little change for C from 1.5 to 2.5. Over that range the correlation runs {', '.join(spans)}. "
        f"At C = 2.5 and {name}, {curve.mean('empty')[-1]:.0%} of fits select nothing, as they must once the rank R² is "
        "below 1 − 1/C². Where p is near n, least squares overfits, its residual is small, and a larger C does less harm."
    )
    panels = []
    for measure, title in (("corr", "Correlation"), ("tpr", "True columns selected"), ("fpr", "Idle columns selected")):
        axes = panel(title, "C", measure)
        axes.axvline(1.6, linestyle=":", **GUIDE)
        for name, curve in curves.items():
            curve.draw(axes, measure, name)
        panels.append(svg(axes, legend=True))
    yield Plot("rank_l1 on tobit, orthonormal design, n = 100. The dotted line is the paper's C = 1.6.", panels)


def _growth(curves: dict[str, Curve]) -> Iterator[Block]:
    yield Heading("Theorem 2.1: the error of βn0 as n and p grow", 3)
    panels, ratios = [], []
    for name, curve in curves.items():
        n, p, error = curve.at, curve.mean("p"), curve.mean("error")
        ratios.append([error / (p / np.sqrt(n)), error / np.sqrt(p / n)])
        axes = panel(name, "n", "‖βn0 − β0‖")
        curve.draw(axes, "error", "measured")
        for rate, label, style in ((p / np.sqrt(n), "p/√n", "--"), (np.sqrt(p / n), "√(p/n)", ":")):
            axes.plot(n, rate * error[0] / rate[0], linestyle=style, label=label, **GUIDE)
        logarithmic(axes, "x", n.tolist())
        logarithmic(axes, "y")
        panels.append(svg(axes, legend=True))
    loose, tight = np.concatenate(ratios, axis=1)
    yield (
        f"The theorem bounds the error by a constant times p/√n. The error divided by p/√n runs from {loose.max():.4f} "
        f"down to {loose.min():.4f}, and divided by √(p/n) from {tight.max():.4f} to {tight.min():.4f}. The rate with "
        "the steadier ratio describes the error; a ratio that falls marks a bound that holds but is loose."
    )
    yield Plot(
        "exp_inner, gaussian design, where β0 is known exactly. Both rates are drawn through the first point.", panels
    )


def _bound(curves: dict[str, Curve]) -> Iterator[Block]:
    yield Heading("Theorem 3.1: the error of βn against τ", 3)
    largest = max(curve["ratio"].max() for curve in curves.values())
    beyond = max(curve["ratio"][curve.at >= 1.6].max() for curve in curves.values())
    yield (
        f"The theorem bounds the error by a constant times τ, provided that β0 itself lies within τ. From C = 1.6 up, no "
        f"fit's error exceeds {beyond:.2f} τ. Nearer C = 1, τ is too small to admit β0 and the error reaches "
        f"{largest:.2f} τ. A curve flattens where βn has shrunk to zero."
    )
    axes = panel("", "τ", "‖βn − β0‖", width=4.6, height=3.1)
    for name, curve in curves.items():
        curve.draw(axes, "error", name, at=curve.mean("tau"))
    top = 1.1 * axes.get_ylim()[1]
    axes.plot([0, top], [0, top], linestyle="--", label="error = τ", **GUIDE)
    axes.set(xlim=(0, None), ylim=(0, top))
    yield Plot("exp_inner, orthonormal design, n = 100, as C runs from 1 to 4.", [svg(axes, legend=True)])


def _variance(curves: dict[str, Curve]) -> Iterator[Block]:
    yield Heading("An index that sits only in the variance", 3)
    panels, ends = [], []
    for name, curve in curves.items():
        axes = panel(name, "n", "correlation with the index")
        for method in curve.measures:
            curve.draw(axes, method, method)
        logarithmic(axes, "x", curve.at.tolist())
        axes.set_ylim(-0.03, 1.03)
        panels.append(svg(axes, legend=True))
        reached = ", ".join(f"{method} {curve.mean(method)[-1]:.2f}" for method in curve.measures)
        ends.append(f"With {name.lower()} at n = {curve.at[-1]}, the correlations are: {reached}.")
    yield (
        "The paper says that ranks find such an index too. They can only where the mean rank moves with the index: "
        f"skewed noise moves it, and symmetric noise does not. {' '.join(ends)}"
    )
    yield Plot(
        "y = exp(u)·e with 20 Gaussian columns and u at sd 1; e is standard normal, or exponential less its mean. "
        "rank_l1 chooses its C from the data here.",
        panels,
    )
