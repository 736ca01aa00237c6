"""Plots of a column's effect, and of a pair's. Names stay in the HTML around them, where any script is shown well."""

from collections.abc import Sequence
from dataclasses import dataclass
from io import BytesIO

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from rankdex.core.problem import Floats
from rankdex.report.axes import (
    BLUE,
    GREY,
    LONGEST_LABEL,
    date_ticks,
    fit_margins,
    plain_ticks,
    small_panel,
    word_ticks,
)
from rankdex.report.grids import shown_levels
from rankdex.report.plots import COLOURS, MARKERS, style, svg
from rankdex.report.summary import Curve, PairEffect, Summary, Value
from rankdex.report.wording.units import Units
from rankdex.report.words import capital, label, plain, position, short

SPREAD_BARS = 20
SPREAD_HEIGHT = 0.14  # of the plot
LEAST_BAR = 0.08  # of the tallest, so that a value with few rows does not look like one with none
LEVEL_HEIGHT = 0.2  # inches
CYCLE_NAMES = {"season": "month", "weekday": "day of the week", "hour": "hour of the day"}


@dataclass(frozen=True)
class PairPlot:
    svg: str
    legend: list[tuple[Value, str]]  # a value of the second column, and its colour


class NotebookFigure(Figure):
    """A notebook shows a figure that pyplot did not make only if it offers an image itself."""

    def _repr_png_(self) -> bytes:
        self.savefig(image := BytesIO(), format="png")
        return image.getvalue()


def effect_plot(curve: Curve, units: Units) -> str:
    height = 0.5 + LEVEL_HEIGHT * max(len(shown_levels(curve)), 3) if _is_listed(curve) else 2.1
    axes = small_panel(height=height)
    _draw(axes, curve, units)
    return svg(fit_margins(axes))


def effect_figure(summary: Summary, column: str, curves: list[Curve]) -> Figure:
    """The same, standing alone: a date's cycles get a panel each."""
    figure, units = NotebookFigure(figsize=(5.5, 3.6 * len(curves)), layout="constrained"), Units(summary)
    for axes, curve in zip(figure.subplots(len(curves), squeeze=False)[:, 0], curves, strict=True):
        _draw(style(axes), curve, units)
        labels = [short(column, 60) + (f": {CYCLE_NAMES[curve.cycle]}" if curve.cycle else "")]
        labels.insert(not _is_listed(curve), short(plain(capital(units.moved())), 60))
        axes.set_xlabel(labels[0], parse_math=False, fontsize=9)
        axes.set_ylabel(labels[1], parse_math=False, fontsize=9)
    return figure


def pair_plot(pair: PairEffect, units: Units) -> PairPlot:
    axes, lines = small_panel(), np.array(pair.prediction)
    if pair.categorical:
        axes = small_panel(height=0.5 + LEVEL_HEIGHT * max(len(pair.first_values), 4))
        for line, marker in zip(lines, MARKERS, strict=False):
            axes.plot(line, range(len(line)), marker=marker, markersize=5, linestyle="")
        _list_levels(axes, list(map(label, pair.first_values)))
    else:
        for line, dashes in zip(lines, ("-", "--", "-.", ":"), strict=False):
            axes.plot(_positions(pair.first_values), line, marker="", linewidth=1.8, linestyle=dashes)
        _column_ticks(axes.xaxis, pair.first_values)
    _response_ticks(axes.xaxis if pair.categorical else axes.yaxis, units)
    return PairPlot(svg(fit_margins(axes)), list(zip(pair.second_values, COLOURS, strict=False)))


def _is_listed(curve: Curve) -> bool:
    """Whether the values go down the side, one to a row."""
    return curve.categorical or len(curve.values) == 2


def _draw(axes: Axes, curve: Curve, units: Units) -> None:
    if units.chance and curve.lower is not None and curve.upper is not None:  # a band may overshoot; a chance cannot
        curve = curve.model_copy(update={"lower": np.clip(curve.lower, 0, 1), "upper": np.clip(curve.upper, 0, 1)})
    if _is_listed(curve):
        _draw_levels(axes, curve)
        return _response_ticks(axes.xaxis, units)
    x = np.arange(float(len(curve.values))) if curve.cycle else _positions(curve.values)
    few = len(x) <= SPREAD_BARS or curve.cycle is not None
    if curve.lower is not None and curve.upper is not None:
        axes.fill_between(x, curve.lower, curve.upper, color=BLUE, alpha=0.18, linewidth=0)
    axes.plot(x, curve.prediction, marker="o" * few, markersize=3, color=BLUE, linewidth=2)
    low, high = axes.get_ylim()
    _response_ticks(axes.yaxis, units)
    axes.set_ylim(low - (high - low) * 1.1 * SPREAD_HEIGHT, high)
    _draw_spread(axes, x, np.array(curve.rows), few)
    if curve.cycle:
        word_ticks(axes.xaxis, [str(value)[: 5 if curve.cycle == "hour" else 3] for value in curve.values], 7)
    else:
        _column_ticks(axes.xaxis, curve.values)
    return None


def _draw_spread(axes: Axes, x: Floats, rows: Floats, few: bool) -> None:
    """Where the rows lie, along the foot of the plot."""
    foot = axes.get_xaxis_transform()
    if few:
        axes.vlines(
            x, 0, SPREAD_HEIGHT * np.maximum(rows / rows.max(), LEAST_BAR), transform=foot, color=GREY, linewidth=4
        )
    else:
        edges, halfway = np.linspace(x[0], x[-1], SPREAD_BARS + 1), np.r_[x[0], (x[:-1] + x[1:]) / 2, x[-1]]
        counts = np.diff(np.interp(edges, halfway, np.r_[0, np.cumsum(rows)]))
        heights = SPREAD_HEIGHT * np.append(counts, 0) / counts.max()
        axes.fill_between(edges, heights, step="post", transform=foot, color=GREY, linewidth=0)


def _draw_levels(axes: Axes, curve: Curve) -> None:
    shown = shown_levels(curve)
    heights, rows = np.array(curve.prediction)[shown], np.arange(len(shown))
    axes.axvline(curve.prediction[curve.values.index(curve.reference)], marker="", color=GREY, linewidth=1)
    if curve.lower is not None and curve.upper is not None:
        axes.hlines(rows, np.array(curve.lower)[shown], np.array(curve.upper)[shown], color=BLUE, alpha=0.35, lw=5)
    axes.plot(heights, rows, "o", color=BLUE, markersize=5)
    counts = [f" ({round(curve.rows[at]):,})" for at in shown]
    names = [short(label(curve.values[at]), LONGEST_LABEL) for at in shown]
    _list_levels(axes, list(map(str.__add__, names, counts)))


def _list_levels(axes: Axes, labels: list[str]) -> None:
    axes.set_yticks(range(len(labels)), [short(each, LONGEST_LABEL + 9) for each in labels], parse_math=False)
    axes.set_ylim(len(labels) - 0.4, -0.6)


def _positions(values: Sequence[Value]) -> Floats:
    return np.array([position(value) for value in values])


def _column_ticks(axis: Axis, values: Sequence[Value]) -> None:
    if isinstance(values[0], str):
        date_ticks(axis)
    elif len(values) <= 6:
        axis.set_ticks(_positions(values), list(map(label, values)))
    else:
        plain_ticks(axis)


def _response_ticks(axis: Axis, units: Units) -> None:
    if units.dated and units.on.measure != "spread":
        return date_ticks(axis)
    if units.chance:
        low, high = axis.get_view_interval()
        axis.set_view_interval(max(low, -0.03 * (high - low)), min(high, 1 + 0.03 * (high - low)), ignore=True)
    return plain_ticks(axis, percent=units.chance)
