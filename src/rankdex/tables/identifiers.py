"""Numbers that only name rows. Distinct values alone are no proof: a year, a dose or an income may have them too."""

import re

import numpy as np

from rankdex.core.problem import Floats

UNNAMED = "unnamed"
_IDENTIFIERS = {"id", "idx", "uid", "uuid", "guid", "key", "pk", "identifier", "idno", "seqn", "rownames", UNNAMED}
_ROW_WORDS = {"row", "obs", "observation", "case", "record", "patient", "subject", "participant", "respondent"}
_ROW_WORDS |= {"customer", "client", "user", "student", "employee", "person", "sample", "serial", "account", "invoice"}
_ROW_WORDS |= {"order", "transaction", "ticket", "household"}
_NUMBER_WORDS = {"no", "nr", "num", "number", "index", "seq", "code", "#"}
# Quantities that an observer or an experimenter steps through one by one.
_STEPPED = {"year", "yr", "quarter", "month", "week", "day", "hour", "minute", "second", "time", "period", "age"}
_STEPPED |= {"dose", "dosage", "concentration", "temperature", "temp", "depth", "distance", "dist"}
_STEPPED |= {"t", "trend", "date", "rank", "ranking"}
_CALENDAR_YEARS = (1500, 2200)
_EXPECTED_REPEATS = 12  # a measured quantity avoids so many by luck less than once in ten thousand times


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def named_as_identifier(name: str) -> bool:
    """Such as "id", "CustomerID", "customerid", "Patient no" or "Unnamed: 0", but not "paid" or "key_presses"."""
    words = _words(name)
    if not words:
        return False
    return (
        words[-1] in _IDENTIFIERS
        or words[0] == "id"
        or (words[-1].endswith("id") and words[-1][:-2] in _ROW_WORDS)
        or (len(words) == 2 and words[0] in _ROW_WORDS and words[1] in _NUMBER_WORDS)
    )


def names_a_unit(name: str) -> bool:
    """Such as "CustomerID" or "patient"."""
    return named_as_identifier(name) or " ".join(_words(name)) in _ROW_WORDS


def identifies_rows(name: str, values: Floats) -> bool:
    """Whether these are serial numbers: whole, and handed out so that none comes twice. `values` has no gaps."""
    if (values[:100] % 1).any() or (values != values.round()).any():
        return False
    words, distinct = _words(name), np.unique(values)
    if named_as_identifier(name):
        return len(distinct) >= 0.9 * len(values)
    word, in_sequence = " ".join(words), np.ptp(distinct) < 1.5 * len(distinct)
    if len(distinct) == len(values) and (word in _ROW_WORDS or (word in _NUMBER_WORDS and in_sequence)):
        return True
    is_year = _CALENDAR_YEARS[0] <= distinct[0] and distinct[-1] <= _CALENDAR_YEARS[1]
    if is_year or distinct[0] < 0 or any(word in _STEPPED or word.removesuffix("s") in _STEPPED for word in words):
        return False
    return _avoids_repeats(distinct, len(values))


def _avoids_repeats(distinct: Floats, count: int) -> bool:
    """Measurements that lie so close together would often coincide, as birthdays do in a class."""
    steps = np.diff(distinct)
    if steps.min() > 1 and (steps % steps.min() == 0).all():
        return False  # a designed grid, such as 5, 10, 15
    expected = len(distinct) / (2 * np.quantile(steps, 0.75))
    return bool(expected >= _EXPECTED_REPEATS and count - len(distinct) <= expected / 10)
