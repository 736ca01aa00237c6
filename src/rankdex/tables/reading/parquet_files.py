"""A Parquet file, or a folder of them, read in place."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rankdex.core.errors import InputError
from rankdex.core.wording import listed
from rankdex.tables.formats import parquet_files
from rankdex.tables.limits import check_size
from rankdex.tables.parquet import open_parquet
from rankdex.tables.reading.source import Batch, Cells, Source

BATCH_CELLS = 1 << 21


def open_parquet_files(path: Path) -> Source:
    """pandas' stored index is no column, and its categories are factors."""
    if not (files := parquet_files(path)):
        raise InputError(f"The folder {str(path)!r} holds no Parquet files.")
    with _reading(path):
        folder = _dataset(path, files) if path.is_dir() else None
        first = open_parquet(files[0])
        schema, rows = (folder.schema, folder.count_rows()) if folder else (first.schema_arrow, first.metadata.num_rows)
    about, stored = schema.pandas_metadata or {}, schema.names
    index = [name for name in about.get("index_columns", []) if isinstance(name, str)]
    categories = {c["field_name"]: c["metadata"] for c in about.get("columns", []) if c["pandas_type"] == "categorical"}
    places = [at for at, name in enumerate(stored) if name not in index]
    names = [stored[at] for at in places]
    check_size(rows, len(names))

    def finished(name: str, cells: Cells) -> Cells:
        if name in categories and not pa.types.is_dictionary(cells.type):  # Parquet keeps only strings as categories
            levels = pc.unique(cells).drop_null().sort()
            codes = pa.chunked_array(pc.index_in(cells, levels)).combine_chunks()
            return pa.DictionaryArray.from_arrays(codes, levels, ordered=categories[name]["ordered"])
        # Only a dictionary page holds the levels' order. Without one, Arrow would give the order of their first rows.
        is_ordered = getattr(cells.type, "ordered", False) and first.num_row_groups
        if (
            is_ordered
            and not first.metadata.row_group(0).column(first.reader.column_name_idx(name)).has_dictionary_page
        ):
            return cells.cast(pa.dictionary(cells.type.index_type, cells.type.value_type))
        return cells

    def column(position: int) -> Cells:
        name = names[position]
        with _reading(path):
            return finished(name, folder.to_table([name])[0] if folder else first.reader.read_column(places[position]))

    def batches(positions: Sequence[int]) -> Iterator[Batch]:
        wanted, done = [names[j] for j in positions], 0
        read = folder.to_batches if folder else first.iter_batches
        size = min(BATCH_CELLS // (len(wanted) + 8) + 1, 1 << 17)
        with _reading(path):
            for batch in filter(len, read(columns=wanted or names[:1], batch_size=size, use_threads=False)):
                yield done + np.arange(1, len(batch) + 1), [finished(name, batch[name]) for name in wanted]
                done += len(batch)

    named = [name for name in index if not name.startswith("__index_level_")]
    notes = [f"The stored index ({listed(named)}) is no column, as in pandas."] * bool(named)
    return Source(names, batches, notes, column, rows)


def _dataset(path: Path, files: list[Path]) -> Any:
    """Subfolders named as year=2020 add a column, as Hive has it."""
    import pyarrow.dataset as ds  # it imports pandas

    form = ds.ParquetFileFormat(coerce_int96_timestamp_unit="us")
    opened = partial(ds.dataset, list(map(str, files)), format=form, partitioning="hive", partition_base_dir=str(path))
    found = opened()
    schemas = [part.physical_schema for part in found.get_fragments()]
    for file, schema in zip(files, schemas, strict=True):
        if set(schema.names) != set(schemas[0].names):
            raise InputError(f"{file.name!r} and {files[0].name!r} have different columns, so they are not one table.")
    return opened(schema=pa.unify_schemas([found.schema, *schemas], promote_options="permissive"))


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        fault = "folder's files are not one Parquet table" if path.is_dir() else "Parquet file is damaged or cut short"
        raise InputError(f"The {fault} ({error}).") from error
