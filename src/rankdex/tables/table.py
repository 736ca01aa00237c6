"""A table of typed columns, and its Parquet file."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from rankdex.core.errors import InputError, suggestion
from rankdex.core.problem import Floats, Ints, Mask
from rankdex.tables.parquet import open_parquet, read_header, to_arrow, to_floats, write_parquet
from rankdex.tables.wording import listed, tidy

Kind = Literal["number", "date", "text"]
EPOCH = datetime(1970, 1, 1)
_ROWS_READ_AT_ONCE = 50_000


@dataclass(frozen=True)
class Column:
    values: Floats  # the numbers, days since 1970, or positions in `levels`; NaN is a gap
    kind: Kind = "number"
    levels: tuple[str, ...] = ()
    ordered: bool = False  # the file itself says that the levels run from low to high
    notes: tuple[str, ...] = ()  # what reading did to it, each a sentence without its subject
    doubt: str | None = None  # why it cannot be used as it is: an error, but only for someone who needs the column

    def rows(self, chosen: Ints | Mask | slice) -> "Column":
        return Column(self.values[chosen], self.kind, self.levels, self.ordered, self.notes, self.doubt)

    def label(self, value: float) -> str:
        """One of `values` as a person would write it."""
        if np.isnan(value):
            return ""
        if self.kind == "text":
            return self.levels[int(value)]
        if self.kind == "date":
            return (EPOCH + timedelta(seconds=round(value * 86400, 3))).isoformat(" ").removesuffix(" 00:00:00")
        return repr(float(value) + 0.0).removesuffix(".0")

    def as_text(self) -> "Column":
        """The same column with each distinct value as a level."""
        if self.kind == "text":
            return self
        distinct = np.unique(self.values[~np.isnan(self.values)])
        codes = np.where(np.isnan(self.values), np.nan, np.searchsorted(distinct, self.values))
        return Column(codes, "text", tuple(map(self.label, distinct)), notes=self.notes)

    def recoded(self, by_level: Any, gap: float = np.nan) -> Floats:
        """For each row of a text column, its level's entry in `by_level`."""
        codes = np.where(np.isnan(self.values), len(self.levels), self.values).astype(np.int64)
        return np.append(np.asarray(by_level, dtype=np.float64), gap)[codes]


@dataclass(frozen=True)
class Table:
    columns: Mapping[str, Column]  # in file order
    rows: int
    notes: list[str] = field(default_factory=list)  # what reading did to the file as a whole

    def find(self, name: str, role: str = "") -> str:
        """The table's own spelling of a column's name."""
        for spelling in (name, tidy(name)):
            if spelling in self.columns:
                return spelling
        hint = suggestion(name, self.columns) or f" The columns are {listed(list(self.columns), 12)}."
        raise InputError(f"The table has no column {name!r}{role and f' ({role})'}.{hint}")

    def write(self, path: Path | str) -> None:
        """Numbers and dates are stored as they are, and text as positions in a list of levels in the header."""
        arrays, described = [], {}
        for name, column in self.columns.items():
            arrays.append(to_arrow(column.values))
            if column.kind != "number" or column.notes or column.doubt:
                described[name] = {key: value for key, value in vars(column).items() if key != "values"}
        schema = pa.schema([pa.field(name, pa.float64(), nullable=False) for name in self.columns])
        header = {"notes": self.notes, "columns": described}
        write_parquet(path, pa.Table.from_arrays(arrays, schema=schema), header, max(self.rows, 1))

    @classmethod
    def load(cls, path: Path | str) -> "Table":
        file = open_parquet(path)
        header = read_header(file)
        return cls(_StoredColumns(file, header["columns"]), file.metadata.num_rows, header["notes"])


class _StoredColumns(Mapping[str, Column]):
    """Long columns are read when asked for, so that a table and its matrix are never both in memory."""

    def __init__(self, file: pq.ParquetFile, described: dict[str, dict[str, Any]]) -> None:
        self._file, self._described = file, described
        self._positions = {name: position for position, name in enumerate(file.schema_arrow.names)}
        self._whole = file.read(use_threads=False) if file.metadata.num_rows <= _ROWS_READ_AT_ONCE else None

    def __getitem__(self, name: str) -> Column:
        position = self._positions[name]
        stored = self._file.reader.read_column(position) if self._whole is None else self._whole.column(position)
        fields = self._described.get(name, {})
        fields = {key: tuple(value) if isinstance(value, list) else value for key, value in fields.items()}
        return Column(to_floats(stored), **fields)

    def __contains__(self, name: object) -> bool:
        return name in self._positions

    def __iter__(self) -> Iterator[str]:
        return iter(self._positions)

    def __len__(self) -> int:
        return len(self._positions)
