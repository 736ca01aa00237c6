"""When two words are one level, and which words mean yes, no or nothing."""

import unicodedata

from rankdex.tables.wording import tidy

# Among words these are gaps too. "None", "-" and "?" are not: they can be answers.
GAP_WORDS = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "<na>", "nat", "\\n"})
GAP_WORDS_AMONG_NUMBERS = GAP_WORDS | {"?", ".", "..", "-", "--", "–", "—", "none", "missing", "n.a.", "-nan"}

_PAIRS = [
    ("no", "yes"),
    ("n", "y"),
    ("false", "true"),
    ("f", "t"),
    ("0", "1"),
    ("nein", "ja"),
    ("non", "oui"),
    ("no", "sí"),
    ("no", "si"),
    ("falsch", "wahr"),
    ("faux", "vrai"),
]
TRUTH = {word: float(value) for pair in _PAIRS for value, word in enumerate(pair)}


def level_key(level: str) -> str:
    """Equal for levels that differ only in case or spaces, and for two spellings of one whole number."""
    key = unicodedata.normalize("NFC", tidy(level)).casefold().replace(" ", "")
    whole = key.removesuffix(".0")
    return (whole.lstrip("0") or "0") if whole.isascii() and whole.isdigit() else key
