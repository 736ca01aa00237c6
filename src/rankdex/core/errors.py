"""The one error that asks the user to change something."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Data or settings that cannot be used. The message names the cause and, where there is one, the fix."""


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence to append to a message that names the nearest known name, or "" if none is near."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = get_close_matches(name.casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
