"""A Parquet file, or a folder of them, read in place."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote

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
_MOST_OPEN_FILES = 100  # well under the usual limit of a process


def open_parquet_files(path: Path) -> Source:
    """Folders named as year=2020 add a column, as Hive has it. pandas' stored index is no column."""
    files = parquet_files(path)
    if not files:
        raise InputError(f"The folder {str(path)!r} holds no Parquet files.")
    keys = [
        dict(unquote(part).split("=", 1) for part in file.relative_to(path).parts[:-1] if "=" in part) for file in files
    ]
    schemas, rows, held = [], 0, {}
    for file in files:
        with _reading(file, path):
            part = open_parquet(file)
            schemas.append(part.schema_arrow)
            rows += part.metadata.num_rows
            held |= {file: part} if len(held) < _MOST_OPEN_FILES else {}
        if (set(schemas[-1].names), set(keys[len(schemas) - 1])) != (set(schemas[0].names), set(keys[0])):
            raise InputError(f"{file.name!r} and {files[0].name!r} have different columns, so they are not one table.")
    about, first = schemas[0].pandas_metadata or {}, held[files[0]]
    index = [name for name in about.get("index_columns", []) if isinstance(name, str)]
    categories = {c["field_name"]: c["metadata"] for c in about.get("columns", []) if c["pandas_type"] == "categorical"}
    names = [name for name in schemas[0].names if name not in index]
    names += [key for key in keys[0] if key not in names]
    check_size(rows, len(names))
    # An ordered factor's order is stored only as the order of its dictionary page.
    group = (
        first.metadata.row_group(0)
        if first.num_row_groups and any(map(pa.types.is_dictionary, schemas[0].types))
        else None
    )
    unordered = (
        {c.path_in_schema for c in map(group.column, range(group.num_columns)) if not c.has_dictionary_page}
        if group
        else ()
    )
    whole = {key for key in keys[0] if all(own[key].isdecimal() and own[key] == str(int(own[key])) for own in keys)}

    def finished(name: str, cells: Cells) -> Cells:
        if name in categories and not pa.types.is_dictionary(cells.type):  # Parquet keeps only strings as categories
            levels = pc.unique(cells).drop_null().sort()
            codes = pa.chunked_array(pc.index_in(cells, levels)).combine_chunks()
            return pa.DictionaryArray.from_arrays(codes, levels, ordered=categories[name]["ordered"])
        if name in unordered and pa.types.is_dictionary(cells.type):
            return cells.cast(pa.dictionary(cells.type.index_type, cells.type.value_type))
        return cells

    def from_folder(name: str, value: str, count: int) -> Cells:
        cells = pa.repeat(pa.scalar(None if value == "__HIVE_DEFAULT_PARTITION__" else value, pa.string()), count)
        return cells.cast(pa.int64()) if name in whole else cells

    def column(position: int) -> Cells:
        name, parts = names[position], []
        for file, own, schema in zip(files, keys, schemas, strict=True):
            with _reading(file, path):
                part = held.get(file) or open_parquet(file)
                at = schema.get_field_index(name)
                cells = part.reader.read_column(at) if at >= 0 else from_folder(name, own[name], part.metadata.num_rows)
                parts.append(pa.Table.from_arrays([cells], [name]))
        try:
            return finished(name, pa.concat_tables(parts, promote_options="permissive").column(0))
        except pa.ArrowException as error:
            raise InputError(f"Column {name!r} has different types in the folder's files ({error}).") from error

    def batches(positions: Sequence[int]) -> Iterator[Batch]:
        wanted, done = [names[j] for j in positions], 0
        for file, own, schema in zip(files, keys, schemas, strict=True):
            with _reading(file, path):
                stored = [name for name in wanted if schema.get_field_index(name) >= 0]
                size = min(BATCH_CELLS // (len(wanted) + 8) + 1, 1 << 17)
                for batch in open_parquet(file).iter_batches(size, columns=stored or names[:1], use_threads=False):
                    cells = [batch[n] if n in stored else from_folder(n, own[n], len(batch)) for n in wanted]
                    yield done + np.arange(1, len(batch) + 1), list(map(finished, wanted, cells))
                    done += len(batch)

    named = [name for name in index if not name.startswith("__index_level_")]
    notes = [f"The stored index ({listed(named)}) is no column, as in pandas."] * bool(named)
    return Source(names, batches, notes, column, rows)


@contextmanager
def _reading(file: Path, path: Path) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        which = "The Parquet file is" if file == path else f"{str(file.relative_to(path))!r} is not Parquet, or is"
        raise InputError(f"{which} damaged or cut short ({error}).") from error
