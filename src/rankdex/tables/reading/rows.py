"""The rows of a text file or a sheet: held on disk, and sorted into observations and the rest."""

from tempfile import SpooledTemporaryFile
from weakref import finalize

import numpy as np
import pyarrow as pa

from rankdex.core.problem import Mask
from rankdex.core.progress import progress
from rankdex.tables.limits import check_size
from rankdex.tables.parquet import to_arrow, to_floats
from rankdex.tables.reading.cells import Context, figures
from rankdex.tables.reading.layout import FIGURE, Head
from rankdex.tables.reading.source import Cells, Source
from rankdex.tables.reading.totals import find_totals
from rankdex.tables.reading.words import Words, matching
from rankdex.tables.table import look_up

_BYTES_IN_MEMORY = 1 << 27
_NUMERIC_COLUMNS_JUDGED = 12
_ROWS_WITH_TOTALS = 1 << 20  # all that a spreadsheet holds
_SCHEMA = pa.schema([("cells", pa.string())])


class Spool:
    """A file comes row by row, and a format is chosen column by column. So its cells wait in a temporary file."""

    def __init__(self, source: Source) -> None:
        self._file = SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115 - it lives as long as the table
        finalize(self, self._file.close)
        self._spans: list[list[tuple[int, int]]] = [[] for _ in source.names]
        self._kept: pa.Array | None = None
        self.written = np.zeros(len(source.names), dtype=bool)  # the columns that are not empty
        lines, filled, rows = [np.arange(0)], [np.arange(0)], 0
        for numbers, columns in source.batches(range(len(source.names))):
            check_size(rows := rows + len(numbers), len(columns))
            progress("rows read", rows, None)
            lines.append(numbers)
            filled.append(np.full(len(numbers), len(columns)))
            for j, cells in enumerate(columns):
                self.written[j] |= cells.null_count < len(cells)
                if cells.null_count:
                    filled[-1] -= to_floats(cells.is_null()).astype(np.int64)
                for chunk in cells.chunks:
                    data = pa.RecordBatch.from_arrays([chunk], schema=_SCHEMA).serialize()
                    self._spans[j].append((self._file.tell(), self._file.write(data)))
        self.lines, self.filled = np.concatenate(lines), np.concatenate(filled)  # and each row's number of cells

    def keep(self, rows: Mask) -> None:
        if not rows.all():
            self.lines, self._kept = self.lines[rows], to_arrow(rows.view(np.uint8)).cast(pa.bool_())

    def column(self, position: int) -> Cells:
        chunks = []
        for start, size in self._spans[position]:
            self._file.seek(start)
            chunks.append(pa.ipc.read_record_batch(pa.py_buffer(self._file.read(size)), _SCHEMA).column(0))
        cells = pa.chunked_array(chunks, pa.string())
        return cells if self._kept is None else cells.filter(self._kept)


def observations(spool: Spool, source: Source, context: Context) -> Mask:
    """A row is known by what it holds. Every one that is left out is named among the source's remarks."""
    rows, width = len(spool.lines), len(source.names)
    numeric = np.flatnonzero(Head(source.head).numeric[:width])[:_NUMERIC_COLUMNS_JUDGED]
    has_figure, words, values = np.zeros(rows, dtype=bool), np.zeros((len(numeric), rows), dtype=bool), []
    for at, position in enumerate(numeric):
        cells = spool.column(position)
        figure = ~np.isnan(numbers := figures(cells, context))
        if figure.sum() + cells.null_count < rows:
            own = Words.of(cells)
            figure |= look_up(matching(own.distinct, FIGURE), own.codes, 0) == 1
            words[at] = ~figure & (look_up(own.gaps(context.written), own.codes, 1) == 0)
        has_figure |= figure
        values += [numbers] * (rows <= _ROWS_WITH_TOTALS and context.options.totals == "skip")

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
        "totals or means of other rows (see read.totals)": find_totals(np.array(values), spool.lines)
        if values
        else wordy,
    }
    kept = np.ones(rows, dtype=bool)
    for reason, chosen in reasons.items():
        source.remarks[f"Skipped {{}}: {reason}."] += spool.lines[kept & chosen].tolist()
        kept &= ~chosen
    return kept
