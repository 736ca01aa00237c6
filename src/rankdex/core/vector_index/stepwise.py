"""What a selection costs, and a search that adds and drops groups of columns in a least-squares problem."""

import math

import numpy as np

from rankdex.core.compiled import kernel
from rankdex.core.problem import Floats, Ints, Mask

FURTHER_COLUMN = 1.25  # in a group; this keeps an idle factor about as unlikely to enter as an idle column
LEAST_COST = 3.4  # of the first group; with less, noise would often pass in a table of few rows and columns
LOOK_AHEAD = 3  # groups added past the best set, which lets groups enter jointly or replace others
REDUNDANT = 1e-11


@kernel
def selection_cost(groups: int, columns: int, parameters: int, candidates: int, count: float) -> float:
    """The log-likelihood that `groups` free groups of `columns` columns, out of `candidates` groups, must earn.

    Each pays BIC's ½·log n and the log of the number that it was picked from. The last term is AICc's correction for
    all the model's `parameters`.
    """
    search = math.lgamma(candidates + 1.0) - math.lgamma(candidates - groups + 1.0)
    first = max(0.0, LEAST_COST - 0.5 * math.log(count) - math.log(candidates)) if groups else 0.0
    crowding = parameters * (parameters + 1) / max(count - parameters - 1, 0.5)
    return 0.5 * groups * math.log(count) + first + search + FURTHER_COLUMN * (columns - groups) + crowding


@kernel(fastmath={"contract"})
def _toggle(matrix: Floats, first: int, last: int, entering: bool, swept: Mask, least: Floats) -> None:
    """Sweep columns first..last − 1 in or out, passing over those that others already span."""
    sign = 1.0 if entering else -1.0
    for k in range(first, last):
        if (matrix[k, k] > least[k]) if entering else swept[k]:
            swept[k] = entering
            inverse = 1 / matrix[k, k]
            pivot = matrix[k].copy()
            for i in range(len(matrix)):
                factor = pivot[i] * inverse
                for j in range(len(matrix)):
                    matrix[i, j] -= factor * pivot[j]
            for i in range(len(matrix)):
                matrix[i, k] = matrix[k, i] = sign * pivot[i] * inverse
            matrix[k, k] = -inverse


@kernel
def _change(matrix: Floats, first: int, last: int, entering: bool, swept: Mask, least: Floats) -> float:
    """The change in RSS that `_toggle` would make."""
    size, end = last - first, len(matrix) - 1
    if size == 1:
        moves = (matrix[first, first] > least[first]) if entering else swept[first]
        return -(matrix[first, end] ** 2) / matrix[first, first] if moves else 0.0
    block = np.zeros((size + 1, size + 1))
    for i in range(size):
        block[i, size] = block[size, i] = matrix[first + i, end]
        for j in range(size):
            block[i, j] = matrix[first + i, first + j]
    zero = int(np.int64(0))  # a literal would compile `_toggle` a second time
    _toggle(block, zero, size, entering, swept[first:last].copy(), least[first:last])
    return block[size, size]


@kernel
def stepwise(
    matrix: Floats,
    bounds: Ints,
    chosen: Mask,
    forced: int,
    start_rss: float,
    count: float,
    candidates: int,
    most_columns: int,
    strictness: float,
    coef: Floats,
) -> float:
    """Improve the `chosen` groups in place, to lower count/2·log(RSS) + strictness·`selection_cost`; fill in `coef`.

    `matrix` holds the cross-products of the columns and, last, the response, and is overwritten. Group g has columns
    bounds[g]..bounds[g + 1] − 1, and the `forced` columns before those always stay. A positive `start_rss` replaces
    the RSS of the first set. Returns the RSS.
    """
    end = len(matrix) - 1
    swept, least, best_chosen = np.zeros(end, dtype=np.bool_), np.empty(end), chosen.copy()
    for j in range(end):
        least[j] = REDUNDANT * matrix[j, j]
    groups = columns = 0
    for g in range(-1, len(chosen)):
        first, last = (0, forced) if g < 0 else (bounds[g], bounds[g + 1])
        if wanted := g < 0 or chosen[g]:
            _toggle(matrix, first, last, wanted, swept, least)
            groups, columns = groups + (g >= 0), columns + (last - first) * (g >= 0)
    least_rss = 1e-3 * start_rss if start_rss > 0 else 1e-10 * matrix[end, end] + 1e-13
    if start_rss > 0:
        matrix[end, end] = start_rss
    margin = 4 * strictness * math.log(count * (candidates + 1))

    best, best_rss, entering, beyond, idle_turns = np.inf, 0.0, False, 0, -1
    while idle_turns < 2:
        rss = max(matrix[end, end], least_rss)
        pick, pick_value = -1, np.inf
        for g in range(-1, len(chosen)):
            if g >= 0 and chosen[g] == entering:
                continue
            sign = 0 if g < 0 else 1 if entering else -1
            size = columns + sign * (bounds[g + 1] - bounds[g])
            if sign > 0 and size > most_columns:
                continue
            after = rss if g < 0 else rss + _change(matrix, bounds[g], bounds[g + 1], not chosen[g], swept, least)
            cost = selection_cost(groups + sign, size, size + forced + 1, candidates, count)
            value = 0.5 * count * math.log(max(after, least_rss)) + strictness * cost
            if g >= 0 and value < pick_value - 1e-7:
                pick, pick_value = g, value
            elif g < 0 and value < best - 1e-6 and columns <= most_columns:
                best, best_rss, beyond, idle_turns = value, rss, 0, -1
                for other in range(len(chosen)):
                    best_chosen[other] = chosen[other]
                for j in range(end):
                    coef[j] = matrix[j, end] if swept[j] else 0.0
        if pick < 0 or (beyond >= LOOK_AHEAD if entering else pick_value > best + margin):
            entering, beyond, idle_turns = not entering, 0, idle_turns + 1
            continue
        _toggle(matrix, bounds[pick], bounds[pick + 1], not chosen[pick], swept, least)
        chosen[pick] = entering
        sign = 1 if entering else -1
        groups, columns = groups + sign, columns + sign * (bounds[pick + 1] - bounds[pick])
        beyond += pick_value >= best and (not entering or groups > best_chosen.sum())
    for g in range(len(chosen)):
        chosen[g] = best_chosen[g]
    return best_rss
