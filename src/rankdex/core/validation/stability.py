"""How often the refits choose each column, and which columns take turns."""

from collections.abc import Sequence

import numpy as np

from rankdex.core.problem import Floats, Mask, Problem
from rankdex.core.validation.columns import Columns
from rankdex.core.validation.results import Adjustment, Alternates, Confidence, Refit

FIRM = 0.8  # with 90%, one or two stray refits would decide the word
LIKELY = 0.5  # chosen more often than not
LEAST_REFITS = 10  # fewer could agree by luck
ALIKE = 0.5  # the correlation from which a column can do much of another's work
LEAST_TURNS = 2  # one appearance in a column's place is an accident


def choices(refits: Sequence[Refit], width: int) -> Mask:
    """(refits, columns). A column that is in only to adjust a forced one was not chosen for the response's sake."""
    chosen = np.zeros((len(refits), width), dtype=bool)
    for row, refit in zip(chosen, refits, strict=True):
        if refit.model is not None:
            row[np.delete(refit.columns, refit.model.adjusters)] = True
    return chosen


def is_sure(frequency: float, adjustment: Adjustment) -> bool:
    """Refits share most of the table's rows, and so its luck: their agreement alone is not enough."""
    return bool(frequency >= FIRM and not adjustment.doubtful)


def confidence(problem: Problem, chosen: Mask, adjusted: dict[int, Adjustment]) -> dict[int, Confidence]:
    def word(column: int) -> Confidence:
        frequency = chosen[:, column].mean()
        if problem.keep[column]:
            return "forced"
        if is_sure(frequency, adjusted[column]) and len(chosen) >= LEAST_REFITS:
            return "firm"
        return "likely" if frequency >= LIKELY else "tentative"

    return {column: word(column) for column in adjusted}


def is_unstable(headline: Sequence[int], words: dict[int, Confidence], groups: Sequence[Alternates]) -> bool:
    """Most of the headline is tentative; or none of it is firm, and other columns take turns with it."""
    found = [words[column] for column in headline if words[column] != "forced"]
    replaceable = any(group.columns[0] in headline for group in groups)
    return found.count("tentative") > len(found) / 2 or (replaceable and "firm" not in found)


def alternates(columns: Columns, order: Sequence[int], chosen: Mask) -> tuple[Alternates, ...]:
    """For each column in `order` that is not firm, the similar ones that come in more often when it is out."""
    frequency: Floats = chosen.mean(axis=0)
    free, groups = (frequency < FIRM) & ~columns.problem.keep, []
    for column in order:
        out = ~chosen[:, column]
        if not free[column]:
            continue
        turns = chosen[out].sum(axis=0)
        in_its_place = (turns >= LEAST_TURNS) & (turns / out.sum() >= frequency)
        others = np.flatnonzero(free & in_its_place & (columns.correlations(column) >= ALIKE))
        if len(others):
            members = [column, *others[np.argsort(-turns[others], kind="stable")].tolist()]
            free[members] = False
            groups.append(Alternates(columns=tuple(members), frequency=chosen[:, members].any(axis=1).mean()))
    return tuple(groups)
