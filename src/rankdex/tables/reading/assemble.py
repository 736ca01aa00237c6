"""From a source's cells to a table: named, typed, and with only the rows that are observations."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from itertools import zip_longest
from pathlib import Path

import numpy as np

from rankdex.core.errors import InputError, suggestion
from rankdex.core.wording import listed, tidy
from rankdex.tables.cell_format import CellFormat
from rankdex.tables.identifiers import UNNAMED
from rankdex.tables.limits import check_size
from rankdex.tables.options import ReadOptions
from rankdex.tables.reading.cells import Context, type_column
from rankdex.tables.reading.layout import COLUMNS_JUDGED, is_figure
from rankdex.tables.reading.numbers import proven_marks
from rankdex.tables.reading.rows import Spool, observations
from rankdex.tables.reading.source import Cells, Source
from rankdex.tables.table import Column, Table, table_of

Formats = Mapping[str, CellFormat | None]
_NO_ROWS = "The table has no rows of data."


def assemble(
    source: Source,
    options: ReadOptions,
    keep_rows: bool,
    formats: Formats | None,
    names: list[str] | None = None,
    scratch: Path | None = None,
) -> Table:
    """`names` are used as they are, in place of the tidied ones."""
    context, column, lines = _contexts(source, options), source.column, np.arange(1, source.rows + 1)
    used = list(range(len(source.names)))
    if column is None:
        spool = Spool(source, scratch)
        used = [j for j in used if source.names[j].strip() or spool.gaps[j] < len(spool.lines)]
        if len(spool.lines) and not keep_rows:
            spool.keep(observations(spool, source, context(None)))
        column, lines = spool.column, spool.lines
    check_size(len(lines), len(used))
    if not len(lines) and names is None:
        raise InputError(_NO_ROWS)
    positions, fetch = _positions(source, used, formats, names), column

    def typed(name: str) -> Column:
        return _typed(name, fetch(positions[name]), context((formats or {}).get(name)), formats is not None)

    return table_of(positions, typed, lines, source.all_notes())


def in_batches(source: Source, options: ReadOptions, formats: Formats) -> Iterator[Table]:
    """Each batch is read as the one before it was, so that the whole file has one format."""
    positions = _positions(source, list(range(len(source.names))), formats)
    context, columns = _contexts(source, options), None
    contexts = {name: context(fitted) for name, fitted in formats.items()}
    for lines, cells in source.batches(list(positions.values())):
        is_first = not columns
        columns = {name: _typed(name, own, contexts[name], True) for name, own in zip(positions, cells, strict=True)}
        for name, column in columns.items():
            for setting in ("decimal", "dates"):
                before, now = getattr(contexts[name].written, setting), getattr(column.format, setting)
                if not is_first and before not in (None, now):
                    raise InputError(f"Column {name!r} changes format after line {lines[0]:,}. Set read.{setting}.")
            if not np.isnan(column.values).all():
                contexts[name] = replace(contexts[name], written=column.format, fitted=True)
        yield Table(columns, lines, source.all_notes())
    if columns is None:
        raise InputError(_NO_ROWS)


def _typed(name: str, cells: Cells, context: Context, needed: bool) -> Column:
    column = type_column(name, cells, context)
    if needed and column.doubt:
        raise InputError(f"Column {name!r} {column.doubt}")
    return column


def _contexts(source: Source, options: ReadOptions) -> Callable[[CellFormat | None], Context]:
    head = zip_longest(*(row[:COLUMNS_JUDGED] for row in source.head))
    columns = (set(filter(None, cells)) for cells in head)
    marks: set[str] = set()
    for cells in columns:  # a mark that is proven already, or that no cell holds, needs no second look
        if set(".,").intersection("".join(cells)) - marks and 2 * sum(map(is_figure, cells)) > len(cells):
            marks |= proven_marks(cells)
    proven = next(iter(marks)) if len(marks) == 1 else None
    separator = source.separator if len(source.names) > 1 else None

    @cache
    def context(fitted: CellFormat | None) -> Context:
        known = fitted or CellFormat()
        inherited = known.decimal if separator in (None, known.separator) else None
        usual = "." if separator == "," else None
        given = {key: getattr(options, key) or getattr(known, key) for key in ("dates", "first_year", "percent")}
        given |= {
            key: tuple(sorted({*getattr(options, key), *getattr(known, key)})) for key in ("missing", "not_missing")
        }
        given |= {"decimal": options.decimal or (proven if marks else inherited or usual), "separator": separator}
        return Context(options, known.but(**given), fitted is not None, source.column is not None)

    return context


def _positions(
    source: Source, used: list[int], formats: Formats | None, names: list[str] | None = None
) -> dict[str, int]:
    """Where each column is. With `formats`, only those, whose names may differ in case where that is clear."""
    own = names or [tidy(source.names[j]) for j in used]
    blank = [at for at, name in enumerate(own) if not name and not names]
    for number, at in enumerate(blank, 1):
        own[at] = f"({UNNAMED})" if len(blank) == 1 else f"({UNNAMED} {number})"
    if repeated := [name for name, count in Counter(own).items() if count > 1 and name in (formats or [name])]:
        raise InputError(
            f"Duplicate column names: more than one column is called {listed(repeated)}. Give each its own name"
            + ("." if names else ", or set read.header if the names are in another row.")
        )
    positions = dict(zip(own, used, strict=True))
    if formats is None:
        return positions
    folded = Counter(tidy(name).casefold() for name in own if name not in formats)
    spare = {key: positions[name] for name in own if folded[key := tidy(name).casefold()] == 1 and name not in formats}
    found = {
        name: positions.get(name, spare.pop(tidy(name).casefold(), -1) if name not in positions else -1)
        for name in formats
    }
    if absent := [name for name, position in found.items() if position < 0]:
        hint = suggestion(absent[0], sorted(set(own) - set(formats)))
        raise InputError(f"The new rows lack {listed(absent, 20)}, which the model needs.{hint}")
    return found
