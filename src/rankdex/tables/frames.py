"""A pandas DataFrame as a table, typed by the same rules as a file."""

from dataclasses import replace
from typing import Any

from rankdex.tables.options import ReadOptions
from rankdex.tables.reading.assemble import assemble
from rankdex.tables.reading.typed import from_pandas
from rankdex.tables.table import Table


def from_frame(frame: Any) -> Table:
    """The columns keep the frame's own names, as strings. A categorical column is always a factor."""
    if frame.columns.empty:
        return Table({}, len(frame))
    raw = from_pandas(frame)
    table = assemble(raw, ReadOptions())
    return replace(table, columns=dict(zip(raw.names, table.columns.values(), strict=True)))
