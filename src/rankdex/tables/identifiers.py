"""Numbers that only name rows. Distinct values are no proof: a year, a dose or an income may have them too."""

import re

import numpy as np

from rankdex.core.problem import Floats

UNNAMED = "unnamed"
_IDENTIFIERS = {"id", "idx", "uid", "uuid", "guid", "key", "pk", "identifier", "idno", "seqn", "rownames", UNNAMED}
_ROW_WORDS = {"row", "obs", "observation", "case", "record", "patient", "subject", "participant", "respondent"}
_ROW_WORDS |= {"customer", "client", "user", "student", "employee", "person", "sample", "serial", "account", "invoice"}
_ROW_WORDS |= {"order", "transaction", "ticket", "household"}
_NUMBER_WORDS = {"no", "nr", "num", "number", "index", "seq", "code", "#"}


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


def identifies_rows(name: str, values: Floats) -> bool:
    """Whole, distinct numbers under a name that says so. A vague name, such as "index", needs them in sequence too."""
    sure, word = named_as_identifier(name), " ".join(_words(name))
    if not (sure or word in _ROW_WORDS or word in _NUMBER_WORDS) or (values % 1).any():
        return False
    distinct = len(np.unique(values))
    if sure:
        return distinct >= 0.9 * len(values)
    return distinct == len(values) and (word in _ROW_WORDS or bool(np.ptp(values) < 1.5 * distinct))


def counts_rows(values: Floats) -> bool:
    """Whether these are 1 to n, or 0 to n − 1, in any order."""
    low = values.min()
    if low not in (0, 1) or values.max() != low + len(values) - 1:
        return False
    return np.array_equal(np.sort(values), low + np.arange(len(values)))
