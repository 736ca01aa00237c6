"""A file as a table of typed columns."""

from pathlib import Path

from rankdex.core.errors import InputError
from rankdex.tables.formats import file_format, text_bytes
from rankdex.tables.options import ReadOptions
from rankdex.tables.reading.assemble import assemble
from rankdex.tables.reading.delimited import read_delimited
from rankdex.tables.reading.typed import read_parquet, read_stata
from rankdex.tables.reading.workbook import read_workbook
from rankdex.tables.table import Table


def read_table(path: Path | str, options: ReadOptions | None = None, keep_empty_rows: bool = False) -> Table:
    """Read delimited text (gzipped too), a workbook, Parquet or Stata.

    With `keep_empty_rows`, rows of empty cells and a row of totals stay, so that results line up with the file.
    """
    path, options = Path(path), options or ReadOptions()
    form = file_format(path)
    if options.sheet is not None and form != "workbook":
        raise InputError(f"The sheet {options.sheet!r} was asked for, but the file is not a workbook.")
    match form:
        case "parquet":
            raw = read_parquet(path)
        case "stata":
            raw = read_stata(path)
        case "workbook":
            raw = read_workbook(path, options)
        case _:
            raw = read_delimited(text_bytes(path), options)
    return assemble(raw, options, keep_empty_rows)
