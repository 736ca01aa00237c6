"""Excel and OpenDocument workbooks."""

import re
from datetime import date, datetime
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile, is_zipfile

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from rankdex.core.errors import InputError, suggestion
from rankdex.core.wording import listed
from rankdex.tables.limits import check_unpacked
from rankdex.tables.options import ReadOptions
from rankdex.tables.reading.layout import HEAD_ROWS, find_layout, is_figure
from rankdex.tables.reading.raw import Cells, RawTable
from rankdex.tables.table import Column

_LIKE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


def read_workbook(path: Path, options: ReadOptions) -> RawTable:
    try:
        if is_zipfile(path):
            with ZipFile(path) as archive:
                check_unpacked(sum(member.file_size for member in archive.infolist()))
        with open(path, "rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        sheet = _choose_sheet(book, options.sheet)
        rows = sheet.to_python(skip_empty_area=False, preserve_errors=False, empty_as_none=True)
    except (CalamineError, BadZipFile) as error:
        raise InputError(
            f"The file cannot be read as a workbook ({error}). Save the table alone as .xlsx or CSV, with no "
            "password; unpack a zip archive first."
        ) from error

    notes = []
    if others := [name for name in book.sheet_names if name != sheet.name]:
        notes.append(f"The sheet {sheet.name!r} was read; --sheet chooses among the others, {listed(others, 8)}.")
    head = [[_text(cell) or "" for cell in row] for row in rows[: HEAD_ROWS + (options.header or 0)]]
    layout = find_layout(head, options.header)
    body = rows[layout.start :]
    columns = [_column(cells) for cells in zip(*body, strict=True)]
    return RawTable(layout.names, columns, notes + layout.notes, laid_out=True)


def _choose_sheet(book: CalamineWorkbook, wanted: str | None) -> CalamineSheet:
    names = book.sheet_names
    load = partial(book.get_sheet_by_name, load_merged_cells=False)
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
        if sum(any(is_figure(_text(cell) or "") for cell in row) for row in head) >= 5:
            return sheet
        passed.append(sheet)  # a cover or notes, unless no sheet has more to offer
    return max(passed or [load(names[0])], key=lambda sheet: sheet.height * sheet.width)


def _column(cells: tuple[Any, ...]) -> Column | Cells:
    if set(map(type, cells)) <= {float, int, type(None)}:
        return Column(np.array(cells, dtype=np.float64))
    return pa.array([_text(cell) for cell in cells], pa.string())


def _text(cell: Any) -> str | None:
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        return text + "0" if _LIKE_THOUSANDS.fullmatch(text) else text  # a true number must not look ambiguous
    if isinstance(cell, date | datetime):
        return cell.isoformat()
    return None if cell is None else str(cell)
