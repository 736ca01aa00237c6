"""A pandas or polars DataFrame as x: by a schema that is learnt in `fit`, and applied to new rows by name."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from rankdex.core.errors import InputError
from rankdex.core.problem import Floats, Ints, Mask
from rankdex.tables.cell_format import CellFormat
from rankdex.tables.coding import CodedRows, code_rows, fit_column
from rankdex.tables.frames import from_frame
from rankdex.tables.observations import Observations
from rankdex.tables.schema import Number, Schema

_PLAIN = CellFormat()


@dataclass(frozen=True)
class FrameCoding:
    schema: Schema  # without the text columns that have no level which repeats
    positions: Ints  # of the schema's columns in the frame
    labels: list[Hashable]  # of the schema's columns, as the frame has them

    @classmethod
    def fit(cls, frame: Any, names: list[str], used: Mask | None, seen: Observations) -> tuple[Self, Floats]:
        """The coding, and x for the `used` rows."""
        labels = list(frame.columns)
        if len(set(labels)) < len(labels):
            raise InputError("X has two columns with one name. Give each its own.")
        if (x := _numbers(frame)) is not None:  # a column at a time would be slow on a wide frame
            x = x if used is None else x[used]
            gaps = np.count_nonzero(np.isnan(x), axis=0).tolist()
            columns = tuple(
                Number(name=name, gaps=count, format=_PLAIN) for name, count in zip(names, gaps, strict=True)
            )
            return cls(Schema(columns=columns), np.arange(len(names)), labels), x

        table = from_frame(_renamed(frame, labels, names))
        table = table if used is None else table.part(names, used)
        fitted = [fit_column(name, table.columns[name], seen) for name in names]
        useful = [at for at, (each, _) in enumerate(fitted) if isinstance(each, Number) or len(each.levels) > 1]
        if not useful:
            raise InputError("X has no usable column: each is text with one level, or with no level that repeats.")
        schema = Schema(columns=tuple(fitted[at][0] for at in useful))
        return cls(schema, np.array(useful), [labels[at] for at in useful]), np.array(
            [fitted[at][1] for at in useful]
        ).T

    def apply(self, frame: Any, needed: Sequence[int]) -> CodedRows:
        """Only the schema's columns at the positions `needed` are read."""
        columns = [self.schema.columns[at] for at in needed]
        labels = [self.labels[at] for at in needed]
        if labels and all(label in frame for label in labels):  # or the reader would look at each of a wide frame's
            frame = frame[labels]
        frame = _renamed(frame, labels, [column.name for column in columns])
        return code_rows(self.schema, from_frame(frame, formats={each.name: each.format for each in columns}), needed)


def _numbers(frame: Any) -> Floats | None:
    """The whole frame, if it is of pandas and holds only numbers, booleans and gaps."""
    if not hasattr(frame, "iloc") or not all(dtype.kind in "biuf" for dtype in set(frame.dtypes)):
        return None
    x = frame.to_numpy(dtype=np.float64, na_value=np.nan)
    return None if np.isinf(x).any() else x


def _renamed(frame: Any, labels: Sequence[Hashable], names: Sequence[str]) -> Any:
    """Labels that are not text, such as pandas' own 0, 1, 2, go by the names x0, x1, x2 of their places in the fit."""
    changes = {label: name for label, name in zip(labels, names, strict=True) if label != name}
    return frame.rename(columns=changes) if changes and hasattr(frame, "iloc") else frame
