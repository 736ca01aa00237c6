"""A pandas DataFrame as a Table."""

from typing import Any

import numpy as np

from rankdex.tables.table import Column, Table


def from_frame(frame: Any) -> Table:
    columns = {}
    for name, series in frame.items():
        if series.dtype.kind in "biuf":
            columns[str(name)] = Column(series.to_numpy(dtype=np.float64, na_value=np.nan))
        else:
            codes, levels = series.factorize(sort=True)
            columns[str(name)] = Column(np.where(codes < 0, np.nan, codes), "text", tuple(map(str, levels)))
    return Table(columns, len(frame))
