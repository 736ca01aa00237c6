"""A file as a table of typed columns."""

from pathlib import Path

import pandas as pd

from rankdex.tables.frames import from_frame
from rankdex.tables.options import ReadOptions
from rankdex.tables.table import Table


def read_table(path: Path | str, options: ReadOptions | None = None, keep_empty_rows: bool = False) -> Table:
    with open(path, "rb") as file:
        if file.read(4) == b"PAR1":
            return from_frame(pd.read_parquet(path))
    return from_frame(pd.read_csv(path, keep_default_na=False, na_values=["", "NA"], float_precision="round_trip"))
