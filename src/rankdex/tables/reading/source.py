"""What every format's reader gives: names, and cells as Arrow arrays."""

import csv
import io
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.csv

from rankdex.core.problem import Ints
from rankdex.core.wording import joined

Cells: TypeAlias = pa.Array | pa.ChunkedArray
Batch: TypeAlias = tuple[Ints, list[Cells]]  # the rows' lines, and the columns that were asked for
_BLANKS = [" " * length for length in range(9)]


@dataclass(frozen=True)
class Source:
    names: list[str]  # as written: they may be blank or repeated
    batches: Callable[[Sequence[int]], Iterator[Batch]]
    notes: list[str] = field(default_factory=list)
    column: Callable[[int], Cells] | None = None  # a typed source gives any column whole; the others give strings
    rows: int = 0  # of a typed source
    head: list[list[str]] = field(default_factory=list)  # the first rows of data, of text or a sheet
    separator: str | None = None
    is_frame: bool = False  # its names are a program's keys, and stay as they are
    remarks: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))  # lines, by a sentence with {}

    def all_notes(self) -> list[str]:
        found = ((text, [str(line) for line in lines]) for text, lines in self.remarks.items() if lines)
        return self.notes + [text.format(f"line{'s' * (len(lines) > 1)} {joined(lines)}") for text, lines in found]


def typed_source(names: list[str], rows: int, column: Callable[[int], Cells], **more: Any) -> Source:
    def batches(wanted: Sequence[int]) -> Iterator[Batch]:
        yield np.arange(1, rows + 1), [column(j) for j in wanted]

    return Source(names, batches, column=column, rows=rows, **more)


def split(text: str, separator: str, width: int, quoted: bool = True) -> list[Cells]:
    """Rows of exactly `width` cells, as columns of strings with null for an empty cell."""
    data, names = text.encode(), [str(j) for j in range(width)]
    return pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(column_names=names, block_size=len(data) + 1, use_threads=False),
        pyarrow.csv.ParseOptions(delimiter=separator, quote_char=quoted and '"', newlines_in_values=True),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()), null_values=_BLANKS, strings_can_be_null=True
        ),
    ).columns


def columns_of(rows: Iterable[list[str]], width: int) -> list[Cells]:
    """By way of CSV, since `pyarrow.array` imports pandas. Short rows are completed with gaps."""
    text = io.StringIO()
    csv.writer(text).writerows(row[:width] + [""] * (width - len(row)) for row in rows)
    return split(text.getvalue(), ",", width)
