"""Branch and bound for PRESS, on the rows themselves.

A node holds a subset F, with y and the later candidates projected off it, and its children each add one of those
candidates. Leverage only rises as columns are added, so a descendant's PRESS is at least its sum of squares weighted by
F's 1/(1 − h)², and so at least the weighted RSS with every later candidate added.
"""

import numpy as np

from rankdex.core.compiled import kernel
from rankdex.core.problem import Floats, Ints, Mask
from rankdex.core.subsets.rows import ROW_OVERHEAD, VECTORISED, difference, dot, subtract
from rankdex.core.subsets.shortlist import offer

FULL_LEVERAGE = 1e-9  # a row with less than this left of 1 − h is fitted by itself alone, and PRESS is undefined
WORTH_BOUNDING = 3  # with fewer candidates left, the bound costs more than the subtree


@kernel(**VECTORISED)
def walk_press(
    work: Floats, starts: Ints, copies: Floats, path: Ints, bounds: Floats, kept: Mask, scores: Floats, subsets: Mask,
    top: int, slack: float, cutoff: float, floor: float, negligible: float, depth: int, budget: float,
) -> int:  # fmt: skip
    """Returns −1 when done, or the depth to resume at when the budget is spent.

    A level of `work` is a row for each column, then the residuals, then 1 − h. The last level is spare. `copies` is the
    share of each row that is left out, and a column whose squared length is `negligible` adds nothing.
    """
    groups, width = len(kept), starts[len(kept)]
    stride, cost = width + 2, work.shape[1] + ROW_OVERHEAD
    first, size, arrived, only = path[depth - 1] + 1 if depth else depth, 0, True, len(scores) - 1
    for step in range(depth):
        size += starts[path[step] + 1] - starts[path[step]]
    cutoff = min(cutoff, offer(scores, subsets, only, np.inf, kept, top, slack))
    while budget > 0 or not arrived:
        level = depth * stride
        if arrived:
            arrived = False
            press = _press(work, level + width)
            score = press * (1 + 1e-12 * size) + floor * (size + 1)  # of tied subsets the list holds the smallest
            if score < cutoff:
                cutoff = min(cutoff, offer(scores, subsets, only, score, kept, top, slack))
            for group in range(first, groups):
                bounds[depth, group] = 0.0 if press < np.inf else np.inf
            if press < np.inf and groups - first >= WORTH_BOUNDING:
                _bound(work, level, starts, bounds, depth, first)
                budget -= (width - starts[first] + 2) ** 2 * cost

        if first < groups and bounds[depth, first] + floor * (size + 2) < cutoff:
            columns = starts[first + 1] - starts[first]
            _add(work, level, starts[first], starts[first + 1], width, copies, negligible)
            budget -= (columns * 2 * (width - starts[first] + 1) + 4) * cost
            path[depth], kept[first] = first, True
            depth, first, size, arrived = depth + 1, first + 1, size + columns, True
        elif depth == 0:
            return -1
        else:
            depth -= 1
            kept[path[depth]], first = False, path[depth] + 1
            size -= starts[first] - starts[first - 1]
    return depth


@kernel(**VECTORISED)
def _press(work: Floats, residuals: int) -> float:
    total, pinned = 0.0, 0
    for k in range(work.shape[1]):
        total += (work[residuals, k] / work[residuals + 1, k]) ** 2
        pinned += work[residuals + 1, k] < FULL_LEVERAGE
    return np.inf if pinned else total


@kernel(**VECTORISED)
def _add(work: Floats, level: int, first: int, end: int, width: int, copies: Floats, negligible: float) -> None:
    """Fill the next level, with columns `first` to `end` projected out."""
    source, target = level, level + width + 2
    for pivot in range(first, end):
        length = dot(work, source + pivot, source + pivot)
        inverse = 1 / length if length > negligible else 0.0
        for column in range(pivot + 1, width + 1):
            factor = dot(work, source + column, source + pivot) * inverse
            if source == target:
                subtract(work, target + column, factor, source + pivot)
            else:
                difference(work, target + column, source + column, factor, source + pivot)
        if source != target:
            difference(work, target + width + 1, source + width + 1, 0.0, source + pivot)
        for k in range(len(copies)):
            work[target + width + 1, k] -= work[source + pivot, k] ** 2 * copies[k] * inverse
        source = target


@kernel(**VECTORISED)
def _bound(work: Floats, level: int, starts: Ints, bounds: Floats, depth: int, first: int) -> None:
    """The weighted RSS with candidates g, g + 1, ... added, for every g, by one Gram-Schmidt from the last back."""
    width = starts[len(starts) - 1]
    spare = len(work) - width - 2
    residuals, weights = spare + width, spare + width + 1
    for k in range(work.shape[1]):
        work[weights, k] = 1 / work[level + width + 1, k]
    for column in range(starts[first], width + 1):
        for k in range(work.shape[1]):
            work[spare + column, k] = work[level + column, k] * work[weights, k]
    for group in range(len(starts) - 2, first - 1, -1):
        for pivot in range(spare + starts[group + 1] - 1, spare + starts[group] - 1, -1):
            inverse = 1 / (dot(work, pivot, pivot) + 1e-300)
            for row in range(spare + starts[first], pivot + 1):
                row = residuals if row == pivot else row
                subtract(work, row, dot(work, row, pivot) * inverse, pivot)
        bounds[depth, group] = dot(work, residuals, residuals)
