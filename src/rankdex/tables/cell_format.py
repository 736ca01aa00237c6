"""How a column's cells are written: learnt from the table that was fitted, and applied to new rows."""

import re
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
    dates: Literal["dmy", "mdy", "ymd"] | None = None
    first_year: int | None = None
    percent: Literal["points", "fraction"] | None = None
    missing: tuple[str, ...] = ()
    not_missing: tuple[str, ...] = ()

    def but(self, **changes: object) -> "CellFormat":
        return self if changes.items() <= vars(self).items() else self.model_copy(update=changes)

    def described(self) -> str:
        return f"{self.kind} in {self.unit}" if self.unit else self.kind


def unit_key(unit: str) -> str:
    """Equal for kg, KG and kgs, but not for mW and MW."""
    unit = unit.replace(".", "").replace(" ", "")
    return re.sub(r"(?<=..)s$", "", unit[0] + unit[1:].lower() if unit[:1] in ("m", "M") else unit.lower())
