"""Small panels in one style, as SVG to set inside a page."""

import warnings
from collections.abc import Sequence
from io import StringIO

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

COLOURS = ("#0b62a4", "#d55e00", "#009e73", "#7b4fa3", "#c99700", "#56b4e9", "#cc79a7", "#444444")
MARKERS = "osD^vPXh"


def panel(title: str, xlabel: str, ylabel: str, width: float = 3.45, height: float = 2.8) -> Axes:
    """Axes on a figure of their own; three of the default width fill the page. Each new line gets its own colour."""
    axes = style(Figure(figsize=(width, height), layout="constrained").subplots())
    axes.set_title(title, fontsize=10, loc="left")
    axes.set_xlabel(xlabel, fontsize=9)
    axes.set_ylabel(ylabel, fontsize=9)
    return axes


def style(axes: Axes) -> Axes:
    axes.set_prop_cycle(color=COLOURS, marker=list(MARKERS), markersize=[3.5] * len(COLOURS))
    axes.tick_params(labelsize=8)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e8ebee", linewidth=0.6)
    axes.set_axisbelow(True)
    return axes


def logarithmic(axes: Axes, which: str, ticks: Sequence[float] | None = None) -> None:
    """Put the "x" or "y" axis on a log scale with plain numbers, at 1, 2 and 5 unless `ticks` are given."""
    axes.set(**{f"{which}scale": "log"})
    axis = axes.xaxis if which == "x" else axes.yaxis
    if ticks is None:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    else:
        axis.set_ticks(ticks)
    axis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axis.set_minor_formatter(NullFormatter())


def svg(axes: Axes, legend: bool = False) -> str:
    if legend:
        axes.legend(fontsize=8, framealpha=0.85, edgecolor="none")
    figure, text = axes.get_figure(root=True), StringIO()
    assert figure is not None
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "rankdex"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")  # the browser draws the text
        figure.savefig(text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return text.getvalue()[text.getvalue().index("<svg") :]
