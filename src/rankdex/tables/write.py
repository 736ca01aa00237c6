"""CSV files that a spreadsheet opens safely."""

import csv
import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


def write_csv(path: Path | str, header: Sequence[str], rows: Iterable[Iterable[Any]]) -> None:
    """Numbers keep every digit, None and NaN are empty, and text that could run as a formula gains an apostrophe."""
    with open(path, "w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(_cell, header))
        writer.writerows(map(_cell, row) for row in rows)


def write_batches(path: Path | str, header: Sequence[str], batches: Iterable[Mapping[str, NDArray[Any]]]) -> None:
    """As `write_csv`, for millions of rows that come as columns. Text is always quoted, and 2.0 is written as 2."""
    import pyarrow as pa
    from pyarrow import csv as arrow_csv

    def cells(values: NDArray[Any]) -> pa.Array:
        if values.dtype != object:
            present = np.packbits(~np.isnan(values), bitorder="little")
            buffers = [pa.py_buffer(present), pa.py_buffer(np.ascontiguousarray(values))]
            return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)
        words = values.tolist()
        safe = {word: _cell(word) or None for word in set(words)}
        # `pa.array` imports pandas, which takes longer than a usual table's predictions.
        return pa.array(map(safe.get, words), pa.string()) if any(safe.values()) else pa.nulls(len(words))

    write_csv(path, header, ())
    with open(path, "ab") as file:
        for batch in batches:
            table = pa.RecordBatch.from_arrays([cells(batch[name]) for name in header], list(header))
            arrow_csv.write_csv(table, file, arrow_csv.WriteOptions(include_header=False))


def _cell(value: Any) -> Any:
    if isinstance(value, float):
        return "" if math.isnan(value) else value
    if isinstance(value, str) and (value.startswith(("\t", "\r")) or value.lstrip().startswith(("=", "+", "-", "@"))):
        return f"'{value}"
    return value
