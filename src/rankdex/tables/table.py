"""A table of typed columns."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

import numpy as np
from numpy.typing import ArrayLike

from rankdex.core.errors import InputError, suggestion
from rankdex.core.problem import Floats, Ints, Mask
from rankdex.core.wording import listed, tidy
from rankdex.tables.cell_format import CellFormat, Kind

EPOCH = datetime(1970, 1, 1)
_PLAIN = CellFormat()
_CELLS_HELD = 20_000_000  # 160 MB; a larger table's columns are read when they are asked for


@dataclass(frozen=True)
class Column:
    values: Floats  # the numbers, days since 1970, or positions in `levels`; NaN is a gap
    kind: Kind = "number"
    levels: Sequence[str] = ()
    ordered: bool = False  # the file itself says that the levels run from low to high
    notes: tuple[str, ...] = ()  # what reading did to it, each a sentence without its subject and without a cell
    doubt: str | None = None  # why it cannot be used as it is: an error, but only for someone who needs the column
    format: CellFormat = _PLAIN
    bounds: Floats | None = None  # (n, 2), if any cell is a limit such as "<0.9"; an exact value is both its bounds

    def __len__(self) -> int:
        return len(self.values)

    def rows(self, chosen: Mask) -> "Column":
        return replace(self, values=self.values[chosen], bounds=None if self.bounds is None else self.bounds[chosen])

    def label(self, value: float) -> str:
        """One of `values` as a person would write it."""
        if np.isnan(value):
            return ""
        if self.kind == "text":
            return self.levels[int(value)]
        if self.kind == "date":
            return (EPOCH + timedelta(seconds=round(value * 86400, 3))).isoformat(" ").removesuffix(" 00:00:00")
        return str(bool(value)).lower() if self.format.truth else repr(float(value) + 0.0).removesuffix(".0")

    def as_text(self) -> "Column":
        """The same column with each distinct value as a level, which settles any doubt about its values."""
        if self.kind == "text":
            return replace(self, doubt=None)
        codes, present = np.full(len(self), np.nan), ~np.isnan(self.values)
        if self.bounds is None:
            distinct, codes[present] = np.unique(self.values[present], return_inverse=True)
            levels = tuple(map(self.label, distinct))
        else:
            distinct, codes[present] = np.unique(self.bounds[present], return_inverse=True, axis=0)
            spans = ("-".join(dict.fromkeys(map(self.label, ends))) for ends in distinct)
            levels = tuple(f">{s[:-4]}" if s.endswith("-inf") else s.replace("-inf-", "<") for s in spans)
        return Column(codes, "text", levels, notes=self.notes, format=self.format)


def look_up(by_code: ArrayLike, codes: Floats, gap: float = np.nan) -> Floats:
    """Each code's entry in `by_code`, and `gap` where the code is NaN."""
    entries = np.append(np.asarray(by_code, dtype=np.float64), gap)
    return entries[np.where(np.isnan(codes), -1, codes).astype(np.int64)]


@dataclass(frozen=True)
class Table:
    columns: Mapping[str, Column]  # in file order
    lines: Ints  # each row's line in a text file or a sheet, or else its position; from 1
    notes: list[str] = field(default_factory=list)  # what reading did to the file as a whole

    @property
    def rows(self) -> int:
        return len(self.lines)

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
        return Table(_OnDemand(names, fetch), self.lines[rows], self.notes)

    def with_text(self, names: Collection[str]) -> "Table":
        """The table with these columns' values as levels."""
        columns = self.columns
        return replace(self, columns=_OnDemand(columns, lambda n: columns[n].as_text() if n in names else columns[n]))


def table_of(names: Collection[str], fetch: Callable[[str], Column], lines: Ints, notes: list[str]) -> Table:
    columns = _OnDemand(names, fetch)
    return Table(columns if len(names) * len(lines) > _CELLS_HELD else dict(columns), lines, notes)


class _OnDemand(Mapping[str, Column]):
    """Columns that are made each time they are asked for, so that one at a time is in memory."""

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
