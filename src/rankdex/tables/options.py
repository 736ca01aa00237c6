"""The settings for reading a file (`read.*`) and for using its columns (`columns.*`)."""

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


@dataclass(frozen=True)
class ColumnOptions:
    gaps: Literal["impute", "complete"] = "impute"  # "complete" leaves out every row with a gap
    order: tuple[str, ...] = ()  # the words of an ordered response, lowest first
    weights: str | None = None  # a column of frequencies
    censored: str | None = None  # a yes/no column: yes where the true response lies above the recorded one
    event: str | None = None  # the reverse of `censored`: yes where the response was seen
    fold_group: str | None = None  # rows that share this column's value are held out together
    factors: tuple[str, ...] = ()  # columns whose numbers are only labels
