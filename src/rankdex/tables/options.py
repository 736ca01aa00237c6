"""The settings for reading a file (`read.*`)."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class ReadOptions:
    """None means that the file decides."""

    sheet: str | None = None  # a workbook's sheet, by name or by number from 1
    separator: str | None = None  # one character, or "tab"
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    header: int | None = None  # the line that holds the names, from 1; 0 if there is none
    dates: Literal["dmy", "mdy", "ymd"] | None = None  # how to read 01/02/2024
    missing: tuple[str, ...] = ()  # further spellings of a gap, such as -999
    not_missing: tuple[str, ...] = ()  # usual spellings of a gap that are values here, such as NA for Namibia
    first_year: int | None = None  # the earliest year that two digits can stand for
    percent: Literal["points", "fraction"] | None = None  # whether 45% is 45 or 0.45 where it has no sign
    quotes: Literal["keep", "enclose"] | None = None  # whether " is a character like any other, or encloses cells
    skip: tuple[int, ...] = ()  # lines to leave out, from 1
    totals: Literal["skip", "keep"] = "skip"  # rows that are the sum or the mean of others
