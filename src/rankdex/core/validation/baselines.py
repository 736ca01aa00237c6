"""What an analyst would try first, on the response as it is: a constant, least squares and a cross-validated lasso.

Each takes training rows and new x, and gives (prediction, lower, upper) as three columns, with a 90% interval.
"""

import numpy as np
from numpy.random import Generator
from scipy.special import ndtri, stdtrit

from rankdex.core.l1.path import Path, lasso_path
from rankdex.core.least_squares import least_squares
from rankdex.core.moments import Moments
from rankdex.core.problem import Floats, Problem
from rankdex.core.rank_ols import has_enough_rows
from rankdex.core.scores import weighted_quantiles
from rankdex.core.validation.pool import Pool

LEVEL = 0.9
INNER_FOLDS = 5
MOST_LASSO_COLUMNS = 1000


def constant(train: Problem, x: Floats, two_valued: bool) -> Floats:
    weights = np.ones(len(train.y)) if train.weights is None else train.weights
    row = weighted_quantiles(train.y, weights, np.array([0.5, (1 - LEVEL) / 2, (1 + LEVEL) / 2]))
    if two_valued:
        row[0] = np.average(train.y, weights=weights)
    return np.tile(row, (len(x), 1))


def ordinary(moments: Moments, train: Problem, x: Floats) -> Floats | None:
    """None where there are too few rows. The interval is the usual one, at the mean leverage of a new row."""
    if not has_enough_rows(train) or moments.wide:
        return None
    coef, rss = least_squares(moments)
    freedom = train.count - int(moments.varies.sum()) - 1
    reach = stdtrit(freedom, (1 + LEVEL) / 2) * np.sqrt(rss) * train.count / freedom
    return _with_interval(moments.z_mean + (x - moments.means) @ (coef / moments.sds), reach)


def lasso(moments: Moments, train: Problem, x: Floats, rng: Generator, pool: Pool) -> Floats:
    """λ has the least cross-validated squared error on a grid of 100, as in glmnet; that error gives the interval.

    `pool` holds the rows of `train`.
    """
    path = _path(moments, train)
    penalties = path.penalties[0] * np.geomspace(1, 0.01 if moments.wide else 0.001, 100)
    errors, total = np.zeros(len(penalties)), 0.0
    for inner, held in pool.with_at_least(2).folds(INNER_FOLDS, rng):
        if len(inner.rows):
            part, rest = inner.problem(), held.problem()
            fitted = Moments(part.x, part.y, part.weights)
            predictions = _predictions(fitted, _path(fitted, part), penalties, rest.x)
            errors += held.weights @ (rest.y[:, None] - predictions) ** 2
            total += rest.count
    best = int(np.argmax(errors <= errors.min() * (1 + 1e-9)))
    reach = ndtri((1 + LEVEL) / 2) * np.sqrt(errors[best] / max(total, 1.0))
    return _with_interval(_predictions(moments, path, penalties[best : best + 1], x)[:, 0], reach)


def _path(moments: Moments, problem: Problem) -> Path:
    # glmnet too stops when 99.9% of the variance is explained, if there are more columns than rows.
    min_rss = -1.0 if has_enough_rows(problem) else 1e-3 * moments.z_variance
    return lasso_path(moments, problem.keep, MOST_LASSO_COLUMNS, min_rss)


def _predictions(moments: Moments, path: Path, penalties: Floats, x: Floats) -> Floats:
    """One column for each λ."""
    place = np.interp(-penalties, -path.penalties, np.arange(len(path.penalties)))
    before, step = place.astype(np.int64), (place % 1)[:, None]
    coefs = (1 - step) * path.coefs[before] + step * path.coefs[np.ceil(place).astype(np.int64)]
    used = path.columns
    return moments.z_mean + (x[:, used] - moments.means[used]) @ (coefs / moments.sds[used]).T


def _with_interval(prediction: Floats, reach: float) -> Floats:
    return prediction[:, None] + np.array([0.0, -reach, reach])
