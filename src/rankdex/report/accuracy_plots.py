"""Held-out predictions beside what happened."""

from collections.abc import Sequence

import numpy as np

from rankdex.core.validation.results import CalibrationBin, RiskGroup
from rankdex.report.axes import BLUE, GREY, date_ticks, fit_margins, plain_ticks, small_panel
from rankdex.report.plots import COLOURS, svg

RISK_COLOURS = (COLOURS[1], COLOURS[3], COLOURS[0], COLOURS[2], COLOURS[4])


def calibration_plot(bins: Sequence[CalibrationBin]) -> str:
    predicted, observed, lower, upper = np.array([(b.predicted, b.observed, b.lower, b.upper) for b in bins]).T
    top = min(1.0, 1.05 * max(predicted.max(), upper.max()))
    axes = small_panel("Chance that the model gave", height=2.7)
    axes.plot([0, top], [0, top], marker="", color=GREY, linewidth=1)
    axes.vlines(predicted, lower, upper, color=BLUE, alpha=0.35, linewidth=4)
    axes.plot(predicted, observed, "o", color=BLUE, markersize=4.5)
    axes.set(xlim=(-0.03 * top, 1.03 * top), ylim=(-0.03 * top, 1.03 * top))
    plain_ticks(axes.xaxis, percent=True)
    plain_ticks(axes.yaxis, percent=True)
    return svg(fit_margins(axes))


def survival_plot(groups: Sequence[RiskGroup], dated: bool) -> str:
    axes = small_panel(height=2.7)
    for group, colour in zip(groups, RISK_COLOURS, strict=False):
        axes.step(group.times, group.kaplan_meier, where="post", marker="", color=colour, linewidth=1.6)
        axes.plot(group.times, group.predicted, marker="", color=colour, linewidth=1.3, linestyle="--")
    axes.set_ylim(-0.03, 1.03)
    (date_ticks if dated else plain_ticks)(axes.xaxis)
    plain_ticks(axes.yaxis, percent=True)
    return svg(fit_margins(axes))
