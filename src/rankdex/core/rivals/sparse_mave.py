"""MAVE with a lasso penalty on its direction update, after Wang and Yin (2008)."""

from collections.abc import Iterator

import numpy as np

from rankdex.core.fits import Fit
from rankdex.core.l1.path import lasso_path
from rankdex.core.moments import Moments
from rankdex.core.problem import Floats, Mask, Problem, unit_length
from rankdex.core.rivals.mave import normal_equations, search
from rankdex.core.rivals.scaled import check_size, column_cost, scale
from rankdex.core.rivals.smoother import smooth

MAX_ROUNDS = 20
LEAST_GAIN = 1e-6


def sparse_mave(problem: Problem) -> Fit:
    """From refined MAVE, move to the support on the update's lasso path with the best BIC-type score, and repeat."""
    check_size(problem, "SparseMAVE")
    scaled = scale(problem, "SparseMAVE")
    x, y = scaled.x, scaled.y
    n, p = x.shape
    start = search(x, y)
    price, floor = column_cost(n, p), np.log(start.smooth.error(y))
    direction, lines, best = start.direction, start.smooth, np.inf
    for _ in range(MAX_ROUNDS):
        before = best
        for candidate in _refits_along_path(*normal_equations(x, y, lines), scaled.keep):
            cost = price * np.count_nonzero(candidate)
            if floor + cost / n > best + 1:  # not even a fit well beyond that of all columns could pay for so many
                break
            smoothed = smooth(x @ candidate, y)
            score = smoothed.score(y, cost)
            if score < best - LEAST_GAIN:
                direction, lines, best = candidate, smoothed, score
        if best == before:
            return scaled.fit(direction, converged=True)
    return scaled.fit(direction, converged=False)


def _refits_along_path(gram: Floats, cross: Floats, keep: Mask) -> Iterator[Floats]:
    """For each support on the lasso path of bᵀAb − 2uᵀb, the direction that minimises it with no shrinkage."""
    # These rows have mean zero, and cross-products proportional to A and u.
    factor = np.linalg.cholesky(gram)
    response = np.linalg.solve(factor, cross)
    path = lasso_path(Moments(np.vstack([factor.T, -factor.T]), np.concatenate([response, -response])), keep)
    for knot in np.flatnonzero(path.sizes).tolist():
        support, direction = path.support(knot), np.zeros(len(cross))
        direction[support] = np.linalg.solve(gram[support[:, None], support], cross[support])
        yield unit_length(direction)
