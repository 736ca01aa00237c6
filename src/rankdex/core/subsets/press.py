"""PRESS, the sum of squared leave-one-out errors. A row of weight w is w rows, each left out in turn."""

from dataclasses import replace

import numpy as np

from rankdex.core.problem import Floats, Ints, Mask
from rankdex.core.subsets.press_tree import FULL_LEVERAGE, walk_press
from rankdex.core.subsets.rss_tree import search_rss
from rankdex.core.subsets.shortlist import empty_shortlists
from rankdex.core.subsets.space import NUDGE, Space, TooMuchWork
from rankdex.core.subsets.triangle import Triangle

TALL = 200  # with more rows a column, a bound that needs none of them leaves only a few subsets to check
MOST_BOUNDED = 4096
CHECKED_AT_ONCE = 8
PRODUCT_SPEED = 16  # a matrix product does this many operations in the time of a tree's one
ROW_COST = 100  # and a subset's passes over one row take the time of this many, however narrow it is


def press_values(space: Space, subsets: Mask) -> Floats:
    """As shares of the total sum of squares; infinite where a row has leverage 1."""
    triangle = space.triangle
    chosen = [space.columns_of(subset) for subset in subsets]
    used = np.unique(np.concatenate([space.forced, *chosen]))
    maps = []
    for columns in chosen:
        coef, whitener = triangle.fit(columns)
        basis_and_fit = np.zeros((whitener.shape[1] + 1, len(used) + 1))
        basis_and_fit[:, np.searchsorted(used, columns)] = np.vstack([whitener.T, -coef])
        basis_and_fit[-1, -1] = 1
        maps.append(basis_and_fit)
    totals = np.zeros(len(subsets))
    for rows, block in triangle.row_blocks(used):
        copies, rest = _left_out(triangle, rows)
        for number, basis_and_fit in enumerate(maps):
            images = basis_and_fit @ block.T
            left = rest - copies * np.einsum("ij,ij->j", images[:-1], images[:-1])
            totals[number] += np.square(images[-1] / left).sum() if left.min() >= FULL_LEVERAGE else np.inf
    return np.maximum(totals, triangle.floor)


def search_press(space: Space, top: int) -> tuple[Floats, Mask]:
    """A shortlist that holds the `top` best subsets, and their values."""
    rows, width = len(space.triangle.moments.z), len(space.columns)
    # The tree's levels would pass 240 MB, or one descent would use up the budget.
    too_large = max(100, width) * len(space.candidates) * width * rows > space.budget
    if rows > TALL * width or too_large:
        return _check_lower_bounds(space, top)
    order = _costliest_first(space)
    subsets = _walk(replace(space, candidates=[space.candidates[group] for group in order]), top, space.slack)
    subsets = subsets[:, np.argsort(order)]
    return press_values(space, subsets), subsets


def _left_out(triangle: Triangle, rows: slice) -> tuple[Floats, Floats]:
    """The share of each row that is one observation, and 1 − h with the intercept alone."""
    weights, shares = triangle.moments.weights, triangle.moments.shares[rows]
    copies = np.ones(len(shares)) if weights is None else 1 / np.maximum(weights[rows], 1)
    return copies, 1 - triangle.intercept * shares * copies


def _costliest_first(space: Space) -> Ints:
    """Drop the candidate that raises RSS most, again and again, so that the later ones fit badly even together."""
    root, forced = space.square_root, len(space.forced)
    rows, left, order = root.rows[forced:], list(range(len(space.candidates))), []
    while left:
        bases = [np.linalg.qr(rows[space.starts[group] : space.starts[group + 1]].T)[0] for group in left]
        costliest = int(np.argmax([np.linalg.norm(root.response @ basis) for basis in bases]))
        rows = rows - rows @ bases[costliest] @ bases[costliest].T
        order.append(left.pop(costliest))
    return np.array(order)


def _walk(space: Space, top: int, slack: float) -> Mask:
    triangle, forced = space.triangle, len(space.forced)
    groups, width, n = len(space.candidates), int(space.starts[-1]), len(triangle.moments.z)
    table = np.vstack([block for _, block in triangle.row_blocks(space.columns)])
    basis = table[:, :forced] @ triangle.fit(space.forced)[1]
    copies, rest = _left_out(triangle, slice(None))
    work = np.zeros(((groups + 2) * (width + 2), n + -n % 8))
    work[: width + 1, :n] = (table[:, forced:] - basis @ (basis.T @ table[:, forced:])).T
    work[width + 1] = np.append(rest - copies * np.square(basis).sum(axis=1), np.ones(-n % 8))
    scores, subsets = empty_shortlists(1, top, groups)
    negligible = NUDGE**2 if len(triangle.entangled(space.columns)) else 0.0
    path, bounds, kept = np.empty(groups, dtype=np.int64), np.empty((groups + 1, groups)), np.zeros(groups, dtype=bool)
    cutoff, depth = _first_cutoff(space, top) * (1 + 2 * slack), 0
    for instalment in space.instalments(share=2.0):  # long rows are quick, operation for operation
        depth = walk_press(
            work, space.starts, copies, path, bounds, kept, scores, subsets, top, slack, cutoff, triangle.floor,
            negligible, depth, instalment,
        )  # fmt: skip
        if depth < 0:
            break
    return subsets[np.isfinite(scores)]


def _first_cutoff(space: Space, top: int) -> float:
    """A value that `top` subsets reach, from among those that are best by Cp."""
    sizes = np.arange(space.starts[-1] + 1)
    subsets = search_rss(space, np.ones(len(sizes)), 2.0 * space.variance * sizes, top + 4)[1]
    values = np.sort(press_values(space, subsets))
    return values[top - 1] + space.triangle.floor * (len(sizes) + 1) if len(values) >= top else np.inf


def _check_lower_bounds(space: Space, top: int) -> tuple[Floats, Mask]:
    """List subsets by a lower bound, and compute PRESS down the list until the bound passes the values found."""
    rows, width = len(space.triangle.moments.z), len(space.columns)
    if 4 * rows * width**2 / PRODUCT_SPEED > space.budget:
        raise TooMuchWork
    scale, shift, penalties = _lower_bound(space)
    values, checked, budget, length = np.empty(0), np.empty((0, len(space.candidates)), dtype=bool), space.budget, 64
    while True:
        length = max(length, 4 * top)
        bounds, listed = search_rss(space, scale, shift, length, penalties=penalties)
        known = {subset.tobytes() for subset in checked}
        waiting = np.array([subset.tobytes() not in known for subset in listed])
        while True:
            cutoff = np.sort(values)[top - 1] * (1 + space.slack) if len(values) >= top else np.inf
            if cutoff < 2 * space.triangle.floor:  # exact fits: the bound has already put the smallest first
                return values, checked
            unchecked = np.flatnonzero(waiting & (bounds <= cutoff))
            batch = unchecked[: CHECKED_AT_ONCE if len(values) else top]
            settled = (
                len(values) >= top + CHECKED_AT_ONCE
            )  # the best bounds are checked, so the cutoff will hardly fall
            if not len(batch) or (settled and bounds[-1] <= cutoff and len(listed) == length < MOST_BOUNDED):
                break  # a longer list costs little, and shows whether the rest is worth starting
            costs = rows * ((space.sizes(listed[unchecked]) + 4) * (width + 8) / PRODUCT_SPEED + ROW_COST)
            if len(values) and costs[: None if settled else len(batch)].sum() > budget:
                raise TooMuchWork
            budget -= costs[: len(batch)].sum()
            values = np.append(values, press_values(space, listed[batch]))
            checked, waiting[batch] = np.vstack([checked, listed[batch]]), False
        if bounds[-1] > cutoff or len(listed) < length:
            return values, checked
        length *= 4
        if length > MOST_BOUNDED and space.budget < np.inf:
            raise TooMuchWork


def _lower_bound(space: Space) -> tuple[Floats, Floats, Floats]:
    """The line and the penalties, as `search_rss` takes them, of a bound that needs no rows.

    With e the full fit's residuals and e + d a subset's, PRESS ≥ Σ (1 + 2h)(e + d)². For any θ in (0, 1),
    (e + d)² ≥ (1 − θ)e² − (1/θ − 1)d². Each row's θ is set so that the second term costs at most γ·d² there. So
    PRESS ≥ RSS_full + (1 − γ)(RSS − RSS_full) + Σ 2(1 − θ)e²h, and the last sum is the trace of a projection.
    """
    triangle, root, forced = space.triangle, space.square_root, len(space.forced)
    coef, width = root.rows @ root.response, len(space.columns)
    gamma = float(np.clip(2 * np.sqrt(width / len(triangle.moments.z)), 1e-4, 0.5))
    penalties, fixed = np.zeros((width, width)), 0.0
    for rows, block in triangle.row_blocks(space.columns):
        copies, rest = _left_out(triangle, rows)
        basis = root.rows.T @ block[:, :-1].T
        leverage = 1 - rest + copies * np.einsum("ij,ij->j", basis, basis)
        rates = 2 * gamma / (2 * leverage + gamma) * np.square(block[:, -1] - block[:, :-1] @ coef)
        basis *= np.sqrt(rates * copies)
        penalties += basis @ basis.T
        fixed += rates @ (1 - rest)
    fixed += gamma * root.rss + np.trace(penalties[:forced, :forced]) - root.floor * (1 - gamma)
    sizes = np.arange(width - forced + 1)
    return np.full(len(sizes), 1 - gamma), fixed + triangle.floor * 1e-3 * sizes, penalties[forced:, forced:]
