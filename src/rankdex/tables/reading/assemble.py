"""From a source's cells to a table: named, typed, and with only the rows that are observations."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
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
from rankdex.tables.reading.source import Source
from rankdex.tables.table import Table, table_of

Formats = Mapping[str, CellFormat | None]
_NO_ROWS = "The table has no rows of data."


def assemble(source: Source, options: ReadOptions, scratch: Path | None = None) -> Table:
    """A table to be fitted: each column's format is left to its cells."""
    context, column, lines = _context(source, options, None), source.column, np.arange(1, source.rows + 1)
    used = list(range(len(source.names)))
    if column is None:
        spool = Spool(source, scratch)
        source.remarks["Skipped {}, as read.skip asks."] += options.skip
        used = [j for j in used if source.names[j].strip() or spool.gaps[j] < len(spool.lines)]
        if len(spool.lines):
            spool.keep(observations(spool, source, context))
        column, lines = spool.column, spool.lines
    check_size(len(lines), len(used))
    if not len(lines) and not source.is_frame:
        raise InputError(_NO_ROWS)
    positions = _positions(source, used, None)
    return table_of(positions, lambda n: type_column(n, column(positions[n]), context), lines, source.all_notes())


def in_batches(source: Source, options: ReadOptions, formats: Formats) -> Iterator[Table]:
    """New rows. Each batch is read as the one before it was, so that the whole file has one format."""
    positions, columns = _positions(source, list(range(len(source.names))), formats), None
    context = cache(partial(_context, source, options))
    contexts = {name: context(fitted) for name, fitted in formats.items()}
    for lines, cells in source.batches(list(positions.values())):
        is_first = not columns
        columns = {name: type_column(name, own, contexts[name]) for name, own in zip(positions, cells, strict=True)}
        for name, column in columns.items():
            if column.doubt:
                raise InputError(f"Column {name!r} {column.doubt}")
            for setting in ("decimal", "dates"):
                before, now = getattr(contexts[name].written, setting), getattr(column.format, setting)
                if not is_first and before not in (None, now):
                    raise InputError(f"Column {name!r} changes format after line {lines[0]:,}. Set read.{setting}.")
            if not np.isnan(column.values).all():
                contexts[name] = replace(contexts[name], written=column.format, fitted=True)
        yield Table(columns, lines, source.all_notes())
    if columns is None:
        raise InputError(_NO_ROWS)


def _context(source: Source, options: ReadOptions, fitted: CellFormat | None) -> Context:
    marks: set[str] = set()
    for column in zip_longest(*(row[:COLUMNS_JUDGED] for row in source.head)):
        cells = set(filter(None, column))  # a mark that is proven already, or that no cell holds, needs no second look
        if set(".,").intersection("".join(cells)) - marks and 2 * sum(map(is_figure, cells)) > len(cells):
            marks |= proven_marks(cells)
    known, separator = fitted or CellFormat(), source.separator if len(source.names) > 1 else None
    if not marks and known.decimal and separator in (None, known.separator):
        marks = {known.decimal}
    decimal = marks.pop() if len(marks) == 1 else "." if not marks and separator == "," else None
    given = {key: getattr(options, key) or getattr(known, key) for key in ("dates", "first_year", "percent")}
    given |= {key: tuple(sorted({*getattr(options, key), *getattr(known, key)})) for key in ("missing", "not_missing")}
    written = known.but(**given, decimal=options.decimal or decimal, separator=separator)
    return Context(options, written, fitted is not None, source.column is not None)


def _positions(source: Source, used: list[int], formats: Formats | None) -> dict[str, int]:
    """Where each column is. With `formats`, only those, whose names may differ in case where that is clear."""
    own = [source.names[j] if source.is_frame else tidy(source.names[j]) for j in used]
    blank = [at for at, name in enumerate(own) if not name and not source.is_frame]
    for number, at in enumerate(blank, 1):
        own[at] = f"({UNNAMED})" if len(blank) == 1 else f"({UNNAMED} {number})"
    if repeated := [name for name, count in Counter(own).items() if count > 1 and name in (formats or [name])]:
        raise InputError(
            f"Duplicate column names: more than one column is called {listed(repeated)}. Give each its own name"
            + ("." if source.column else ", or set read.header if the names are in another row.")
        )
    positions = dict(zip(own, used, strict=True))
    if formats is None:
        return positions
    spare = defaultdict(list)
    for name in positions.keys() - formats:
        spare[tidy(name).casefold()].append(positions[name])
    found = {name: [positions[name]] if name in positions else spare.pop(tidy(name).casefold(), []) for name in formats}
    if absent := [name for name, places in found.items() if len(places) != 1]:
        hint = suggestion(absent[0], sorted(set(own) - set(formats)))
        raise InputError(f"The new rows lack {listed(absent, 20)}, which the model needs.{hint}")
    return {name: places[0] for name, places in found.items()}
