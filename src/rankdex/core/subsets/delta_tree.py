"""The compiled part of the Δ* search: a deletion tree, walked by many subtrees at once in vector lanes.

The candidates are split into a head and a tail. A lane starts from one choice of the head's, computed stably from the
square root of (XᵀX)⁻¹. All lanes then decide the tail's columns in step, the last first. With V = D⁻¹, d = b̃ − b_P
and K the columns kept for good, a lane carries only this, for the columns i and k still undecided:

    s and q, summed over K        d_i        g_i = V_iK·d_K        V_ik        G_ik = V_iK·V_Kk

Most nodes have one or two columns left, so a subset costs a few dozen operations, whatever the table's width. The
response is scaled so that σ̂² = 1.

Δ* rises with s and falls with q. A subtree's first leaf drops every undecided column, which makes K's share of s
greatest; a column that is kept instead adds at most what it would save alone. And by Cauchy and Schwarz, no other leaf
moves K's coefficients further from that one's than √(Δs·ΔRSS), where both are what the first descent added.
"""

import math

import numpy as np

from rankdex.core.compiled import kernel
from rankdex.core.problem import Floats, Ints, Mask
from rankdex.core.subsets.formulas import SHRINKAGE
from rankdex.core.subsets.rows import VECTORISED, dot, subtract
from rankdex.core.subsets.shortlist import offer

# A state is a run of rows of `lanes`: s, q, then for each column i in turn d_i, g_i, V_i0, G_i0, ..., V_ii, G_ii.
S, Q = 0, 1
LEAST_PRUNED = 3  # candidates; a smaller subtree is walked in the time that its bound takes
ROUNDING = 1e-5  # relative; a bound allows for ten times the worst error of the updates
PAIRS = 2  # where V_i0 stands among column i's rows


@kernel(**VECTORISED)
def state_of(columns: int) -> int:
    """The first row of the state that is written when `columns` columns are left undecided."""
    return columns * (columns + 1) * (columns + 2) // 3


@kernel(**VECTORISED)
def _column(i: int) -> int:
    return (i + 1) * (i + 2)


@kernel(**VECTORISED)
def start_lanes(root: Floats, dropped: Mask, tail: int, work: Floats, lanes: Floats) -> None:
    """Start each lane from its row of `dropped`. With no tail, this gives whole subsets' s and q with no cancellation.

    `root` has a row for each column, the tail's first, and then the response. `work` has `tail` + 1 more rows.
    """
    width, state = len(root) - 1, state_of(tail)
    moves, links = width + 1, width + 2  # the row of d over the columns, and the first of V's rows over K
    for lane in range(len(dropped)):
        for i in range(len(work)):
            for k in range(work.shape[1]):
                work[i, k] = root[i, k] if i <= width else 0.0
        spread, shift = 0.0, 0.0
        for j in range(tail, width):
            if dropped[lane, j]:
                length, coef = dot(work, j, j), dot(work, j, width)
                for i in range(width):
                    if i > j or not dropped[lane, i]:
                        factor = dot(work, i, j) / length
                        subtract(work, i, factor, j)
                        work[moves, i] -= factor * coef
                        if i >= tail and not dropped[lane, i]:
                            spread += factor * factor * length
        for j in range(width):
            if j >= tail and not dropped[lane, j]:
                shift += work[moves, j] ** 2
                for i in range(tail):
                    work[links + i, j] = dot(work, i, j)
        lanes[state + S, lane], lanes[state + Q, lane] = spread, shift
        for i in range(tail):
            at = state + _column(i)
            lanes[at, lane], lanes[at + 1, lane] = work[moves, i], dot(work, links + i, moves)
            for k in range(i + 1):
                lanes[at + PAIRS + 2 * k, lane] = dot(work, i, k)
                lanes[at + PAIRS + 2 * k + 1, lane] = dot(work, links + i, links + k)


@kernel(**VECTORISED)
def walk_tail(
    lanes: Floats, starts: Ints, coef: Floats, variances: Floats, savings: Floats, heads: Mask, states: Ints,
    kept: Mask, scores: Floats, subsets: Mask, top: int, slack: float, cutoff: float, nudge: float, forced: bool,
) -> None:  # fmt: skip
    """Shortlist the subsets whose −Δ* is under `cutoff`. `coef` and `variances` are the full fit's b and ν, and
    savings[g] is the most that the first g candidates can add to s.

    The last row of `lanes` is spare, and those before it hold each column's last rise in RSS. A kept candidate costs
    `nudge`, so that of many ties the list holds the smallest.
    """
    groups = len(starts) - 1
    left, only = groups, len(scores) - 1
    states[left] = state_of(starts[left])
    while left <= groups:
        root = left
        while left > 0:
            state = states[left]
            left -= 1
            for column in range(starts[left + 1] - 1, starts[left] - 1, -1):
                _drop(lanes, state, column, coef[column])
                state = state_of(column)
            states[left], kept[left] = state, False

        state = states[0]
        if cutoff == np.inf or _any_reaches(lanes, state, -cutoff):
            for lane in range(lanes.shape[1]):
                spread, shift = lanes[state + S, lane], lanes[state + Q, lane]
                score = shift * shift / (abs(shift) + SHRINKAGE * abs(spread) + 1e-300) - spread
                if score < cutoff:
                    size = 0
                    for group in range(len(kept)):
                        kept[group] = kept[group] if group < groups else heads[lane, group - groups]
                        size += kept[group]
                    if size > 0 or forced:
                        score += size * (nudge + 1e-13 * abs(score))
                        cutoff = min(cutoff, offer(scores, subsets, only, score, kept, top, slack))

        for level in range(LEAST_PRUNED, root + 1 if cutoff < np.inf else 0):
            if _may_reach(lanes, states[level], state, starts[level], savings[level], -cutoff):
                break
            left = level
        while left < groups and kept[left]:
            left += 1
        if left == groups:
            return
        states[left], kept[left] = states[left + 1], True
        for column in range(starts[left + 1] - 1, starts[left] - 1, -1):
            _keep(lanes, states[left], column, variances[column])


@kernel(**VECTORISED)
def _any_reaches(lanes: Floats, state: int, value: float) -> bool:
    """Whether Δ* ≥ value in any lane, without dividing. Rounding can leave a true 0 of s or q negative."""
    count = 0
    for lane in range(lanes.shape[1]):
        spread, shift = lanes[state + S, lane], lanes[state + Q, lane]
        count += (spread - value) * (abs(shift) + SHRINKAGE * abs(spread)) >= shift * shift
    return count > 0


@kernel(**VECTORISED)
def _may_reach(lanes: Floats, root: int, leaf: int, columns: int, saving: float, value: float) -> bool:
    """Whether Δ* may reach the value in any lane of a subtree of so many columns, whose first leaf is just written."""
    spare, count = len(lanes) - 1, 0
    for lane in range(lanes.shape[1]):
        lanes[spare, lane] = 0.0
    for j in range(columns):
        for lane in range(lanes.shape[1]):
            lanes[spare, lane] += lanes[spare - 1 - j, lane]
    for lane in range(lanes.shape[1]):
        spread = abs(lanes[leaf + S, lane]) + saving
        added = abs(lanes[leaf + S, lane] - lanes[root + S, lane]) + ROUNDING * spread
        reach = math.sqrt(added * abs(lanes[spare, lane]))
        shift = max(math.sqrt(abs(lanes[leaf + Q, lane])) - reach, 0.0) ** 2
        count += (spread - value) * (shift + SHRINKAGE * spread) >= shift * shift
    return count > 0


@kernel(**VECTORISED)
def _drop(lanes: Floats, state: int, j: int, coef: float) -> None:
    """Write the state without column j, the last undecided one."""
    new, pivot, spare = state_of(j), state + _column(j), len(lanes) - 1
    corner = pivot + PAIRS + 2 * j
    for lane in range(lanes.shape[1]):
        inverse, link = 1 / lanes[corner, lane], lanes[corner + 1, lane]
        step = (coef + lanes[pivot, lane]) * inverse
        lanes[new + S, lane] = lanes[state + S, lane] + link * inverse
        lanes[new + Q, lane] = lanes[state + Q, lane] + step * (step * link - 2 * lanes[pivot + 1, lane])
        lanes[spare, lane], lanes[spare - 1 - j, lane] = inverse, step * (coef + lanes[pivot, lane])
    for i in range(j):
        at, ij = _column(i), pivot + PAIRS + 2 * i
        for lane in range(lanes.shape[1]):
            step, factor = (coef + lanes[pivot, lane]) * lanes[spare, lane], lanes[ij, lane] * lanes[spare, lane]
            pull = lanes[pivot + 1, lane] - step * lanes[corner + 1, lane]
            lanes[new + at, lane] = lanes[state + at, lane] - step * lanes[ij, lane]
            lanes[new + at + 1, lane] = lanes[state + at + 1, lane] - step * lanes[ij + 1, lane] - factor * pull
        for k in range(i + 1):
            ik, kj = at + PAIRS + 2 * k, pivot + PAIRS + 2 * k
            for lane in range(lanes.shape[1]):
                factor, other = lanes[ij, lane] * lanes[spare, lane], lanes[kj, lane] * lanes[spare, lane]
                pull = lanes[ij + 1, lane] - factor * lanes[corner + 1, lane]
                lanes[new + ik, lane] = lanes[state + ik, lane] - factor * lanes[kj, lane]
                lanes[new + ik + 1, lane] = lanes[state + ik + 1, lane] - factor * lanes[kj + 1, lane] - other * pull


@kernel(**VECTORISED)
def _keep(lanes: Floats, state: int, j: int, variance: float) -> None:
    """Move column j, the last undecided one, into K."""
    pivot = state + _column(j)
    for lane in range(lanes.shape[1]):
        lanes[state + S, lane] += variance - lanes[pivot + PAIRS + 2 * j, lane]
        lanes[state + Q, lane] += lanes[pivot, lane] ** 2
    for i in range(j):
        at, ij = state + _column(i), pivot + PAIRS + 2 * i
        for lane in range(lanes.shape[1]):
            lanes[at + 1, lane] += lanes[pivot, lane] * lanes[ij, lane]
        for k in range(i + 1):
            for lane in range(lanes.shape[1]):
                lanes[at + PAIRS + 2 * k + 1, lane] += lanes[ij, lane] * lanes[pivot + PAIRS + 2 * k, lane]
