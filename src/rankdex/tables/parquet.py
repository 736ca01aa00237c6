"""Moving numbers between NumPy and Parquet, with a versioned JSON header.

pyarrow's own conversions import pandas, which would cost every stage half a second, so buffers are shared directly.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from rankdex.core.errors import InputError

FORMAT = 1
_HEADER_KEY = b"rankdex"


def to_arrow(values: NDArray[Any], gaps: NDArray[np.bool_] | None = None) -> pa.Array:
    values = np.ascontiguousarray(values)
    present = pa.py_buffer(np.packbits(~gaps, bitorder="little")) if gaps is not None and gaps.any() else None
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [present, pa.py_buffer(values)])


def to_strings(words: Sequence[str]) -> pa.Array:
    encoded = [word.encode() for word in words]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    return pa.StringArray.from_buffers(len(words), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded)))


def to_floats(array: pa.Array | pa.ChunkedArray) -> NDArray[np.float64]:
    """Any numeric or boolean array as floats, with NaN for null. The result may be read-only."""
    if isinstance(array, pa.ChunkedArray):
        parts = [to_floats(chunk) for chunk in array.chunks]
        return parts[0] if len(parts) == 1 else np.concatenate([np.empty(0), *parts])
    if len(array) == array.null_count:
        return np.full(len(array), np.nan)
    if array.type != pa.float64():
        array = array.cast(pa.float64(), safe=False)
    present, data = array.buffers()
    values = np.frombuffer(data, np.float64, len(array), 8 * array.offset)
    if array.null_count == 0:
        return values
    bits = np.unpackbits(np.frombuffer(present, np.uint8), bitorder="little")
    return np.where(bits[array.offset : array.offset + len(array)], values, np.nan)


def write_parquet(path: Path | str, table: pa.Table, header: dict[str, Any], row_group_size: int) -> None:
    # Measurements hardly compress, and plain pages are read at the speed of memory.
    with (
        open(path, "wb") as file,
        pq.ParquetWriter(
            file, table.schema, compression="none", use_dictionary=False, write_statistics=False, store_schema=False
        ) as writer,
    ):
        writer.write_table(table, row_group_size=row_group_size)
        writer.add_key_value_metadata({_HEADER_KEY: json.dumps({"format": FORMAT, **header}, allow_nan=False)})


def open_parquet(path: Path | str) -> pq.ParquetFile:
    return pq.ParquetFile(pa.OSFile(str(path)), pre_buffer=False, thrift_string_size_limit=2**31 - 1)


def read_header(file: pq.ParquetFile) -> dict[str, Any]:
    header = json.loads(file.metadata.metadata[_HEADER_KEY])
    refuse_newer(header["format"], FORMAT, "This stored table")
    return header


def refuse_newer(found: int, known: int, what: str) -> None:
    if found > known:
        raise InputError(f"{what} has format {found}, and this rankdex reads up to format {known}. Upgrade rankdex.")
