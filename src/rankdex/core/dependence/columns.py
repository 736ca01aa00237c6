"""A column as the search for units and order sees it, whether or not it is a predictor."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rankdex.core.problem import Floats, Ints, Mask, Problem

TIME_WORDS = {"t", "time", "timestamp", "date", "datetime", "period", "step", "visit", "wave", "occasion", "session"}
TIME_WORDS |= {"year", "yr", "quarter", "qtr", "month", "week", "day", "hour", "minute", "second"}
SURVEYED_ROWS, SURVEYED_CELLS = 200_000, 10_000_000  # what bounds the search on a large table
TIME_WORDS |= {"years", "months", "weeks", "days", "hours", "minutes", "seconds"}
NUMBERING_WORDS = {"id", "no", "nr", "num", "number", "index", "idx"}


@dataclass(frozen=True)
class Column:
    name: str
    values: Floats  # numbers, days since 1970, or codes; NaN for a gap
    labels: Sequence[str] | None = None  # by code, for text
    date: bool = False
    identifier: bool = False  # its name says that it names a person or a thing

    @property
    def tells_time(self) -> bool:
        """A date, or numbers under a name such as "year" or "visit no", but not "year built"."""
        if self.date or self.labels is not None:
            return self.date
        words = set(re.findall(r"[^\W\d_]+", self.name.casefold())) - NUMBERING_WORDS
        return bool(words) and words <= TIME_WORDS


def codes_of(values: Floats) -> Ints:
    """Labels 0, 1, ... in the values' order. Each gap is a label of its own."""
    return np.unique(values, return_inverse=True, equal_nan=False)[1]


def differ(first: Floats, second: Floats) -> Mask:
    """Two gaps do not."""
    return (first != second) & ~(np.isnan(first) & np.isnan(second))


def stretches(count: int, most: int, number: int = 20) -> Ints:
    """At most so many of `count` positions, in evenly spaced stretches, so that neighbours stay together."""
    if count <= most:
        return np.arange(count)
    length = most // number
    return (np.linspace(0, count - length, number).astype(np.int64)[:, None] + np.arange(length)).ravel()


def surveyed(problem: Problem) -> Ints:
    """The rows from which a column's labels and sorting are judged."""
    return stretches(len(problem.y), max(min(SURVEYED_ROWS, SURVEYED_CELLS // problem.x.shape[1]), 1_000))


def neighbours_correlation(values: Floats) -> float:
    """Of each value with the next, as 1 less half von Neumann's ratio. A constant gives 1."""
    values = values[~np.isnan(values)]
    spread = values.var() if len(values) > 1 else 0.0
    return 1 - float(np.mean(np.diff(values) ** 2) / (2 * spread)) if spread > 0 else 1.0
