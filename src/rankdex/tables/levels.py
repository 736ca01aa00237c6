"""When two words are one level, and which words mean yes, no or nothing."""

import unicodedata

# Among words these are gaps too. "None", "-" and "?" are not: they can be answers.
GAP_WORDS = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "<na>", "\\n"})
GAP_WORDS_AMONG_NUMBERS = GAP_WORDS | {"?", ".", "..", "-", "--", "–", "—", "none", "missing", "n.a.", "-nan", "nat"}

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
    """Equal for levels that differ only in case, in spaces, in a final full stop, or in how Unicode spells a letter."""
    return "".join(unicodedata.normalize("NFKC", level).casefold().split()).removesuffix(".")
