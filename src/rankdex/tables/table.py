"""A table of typed columns, and its Parquet file."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from rankdex.core.errors import InputError, suggestion
from rankdex.core.problem import Floats, Mask
from rankdex.core.wording import listed, tidy
from rankdex.tables.parquet import open_parquet, read_header, to_arrow, to_floats, write_parquet

Kind = Literal["number", "date", "text"]
EPOCH = datetime(1970, 1, 1)
_ROWS_READ_AT_ONCE = 50_000
_SPELT = "\tas spelt"  # no name holds a tab


@dataclass(frozen=True)
class Column:
    values: Floats  # the numbers, days since 1970, or positions in `levels`; NaN is a gap
    kind: Kind = "number"
    levels: tuple[str, ...] = ()
    ordered: bool = False  # the file itself says that the levels run from low to high
    notes: tuple[str, ...] = ()  # what reading did to it, each a sentence without its subject
    doubt: str | None = None  # why it cannot be used as it is: an error, but only for someone who needs the column
    spelt: "Column | None" = None  # the words behind a few numbers or dates, should they turn out to be levels

    def __len__(self) -> int:
        return len(self.values)

    def rows(self, chosen: Mask) -> "Column":
        return replace(self, values=self.values[chosen], spelt=None if self.spelt is None else self.spelt.rows(chosen))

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
        if self.spelt is not None:
            return self.spelt
        distinct = np.unique(self.values[~np.isnan(self.values)])
        codes = np.where(np.isnan(self.values), np.nan, np.searchsorted(distinct, self.values))
        return Column(codes, "text", tuple(map(self.label, distinct)), notes=self.notes)


def look_up(by_code: ArrayLike, codes: Floats, gap: float = np.nan) -> Floats:
    """Each code's entry in `by_code`, and `gap` where the code is NaN."""
    entries = np.append(np.asarray(by_code, dtype=np.float64), gap)
    return entries[np.where(np.isnan(codes), -1, codes).astype(np.int64)]


@dataclass(frozen=True)
class Table:
    columns: Mapping[str, Column]  # in file order
    rows: int
    notes: list[str] = field(default_factory=list)  # what reading did to the file as a whole

    def respelt(self, names: Collection[str]) -> "Table":
        """The table with its columns also under `names`, where only letter case differs and one match is clear."""
        ours, theirs = (Counter(name.casefold() for name in each) for each in (self.columns, names))
        own = {name.casefold(): name for name in self.columns}
        source = {name: own[key] for name in names if ours[key := name.casefold()] == theirs[key] == 1}
        source |= {name: name for name in self.columns}
        return replace(self, columns=_OnDemand(source, lambda name: self.columns[source[name]]))

    def find(self, name: str, role: str) -> str:
        """The table's own spelling of a column's name. Letter case matters only where it tells two columns apart."""
        for spelling in (name, tidy(name)):
            if spelling in self.columns:
                return spelling
        folded = tidy(name).casefold()
        if len(alike := [own for own in self.columns if own.casefold() == folded]) == 1:
            return alike[0]
        hint = suggestion(name, self.columns)
        hint = hint or " ".join([f" The columns are {listed(list(self.columns), 12)}.", *self.notes])
        raise InputError(f"The table has no column {name!r} ({role}).{hint}")

    def part(self, names: Iterable[str], rows: Mask) -> "Table":
        """Some columns and rows. Nothing is copied until a column is asked for."""
        fetch = self.columns.__getitem__ if rows.all() else lambda name: self.columns[name].rows(rows)
        return Table(_OnDemand(names, fetch), int(rows.sum()), self.notes)

    def with_text(self, names: Collection[str]) -> "Table":
        """The table with these columns' values as levels."""
        columns = self.columns
        return replace(self, columns=_OnDemand(columns, lambda n: columns[n].as_text() if n in names else columns[n]))

    def write(self, path: Path | str) -> None:
        """Every column is stored as floats; the header holds kinds, levels and notes."""
        stored = dict(self.columns)
        stored |= {name + _SPELT: column.spelt for name, column in stored.items() if column.spelt is not None}
        described = {
            name: {key: value for key, value in vars(column).items() if key not in ("values", "spelt")}
            for name, column in stored.items()
            if column.kind != "number" or column.notes
        }
        schema = pa.schema([pa.field(name, pa.float64(), nullable=False) for name in stored])
        table = pa.Table.from_arrays([to_arrow(column.values) for column in stored.values()], schema=schema)
        write_parquet(path, table, {"notes": self.notes, "columns": described}, max(self.rows, 1))

    @classmethod
    def load(cls, path: Path | str) -> "Table":
        """Long columns stay on disk until asked for, so that a table and its matrix are never both in memory."""
        file = open_parquet(path)
        header, rows = read_header(file), file.metadata.num_rows
        positions = {name: position for position, name in enumerate(file.schema_arrow.names)}

        def fetch(name: str) -> Column:
            described = header["columns"].get(name, {})
            fields: Any = {key: tuple(value) if isinstance(value, list) else value for key, value in described.items()}
            spelt = fetch(name + _SPELT) if name + _SPELT in positions else None
            return Column(to_floats(file.reader.read_column(positions[name])), spelt=spelt, **fields)

        columns = _OnDemand((name for name in positions if not name.endswith(_SPELT)), fetch)
        return cls(columns if rows > _ROWS_READ_AT_ONCE else dict(columns), rows, header["notes"])


class _OnDemand(Mapping[str, Column]):
    def __init__(self, names: Iterable[str], fetch: Callable[[str], Column]) -> None:
        self._names, self._fetch = dict.fromkeys(names), fetch

    def __getitem__(self, name: str) -> Column:
        return self._fetch(name)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)
