"""Moving numbers between NumPy and Arrow.

`pyarrow.array` and `to_numpy` import pandas, which would cost every stage half a second. DLPack and tensors do not.
"""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from rankdex.core.problem import Floats


def to_arrow(values: NDArray[Any]) -> pa.Array:
    if values.dtype == bool:
        return to_arrow(values.view(np.uint8)).cast(pa.bool_())
    return pa.Array.from_dlpack(np.ascontiguousarray(values))


def to_floats(array: pa.Array | pa.ChunkedArray) -> Floats:
    """Anything that Arrow can cast to floats, with NaN for null. The result may be read-only."""
    if len(array) == array.null_count:
        return np.full(len(array), np.nan)
    if array.type != pa.float64():
        array = array.cast(pa.float64(), safe=False)
    if isinstance(array, pa.ChunkedArray):
        array = pa.concat_arrays(array.chunks) if array.num_chunks > 1 else array.chunk(0)
    if array.null_count == 0:
        return np.asarray(np.from_dlpack(array), np.float64)
    return pa.RecordBatch.from_arrays([array], ["value"]).to_tensor(null_to_nan=True).to_numpy()[:, 0]


def open_parquet(path: Path | str) -> pq.ParquetFile:
    # In nanoseconds, which is Arrow's default, a date after 2262 would wrap round.
    return pq.ParquetFile(
        pa.OSFile(str(path)),
        pre_buffer=False,
        buffer_size=1 << 20,
        thrift_string_size_limit=2**31 - 1,
        coerce_int96_timestamp_unit="us",
    )
