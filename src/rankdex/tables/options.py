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
    dates: Literal["dmy", "mdy"] | None = None  # how to read 01/02/2024
    missing: tuple[str, ...] = ()  # further spellings of a gap, such as -999
