"""Small pieces of the sentences that tell a user what was done to a table."""

import re
import unicodedata
from collections.abc import Sequence

_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\ufeff\u200b]")  # a terminal's colours, and spaces of no width


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def listed(items: Sequence[str], most: int = 5) -> str:
    """'a', 'b' and 'c', cut short where there are many."""
    parts = [repr(item if len(item) <= 60 else item[:57] + "...") for item in items[:most]]
    if len(items) > most:
        parts.append(f"{len(items) - most:,} more")
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def tidy(text: str) -> str:
    """A name or level on one line, without padding or the control characters that a terminal would obey."""
    if not text.isprintable():
        text = _UNPRINTABLE.sub(" ", _INVISIBLE.sub("", text))
    return " ".join(unicodedata.normalize("NFC", text).split())
