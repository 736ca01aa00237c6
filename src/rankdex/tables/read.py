"""A file as a table of typed columns."""

from collections.abc import Iterator
from pathlib import Path

from rankdex.core.errors import InputError
from rankdex.tables.formats import file_format
from rankdex.tables.options import ReadOptions
from rankdex.tables.reading.assemble import Formats, assemble, in_batches
from rankdex.tables.reading.delimited import open_delimited
from rankdex.tables.reading.parquet_files import open_parquet_files
from rankdex.tables.reading.source import Source
from rankdex.tables.reading.statistical import open_statistical
from rankdex.tables.reading.workbook import open_workbook
from rankdex.tables.table import Table


def read_table(path: Path | str, options: ReadOptions | None = None, scratch: Path | None = None) -> Table:
    """A large text file's cells wait in the folder `scratch`."""
    options = options or ReadOptions()
    return assemble(_open(Path(path), options, {}), options, scratch)


def read_batches(path: Path | str, options: ReadOptions, formats: Formats) -> Iterator[Table]:
    """New rows, a few megabytes at a time, with the empty ones kept. The last batch has all the notes.

    Only the columns in `formats` are read, each as the fit's was. None leaves a column's format to its cells.
    """
    return in_batches(_open(Path(path), options, formats), options, formats)


def _open(path: Path, options: ReadOptions, formats: Formats) -> Source:
    form = file_format(path)
    if options.sheet is not None and form != "workbook":
        raise InputError(f"The sheet {options.sheet!r} was asked for, but the file is not a workbook.")
    if form == "workbook":  # a model that stores no formats was fitted on a sheet's 0.067, not on its 6.7%
        return open_workbook(path, options, as_shown=None not in formats.values())
    if form == "text":
        return open_delimited(path, options)
    return open_parquet_files(path) if form == "parquet" else open_statistical(path, form, options)
