"""The columns that are not predictors: the response, the weights, the censoring marks, the exposure and the units."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from rankdex.core.errors import InputError, suggestion
from rankdex.core.problem import Floats, Ints
from rankdex.core.wording import listed
from rankdex.tables.coding import usable
from rankdex.tables.levels import TRUTH, level_key
from rankdex.tables.table import Column, look_up


@dataclass(frozen=True)
class Outcome:
    values: Floats  # NaN where there is none
    kind: Literal["number", "date", "binary", "ordered"]
    labels: list[str] = field(default_factory=list)  # from low to high
    notes: tuple[str, ...] = ()
    bounds: Floats | None = None  # (rows, 2), where some cells are limits such as "<0.9"


def read_response(name: str, column: Column, order: Sequence[str]) -> Outcome:
    if order:
        return _in_order(name, column.as_text(), order)
    if (kind := usable(name, column).kind) != "text":
        return Outcome(column.values, kind, notes=column.notes, bounds=column.bounds)
    levels = list(column.levels)
    if column.ordered or len(levels) < 2:
        return _in_order(name, column, levels)
    truth = [TRUTH.get(level_key(level)) for level in levels]
    if set(truth) == {0, 1}:  # perhaps in several spellings
        labels = [levels[truth.index(value)] for value in (0, 1)]
        return Outcome(look_up(np.array(truth), column.values), "binary", labels, column.notes)
    if len(levels) == 2:  # two words are in order either way round: only the signs depend on it
        negated = ("no", "un")
        return _in_order(name, column, sorted(levels, key=lambda x: (not x.lower().startswith(negated), x.lower())))
    raise InputError(
        f"The response {name!r} holds words with no order ({listed(levels, 8)}), and a ranking needs one. If they run "
        "from low to high, list them so with --order a,b,c. If some stand for gaps, name them in read.missing."
    )


def _in_order(name: str, column: Column, order: Sequence[str]) -> Outcome:
    keys = [level_key(word) for word in order]
    if len(set(keys)) < len(keys):
        raise InputError(f"The order of the response names a level twice: {listed(order, 12)}.")
    if unplaced := [level for level in column.levels if level_key(level) not in keys]:
        raise InputError(
            f"The response {name!r} has {listed(unplaced)}, which the order ({listed(order, 12)}) lacks."
            + suggestion(unplaced[0], order)
        )
    spelling = {level_key(level): level for level in column.levels}
    labels = [spelling.get(key, word) for key, word in zip(keys, order, strict=True)]
    values = look_up([keys.index(level_key(level)) for level in column.levels], column.values)
    note = "counted as " + ", ".join(f"{label!r} = {number}" for number, label in enumerate(labels))
    return Outcome(values, "ordered", labels, (*column.notes, note))


def read_amounts(name: str, column: Column, role: str) -> Floats:
    """Weights, counts or exposure."""
    if usable(name, column).kind != "number" or (column.values < 0).any():
        raise InputError(f"Column {name!r} is {role}, so it must hold numbers, 0 or more.")
    return column.values


def read_times(name: str, column: Column) -> Floats:
    if usable(name, column).kind == "text" and not column.ordered:
        raise InputError(
            f"Column {name!r} is the time, so it must hold dates or numbers, but has {listed(column.levels, 3)}."
        )
    return column.values


def read_censoring(name: str, column: Column, marks_events: bool) -> Floats:
    """1 where the row is censored, 0 where it is not, NaN where that is unknown."""
    if column.kind == "number" and np.isin(column.values[~np.isnan(column.values)], (0, 1)).all():
        return 1 - column.values if marks_events else column.values
    text = column.as_text()
    marks = {word: 1 - truth if marks_events else truth for word, truth in TRUTH.items()}
    marks |= {"censored": 1.0, "uncensored": 0.0, "observed": 0.0, "event": 0.0}
    if any(level_key(level) not in marks for level in text.levels):
        meaning = "the response was seen" if marks_events else "the true response lies above the recorded one"
        raise InputError(
            f"The censoring column {name!r} has {listed(text.levels)}. "
            f"It must hold 1 or yes where {meaning}, and 0 or no elsewhere."
        )
    return look_up([marks[level_key(level)] for level in text.levels], text.values)


def read_units(name: str, column: Column) -> Ints:
    """A label for each row. Rows with no value might belong together, so they do."""
    labels = np.unique(column.values, return_inverse=True, equal_nan=True)[1]
    if labels.max() == 0:
        raise InputError(f"The fold group {name!r} has one value, so no group could be held out.")
    return labels
