"""The lasso homotopy on a Gram matrix G and cross products c: minimise ½βᵀGβ − cᵀβ + λ‖β‖₁ as λ falls.

The state is a Cholesky factorisation of G that has been carried through the k active columns only. Columns are held
in `order`, active ones first, so `factor[:k, :k]` is the triangle R of the active block and `factor[:k, k:]` is
R⁻ᵀG for the others. With t = R⁻ᵀc and u = R⁻ᵀ(signs), a whole segment of the path is known in closed form:

    β(λ) = R⁻¹(t − λu)        c − Gβ(λ) = (c − factorᵀt) + λ·factorᵀu        RSS(λ) = variance − ‖t‖² + λ²‖u‖²

So no error builds up from knot to knot.
"""

import numpy as np

from rankdex.core.compiled import kernel
from rankdex.core.problem import Floats, Ints, Mask

DEPENDENT = 1e-12  # a column with less of its variance left than this adds nothing to the active ones
SAME_KNOT = 1e-10  # events whose λ differ by a smaller share happen together
NOISE = 1e-13  # as a share of the response's sd

# Rows of the work array. The first five follow `order`; the others have one entry for each active column.
SIGN, LEFT, LEVEL, SLOPE, EVENT, T, U, REFIT, RATE = range(9)


@kernel(fastmath={"reassoc", "contract"})
def follow(
    gram: Floats,
    cross: Floats,
    variance: float,
    forced: Mask,
    start: Floats,
    penalty: float,
    max_rank: int,
    max_size: int,
    min_rss: float,
    factor: Floats,
    coefs: Floats,
    knots: Floats,
) -> tuple[int, bool]:
    """Go on from the solution `start` at `penalty` (zeros at infinity, to begin).

    Each knot fills a row of `coefs` (zero on entry) and of `knots` (λ, RSS, RSS of least squares on the support).
    Returns how many, and whether the path ended: at λ = 0, at `max_size` columns or at `min_rss`.
    """
    p = len(cross)
    work = np.zeros((9, p))
    order = np.empty(p, dtype=np.int64)
    for j in range(p):
        order[j] = j
        work[LEFT, j] = gram[j, j]
        work[LEVEL, j] = cross[j]
    noise = NOISE * np.sqrt(variance)
    k = count = int(np.int64(0))  # a literal 0 would compile each kernel that takes k twice
    for j in range(p):
        if (forced[j] or start[j] != 0) and work[LEFT, j] > DEPENDENT and k < max_rank:
            _enter(gram, factor, work, order, k, j, 0.0 if forced[j] else 1.0 if start[j] > 0 else -1.0)
            k += 1

    standing = 0
    while count < len(knots):
        _solve(factor, work, k)
        place, at = _next_event(work, order, k, k < max_rank, penalty, noise)
        moved = at < penalty
        standing = 0 if moved else standing + 1
        if standing > 100 + 20 * p:
            return count, True  # only rounding error can cycle, so the path has run out of precision
        if moved:
            penalty = at
            refit, shrinkage, size = variance, 0.0, 0
            for i in range(k):
                refit -= work[T, i] ** 2
                shrinkage += (at * work[U, i]) ** 2
                value = work[REFIT, i] - at * work[RATE, i]
                signed = value * work[SIGN, i] if work[SIGN, i] != 0 else abs(value)
                if i != place and signed > noise + SAME_KNOT * abs(work[REFIT, i]):
                    coefs[count, order[i]] = value
                    size += 1
            knots[count, 0] = at
            knots[count, 1] = max(refit, 0.0) + shrinkage
            knots[count, 2] = max(refit, 0.0)
            count += 1
            if place < 0 or knots[count - 1, 1] <= min_rss or (size >= max_size and place >= k):
                return count, True
        if place >= k:
            _enter(gram, factor, work, order, k, place, 1.0 if work[LEVEL, place] > 0 else -1.0)
            k += 1
        else:
            _leave(factor, work, order, k, place)
            k -= 1
            if moved:
                knots[count - 1, 2] += work[T, k] ** 2
    return count, False


@kernel(fastmath={"reassoc", "contract"})
def _solve(factor: Floats, work: Floats, k: int) -> None:
    """Back-substitute for the active coefficients, which are REFIT − λ·RATE."""
    for i in range(k - 1, -1, -1):
        row, refits, rates = factor[i, i + 1 : k], work[REFIT, i + 1 : k], work[RATE, i + 1 : k]
        refit, rate = work[T, i], work[U, i]
        for j in range(len(row)):
            refit -= row[j] * refits[j]
            rate -= row[j] * rates[j]
        work[REFIT, i] = refit / factor[i, i]
        work[RATE, i] = rate / factor[i, i]


@kernel
def _next_event(work: Floats, order: Ints, k: int, has_room: bool, penalty: float, noise: float) -> tuple[int, float]:
    """The place in `order` of the next column to enter or leave, and the λ at which it does; (−1, 0) at the end.

    Of simultaneous events the lowest column goes first. This is Murty's rule: steps of no length then reach the
    right active set, and cannot cycle.
    """
    p = len(order)
    first = 0.0
    for j in range(p):
        at = 0.0
        if j < k:
            if work[SIGN, j] * work[RATE, j] < -SAME_KNOT and abs(work[REFIT, j]) > noise:
                at = work[REFIT, j] / work[RATE, j]
        elif has_room and work[LEFT, j] > DEPENDENT and abs(work[LEVEL, j]) > noise:
            gain = 1 - (work[SLOPE, j] if work[LEVEL, j] > 0 else -work[SLOPE, j])
            at = abs(work[LEVEL, j]) / gain if gain > 0 else penalty
        work[EVENT, j] = at
        if at > first:
            first = at
    if first == 0:
        return -1, 0.0
    if first >= penalty * (1 - SAME_KNOT):
        first = penalty
    place = -1
    for j in range(p):
        if work[EVENT, j] >= first * (1 - SAME_KNOT) and (place < 0 or order[j] < order[place]):
            place = j
    return place, first


@kernel(fastmath={"reassoc", "contract"})
def _enter(gram: Floats, factor: Floats, work: Floats, order: Ints, k: int, place: int, sign: float) -> None:
    """Make the column at `place` the k-th active one, by one more row of the factorisation."""
    order[k], order[place] = order[place], order[k]
    for i in range(EVENT):
        work[i, k], work[i, place] = work[i, place], work[i, k]
    for i in range(k):
        factor[i, k], factor[i, place] = factor[i, place], factor[i, k]
    row, source = factor[k, k:], gram[order[k]]
    for j in range(len(row)):
        row[j] = source[order[k + j]]
    for i in range(k):
        above = factor[i, k:]
        weight = above[0]
        for j in range(len(row)):
            row[j] -= weight * above[j]
    row[0] = max(row[0], DEPENDENT)
    inverse = 1 / np.sqrt(row[0])
    t, u = work[LEVEL, k] * inverse, (sign - work[SLOPE, k]) * inverse
    work[SIGN, k], work[T, k], work[U, k] = sign, t, u
    left, level, slope = work[LEFT, k:], work[LEVEL, k:], work[SLOPE, k:]
    for j in range(len(row)):
        row[j] *= inverse
        left[j] -= row[j] * row[j]
        level[j] -= t * row[j]
        slope[j] += u * row[j]


@kernel(fastmath={"reassoc", "contract"})
def _leave(factor: Floats, work: Floats, order: Ints, k: int, place: int) -> None:
    """Move the active column at `place` to the end by rotations, then undo the last row of the factorisation."""
    p = len(order)
    for i in range(place, k - 1):
        order[i], order[i + 1] = order[i + 1], order[i]
        work[SIGN, i], work[SIGN, i + 1] = work[SIGN, i + 1], work[SIGN, i]
        factor[i + 1, i] = 0.0
        for above in range(i + 2):
            factor[above, i], factor[above, i + 1] = factor[above, i + 1], factor[above, i]
        upper, lower = factor[i, i:], factor[i + 1, i:]
        length = np.sqrt(upper[0] * upper[0] + lower[0] * lower[0])
        cos, sin = upper[0] / length, lower[0] / length
        for j in range(len(upper)):
            upper[j], lower[j] = cos * upper[j] + sin * lower[j], cos * lower[j] - sin * upper[j]
        for j in range(T, U + 1):
            work[j, i], work[j, i + 1] = (
                cos * work[j, i] + sin * work[j, i + 1],
                cos * work[j, i + 1] - sin * work[j, i],
            )
    last = k - 1
    work[LEFT, last], work[LEVEL, last], work[SLOPE, last] = 0.0, 0.0, work[SIGN, last]
    for j in range(last, p):
        work[LEFT, j] += factor[last, j] * factor[last, j]
        work[LEVEL, j] += work[T, last] * factor[last, j]
        work[SLOPE, j] -= work[U, last] * factor[last, j]
