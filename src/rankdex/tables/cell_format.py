"""How a column's cells are written: learnt from the table that was fitted, and applied to new rows."""

from typing import Literal

from rankdex.core.arrays import Record

Kind = Literal["number", "date", "text"]


class CellFormat(Record):
    """It holds no cell, so a model that carries it can be shared. Fields named as in `ReadOptions` mean the same."""

    kind: Kind = "number"
    unit: str = ""  # such as "$", "kg" or "%"
    truth: bool = False  # 1 and 0 stand for true and false
    decimal: Literal[".", ","] | None = None
    separator: str | None = None  # of the file: `decimal` says nothing about a file with another
    dates: Literal["dmy", "mdy"] | None = None
    first_year: int | None = None
    percent: Literal["points", "fraction"] | None = None
    missing: tuple[str, ...] = ()
    not_missing: tuple[str, ...] = ()
