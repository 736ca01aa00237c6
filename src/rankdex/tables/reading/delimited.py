"""CSV and its relatives, in blocks of whole lines."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import IO

import chardet
import numpy as np
import pyarrow as pa
from xopen import xopen

from rankdex.core.errors import InputError
from rankdex.core.wording import counted
from rankdex.tables.formats import refuse_other_formats
from rankdex.tables.limits import MOST_CELLS, MOST_ROWS, check_size
from rankdex.tables.options import ReadOptions
from rankdex.tables.reading.layout import HEAD_ROWS, find_layout, is_figure
from rankdex.tables.reading.source import Batch, Source, columns_of, split
from rankdex.tables.size import guess_shape

BLOCK_CHARACTERS = 1 << 23
_LONGEST_LINE = 1 << 24
_SNIFFED_CHARACTERS = 1 << 13
# A table has too little prose to tell one-byte encodings apart: with cp1251 among these, £5 and Café turn Cyrillic.
_ENCODINGS = "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1252 gb18030 cp932"
_NO_SEPARATOR = "\x1f"
_END = "\ufdd0"  # a noncharacter, so no file ends with it


def open_delimited(path: Path, options: ReadOptions) -> Source:
    with _opened(path, None) as file:
        start = file.read(1 << 25)
    refuse_other_formats(start)
    found = chardet.detect(start, max_bytes=len(start) + 1, include_encodings=_ENCODINGS.split())["encoding"]
    encoding = options.encoding or (found if found and found != "ascii" else "utf-8")
    wanted = HEAD_ROWS + (options.header or 0)
    with _opened(path, encoding) as text:
        lines = [line.removeprefix("\ufeff") for line in _lines(text, 3 * wanted)]
    sample = islice(_unskipped(lines, 0, options), max((options.header or 0) - 1, 0), wanted)
    separator = _separator("".join(sample)[:_SNIFFED_CHARACTERS], options)
    head = list(islice(_rows(lines, 0, separator, options), wanted))
    layout = find_layout([row for row, _, _ in head], options.header)
    names, body = layout.names, [row for row, _, _ in head[layout.start :] if len(row) > 1 or "".join(row).strip()]
    notes = [f"The text was read as {encoding} (see read.encoding)."] * (not encoding.lower().startswith("utf"))
    if len(names) == 1 and options.separator is None:
        separator, body = _NO_SEPARATOR, [[separator.join(row)] for row in body]
        notes.append("Only one column was found; read.separator sets the character between columns.")
    elif (
        body
        and all(len(row) == len(names) + 1 and row[-1] for row in body)
        and len(dict(r[:2] for r in body)) == len(body)
    ):
        names = ["", *names]  # as R writes them
        notes.append("Every row has one more cell than there are names, so the first was taken for the row's name.")
    if (rows := guess_shape(path)[0]) > min(MOST_ROWS, MOST_CELLS // len(names)):  # counting is quicker than reading
        with _opened(path, encoding) as text:
            rows = -wanted
            while block := text.read(BLOCK_CHARACTERS):
                check_size(rows := rows + block.count("\n"), len(names))

    def batches(columns: Sequence[int]) -> Iterator[Batch]:
        with _opened(path, encoding) as text:
            done = len(list(_lines(text, head[layout.start - 1][2] if layout.start else 0)))
            size = BLOCK_CHARACTERS * min(1 + len(names) // 2500, 8)  # a block has a cost for each column
            while block := text.read(size) + "".join(_lines(text, 1)):
                block += "\n" * (not block.endswith("\n"))
                found = _regular(block, done, source, options) or _ragged(block, text, done, source, options)
                (numbers, cells), done = found
                if len(numbers):
                    yield numbers, [cells[j] for j in columns]

    source = Source(names, batches, notes + layout.notes, head=body, separator=separator)
    for row, line, last in head[: layout.start]:
        _check_quotes(row, line, last, source, options)
    return source


@contextmanager
def _opened(path: Path, encoding: str | None) -> Iterator[IO]:
    """The file unpacked: its text, or without an encoding its bytes."""
    try:
        with open(path, "rb") as packed, xopen(packed, "rb", threads=0) as file:
            yield io.TextIOWrapper(file, encoding) if encoding else file
    except InputError:
        raise
    except (UnicodeError, LookupError) as error:
        raise InputError(f"The file is not {encoding} text ({error}). If it is text, set read.encoding.") from error
    except Exception as error:  # every decompressor has errors of its own
        raise InputError(f"The file is damaged or cut short ({error}).") from error


def _lines(text: IO[str], most: int | None = None) -> Iterator[str]:
    for line in islice(iter(lambda: text.readline(_LONGEST_LINE), ""), most):
        if len(line) == _LONGEST_LINE:
            raise InputError(f"The file has a line of more than {_LONGEST_LINE >> 20} MB, which is the limit.")
        yield line


def _separator(sample: str, options: ReadOptions) -> str:
    if options.separator is None:
        from clevercsv import Detector  # slow to import

        return getattr(Detector().detect(sample.replace("\0", ""), delimiters="\t;,|"), "delimiter", None) or ","
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(options.separator, options.separator)
    if len(separator.encode()) != 1 or separator in '"\r\n':
        raise InputError(f"read.separator must be one character, 'tab' or 'space', not {options.separator!r}.")
    return separator


def _unskipped(lines: Iterable[str], done: int, options: ReadOptions) -> Iterator[str]:
    return ("\n" if number in options.skip else line for number, line in enumerate(lines, done + 1))


def _rows(
    lines: Iterable[str], done: int, separator: str, options: ReadOptions
) -> Iterator[tuple[list[str], int, int]]:
    """Each row, with its first and last line."""
    csv.field_size_limit(2**31 - 1)
    lines = _unskipped((line.rstrip() + "\n" for line in lines) if separator == " " else lines, done, options)
    quote = None if options.quotes == "keep" else '"'
    reader, last = csv.reader(lines, delimiter=separator, skipinitialspace=True, quotechar=quote), done
    for row in reader:
        yield row, last + 1, (last := done + reader.line_num)


def _check_quotes(row: list[str], line: int, last: int, source: Source, options: ReadOptions) -> None:
    """A cell may run over several lines, but not over lines that have a row's cells, with numbers as rows have."""
    if row and row[-1].rstrip().endswith(_END):
        raise InputError(f'Line {line:,} opens a quote (") that never closes. Close it, or set read.quotes=keep.')
    if last > line and options.quotes is None:
        separator, has_numbers = str(source.separator), any(map(is_figure, source.head[-1] if source.head else ""))
        parts = [part.split(separator) for part in separator.join(row).split("\n") if part]
        whole = [len(cells) == len(source.names) and any(map(is_figure, cells)) >= has_numbers for cells in parts]
        if sum(whole) > len(whole) / 2:
            raise InputError(
                f'A quote (") that opens on line {line:,} closes on line {last:,}, but those lines look like rows of '
                "their own. If they are, set read.quotes=keep; if they are one row, read.quotes=enclose."
            )
    source.remarks["A quoted cell runs over several lines, from {}."] += [line] * (last > line)


def _regular(block: str, done: int, source: Source, options: ReadOptions) -> tuple[Batch, int] | None:
    """Arrow is many times faster than `csv`, but its answer is taken only where every line is one whole row."""
    separator, width, count = str(source.separator), len(source.names), block.count("\n")
    if separator == " " or ('"' in block and f'{separator} "' in block) or max(options.skip, default=0) > done:
        return None
    try:  # a quote left open swallows the row that is added here
        columns = split(block + separator * (width - 1) + "x\n", separator, width, options.quotes != "keep")
    except pa.ArrowInvalid:
        return None
    if len(columns[0]) != count + 1:
        return None
    return (done + np.arange(1, count + 1), [cells[:count] for cells in columns]), done + count


def _ragged(block: str, rest: IO[str], done: int, source: Source, options: ReadOptions) -> tuple[Batch, int]:
    """Row by row, and on into the `rest` of the file if the block ends inside quotes."""
    separator, width, count = str(source.separator), len(source.names), block.count("\n")
    named = max((j + 1 for j, name in enumerate(source.names) if name.strip()), default=0)
    rows = {}
    for row, line, last in _rows(chain(io.StringIO(block), _lines(rest), [_END]), done, separator, options):
        _check_quotes(row, line, last, source, options)
        if any(map(str.strip, row[width:])):
            raise InputError(
                f"Line {line:,} has {len(row):,} cells, but the header has {counted(width, 'name')}. Quote any value "
                f"that holds the separator, or set read.separator, read.header or read.skip={line}."
            )
        if not row or (len(row) == 1 < width and not row[0].strip()):
            source.remarks["Skipped {}: blank."] += [line] * (line not in options.skip)
        elif len(row) == 1 < named and not is_figure(row[0]):
            source.remarks["Skipped {}: a remark, with no values."].append(line)
        else:
            source.remarks["Cells are lacking on {}; they count as gaps."] += [line] * (len(row) < named)
            rows[line] = row
        if last >= done + count:
            break
    return (np.array(list(rows)), columns_of(rows.values(), width) if rows else []), last
