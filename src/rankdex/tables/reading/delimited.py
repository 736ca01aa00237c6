"""CSV and its relatives."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain, islice, zip_longest

import pyarrow as pa
import pyarrow.csv
from charset_normalizer import from_bytes

from rankdex.core.errors import InputError
from rankdex.core.wording import counted, listed
from rankdex.tables.limits import check_size
from rankdex.tables.options import ReadOptions
from rankdex.tables.reading.layout import HEAD_ROWS, Layout, find_layout, is_figure
from rankdex.tables.reading.raw import Cells, RawTable

_HEAD_BYTES = 1 << 24
_SNIFFED_CHARACTERS = 1 << 14
_END = "\ufdd0"  # a noncharacter, so no file ends with it


def read_delimited(data: bytes, options: ReadOptions) -> RawTable:
    data, notes = _utf8(data, options.encoding)
    wanted = HEAD_ROWS + (options.header or 0)
    lines = [line.decode(errors="ignore") for line in data[:_HEAD_BYTES].splitlines(keepends=True)[: 5 * wanted]]
    separator = _separator(lines, options)
    check_size((data.count(b"\n") or data.count(b"\r")) - wanted, max(line.count(separator) for line in lines or [""]))

    csv.field_size_limit(2**31 - 1)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    head = [(row, reader.line_num) for row in islice(reader, wanted)]
    layout = find_layout([row for row, _ in head], options.header)
    skipped = head[layout.start - 1][1] if layout.start else 0
    body = memoryview(data)[len("".join(lines[:skipped]).encode()) :]

    # Arrow is many times faster, but takes only rows of one length whose quotes close and follow their separator.
    regular = data.count(b'"') % 2 == 0 and separator != " " and f'{separator} "'.encode() not in data
    columns = _regular_columns(body, separator, len(layout.names)) if regular else None
    names = layout.names
    if columns is None:
        names, columns = _ragged_columns(_records(body, separator, skipped), layout, notes)
    if len(names) == 1:
        notes.append("Only one column was found; read.separator sets the character between columns.")
    return RawTable(names, list(columns), notes + layout.notes, separator, laid_out=True)


def _utf8(data: bytes, encoding: str | None) -> tuple[bytes, list[str]]:
    # A table's symbols and codes look like noise to a detector of prose, so the first encoding that fits is taken.
    allowed = [encoding] if encoding else ["utf_8", "utf_16", "utf_32", "cp1252"]
    match = from_bytes(data, steps=1, chunk_size=1, threshold=100, cp_isolation=allowed, preemptive_behaviour=False)
    best = match.best()
    if best is None:
        raise InputError(
            f"The file is not {encoding or 'UTF-8, UTF-16 or Windows-1252'} text, a workbook, Parquet or Stata. "
            "If it is text, name its encoding, as in --set read.encoding=shift_jis."
        )
    guessed = best.encoding == "cp1252" and not encoding
    notes = ["The text was read as Windows-1252 (read.encoding names another encoding)."] if guessed else []
    return str(best).encode(), notes


def _separator(lines: list[str], options: ReadOptions) -> str:
    if options.separator is not None:
        separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(options.separator, options.separator)
        if len(separator.encode()) != 1 or separator in '"\r\n':
            raise InputError(f"read.separator must be one character, 'tab' or 'space', not {options.separator!r}.")
        return separator
    if lines and (declared := re.fullmatch(r'"?sep=([,;|\t])"?\s*', lines[0])):
        return declared[1]
    sample = ""
    for count, line in enumerate(filter(str.strip, lines[max((options.header or 0) - 1, 0) :])):
        if count == HEAD_ROWS or (len(sample) > _SNIFFED_CHARACTERS and count > 2):
            break
        sample += line.replace("\0", "").rstrip("\r\n")[: 32 * _SNIFFED_CHARACTERS] + "\n"
    present = [mark for mark in ",;\t|" if mark in sample]
    if re.fullmatch(r"[^,;\t|\n]*\n(?:-?\d+,\d+\n|[^,;\t|\n]*\n)+", sample) and "," in present:
        return ";"  # one name over one column, with decimal commas
    if len(present) < 2:
        return "".join(present) or ","
    for mark in "\t;":  # these are rarer inside values than commas are, so being regular is proof enough
        if mark in present and len({line.count(mark) for line in sample[:-1].split("\n")}) == 1:
            return mark
    from clevercsv import Detector  # slow to import, and most files leave it nothing to choose

    dialect = Detector().detect(sample, delimiters=present)
    return (dialect and dialect.delimiter) or max(present, key=sample.count)


def _regular_columns(body: memoryview, separator: str, width: int) -> list[Cells] | None:
    names = [str(j) for j in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(body),
            pyarrow.csv.ReadOptions(column_names=names, block_size=1 << 26, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), null_values=[""], strings_can_be_null=True
            ),
        )
    except pa.ArrowInvalid:
        return None
    return [column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in table.columns]


def _records(body: memoryview, separator: str, skipped: int) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not a blank line, with the line on which it starts."""
    text = io.TextIOWrapper(io.BytesIO(body), encoding="utf-8", newline="")
    lines = (line.rstrip() + "\n" for line in text) if separator == " " else text
    reader = csv.reader(chain(lines, [_END]), delimiter=separator, skipinitialspace=True)
    line = skipped + 1
    for row in reader:
        if row == [_END]:
            return
        if row and row[-1].endswith(_END):
            raise InputError(f'Line {line:,} opens a quote (") that never closes.')
        if len(row) > 1 or "".join(row).strip():
            yield line, row
        line = skipped + reader.line_num + 1


def _ragged_columns(
    records: Iterator[tuple[int, list[str]]], layout: Layout, notes: list[str]
) -> tuple[list[str], list[Cells]]:
    rows, names = list(records), layout.names
    remarks: list[str] = []
    while rows and len(names) > 1 and len(rows[-1][1]) == 1 and not is_figure(rows[-1][1][0]):
        remarks.insert(0, rows.pop()[1][0])
    if remarks:
        notes.append(f"Text under the table was skipped ({listed(remarks, 2)}).")

    # R writes no name above its row names.
    one_longer = rows and all(len(row) == len(names) + 1 for _, row in rows)
    if one_longer and any(row[-1] for _, row in rows) and len({row[0] for _, row in rows}) == len(rows):
        names = ["", *names]
        notes.append("Every row has one more cell than there are names, so the first was taken for the row's name.")
    for line, row in rows:
        if any(map(str.strip, row[len(names) :])):
            raise InputError(
                f"Line {line:,} has {len(row):,} cells, but the header has {counted(len(names), 'name')}. Quote "
                "any value that holds the separator, or set read.separator or read.header."
            )
    named = max(j for j, name in enumerate(names) if name.strip()) + 1
    if short := [line for line, row in rows if len(row) < named and any(row)]:
        notes.append(f"Cells are lacking in {counted(len(short), 'row')}, from line {short[0]:,}; they count as gaps.")
    columns = islice(zip_longest([None] * len(names), *(row for _, row in rows)), len(names))
    return names, [pa.array([cell or None for cell in column[1:]], pa.string()) for column in columns]
