"""Branch and bound for any score that is linear in RSS at each size.

A node holds a subset whose free candidates are sorted, the costliest to drop first. Child j drops candidate j, fixes
those before it and leaves the rest free, so the largest subtrees have the worst fits (Gatu and Kontoghiorghes 2006).

Two bounds prune a child before it is computed. Its RSS is at least its parent's plus the cost of that one drop. And
with b the free coefficients and V their block of (XᵀX)⁻¹, a diagonal Λ ≥ V at the root stays so at every node. Then
for any vector u, dropping a set R of columns raises RSS by at least

    Σ_R (b + Vu − Λu)_i² / Λ_i − uᵀ(Λ − V)u.

This is the dual of the perspective relaxation. Each term of the sum is called a column's price. A node inherits u and
improves it by one Gauss-Seidel sweep, which at 60 candidates saves more than 99% of the nodes.
"""

import math

import numpy as np

from rankdex.core.compiled import kernel
from rankdex.core.problem import Floats, Ints, Mask
from rankdex.core.subsets.rows import ROW_OVERHEAD, VECTORISED, difference, dot, subtract
from rankdex.core.subsets.shortlist import empty_shortlists, offer
from rankdex.core.subsets.space import Space

# A node's vectors, by column: b, the diagonal of V, u, prices, and the prices of the children passed, in rising order.
COEF, LENGTH, DUAL, PRICE, SORTED = 0, 1, 2, 3, 4
# Its counts: free candidates, their columns, the columns in the subset, the child in hand, and the length of SORTED.
COUNT, FREE, SIZE, CHILD, PASSED = 0, 1, 2, 3, 4
# Its sums: RSS, the penalty, and RSS − uᵀ(Λ − V)u.
RSS, PENALTY, BASE = 0, 1, 2
# The lines, by size: a score's slope and intercept, the least penalty, and the RSS that a subset must beat.
SCALE, SHIFT, LEAST_PENALTY, LIMIT = 0, 1, 2, 3


def search_rss(
    space: Space, scale: Floats, shift: Floats, top: int, by_size: bool = False, penalties: Floats | None = None
) -> tuple[Floats, Mask]:
    """The subsets with the least scale[k]·RSS + shift[k] over all k, or for each k, and those scores.

    k counts a subset's free columns. `penalties` is a matrix M over the free part of `space.square_root`: a subset
    whose projection is P then pays tr(PM) as well.
    """
    root, forced, groups = space.square_root, len(space.forced), len(space.candidates)
    rows, response, width = root.rows[forced:, forced:].copy(), root.response[forced:], int(space.starts[-1])
    rates = np.zeros(width)
    if penalties is not None:
        rates, axes = np.linalg.eigh(penalties)
        rows, response = rows @ axes, response @ axes
    _orthonormalise_within_candidates(rows, space.starts)

    work = np.zeros(((groups + 2) * width + 1, -(-width // 8) * 8))
    work[:width, :width] = rows
    vectors, sums = np.zeros((groups + 2, 5, width)), np.zeros((groups + 1, 3))
    vectors[0, COEF], vectors[0, LENGTH] = rows @ response, 1.0
    sums[0, RSS], sums[0, PENALTY] = root.rss + root.floor, rates.sum()
    counts, order = np.zeros((groups + 1, 5), dtype=np.int64), np.tile(np.arange(groups), (groups + 1, 1))
    counts[0, COUNT], counts[0, FREE], counts[0, SIZE] = groups, width, width
    lines = np.array([scale, shift, np.append(0, np.cumsum(rates)), np.where(np.isfinite(scale), np.inf, 0)])
    scores, subsets = empty_shortlists(width + 1 if by_size else 1, top, groups)
    ceiling, costs, kept = _ceiling(rows), np.empty(order.shape), np.ones(groups, dtype=bool)
    for greedy in (True, False):  # backward elimination first: good limits from the start save most of the tree
        depth = 0
        for instalment in space.instalments():
            depth = _walk(
                work, vectors, sums, counts, order, costs, kept, space.starts, ceiling, rates, lines, scores, subsets,
                top, space.slack, greedy, depth, instalment,
            )  # fmt: skip
            if depth < 0:
                break
    found = np.isfinite(scores)
    return scores[found], subsets[found]


def _orthonormalise_within_candidates(rows: Floats, starts: Ints) -> None:
    """A factor's coding changes no RSS, and with this one dropping it costs at least its Σ b_i²."""
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    for group in np.flatnonzero(np.diff(starts) > 1):
        block = slice(starts[group], starts[group + 1])
        rows[block] = np.linalg.qr(rows[block].T)[0].T


def _ceiling(rows: Floats) -> Floats:
    """The diagonal of a Λ > rows·rowsᵀ, low for the columns that are little related to others."""
    inverse = rows @ rows.T
    shape = np.square(inverse).sum(axis=1)
    return shape * np.linalg.eigvalsh(inverse / np.sqrt(np.outer(shape, shape))).max() * (1 + 1e-6)


@kernel(**VECTORISED)
def _walk(
    work: Floats, vectors: Floats, sums: Floats, counts: Ints, order: Ints, costs: Floats, kept: Mask, starts: Ints,
    ceiling: Floats, rates: Floats, lines: Floats, scores: Floats, subsets: Mask, top: int, slack: float,
    greedy: bool, depth: int, budget: float,
) -> int:  # fmt: skip
    """Depth first, the last child first. Returns −1 when done, or the depth to resume at when the budget is spent."""
    width, by_size = len(rates), len(scores) > 1
    arrived = True
    while depth >= 0 and budget > 0:
        size, count = counts[depth, SIZE], counts[depth, COUNT]
        if arrived:
            arrived = False
            if sums[depth, RSS] < lines[LIMIT, size]:
                score = lines[SCALE, size] * sums[depth, RSS] + lines[SHIFT, size] + sums[depth, PENALTY]
                cutoff = offer(scores, subsets, size if by_size else 0, score, kept, top, slack)
                for k in range(size if by_size else 0, size + 1 if by_size else width + 1):
                    if lines[SCALE, k] < np.inf:
                        lines[LIMIT, k] = (cutoff - lines[SHIFT, k] - lines[LEAST_PENALTY, k]) / lines[SCALE, k]
            # The bound is tuned for a size near the small end, where it is hardest to prune.
            aim = size - 4 * counts[depth, FREE] // 5
            worth = lines[LIMIT, aim - 1] - lines[LIMIT, aim] if aim > 0 else 0.0
            worth = worth if 0 < worth < np.inf else 0.0
            sums[depth, BASE] = sums[depth, RSS] - _price(work, vectors, order, starts, ceiling, depth, count, worth)
            _sort_free(vectors, order, costs, starts, depth, count)
            counts[depth, CHILD], counts[depth, PASSED] = count, 0
            if greedy and count > 0:
                order[depth, 0], order[depth, count - 1] = order[depth, count - 1], order[depth, 0]
                counts[depth, CHILD] = 1

        child = counts[depth, CHILD] - 1
        if child < 0:
            depth -= 1
            if depth >= 0:
                kept[order[depth, counts[depth, CHILD]]] = True
            continue
        group, passed = order[depth, child], counts[depth, PASSED]
        columns, price = starts[group + 1] - starts[group], vectors[depth, PRICE, starts[group]]
        size -= columns

        least, priced = sums[depth, RSS] + costs[depth, child], sums[depth, BASE] + columns * price
        promising = greedy | (least < lines[LIMIT, size])
        for more in range(passed):
            priced += vectors[depth, SORTED, more]
            promising |= (priced < lines[LIMIT, size - more - 1]) & (least < lines[LIMIT, size - more - 1])
        place = passed
        while place > 0 and price < vectors[depth, SORTED, place - 1]:
            vectors[depth, SORTED, place - 1 + columns] = vectors[depth, SORTED, place - 1]
            place -= 1
        for column in range(columns):
            vectors[depth, SORTED, place + column] = price
        counts[depth, CHILD], counts[depth, PASSED] = child, passed + columns

        if promising:
            for place in range(count - child - 1):
                order[depth + 1, place] = order[depth, child + 1 + place]
            _drop(work, vectors, sums, order, starts, rates, depth, group, count - child - 1)
            budget -= (columns + 2) * (passed + columns) * (work.shape[1] + ROW_OVERHEAD)
            depth, arrived, kept[group] = depth + 1, True, False
            counts[depth, COUNT], counts[depth, FREE], counts[depth, SIZE] = count - child - 1, passed, size
    return depth


@kernel(**VECTORISED)
def _price(
    work: Floats, vectors: Floats, order: Ints, starts: Ints, ceiling: Floats, depth: int, count: int, worth: float
) -> float:
    """Improve u for a search in which a column must save `worth` of RSS, set the prices, and return uᵀ(Λ − V)u."""
    level, mixture = depth * len(ceiling), len(work) - 1  # (Vu)_i is row i times the mixture Σ u_j·row j
    for k in range(work.shape[1]):
        work[mixture, k] = 0.0
    for position in range(count):
        for column in range(starts[order[depth, position]], starts[order[depth, position] + 1]):
            subtract(work, mixture, -vectors[depth, DUAL, column], level + column)

    for position in range(count):
        first, end, squares = starts[order[depth, position]], starts[order[depth, position] + 1], 1e-300
        for column in range(first, end):
            own = vectors[depth, LENGTH, column] * vectors[depth, DUAL, column]
            vectors[depth, PRICE, column] = vectors[depth, COEF, column] + dot(work, mixture, level + column) - own
            squares += vectors[depth, PRICE, column] ** 2
        for column in range(first, end):
            length = vectors[depth, LENGTH, column]
            firm = (math.sqrt(worth * ceiling[column] * (end - first) / squares) - 1) / (ceiling[column] - length)
            dual = -vectors[depth, PRICE, column] * (0.0 if firm < 0 else firm if firm * length < 1 else 1 / length)
            subtract(work, mixture, vectors[depth, DUAL, column] - dual, level + column)
            vectors[depth, DUAL, column] = dual

    rebate = 0.0
    for position in range(count):
        first, end, price = starts[order[depth, position]], starts[order[depth, position] + 1], 0.0
        for column in range(first, end):
            gap = ceiling[column] * vectors[depth, DUAL, column] - dot(work, mixture, level + column)
            rebate += gap * vectors[depth, DUAL, column]
            price += (vectors[depth, COEF, column] - gap) ** 2 / ceiling[column]
        vectors[depth, PRICE, first] = price / (end - first)  # a candidate's columns go together, so they share
    return rebate


@kernel(**VECTORISED)
def _sort_free(vectors: Floats, order: Ints, costs: Floats, starts: Ints, depth: int, count: int) -> None:
    """By the cost of dropping each: exact for one column, and a lower bound for several."""
    for position in range(count):
        group, together, cost = order[depth, position], 0.0, 0.0
        for column in range(starts[group], starts[group + 1]):
            square = vectors[depth, COEF, column] ** 2
            together += square
            alone = square / vectors[depth, LENGTH, column]
            cost = alone if alone > cost else cost
        cost, place = together if together > cost else cost, position
        while place > 0 and cost > costs[depth, place - 1]:
            costs[depth, place], order[depth, place] = costs[depth, place - 1], order[depth, place - 1]
            place -= 1
        costs[depth, place], order[depth, place] = cost, group


@kernel(**VECTORISED)
def _drop(
    work: Floats, vectors: Floats, sums: Floats, order: Ints, starts: Ints, rates: Floats, depth: int, group: int,
    remaining: int,
) -> None:  # fmt: skip
    """Fill level depth + 1. A wide candidate's columns go in turn between that level and the next, ending there."""
    width, source, end = len(rates), depth, starts[group + 1]
    rss, penalty = sums[depth, RSS], sums[depth, PENALTY]
    for pivot in range(starts[group], end):
        target, pivot_row = depth + 2 - (end - pivot) % 2, source * width + pivot
        coef, inverse = vectors[source, COEF, pivot], 1 / vectors[source, LENGTH, pivot]
        rss += coef * coef * inverse
        if rates[width - 1] > 0:
            for k in range(width):
                penalty -= rates[k] * work[pivot_row, k] ** 2 * inverse
        for position in range(remaining + 1):
            other = order[depth + 1, position] if position < remaining else group
            for column in range(starts[other] if position < remaining else pivot + 1, starts[other + 1]):
                row = source * width + column
                factor = dot(work, row, pivot_row) * inverse
                vectors[target, LENGTH, column] = difference(work, target * width + column, row, factor, pivot_row)
                vectors[target, COEF, column] = vectors[source, COEF, column] - factor * coef
                vectors[target, DUAL, column] = vectors[source, DUAL, column]
        source = target
    sums[depth + 1, RSS], sums[depth + 1, PENALTY] = rss, penalty
