"""What every format's reader gives back."""

from dataclasses import dataclass, field
from typing import TypeAlias

import pyarrow as pa

from rankdex.tables.table import Column

Cells: TypeAlias = pa.Array  # strings, with null for an empty cell


@dataclass(frozen=True)
class RawTable:
    names: list[str]  # as written: they may be blank or repeated
    columns: list[Column | Cells]  # typed where the format says what a column holds
    notes: list[str] = field(default_factory=list)
    separator: str | None = None  # of a text file; it hints at the decimal mark
    laid_out: bool = False  # a format for people, with blank rows and totals
