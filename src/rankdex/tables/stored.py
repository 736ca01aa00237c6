"""The file in which `ingest` hands on a table: its columns end to end, as Parquet, and a footer that describes them."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import TypeAdapter

from rankdex.core.arrays import Record
from rankdex.core.problem import Floats
from rankdex.core.progress import progress
from rankdex.tables.cell_format import CellFormat, Kind
from rankdex.tables.formats import file_format
from rankdex.tables.options import ReadOptions
from rankdex.tables.parquet import open_parquet, to_arrow, to_floats
from rankdex.tables.read import read_table
from rankdex.tables.reading.words import ManyLevels
from rankdex.tables.table import Column, Table, table_of


class _Entry(Record):
    kind: Kind
    levels: tuple[str, ...]
    ordered: bool
    notes: tuple[str, ...]
    doubt: str | None
    format: CellFormat


# The notes, and for each column its row group, whether the next two hold its bounds, and its description.
_FOOTER = TypeAdapter(tuple[list[str], dict[str, tuple[int, bool, _Entry]]])


def store_table(source: Path, output: Path, options: ReadOptions) -> None:
    """A Parquet source is read in place by `load_table`, so nothing of it is copied."""
    schema = pa.schema([pa.field("value", pa.float64(), nullable=False)])
    # Measurements hardly compress, and plain pages are read at the speed of memory.
    plain = {"compression": "none", "use_dictionary": False, "write_statistics": False}
    with open(output, "wb") as file, pq.ParquetWriter(file, schema, **plain) as writer:

        def write(*arrays: Floats) -> int:
            for array in arrays:
                writer.write_table(pa.Table.from_arrays([to_arrow(array)], schema=schema), row_group_size=len(array))
            return len(arrays)

        if file_format(source) == "parquet":
            return writer.add_key_value_metadata({"options": TypeAdapter(ReadOptions).dump_json(options)})
        table = read_table(source, options, scratch=output.parent)
        entries: dict[str, tuple[int, bool, _Entry]] = {}
        group = write(table.lines.astype(np.float64))
        for name, column in table.columns.items():
            progress("columns", len(entries), len(table.columns))
            if isinstance(column.levels, ManyLevels):  # a word that only one row holds is never shown or matched
                rows = np.bincount(column.values[~np.isnan(column.values)].astype(np.int64))
                column = replace(column, levels=[column.levels[at] if n > 1 else "" for at, n in enumerate(rows)])
            entries[name] = group, column.bounds is not None, _Entry.model_validate(vars(column), extra="ignore")
            group += write(column.values, *(() if column.bounds is None else column.bounds.T))
        writer.add_key_value_metadata({"table": _FOOTER.dump_json((table.notes, entries), exclude_defaults=True)})


def load_table(stored: Path, source: Path) -> Table:
    file = open_parquet(stored)
    if options := file.metadata.metadata.get(b"options"):
        return read_table(source, TypeAdapter(ReadOptions).validate_json(options))
    notes, entries = _FOOTER.validate_json(file.metadata.metadata[b"table"])

    def read(group: int) -> Floats:
        return to_floats(file.read_row_group(group, use_threads=False).column(0))

    def fetch(name: str) -> Column:
        group, bounded, entry = entries[name]
        column = Column(read(group), **vars(entry))
        return replace(column, bounds=np.column_stack([read(group + 1), read(group + 2)])) if bounded else column

    return table_of(entries, fetch, read(0).astype(np.int64), notes)
