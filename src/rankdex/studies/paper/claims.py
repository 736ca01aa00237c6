"""The plots of the paper's other claims, each with what it shows."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from rankdex.core.problem import Floats
from rankdex.report.plots import logarithmic, panel
from rankdex.studies.claims.measurements import Measurements
from rankdex.studies.page import Block, Heading, Plot
from rankdex.studies.plots import with_legend

GUIDE: dict[str, Any] = {"marker": "", "color": "#5b6773", "linewidth": 1}


class Series:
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


class Claim(NamedTuple):
    verdict: str
    evidence: str
    plot: Plot


def measured_claims(batches: Iterable[Measurements]) -> list[Claim]:
    points: dict[str, Any] = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for batch in batches:
        for series, at, measures in batch.points:
            points[batch.claim][series][at].append(measures)
    judges = {"tolerance": _tolerance, "growth": _growth, "bound": _bound, "variance": _variance}
    return [judges[claim]({name: Series(each) for name, each in series.items()}) for claim, series in points.items()]


def claim_blocks(claims: list[Claim]) -> Iterator[Block]:
    if claims:
        yield Heading("The paper's other claims")
    for claim in claims:
        yield from (Heading(claim.verdict, 3), claim.evidence, claim.plot)


def _plot(caption: str, panels: list[str], curves: dict[str, Series]) -> Plot:
    replications = next(iter(curves.values())).replications
    return Plot(f"{caption} Means of {replications:,} replications, in bands of two Monte Carlo errors.", panels)


def _tolerance(curves: dict[str, Series]) -> Claim:
    panels = []
    for measure, title in (("corr", "Correlation"), ("tpr", "True columns selected"), ("fpr", "Idle columns selected")):
        axes = panel(title, "C", measure)
        axes.axvline(1.6, linestyle=":", **GUIDE)
        for name, curve in curves.items():
            curve.draw(axes, measure, name)
        panels.append(with_legend(axes))
    corrs = {name: curve.mean("corr")[curve.at >= 1.5] for name, curve in curves.items()}
    spans = ", ".join(f"from {corr[0]:.2f} to {corr[-1]:.2f} at {name}" for name, corr in corrs.items())
    empty, name = max((curve.mean("empty")[-1], name) for name, curve in curves.items())
    return Claim(
        f"The choice of C matters {'a great deal' if max(map(np.ptp, corrs.values())) > 0.1 else 'little'}",
        f"The paper reports little change for C from 1.5 to 2.5. Over that range the correlation runs {spans}. At C = "
        f"2.5 and {name}, {empty:.0%} of fits select nothing, as they must once the rank R² is below 1 − 1/C². Where "
        "p is near n, least squares overfits, its residual is small, and a larger C does less harm.",
        _plot("rank_l1 on tobit, orthonormal design, n = 100. The dotted line is the paper's C = 1.6.", panels, curves),
    )


def _growth(curves: dict[str, Series]) -> Claim:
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
        panels.append(with_legend(axes))
    stated, usual = np.concatenate(ratios, axis=1)
    holds = all(ratio[-1] <= ratio[0] for ratio, _ in ratios)
    steadier = "the smaller rate √(p/n)" if np.ptp(np.log(usual)) < np.ptp(np.log(stated)) else "its rate p/√n"
    caption = "exp_inner, gaussian design, where β0 is known exactly. Both rates are drawn through the first point."
    return Claim(
        f"Theorem 2.1 {'holds' if holds else 'is not borne out'}, and the error of βn0 follows {steadier}",
        "The theorem bounds the error by a constant times p/√n. Over these sizes the error divided by p/√n varies "
        f"{stated.max() / stated.min():.1f}-fold, and divided by √(p/n) {usual.max() / usual.min():.1f}-fold.",
        _plot(caption, panels, curves),
    )


def _bound(curves: dict[str, Series]) -> Claim:
    axes = panel("", "τ", "‖βn − β0‖")
    for name, curve in curves.items():
        curve.draw(axes, "error", name, at=curve.mean("tau"))
    top = 1.1 * axes.get_ylim()[1]
    axes.plot([0, top], [0, top], linestyle="--", label="error = τ", **GUIDE)
    axes.set(xlim=(0, None), ylim=(0, top))
    largest = max(curve["ratio"].max() for curve in curves.values())
    beyond = max(curve["ratio"][curve.at >= 1.6].max() for curve in curves.values())
    return Claim(
        # Two points within τ of the same ranks are at most 2τ apart, and orthonormal columns keep distances.
        f"Theorem 3.1 {'holds' if beyond <= 2 else 'is not borne out'}: the error of βn is at most {beyond:.2f} τ",
        "The theorem bounds the error by a constant times τ, provided that β0 itself fits the ranks to within τ. The "
        "constant above is the largest over all fits with C of 1.6 or more. Nearer C = 1, τ is too small to admit "
        f"β0, and the error reaches {largest:.2f} τ. A curve flattens where βn has shrunk to zero.",
        _plot("exp_inner, orthonormal design, n = 100, as C runs from 1 to 4.", [with_legend(axes)], curves),
    )


def _variance(curves: dict[str, Series]) -> Claim:
    panels: list[str] = []
    ends = []
    for name, curve in curves.items():
        axes = panel(name, "n", "correlation with the index")
        for method in curve.measures:
            curve.draw(axes, method, method)
        logarithmic(axes, "x", curve.at.tolist())
        axes.set_ylim(-0.03, 1.03)
        panels.append(with_legend(axes))
        reached = ", ".join(f"{method} {curve.mean(method)[-1]:.2f}" for method in curve.measures)
        ends.append(f"With {name.lower()} at n = {curve.at[-1]:g}, the correlations are: {reached}.")
    missed = " or ".join(name.lower() for name, curve in curves.items() if curve.mean("rank_ols")[-1] < 0.5)
    caption = (
        "y = exp(u)·e with 20 Gaussian columns and u at sd 1; e is standard normal, or exponential less its mean. "
        "rank_l1 chooses its C from the data here."
    )
    return Claim(
        f"Ranks {'miss' if missed else 'find'} an index that sits only in the variance{missed and ', under '}{missed}",
        "The paper says that its method finds such an index too. It can only where the mean rank moves with the "
        f"index: skewed noise moves it, and symmetric noise does not. {' '.join(ends)}",
        _plot(caption, panels, curves),
    )
