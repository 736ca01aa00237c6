"""The settings that give a table's columns their roles (`columns.*`)."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class ColumnOptions:
    gaps: Literal["impute", "complete"] = "impute"  # "complete" leaves out every row with a gap
    order: tuple[str, ...] = ()  # the words of an ordered response, lowest first
    weights: str | None = None  # a column of sampling weights, whose scale does not matter
    counts: str | None = None  # a column of frequencies: 2 is the row twice
    censored: str | None = None  # a yes/no column: yes where the true response lies above the recorded one
    event: str | None = None  # the reverse of `censored`: yes where the response was seen
    fold_group: str | None = None  # the unit, such as a patient, that rows share
    time: str | None = None  # a column of dates or numbers: when each row was observed
    exposure: str | None = None  # what a count was counted over
    far_responses: Literal["ask", "keep"] = "ask"  # whether a repeated response far from the others may be a code
    factors: tuple[str, ...] = ()  # columns whose numbers are only labels
