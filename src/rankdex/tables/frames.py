"""A pandas or polars DataFrame as a table."""

from typing import Any

import numpy as np
import pyarrow as pa

from rankdex.tables.options import ReadOptions
from rankdex.tables.reading.assemble import Formats, assemble, in_batches
from rankdex.tables.reading.source import typed_source
from rankdex.tables.table import Table


def from_frame(frame: Any, options: ReadOptions | None = None, formats: Formats | None = None) -> Table:
    """The columns keep the frame's own names, as strings, and its types. `formats` is as for `read_batches`."""
    series = frame.get_columns() if hasattr(frame, "get_columns") else [each for _, each in frame.items()]
    source = typed_source(list(map(str, frame.columns)), len(frame), lambda j: _to_arrow(series[j]), is_frame=True)
    options = options or ReadOptions()
    return assemble(source, options) if formats is None else next(in_batches(source, options, formats))


def _to_arrow(series: Any) -> pa.Array:
    if hasattr(series, "to_arrow"):
        return series.to_arrow()
    if series.dtype.kind == "f":  # Arrow takes no sparse column
        return pa.array(series.to_numpy(np.float64, na_value=np.nan))
    if series.dtype.name == "category":
        levels = series.cat.categories
        labels = pa.array(levels if levels.dtype.kind in "biufM" else list(map(str, levels)))
        codes = series.cat.codes.to_numpy()
        return pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), labels, ordered=series.cat.ordered)
    try:
        return pa.array(series.dt.to_timestamp() if series.dtype.name.startswith("period") else series)
    except (pa.ArrowException, TypeError, OverflowError):  # cells of several types, or a sparse column
        return pa.array(series.to_numpy() if series.dtype.kind in "biu" else series.astype("string"))
