"""Excel and OpenDocument workbooks."""

import re
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import timedelta
from functools import partial
from io import BytesIO
from pathlib import Path
from xml.etree.ElementTree import ParseError, iterparse
from zipfile import BadZipFile, ZipFile, is_zipfile

import numpy as np
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from rankdex.core.errors import InputError, suggestion
from rankdex.core.wording import listed
from rankdex.tables import limits
from rankdex.tables.options import ReadOptions
from rankdex.tables.reading.layout import HEAD_ROWS, find_layout, is_figure
from rankdex.tables.reading.source import Batch, Source, columns_of

_LIKE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_PERCENT_STYLE = re.compile(rb'<xf [^>]*numFmtId="(?:9|10)"|formatCode="[^"]*%')


def open_workbook(path: Path, options: ReadOptions, as_shown: bool) -> Source:
    try:
        members = {member.filename: member.file_size for member in ZipFile(path).infolist()} if is_zipfile(path) else {}
        if sum(members.values()) > (most := limits.MOST_UNPACKED_BYTES):
            raise InputError(f"The file unpacks to more than {most >> 30} GiB, which is the limit. Save it as CSV.")
        with open(path, "rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        sheet = _choose_sheet(book, options.sheet, is_excel := "content.xml" not in members)
        merged = sheet.merged_cell_ranges if is_excel else list(_open_document_merges(path, sheet.name))
        cells = sheet.to_python(skip_empty_area=False, preserve_errors=False, empty_as_none=True)
    except (CalamineError, BadZipFile, ParseError) as error:
        raise InputError(
            f"The file is a zip archive, or a workbook that cannot be read ({error}). Unpack an archive; save a "
            "workbook's table alone as .xlsx or CSV, with no password."
        ) from error

    wanted = HEAD_ROWS + (options.header or 0)
    has_percent = "xl/styles.xml" in members and _PERCENT_STYLE.search(ZipFile(path).read("xl/styles.xml"))
    percent = _percent_columns(path, sheet.name, wanted) if has_percent and as_shown else set()
    rows = [[_text(cell, j in percent) for j, cell in enumerate(row)] for row in cells]
    layout = find_layout([[] if at in options.skip else row for at, row in enumerate(rows[:wanted], 1)], options.header)
    for (top, left), (bottom, _) in merged:
        for row in rows[top + 1 : bottom + 1] if top >= layout.start else ():
            if any(row[left : left + 1]):  # pandas overstates the spans in OpenDocument
                break
            row[left : left + 1] = rows[top][left : left + 1]
    lines = np.setdiff1d(np.arange(layout.start, len(rows)) + 1, options.skip).astype(np.int64)

    def batches(positions: Sequence[int]) -> Iterator[Batch]:
        if len(lines):
            columns = columns_of((rows[line - 1] for line in lines), len(layout.names))
            yield lines, [columns[j] for j in positions]

    others = [name for name in book.sheet_names if name != sheet.name]
    notes = [f"The sheet {sheet.name!r} was read; read.sheet chooses another: {listed(others, 8)}."] * bool(others)
    return Source(layout.names, batches, notes + layout.notes, head=rows[layout.start : wanted])


def _choose_sheet(book: CalamineWorkbook, wanted: str | None, merges: bool) -> CalamineSheet:
    names = book.sheet_names
    load = partial(book.get_sheet_by_name, load_merged_cells=merges)
    if wanted is not None:
        if wanted in names:
            return load(wanted)
        if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
            return load(names[int(wanted) - 1])
        raise InputError(f"There is no sheet {wanted!r}, only {listed(names, 12)}.{suggestion(wanted, names)}")

    shown = (
        load(about.name)
        for about in book.sheets_metadata
        if about.visible == SheetVisibleEnum.Visible and about.typ == SheetTypeEnum.WorkSheet
    )
    passed = []
    for sheet in shown:
        head = sheet.to_python(nrows=HEAD_ROWS) if sheet.width > 1 else []
        if sum(any(is_figure(_text(cell)) for cell in row) for row in head) >= 5:
            return sheet
        passed.append(sheet)  # a cover or notes, unless no sheet has more to offer
    return max(passed or [load(names[0])], key=lambda sheet: sheet.height * sheet.width)


def _open_document_merges(path: Path, sheet: str) -> Iterator[tuple[tuple[int, int], tuple[int, int]]]:
    """The top and the bottom of each cell that is merged downwards. Calamine tells only for Excel."""
    row = column = 0
    for event, element in iterparse(BytesIO(ZipFile(path).read("content.xml")), ("start", "end")):
        tag = element.tag.removeprefix(_TABLE)
        if event == "start" and tag == "table":
            row, is_wanted = 0, element.get(_TABLE + "name") == sheet
        elif event == "end" and tag == "table-row":
            row, column = row + int(element.get(_TABLE + "number-rows-repeated", 1)), 0
            element.clear()
        elif event == "end" and tag.endswith("table-cell"):
            if is_wanted and (span := int(element.get(_TABLE + "number-rows-spanned", 1))) > 1:
                yield (row, column), (row + span - 1, column)
            column += int(element.get(_TABLE + "number-columns-repeated", 1))


def _percent_columns(path: Path, sheet: str, rows: int) -> set[int]:
    """The columns that show 0.067 as 6.7%. Calamine does not tell."""
    from openpyxl import load_workbook

    with open(path, "rb") as file, warnings.catch_warnings(action="ignore"):  # about parts that it would not save
        head = load_workbook(file, read_only=True, data_only=True)[sheet].iter_rows(min_row=1, max_row=rows, min_col=1)
        numbers = [(j, cell) for row in head for j, cell in enumerate(row) if isinstance(cell.value, int | float)]
        shown = Counter((j, "%" in re.sub(r'"[^"]*"|\\.', "", cell.number_format)) for j, cell in numbers)
    return {j for j, _ in shown if shown[j, True] > shown[j, False]}


def _text(cell: object, percent: bool = False) -> str:
    """A cell as a CSV would hold it, so that both are read by the same rules."""
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(cell.total_seconds(), 3), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    if isinstance(cell, float | int) and not isinstance(cell, bool):
        text = f"{100 * cell:.15g}" if percent else repr(cell).removesuffix(".0")
        return text + "0" * bool(_LIKE_THOUSANDS.fullmatch(text)) + "%" * percent  # a true number is not ambiguous
    return "" if cell is None else str(cell)
