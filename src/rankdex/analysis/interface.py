"""A finished analysis, for a notebook or a program. Pages, plots and DataFrames are made only when asked for."""

from collections.abc import Mapping
from functools import cached_property
from html import escape
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from rankdex.analysis.drivers import SelectedColumn, named_effect
from rankdex.analysis.exhibits import exhibits
from rankdex.analysis.files import EFFECT_COLUMNS, effect_rows, write_data_files
from rankdex.analysis.results import Results
from rankdex.analysis.summarise import summarise
from rankdex.analysis.values import coded, find_column
from rankdex.core.errors import InputError
from rankdex.prediction import Predictor
from rankdex.report.summary import Effect
from rankdex.report.terminal import answer_text
from rankdex.store.reports import publish

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame


class Analysis:
    """What `rankdex.analyse` found. `print` gives the answer, and a notebook shows the report."""

    def __init__(self, results: Results) -> None:
        self._results, self._summary = results, summarise(results)

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What `summary.json` holds."""
        return self._summary.model_dump(mode="json")

    @property
    def selected(self) -> list[str]:
        return self.summary["selected"]

    @property
    def warnings(self) -> list[dict[str, Any]]:
        return self.summary["warnings"]

    @property
    def effects(self) -> "DataFrame":
        """What `effects.csv` holds."""
        from pandas import DataFrame

        table = DataFrame(effect_rows(self._summary), columns=list(EFFECT_COLUMNS))
        return table.astype(dict.fromkeys(EFFECT_COLUMNS[3:], float))

    def effect(self, column: str, start: object, end: object) -> Effect:
        """The average change in the prediction when `column` goes from `start` to `end`. None stands for a gap."""
        place = find_column(self._results.design, column)
        first, last = (coded(self._results.design.schema.columns[place], value) for value in (start, end))
        return named_effect(self._results, self._results.effects.compare(place, first, last))

    def predict(self, rows: Any, settings: Mapping[str, Any] | None = None) -> "DataFrame":
        """What `rankdex predict` writes, for a DataFrame or a file's path."""
        return Predictor(self._results.saved_model).predict(rows, settings)

    def plot(self, column: str) -> "Figure":
        """A selected column's effect, with its 95% band and the spread of the data."""
        from rankdex.report.effect_plots import effect_figure

        place = find_column(self._results.design, column)
        name = self._results.column_names[place]
        if name not in self._summary.selected:
            raise InputError(f"{name!r} is not in the model, so it has no effect to plot. keep={name!r} forces it in.")
        return effect_figure(self._summary, name, SelectedColumn(self._results, place).curves())

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the report's files. A file that rankdex did not write, or that was edited since, is never lost."""
        if (target := Path(folder)).exists() and not target.is_dir():
            raise InputError(f"{target} is a file. Name a folder for the report's files.")
        with TemporaryDirectory() as scratch:
            write_data_files(self._results, self._summary, Path(scratch))
            (Path(scratch) / "report.html").write_text(self._page(), encoding="utf-8")
            publish(Path(scratch), target)

    def __repr__(self) -> str:
        return answer_text(self._summary)

    def _repr_html_(self) -> str:
        """In a frame of its own, so that the report's styles and the notebook's leave each other alone."""
        style = "width:100%;height:48rem;border:1px solid #dfe4e9;background:#fff;resize:vertical"
        page = escape(self._page(framed=True))
        return f'<div><iframe title="rankdex report" sandbox style="{style}" srcdoc="{page}"></iframe></div>'

    def _page(self, framed: bool = False) -> str:
        from rankdex.report.page import render_report

        return render_report(self._summary, exhibits(self._results), framed)
