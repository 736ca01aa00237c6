"""Which of a text column's values become levels, and which level a cell belongs to."""

from collections.abc import Sequence

import numpy as np

from rankdex.core.linear_view import MOST_INDICATORS
from rankdex.core.problem import Floats, Ints, Mask
from rankdex.tables.levels import positions_among
from rankdex.tables.observations import Observations
from rankdex.tables.schema import GAP, Factor, Level
from rankdex.tables.table import Column, look_up

COMMON_FROM = 5  # rows; in a small table, a tenth of the rows is enough
_NAMED_FROM = 3  # rows; a value that only one or two rows hold may be someone's own
_MANY_RARE = 5  # values; so many in the pool say what a rare level is like, and fewer only what they themselves are


def fit_factor(name: str, column: Column, seen: Observations, every_level: bool = False) -> tuple[Factor, Floats]:
    """The factor, and the column in its codes. With `every_level`, as for a panel's units, nothing is pooled.

    A column that names rows rather than kinds of row gets one level.
    """
    gap = len(column.levels)
    cells = np.fmin(column.values, gap).astype(np.int64)
    counts = np.bincount(cells, seen.counts, gap + 1).astype(np.float64)
    common = counts > 0 if every_level else _common(counts)
    if not common.any():
        return Factor(name=name, levels=(Level(label="(other)", rows=len(cells)),)), np.zeros(len(cells))

    values = [*column.levels, GAP]
    named = np.flatnonzero(common[:gap]) if common[:gap].any() else np.array([gap])
    first = _reference(named[counts[named] == counts[named].max()], cells, seen)
    members = [[first], *([cell] for cell in np.flatnonzero(common).tolist() if cell != first)]
    if counts[gap] and not common[gap]:
        members[0].append(gap)
    rare = np.flatnonzero((counts[:gap] > 0) & ~common[:gap]).tolist()
    if len(members) > 1 and counts[rare].sum() <= 1:
        members[0] += rare  # a level of one row would only fit that row
    elif rare:
        members.append(rare)

    shown = common & (counts > 1)
    shown[gap] = True
    if len(rare) == 1:
        shown[rare] = counts[rare] >= _NAMED_FROM
    rows, taken, levels = np.bincount(cells, minlength=gap + 1), set(values), []
    code_of_cell = np.zeros(gap + 1)
    for code, group in enumerate(members):
        code_of_cell[group] = code
        own = tuple(values[cell] for cell in group if shown[cell])
        ours = "(missing)" if own else "(other)" if group is rare else f"(level {code + 1})"
        label = own[0] if own and own[0] != GAP else _unused(ours, taken)
        hidden = tuple(values[cell] for cell in group if not shown[cell])
        levels.append(Level(label=label, rows=int(rows[group].sum()), values=own, rare=hidden))
    factor = Factor(
        name=name,
        levels=tuple(levels),
        other=len(members) - 1 if len(rare) >= _MANY_RARE else None,
        format=column.format,
    )
    return factor, code_of_cell[cells]


def codes_of(factor: Factor, values: Sequence[str]) -> Floats:
    """Each value's code, or NaN. A value may be spelt another way, as "07" is once a spreadsheet has saved it."""
    known = {value: code for code, level in enumerate(factor.levels) for value in (*level.values, *level.rare)}
    found = positions_among(values, list(known))
    return look_up(list(known.values()), found)


def enough_rows(total: float) -> float:
    """How many rows make a level common."""
    return float(np.clip(total // 10, 2, COMMON_FROM))


def _common(counts: Floats) -> Mask:
    """The values that get a level of their own; none, if they would not cover a fair share of the rows."""
    total = counts.sum()
    usual, small = (enough_rows(total), 0.2), (_NAMED_FROM, 0.5)
    # Many small levels will do, as in a designed experiment. With very many, the pool would swallow too much.
    for enough, share in (small, usual) if (counts >= _NAMED_FROM).sum() > MOST_INDICATORS else (usual, small):
        if counts[common := counts >= enough].sum() >= share * total:
            return common
    return np.zeros(len(counts), dtype=bool)


def _reference(commonest: Ints, cells: Ints, seen: Observations) -> int:
    """Of equally common levels, the one whose responses rank nearest the middle, so that names do not matter."""
    if len(commonest) == 1:
        return int(commonest[0])
    return int(commonest[np.lexsort(seen.oddness(cells)[::-1, commonest])[0]])


def _unused(label: str, taken: set[str]) -> str:
    while label in taken:
        label = f"({label})"
    return label
