"""What a sheet shows and Calamine does not tell: which columns hold 0.067 as 6.7%, and OpenDocument's merged cells."""

import re
import warnings
from collections import Counter
from collections.abc import Iterable
from io import BytesIO, StringIO
from pathlib import Path
from xml.etree.ElementTree import iterparse
from zipfile import ZipFile, is_zipfile

Merge = tuple[tuple[int, int], tuple[int, int]]  # the first cell and the last, as row and column

_TABLE, _OFFICE = (f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("table", "office"))
_PERCENT_STYLE = re.compile(rb'<xf [^>]*numFmtId="(?:9|10)"|formatCode="[^"]*%')


def open_document_marks(path: Path, sheet: str) -> tuple[list[Merge], set[int]]:
    """The cells that are merged downwards, and the columns of percentages."""
    merges, numbers, row, column = [], Counter[tuple[int, bool]](), 0, 0
    for event, element in iterparse(BytesIO(ZipFile(path).read("content.xml")), ("start", "end")):
        tag = element.tag.removeprefix(_TABLE)
        if event == "start" and tag == "table":
            row, is_wanted = 0, element.get(_TABLE + "name") == sheet
        elif event == "end" and tag == "table-row":
            row, column = row + int(element.get(_TABLE + "number-rows-repeated", 1)), 0
            element.clear()
        elif event == "end" and tag.endswith("table-cell") and is_wanted:
            first, column = column, column + int(element.get(_TABLE + "number-columns-repeated", 1))
            if (span := int(element.get(_TABLE + "number-rows-spanned", 1))) > 1:
                merges.append(((row, first), (row + span - 1, first)))
            if (kind := element.get(_OFFICE + "value-type")) in ("float", "percentage"):
                numbers.update((j, kind == "percentage") for j in range(first, column))
    return merges, _mostly_percent(numbers)


def excel_percentages(path: Path, sheet: str, rows: int) -> set[int]:
    """By the number formats of the first `rows`."""
    formats = _xlsx_formats(path, sheet, rows) if is_zipfile(path) else _xls_formats(path, sheet, rows)
    return _mostly_percent(Counter((j, "%" in re.sub(r'"[^"]*"|\\.', "", code)) for j, code in formats))


def _xlsx_formats(path: Path, sheet: str, rows: int) -> Iterable[tuple[int, str]]:
    if "xl/styles.xml" not in (book := ZipFile(path)).namelist() or not _PERCENT_STYLE.search(
        book.read("xl/styles.xml")
    ):
        return []
    from openpyxl import load_workbook  # slow to import

    with open(path, "rb") as file, warnings.catch_warnings(action="ignore"):  # about parts that it would not save
        head = load_workbook(file, read_only=True, data_only=True)[sheet].iter_rows(min_row=1, max_row=rows, min_col=1)
        return [
            (j, cell.number_format) for row in head for j, cell in enumerate(row) if type(cell.value) in (int, float)
        ]


def _xls_formats(path: Path, sheet: str, rows: int) -> Iterable[tuple[int, str]]:
    import xlrd

    with xlrd.open_workbook(path, logfile=StringIO(), formatting_info=True, on_demand=True) as book:
        head = book.sheet_by_name(sheet)
        cells = (each for row in range(min(rows, head.nrows)) for each in enumerate(head.row(row)))
        styles = [(j, book.xf_list[cell.xf_index]) for j, cell in cells if cell.ctype == xlrd.XL_CELL_NUMBER]
        return [(j, book.format_map[style.format_key].format_str or "") for j, style in styles]


def _mostly_percent(numbers: Counter[tuple[int, bool]]) -> set[int]:
    return {j for j, _ in numbers if numbers[j, True] > numbers[j, False]}
