"""Small pieces of the sentences that a user reads."""

import re
import unicodedata
from collections.abc import Sequence

_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\ufeff\u200b]")  # a terminal's colours, and spaces of no width


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def joined(items: Sequence[str], word: str = "and", most: int = 6) -> str:
    """a, b and c. Beyond `most` items, the last place goes to a count of the others."""
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1:,} others"]
    return f"{', '.join(items[:-1])} {word} {items[-1]}" if len(items) > 1 else "".join(items)


def listed(items: Sequence[str], most: int = 5) -> str:
    """'a', 'b' and 'c': a user's names or cells, quoted and cut short."""
    quoted = [repr(item if len(item) <= 60 else item[:57] + "...") for item in items[: most + 1]]
    return joined([*quoted, *items[most + 1 :]], most=most + 1)


def tidy(text: str) -> str:
    """A name or level on one line, without padding or the control characters that a terminal would obey."""
    if not text.isprintable():
        text = _UNPRINTABLE.sub(" ", _INVISIBLE.sub("", text))
    return " ".join(unicodedata.normalize("NFC", text).split())
