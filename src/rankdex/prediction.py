"""A saved model applied to new rows, with the answers in the response's own terms."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from rankdex.core.errors import InputError
from rankdex.core.problem import Floats
from rankdex.core.wording import counted
from rankdex.settings import Settings, changed, flatten, validate
from rankdex.store.models import SavedModel
from rankdex.tables.cell_format import CellFormat
from rankdex.tables.coding import CodedRows, code_column, code_rows
from rankdex.tables.frames import from_frame
from rankdex.tables.options import ReadOptions
from rankdex.tables.read import read_batches
from rankdex.tables.table import Column, Table

if TYPE_CHECKING:
    from pandas import DataFrame

Answers = dict[str, NDArray[Any]]  # the columns of a table of predictions
# These belong to the data and not to one file, so they hold for a column whose own format was not recorded.
_LASTING_SETTINGS = ("missing", "dates")


class _Reading(Settings):
    read: ReadOptions


@dataclass
class Remarks:
    """What the user should know about all the rows so far."""

    rows: int = 0
    file_notes: list[str] = field(default_factory=list)
    column_notes: dict[str, None] = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)  # rows, by the end of the sentence about them

    def sentences(self) -> list[str]:
        counts = [f"In {counted(count, 'row')}, {what}." for what, count in self.counts.items() if count]
        return [*self.file_notes, *self.column_notes, *counts]


@dataclass(frozen=True, repr=False)
class Predictor:
    saved: SavedModel

    @property
    def response(self) -> str:
        return self.saved.variables.response.name

    @property
    def selected(self) -> list[str]:
        return self.saved.variables.column_names

    def __repr__(self) -> str:
        return f"Predictor({self.response!r} from {self.selected})"

    def predict(self, rows: Any, settings: Mapping[str, Any] | None = None) -> "DataFrame":
        """One row for each row of a pandas or polars DataFrame, or of a file, as `rankdex predict` writes them.

        `settings` takes the `read.*` settings.
        """
        import pandas as pd

        if isinstance(rows, str | PathLike):
            batches = self.batches(Path(rows), settings or {}, Remarks())
            return pd.concat(map(pd.DataFrame, batches), ignore_index=True)
        if not hasattr(rows, "columns"):
            raise InputError(f"The new rows must be a DataFrame or a file's path, not {type(rows).__name__}.")
        answers = self._answer(from_frame(rows, self._options(settings or {}), self._formats()), Remarks())
        return pd.DataFrame(answers, index=rows.index if isinstance(rows, pd.DataFrame) else None)

    def batches(self, path: Path, settings: Mapping[str, Any], remarks: Remarks) -> Iterator[Answers]:
        """A file's predictions, a part at a time."""
        for table in read_batches(path, self._options(settings), self._formats()):
            yield self._answer(table, remarks)

    def _options(self, settings: Mapping[str, Any]) -> ReadOptions:
        fitted = self.saved.run.settings.get("read")
        lasting = {key: fitted[key] for key in _LASTING_SETTINGS if isinstance(fitted, dict) and key in fitted}
        return validate(_Reading, changed(_Reading, {"read": lasting}, flatten(settings))).read

    def _formats(self) -> dict[str, CellFormat | None]:
        schema = self.saved.variables
        return {column.name: column.format for column in (*schema.columns, schema.exposure) if column is not None}

    def _answer(self, table: Table, remarks: Remarks) -> Answers:
        saved, model = self.saved, self.saved.index
        rows = code_rows(saved.variables, table)
        index, beyond = model.index(rows.x), model.outside(rows.x)
        centre, mean, further = model.predict_at(index), model.mean_at(index), Answers()
        if (exposure := self._exposure(table)) is None:
            lower, upper = model.interval_at(index).T
        else:
            further["rate"] = centre
            lower, upper = model.interval_at(index, exposure=np.where(exposure > 0, exposure, 1.0)).T
            centre, mean, lower, upper = (rate * exposure for rate in (centre, mean, lower, upper))
            lower, upper = lower.round(), upper.round()
        if saved.horizon is not None:
            further["chance_past_horizon"] = model.chance_above_at(index, saved.horizon)
        if saved.follow_up is not None:
            late = model.chance_above_at(index, saved.follow_up) > 0.5
            further["beyond_follow_up"] = late.astype(np.int64)
            remarks.counts["the median lies beyond the follow-up (marked in beyond_follow_up)"] += int(late.sum())
        self._remark(table, rows, remarks)
        remarks.counts["the values lie outside the fitted range (marked in outside_range)"] += int(beyond.sum())
        return {
            "index": index,
            "prediction": self._in_own_terms(centre, chance=model.outcomes is not None),
            "lower": self._in_own_terms(lower),
            "upper": self._in_own_terms(upper),
            "outside_range": (beyond | rows.any_unseen).astype(np.int64),
            "mean": self._in_own_terms(mean) if saved.variables.response.kind == "date" else mean,
            **further,
            "unseen": _unseen_names(rows),
        }

    def _exposure(self, table: Table) -> Floats | None:
        if (fitted := self.saved.variables.exposure) is None:
            return None
        exposure, _ = code_column(fitted, table.columns[fitted.name])
        if (exposure < 0).any():
            raise InputError(f"Column {fitted.name!r} is the exposure, so it must hold numbers, 0 or more.")
        return exposure

    def _remark(self, table: Table, rows: CodedRows, remarks: Remarks) -> None:
        remarks.rows += table.rows
        remarks.file_notes = list(table.notes)
        for name in self.selected:
            column = table.columns[name]
            remarks.column_notes |= dict.fromkeys(f"{name}: {note}" for note in column.notes)
            gaps, unseen = np.isnan(column.values), rows.unseen.get(name, np.zeros(table.rows, dtype=bool))
            remarks.counts[f"{name} has a gap, treated as gaps were in the fit"] += int((gaps & ~unseen).sum())
            for what, marked in (("a gap", gaps & unseen), ("a level", ~gaps & unseen)):
                sentence = f"{name} has {what} that the model does not know, taken as typical (named in unseen)"
                remarks.counts[sentence] += int(marked.sum())

    def _in_own_terms(self, values: Floats, chance: bool = False) -> NDArray[Any]:
        response = self.saved.variables.response
        if response.kind == "date" and not chance:
            return np.array(list(map(Column(values, "date").label, values)), dtype=object)
        if response.kind == "ordered" and self.saved.index.outcomes is None:
            return np.array(response.labels, dtype=object)[values.round().astype(int).clip(0, len(response.labels) - 1)]
        return values


def _unseen_names(rows: CodedRows) -> NDArray[np.object_]:
    names = np.full(len(rows.x), None, dtype=object)
    for name, marked in rows.unseen.items():
        names[marked] = [name if earlier is None else f"{earlier}, {name}" for earlier in names[marked]]
    return names


def load(path: str | PathLike[str]) -> Predictor:
    """The model in a report's `model.json`."""
    return Predictor(SavedModel.load(Path(path)))
