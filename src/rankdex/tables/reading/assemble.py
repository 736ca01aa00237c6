"""From a format's raw columns to a table: typed, named, and without blank rows or a row of totals."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from rankdex.core.errors import InputError
from rankdex.core.problem import Mask
from rankdex.core.wording import counted, listed, tidy
from rankdex.tables.identifiers import UNNAMED
from rankdex.tables.options import ReadOptions
from rankdex.tables.parquet import to_arrow, to_floats
from rankdex.tables.reading.cells import type_columns
from rankdex.tables.reading.raw import Cells, RawTable
from rankdex.tables.table import Column, Table

_TOTAL = re.compile(r"(?:(?:grand )?totals?|sum|summe|gesamt|average|mean):?", re.IGNORECASE)


def assemble(raw: RawTable, options: ReadOptions, keep_empty_rows: bool = False) -> Table:
    if not raw.columns or not len(raw.columns[0]):
        raise InputError("The table has no rows of data.")
    if raw.laid_out:
        raw = _without_blanks(raw, keep_empty_rows)
    columns = type_columns(raw, options)
    if raw.laid_out and not keep_empty_rows and _ends_in_totals(raw, columns):
        chosen = np.arange(len(columns[0])) < len(columns[0]) - 1
        raw = _rows(raw, chosen, "The last row holds totals, so it was skipped.")
        columns = type_columns(raw, options)
    return Table(dict(zip(_names(raw.names), columns, strict=True)), len(columns[0]), raw.notes)


def _names(written: list[str]) -> list[str]:
    names = [tidy(name) for name in written]
    blank = [j for j, name in enumerate(names) if not name]
    for number, j in enumerate(blank, 1):
        names[j] = f"({UNNAMED})" if len(blank) == 1 else f"({UNNAMED} {number})"
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(
            f"Duplicate column names: more than one column is called {listed(repeated)}. Give each its own name, "
            "or set read.header if the names are in another row."
        )
    return names


def _written(cells: Column | Cells) -> Mask:
    if isinstance(cells, Column):
        return ~np.isnan(cells.values)
    return to_floats(pc.utf8_length(pc.utf8_trim_whitespace(cells))) > 0


def _without_blanks(raw: RawTable, keep_empty_rows: bool) -> RawTable:
    used = [j for j, name in enumerate(raw.names) if name.strip() or _written(raw.columns[j]).any()]
    raw = replace(raw, names=[raw.names[j] for j in used], columns=[raw.columns[j] for j in used])
    filled = np.zeros(len(raw.columns[0]), dtype=bool)
    for cells in raw.columns:
        filled |= _written(cells)
        if filled.all():
            return raw
    if keep_empty_rows:
        return raw
    if not filled.any():
        raise InputError("The table has no rows of data.")
    return _rows(raw, filled, f"Skipped {counted(int((~filled).sum()), 'blank row')}.")


def _rows(raw: RawTable, chosen: Mask, note: str) -> RawTable:
    positions = to_arrow(np.flatnonzero(chosen))
    columns = [cells.rows(chosen) if isinstance(cells, Column) else cells.take(positions) for cells in raw.columns]
    return replace(raw, columns=columns, notes=[*raw.notes, note])


def _ends_in_totals(raw: RawTable, columns: list[Column]) -> bool:
    if len(columns[0]) < 5:
        return False
    for cells in raw.columns[:3]:
        if isinstance(cells, Column) or not _TOTAL.fullmatch((cells[-1].as_py() or "").strip()):
            continue
        if pc.sum(pc.equal(cells, cells[-1])).as_py() == 1:  # else "average" is just a level
            return True
    sums = 0
    for column in columns:
        last, rest = column.values[-1], column.values[:-1]
        if column.kind == "number" and np.isfinite(last) and np.isfinite(total := np.nansum(rest)):
            if abs(last - total) > 1e-6 * abs(last):
                return False
            sums += int(np.count_nonzero(np.nan_to_num(rest)) > 3)
    return sums >= 2
