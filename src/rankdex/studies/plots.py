"""A study's panels. Each fits a phone's screen at its own size, so that its labels never shrink."""

from matplotlib.axes import Axes

from rankdex.report.plots import svg

_LEGEND_CHARACTERS = 44  # fit on one line of a panel
_KEY_CHARACTERS = 6
_LEGEND_ROW_INCHES = 0.2


def with_legend(axes: Axes) -> str:
    """The panel as SVG, with its legend below it, where it covers nothing."""
    figure, labels = axes.get_figure(root=True), axes.get_legend_handles_labels()[1]
    assert figure is not None
    columns = max(_LEGEND_CHARACTERS // (max(map(len, labels)) + _KEY_CHARACTERS), 1)
    figure.set_figheight(figure.get_figheight() + _LEGEND_ROW_INCHES * -(-len(labels) // columns))
    figure.legend(loc="outside lower center", ncols=columns, fontsize=8, frameon=False)
    return svg(axes)
