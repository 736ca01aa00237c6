"""The rows of a text file or a sheet: held on disk, and sorted into observations and the rest."""

from pathlib import Path
from tempfile import SpooledTemporaryFile
from weakref import finalize

import numpy as np
import pyarrow as pa

from rankdex.core.problem import Mask
from rankdex.core.progress import progress
from rankdex.tables.limits import check_size
from rankdex.tables.parquet import to_arrow, to_floats
from rankdex.tables.reading.cells import Context, figures, quickly
from rankdex.tables.reading.layout import FIGURE, Head
from rankdex.tables.reading.source import Cells, Source
from rankdex.tables.reading.totals import find_totals
from rankdex.tables.reading.words import Words, are_gaps, matching
from rankdex.tables.table import look_up

_BYTES_IN_MEMORY = 1 << 27
_NUMERIC_COLUMNS_JUDGED = 12
_LABEL_COLUMNS_JUDGED = 3
_ROWS_WITH_TOTALS = 1 << 20  # all that a spreadsheet holds
_TOTAL = r"(?i) *(?:(?:.+ )?(?:sub-?)?totals?|sum|summe|gesamt|average|mean):? *"
_SCHEMA = pa.schema([("cells", pa.string())])


class Spool:
    """A file comes row by row, and a format is chosen column by column. So a large one's cells wait in `scratch`."""

    def __init__(self, source: Source, scratch: Path | None) -> None:
        self._file = SpooledTemporaryFile(1, dir=str(scratch) if scratch else None)  # noqa: SIM115
        finalize(self, self._file.close)
        self._chunks: list[list[pa.Array | tuple[int, int]]] = [[] for _ in source.names]
        self._kept: pa.Array | None = None
        self.gaps = np.zeros(len(source.names), dtype=np.int64)  # in each column
        lines, filled, rows = [np.arange(0)], [np.zeros(0, np.int32)], 0
        for numbers, columns in source.batches(range(len(source.names))):
            check_size(rows := rows + len(numbers), len(columns))
            progress("rows read", rows, None)
            lines.append(numbers)
            filled.append(np.full(len(numbers), len(columns), np.int32))
            is_large = pa.total_allocated_bytes() > _BYTES_IN_MEMORY
            for j, cells in enumerate(columns):
                if cells.null_count:
                    self.gaps[j] += cells.null_count
                    filled[-1] -= to_floats(cells.is_null()) == 1
                self._chunks[j] += map(self._write, cells.chunks) if is_large else cells.chunks
        self.lines, self.filled = np.concatenate(lines), np.concatenate(filled)  # and each row's number of cells

    def keep(self, rows: Mask) -> None:
        if not rows.all():
            self.lines, self._kept = self.lines[rows], to_arrow(rows)

    def column(self, position: int) -> Cells:
        chunks = [self._read(*chunk) if isinstance(chunk, tuple) else chunk for chunk in self._chunks[position]]
        cells = chunks[0] if len(chunks) == 1 else pa.chunked_array(chunks, pa.string())
        return cells if self._kept is None else cells.filter(self._kept)

    def _write(self, cells: pa.Array) -> tuple[int, int]:
        return self._file.tell(), self._file.write(pa.RecordBatch.from_arrays([cells], schema=_SCHEMA).serialize())

    def _read(self, start: int, size: int) -> pa.Array:
        self._file.seek(start)
        return pa.ipc.read_record_batch(pa.py_buffer(self._file.read(size)), _SCHEMA).column(0)


def observations(spool: Spool, source: Source, context: Context) -> Mask:
    """A row is known by what it holds. Every one that is left out is named among the source's remarks."""
    rows, width = len(spool.lines), len(source.names)
    is_numeric = Head(source.head).numeric[:width]
    # A row of totals may leave most columns blank, so the fullest are judged.
    numeric = sorted(np.flatnonzero(is_numeric).tolist(), key=spool.gaps.__getitem__)[:_NUMERIC_COLUMNS_JUDGED]
    has_figure, words, values = np.zeros(rows, dtype=bool), np.zeros((len(numeric), rows), dtype=bool), []
    for at, position in enumerate(numeric):
        cells = spool.column(position)
        if column := quickly(cells, context):
            figure = ~np.isnan(column.values)
        else:
            figure = matching(cells, rf"\s*(?:{FIGURE}|(?i:[-+]?inf))\s*")
            words[at] = ~figure & matching(cells, ".+") & ~are_gaps(cells, context.written)
        has_figure |= figure
        if rows <= _ROWS_WITH_TOTALS and context.options.totals == "skip":
            values.append(column.values if column else figures(cells, context))

    wordy = ~has_figure & (words.sum(axis=0, dtype=np.int8) >= max(2, len(numeric) / 2))
    sparse = (
        ~has_figure & (spool.filled <= max(1, width // 2)) & (words.any(axis=0) | (spool.filled == 1)) & (width > 1)
    )
    under = sparse & (np.arange(rows) >= rows - has_figure[::-1].argmax())
    # Where observations hold such words too, as in a column of results with "ND", a row of them is one more.
    wordy &= words[~words[:, ~wordy & ~under].any(axis=1)].any(axis=0)
    reasons = {
        "blank": spool.filled == 0,
        "a remark, with no values": under,
        "words in every column of numbers": wordy,
    }
    if values:
        totals = find_totals(np.array(values), _marks(spool, is_numeric), spool.lines)
        reasons["totals or means of other rows (see read.totals)"] = totals
    kept = np.ones(rows, dtype=bool)
    for reason, chosen in reasons.items():
        source.remarks[f"Skipped {{}}: {reason}."] += spool.lines[kept & chosen].tolist()
        kept &= ~chosen
    return kept


def _marks(spool: Spool, is_numeric: Mask) -> Mask:
    """What may set a row apart: a label like "Total", fewer cells than others, or a label that is blank or its own."""
    marks = [np.zeros(len(spool.lines), dtype=bool), spool.filled < np.median(spool.filled)]
    for position in np.flatnonzero(spool.gaps[: len(is_numeric)] < len(spool.lines))[:_LABEL_COLUMNS_JUDGED]:
        cells = spool.column(position)
        if is_numeric[position]:
            strange = ~matching(cells, r".*\d.*")
        else:
            labels = Words.of(cells)
            strange = look_up(labels.counts == 1, labels.codes, 1) == 1
        marks[0] |= strange & matching(cells, _TOTAL)
        marks.append(strange)
    return np.array(marks)
