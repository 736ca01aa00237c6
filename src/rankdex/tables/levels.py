"""When two words are one level, and which words mean yes, no or nothing."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from rankdex.core.problem import Floats

# Among words only these are gaps, and only as spelt: "Na" is sodium, and "None", "-" and "?" can be answers.
GAP_WORDS = frozenset({"", "NA", "na", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "Null", "<NA>", "\\N"})
# Among numbers, whatever says that there is no value. "none", "nil" and "ND" may stand for 0 or a trace.
NO_VALUE = (
    r"None|(?i:|n[./]?a\.?|<na>|-?nan|null|nat|\\n|\?+|\.+|…|:|[-–—]+|#[\w/]+[!?]?|missing|unknown|refused|k\. ?a\."
    r"|no (?:answer|data|response)|do(?:n.?t| not) know|not (?:available|applicable|known|stated|asked|reported))"
)

_PAIRS = "no/yes n/y false/true f/t 0/1 nein/ja non/oui no/sí no/si falsch/wahr faux/vrai"
TRUTH = {word: float(value) for pair in _PAIRS.split() for value, word in enumerate(pair.split("/"))}


def level_key(level: str) -> str:
    """Equal for levels that differ only in case, in spaces, in a final full stop, or in how Unicode spells a letter."""
    return "".join(unicodedata.normalize("NFKC", level).casefold().split()).removesuffix(".")


def one_level(spellings: Collection[str]) -> bool:
    """Whether spellings with one key are a word in several styles, and not codes such as Aa and aa, or mW and MW."""
    key = level_key(next(iter(spellings)))
    styled = all(part in (part.lower(), part.upper(), part.title()) for s in spellings for part in s.split())
    return styled and (len(set(filter(str.isalpha, key))) > 2 or (len(key) > 1 and key in TRUTH))


def positions_among(found: Sequence[str], known: Sequence[str]) -> Floats:
    """Where each level of new rows stands among the fitted ones, or NaN. Another spelling counts if it is clear."""
    exact = {level: at for at, level in enumerate(known)}
    keys = [_loose_key(level) for level in known]
    counts = Counter(keys)
    loose = {key: at for at, key in enumerate(keys) if counts[key] == 1}

    def position(level: str) -> float:
        at = loose.get(key := _loose_key(level))
        is_clear = at is not None and (isinstance(key, float) or key in TRUTH or one_level([level, known[at]]))
        return exact.get(level, at if is_clear and at is not None else np.nan)

    return np.array([position(level) for level in found], dtype=np.float64)


def _loose_key(level: str) -> str | float:
    return float(level.replace(",", ".")) if re.fullmatch(r"-?\d{1,15}([.,]\d+)?", level) else level_key(level)
