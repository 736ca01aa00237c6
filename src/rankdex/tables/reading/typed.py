"""Sources that say what each column holds: Parquet, Stata and DataFrames."""

import struct
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from rankdex.core.errors import InputError
from rankdex.core.problem import Floats
from rankdex.tables.limits import check_size
from rankdex.tables.parquet import open_parquet, to_floats
from rankdex.tables.reading.raw import Cells, RawTable
from rankdex.tables.reading.words import Words, to_text
from rankdex.tables.table import Column

_TICKS_PER_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}


def read_parquet(path: Path) -> RawTable:
    try:
        file = open_parquet(path)
        names = file.schema_arrow.names
        check_size(file.metadata.num_rows, len(names))
        # One column at a time, so that a large file is in memory once.
        columns = [from_arrow(file.reader.read_column(j)) for j in range(len(names))]
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"The Parquet file is damaged or cut short ({error}).") from error
    return RawTable(["" if name.startswith("__index_level_") else name for name in names], columns)


def read_stata(path: Path) -> RawTable:
    import pandas

    try:
        frame = pandas.read_stata(path, order_categoricals=False, compression=None)
    except (ValueError, struct.error, EOFError, StopIteration) as error:
        raise InputError(f"The Stata file cannot be read ({str(error).strip()}). Export it as CSV.") from error
    check_size(*frame.shape)
    # Stata often labels only a number's special codes, such as 99 for "refused", so labels are typed like any text.
    return from_pandas(frame.astype(dict.fromkeys(frame.select_dtypes("category"), object)))


def from_pandas(frame: Any) -> RawTable:
    return RawTable([str(name) for name in frame.columns], [_from_series(series) for _, series in frame.items()])


def _from_series(series: Any) -> Column | Cells:
    if series.dtype.kind in "biuf":
        return Column(series.to_numpy(dtype=np.float64, na_value=np.nan))
    if series.dtype.name == "category":
        series = series.cat.rename_categories([str(level) for level in series.cat.categories])
    elif series.dtype.name.startswith("period"):
        series = series.dt.to_timestamp()
    try:
        return from_arrow(pa.array(series))
    except pa.ArrowException:  # cells of several types
        return from_arrow(pa.array(series.astype("string")))


def from_arrow(array: pa.Array | pa.ChunkedArray) -> Column | Cells:
    kind, types = array.type, pa.types
    if types.is_floating(kind) or types.is_null(kind):
        return Column(to_floats(array))
    if isinstance(array, pa.ChunkedArray):
        array = array.combine_chunks()
    if types.is_integer(kind):
        values = to_floats(array)
        return array.cast(pa.string()) if (np.abs(values) >= 2**53).any() else Column(values)
    if types.is_boolean(kind) or types.is_decimal(kind):
        return array.cast(pa.string())
    if types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind):
        return array.cast(pa.string())
    if types.is_dictionary(kind):
        levels = pa.array([str(level) for level in array.dictionary.to_pylist()], pa.string())
        return replace(to_text(Words(levels, to_floats(array.indices)), sort=not kind.ordered), ordered=kind.ordered)
    if types.is_date(kind):
        return Column(to_floats(array.cast(pa.date32()).cast(pa.int32())), "date")
    if types.is_timestamp(kind):
        return Column(_seconds(array) / 86400, "date")
    if types.is_duration(kind):
        return Column(_seconds(array), notes=("lengths of time were counted in seconds",))
    if types.is_time(kind):
        return Column(_seconds(array.cast(pa.time64("ns"))) / 3600, notes=("times were counted in hours",))
    return Column(np.full(len(array), np.nan), notes=(f"values of the type {kind} cannot be used",))


def _seconds(array: pa.Array) -> Floats:
    return to_floats(array.cast(pa.int64())) / _TICKS_PER_SECOND[array.type.unit]
