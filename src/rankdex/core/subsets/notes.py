"""What a subset search tells the user, in plain words."""

from collections.abc import Sequence

from rankdex.core.arrays import Record
from rankdex.core.subsets.candidates import SubsetCandidates
from rankdex.core.subsets.shortlist import ROOM_FOR_TIES
from rankdex.core.wording import joined


class Note(Record):
    code: str
    message: str
    groups: tuple[int, ...] = ()  # that the message is about

    def naming(self, names: Sequence[str]) -> str:
        """The message, given the names of its groups' columns."""
        return f"{self.message} They are {joined(list(names))}." if names else self.message


def left_out(table: SubsetCandidates, screened: int, independent: int, limit: int) -> list[Note]:
    """Why some groups were not searched, or nothing if all were."""
    return _screening(table, screened, limit) + ([_dependent(screened - independent)] if independent < screened else [])


def _screening(table: SubsetCandidates, searched: int, limit: int) -> list[Note]:
    offered = len(table.searchable) + table.unscreened
    if searched == offered:
        return []
    if searched == limit:
        reason = f"max_candidates is {limit}"
    elif searched == len(table.searchable):
        reason = "there are too few rows for more"
    else:
        reason = "more would take long on this table (set max_candidates to insist)"
    message = f"Only the {searched} of {offered} columns that enter the ℓ1 path first were searched, because {reason}."
    if not table.enough_rows:
        message += " The noise is estimated from those columns, which flatters them."
    return [Note(code="screened", message=message)]


def _dependent(count: int) -> Note:
    subject = "1 column was" if count == 1 else f"{count} columns were"
    return Note(
        code="dependent", message=f"{subject} left out for an exact linear relation with others, where Δ* is undefined."
    )


def collinear(groups: Sequence[int]) -> Note:
    message = "Some of the chosen columns have an exact linear relation, so other weights fit just as well."
    return Note(code="collinear", message=message, groups=tuple(groups))


def tied(others: int) -> Note:
    count = f"At least {others}" if others >= ROOM_FOR_TIES else str(others)
    return Note(
        code="ties", message=f"{count} other {'subset ties' if others == 1 else 'subsets tie'} exactly with the best."
    )


def no_preference() -> Note:
    return Note(
        code="no_preference", message="The columns are uncorrelated, so Δ* is 0 for every subset. All are kept."
    )


def exact_fit() -> Note:
    return Note(
        code="exact_fit", message="The columns fit the response exactly, so the values reflect rounding and not noise."
    )


def undefined(name: str) -> Note:
    reason = {
        "press": "in every subset some row is fitted by itself alone",
        "delta": "there is no column to keep",
    }.get(name, "there are too few rows")
    return Note(code="undefined", message=f"The criterion is undefined here: {reason}.")


def too_many_forced() -> Note:
    return Note(code="undefined", message="The forced columns leave no rows to judge a subset by. Force fewer columns.")
