"""Axes for an analysis's plots, in the columns' own terms."""

import math
import re
from collections.abc import Sequence
from datetime import datetime

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator

from rankdex.report.plots import COLOURS, panel
from rankdex.report.words import cell, number, short

BLUE, ORANGE, GREY, INK = COLOURS[0], COLOURS[1], "#b4bec8", "#36424e"
WIDTH = 3.7  # inches: a phone shows this at full size
LONGEST_TICK = 13
LONGEST_LABEL = 20
_TICK_FONT = FontProperties(family=["DejaVu Sans"], size=8)  # wider than any font that a browser is likely to use


def small_panel(xlabel: str = "", height: float = 2.2) -> Axes:
    return panel("", xlabel, "", WIDTH, height)


def fit_margins(axes: Axes) -> Axes:
    """Make room for the labels by their widths. Matplotlib's own layout would draw each plot three times over."""
    figure = axes.get_figure(root=True)
    assert figure is not None
    figure.set_layout_engine("none")
    width, height = figure.get_size_inches()
    labels = axes.yaxis.get_major_formatter().format_ticks(list(axes.yaxis.get_majorticklocs()))
    left = 0.14 + max(map(_inches, labels), default=0)
    top = 0.08 + 0.3 * bool(axes.texts or axes.yaxis.get_major_formatter().get_offset())
    bottom = 0.28 + 0.17 * bool(axes.get_xlabel())
    axes.set_position((left / width, bottom / height, 1 - (left + 0.22) / width, 1 - (bottom + top) / height))
    return axes


def _inches(label: str) -> float:
    known = re.sub("[^ -ӿ…−]", "W", label)  # the font lacks most other scripts
    return text_to_path.get_text_width_height_descent(known, _TICK_FONT, ismath=False)[0] / 72


def plain_ticks(axis: Axis, percent: bool = False) -> None:
    """Round numbers written out in full. If none fit, Matplotlib's shortened ones stay."""
    low, high = axis.get_view_interval()
    room, scale = 40 if isinstance(axis, XAxis) else 200, 100 if percent else 1  # characters
    for bins in (7, 6, 5, 4, 3, 2):
        locator = MaxNLocator(bins, steps=[1, 2, 5, 10])
        ticks = [float(tick) for tick in locator.tick_values(low, high) if low <= tick <= high]
        values = [round(scale * tick, 3 - math.floor(math.log10(scale * (high - low)))) for tick in ticks]
        labels = [(cell(value) if high < 10_000 else number(value, 15)) + "%" * percent for value in values]
        if sum(len(label) + 2 for label in labels) <= room and all(len(label) <= LONGEST_TICK for label in labels):
            axis.set_ticks(ticks, labels)
            return


def date_ticks(axis: Axis) -> None:
    """For an axis in days since 1970."""
    low, high = np.clip(axis.get_view_interval(), *date2num([datetime(1, 2, 1), datetime(9999, 12, 1)]))
    axis.set_view_interval(low, high, ignore=True)
    axis.set_major_locator(locator := AutoDateLocator(minticks=3, maxticks=7))  # 35 months need so many
    axis.set_major_formatter(ConciseDateFormatter(locator))


def word_ticks(axis: Axis, labels: Sequence[str], most: int) -> None:
    """Labels at 0, 1, 2 and so on, thinned to `most`."""
    every = -(-len(labels) // most)
    axis.set_ticks(range(0, len(labels), every), [short(each, LONGEST_LABEL) for each in labels[::every]])
    for label in axis.get_ticklabels():
        label.set_parse_math(False)
