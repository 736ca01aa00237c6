"""Plots of the response against the index, and of the ℓ1 path."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from rankdex.core.problem import Floats, Mask
from rankdex.report.axes import BLUE, GREY, INK, ORANGE, date_ticks, fit_margins, plain_ticks, small_panel, word_ticks
from rankdex.report.exhibits import PAPER_C, LinkExhibit, PathExhibit
from rankdex.report.plots import COLOURS, logarithmic, svg
from rankdex.report.words import number

HEIGHT = 2.7  # inches
NAMED_LINES = 7


@dataclass(frozen=True)
class LinkPlot:
    svg: str
    logarithmic: bool
    jittered: bool
    pinned: int  # dots that lie off the plot, and are drawn at its edge


@dataclass(frozen=True)
class PathPlot:
    svg: str
    legend: list[tuple[str, str]]  # a term and its colour
    unnamed: bool


def link_plot(link: LinkExhibit, kind: str, labels: list[str]) -> LinkPlot:
    index, y, grid = link.index, link.y, link.grid
    axes = small_panel("Index", HEIGHT)
    axes.set_xlim(*_limits(index))
    plain_ticks(axes.xaxis)
    if kind == "binary":
        heights = _chance_axis(axes, y)
    else:
        heights = _level_axis(axes, y, labels) if kind == "ordered" else _number_axis(axes, y, kind)
        reach = 0.35 * (kind == "ordered")  # a level's dots are spread this far
        axes.fill_between(grid, link.lower - reach, link.upper + reach, color=BLUE, alpha=0.14, linewidth=0)
    pinned = _dots(axes, index, heights, np.array(link.censored))
    axes.plot(grid, link.centre, marker="", color=BLUE, linewidth=2)
    return LinkPlot(svg(fit_margins(axes)), axes.get_yscale() == "log", bool((heights != y).any()), pinned)


def path_plot(path: PathExhibit, c: float | None) -> PathPlot | None:
    norms, coefs, chosen, paper = path.norms, path.coefs, path.chosen, path.paper
    if len(norms) < 2 or norms[-1] <= norms[0]:
        return None
    # Late on the path, correlated columns take huge weights that would flatten the part that matters.
    end = min(norms[-1], max(1.6 * norms[chosen], 1.3 * (paper or 0), norms[min(6, len(norms) - 1)]))
    at_end = np.array([np.interp(end, norms, line) for line in coefs.T])
    coefs, norms = np.vstack([coefs[norms < end], at_end]), np.append(norms[norms < end], end)
    drawn = np.flatnonzero(coefs.any(axis=0))
    colours = dict(zip(drawn[:NAMED_LINES], COLOURS, strict=False))

    axes = small_panel("Total weight allowed", HEIGHT)
    for line in drawn[::-1]:
        width = 1.7 if line in colours else 0.8
        axes.plot(norms, coefs[:, line], marker="", color=colours.get(line, GREY), linewidth=width)
    marks = [(path.norms[chosen], "chosen" + ", C = 1.6" * (c == PAPER_C), "-")]
    marks += [(paper, "C = 1.6", "--")] * (paper is not None and c != PAPER_C)
    # The mark on the left stands taller, so that its label clears the other.
    for height, (place, label, dashes) in zip((1.0, 1.08), sorted(marks, reverse=True), strict=False):
        axes.axvline(place, ymax=height, marker="", color=INK, linewidth=1, linestyle=dashes, clip_on=False)
        side = "right" if place > 0.75 * end and len(marks) == 1 else "center" if place > 0.75 * end else "left"
        axes.text(place, height + 0.015, label, transform=axes.get_xaxis_transform(), fontsize=8.5, ha=side)
    axes.set_xlim(norms[0] - 0.02 * end, 1.02 * end)
    plain_ticks(axes.xaxis)
    plain_ticks(axes.yaxis)
    legend = [(path.terms[line], colour) for line, colour in colours.items()]
    return PathPlot(svg(fit_margins(axes)), legend, len(drawn) > len(colours))


def _chance_axis(axes: Axes, y: Floats) -> Floats:
    """Like the other two kinds of axis, this gives the height at which each row is drawn."""
    axes.set(ylim=(-0.13, 1.13), yticks=np.linspace(0, 1, 5))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return 1.12 * y - 0.06 + 0.07 * _jitter(len(y))


def _level_axis(axes: Axes, y: Floats, labels: list[str]) -> Floats:
    word_ticks(axes.yaxis, labels, 10)
    axes.set_ylim(-0.5, len(labels) - 0.5)
    return y + 0.5 * _jitter(len(y))


def _number_axis(axes: Axes, y: Floats, kind: str) -> Floats:
    if kind == "number" and _is_skewed(y):
        bottom, top = np.exp(_limits(np.log(y)))
        first, last = np.ceil(np.log10([bottom, top])).astype(int)
        powers = [10.0**power for power in range(first, last, (last - first) // 7 + 1)]
        logarithmic(axes, "y", None if top < 300 * bottom else powers)
        axes.yaxis.set_major_formatter(lambda value, _: number(value))
        axes.set_ylim(bottom, top)
        return y
    if 1 < len(values := np.unique(y)) <= min(20, len(y) / 10):
        y = y + min(0.5 * np.diff(values).min(), 0.05 * np.ptp(values)) * _jitter(len(y))
    axes.set_ylim(*_limits(y))
    (date_ticks if kind == "date" else plain_ticks)(axes.yaxis)
    return y


def _dots(axes: Axes, index: Floats, heights: Floats, censored: Mask) -> int:
    """Draw the rows, and count those that had to be pinned to the edge."""
    across, up = np.clip(index, *axes.get_xlim()), np.clip(heights, *axes.get_ylim())
    pinned = (across != index) | (up != heights)
    size, alpha = np.interp(len(index), [100, 2000], [3.6, 2.2]), np.interp(len(index), [100, 1000], [0.65, 0.3])
    for rows, marker, colour in ((~pinned & ~censored, "o", INK), (~pinned & censored, "^", ORANGE)):
        axes.plot(across[rows], up[rows], marker, color=colour, markersize=size, alpha=alpha, markeredgewidth=0)
    if pinned.any():
        axes.plot(across[pinned], up[pinned], "x", color=INK, markersize=4.5, clip_on=False)
    return int(pinned.sum())


def _limits(values: Floats) -> tuple[float, float]:
    """The range with a margin, cut short where a few wild values would squash all the others."""
    low, high = np.quantile(values, [0.05, 0.95])
    reach = 2 * (high - low) or np.inf
    low, high = values[values >= low - reach].min(), values[values <= high + reach].max()
    margin = 0.05 * (high - low or abs(high) or 1.0)
    return float(low - margin), float(high + margin)


def _is_skewed(y: Floats) -> bool:
    low, middle, high = np.quantile(y, [0.05, 0.5, 0.95])
    return bool(y.min() > 0 and high > 20 * low and high - middle > 5 * (middle - low) > 0)


def _jitter(count: int) -> Floats:
    return np.random.default_rng(0).uniform(-0.5, 0.5, count)
