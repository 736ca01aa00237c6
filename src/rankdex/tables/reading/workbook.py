"""Excel and OpenDocument workbooks."""

import re
from collections.abc import Iterator, Sequence
from datetime import timedelta
from functools import partial
from pathlib import Path
from zipfile import ZipFile, is_zipfile

import numpy as np
from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from rankdex.core.errors import InputError, suggestion
from rankdex.core.wording import listed
from rankdex.tables import limits
from rankdex.tables.options import ReadOptions
from rankdex.tables.reading.layout import HEAD_ROWS, find_layout, is_figure
from rankdex.tables.reading.sheet_marks import excel_percentages, open_document_marks
from rankdex.tables.reading.source import Batch, Source, columns_of

_LONG_DURATION = re.compile(r"(-?)PT(\d+)H(\d\d)M([\d.]+)S")  # Calamine leaves OpenDocument's so, from 24 hours
_LIKE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


def open_workbook(path: Path, options: ReadOptions, as_shown: bool) -> Source:
    wanted = HEAD_ROWS + (options.header or 0)
    try:
        members = {member.filename: member.file_size for member in ZipFile(path).infolist()} if is_zipfile(path) else {}
        if sum(members.values()) > (most := limits.MOST_UNPACKED_BYTES):
            raise InputError(f"The file unpacks to more than {most >> 30} GiB, which is the limit. Save it as CSV.")
        with open(path, "rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        sheet = _choose_sheet(book, options.sheet, is_excel := "content.xml" not in members)
        if is_excel:
            merged = sheet.merged_cell_ranges
            percent = excel_percentages(path, sheet.name, wanted) if as_shown else set()
        else:
            merged, percent = open_document_marks(path, sheet.name)
        cells = sheet.to_python(skip_empty_area=False, preserve_errors=False, empty_as_none=True)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each library has errors of its own
        raise InputError(
            f"The file is a zip archive, or a workbook that cannot be read ({error}). Unpack an archive; save a "
            "workbook's table alone as .xlsx or CSV, with no password."
        ) from error

    rows = [[_text(cell, as_shown and j in percent) for j, cell in enumerate(row)] for row in cells]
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


def _text(cell: object, percent: bool = False) -> str:
    """A cell as a CSV would hold it, so that both are read by the same rules."""
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(cell.total_seconds(), 3), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    if isinstance(cell, float | int) and not isinstance(cell, bool):
        text = f"{100 * cell:.15g}" if percent else repr(cell).removesuffix(".0")
        return text + "0" * bool(_LIKE_THOUSANDS.fullmatch(text)) + "%" * percent  # a true number is not ambiguous
    if isinstance(cell, str) and (parts := _LONG_DURATION.fullmatch(cell)):
        return parts.expand(r"\1\2:\3:\4")
    return "" if cell is None else str(cell)
