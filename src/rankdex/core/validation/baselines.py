"""What an analyst would try first: a constant, least squares and a cross-validated lasso.

They take the response as it is. Each is given its training rows and new x, and gives `Predictions`.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.random import Generator
from scipy.special import ndtri, stdtrit

from rankdex.core.l1.path import Path, lasso_path
from rankdex.core.least_squares import least_squares
from rankdex.core.linear_view import LinearView
from rankdex.core.moments import Moments
from rankdex.core.problem import Floats, Problem
from rankdex.core.rank_ols import has_enough_rows
from rankdex.core.scores import weighted_quantiles
from rankdex.core.validation.sampling import Sampler

LEVEL = 0.9  # of the prediction intervals
INNER_FOLDS = 5
MOST_LASSO_COLUMNS = 1000  # the path's cost is cubic in them
# As in glmnet: 100 penalties, down to these shares of the largest, and a stop at 99.9% explained on a wide table.
PENALTIES, LEAST_PENALTY, LEAST_WIDE_PENALTY, LEAST_WIDE_RSS = 100, 1e-3, 1e-2, 1e-3


@dataclass(frozen=True)
class Predictions:
    values: Floats
    interval: Floats | None = None  # (n, 2)


@dataclass(frozen=True)
class Training:
    """A fold's training rows for methods that know nothing of censoring or exposure."""

    rows: Problem  # which the inner folds are drawn from
    y: Floats
    emphasis: Floats  # multiplies each row's weight
    two_valued: bool  # y is 0 or 1

    @cached_property
    def weights(self) -> Floats:
        return self.rows.row_weights * self.emphasis


def constant(train: Training, count: int) -> Predictions:
    median, *ends = weighted_quantiles(train.y, train.weights, np.array([0.5, (1 - LEVEL) / 2, (1 + LEVEL) / 2]))
    by_mean = train.two_valued or train.rows.exposure is not None
    guess = np.average(train.y, weights=train.weights) if by_mean else median
    return Predictions(np.full(count, guess), np.tile(ends, (count, 1)))


class LinearBaselines:
    def __init__(self, train: Training, x: Floats) -> None:
        view = LinearView.of(train.rows)
        weights = None if (train.weights == 1).all() else train.weights
        self._train, self._x = train, view.matrix(x)
        self._problem = replace(view.problem(train.rows), y=train.y, weights=weights)
        self._moments = Moments(self._problem.x, train.y, weights)

    def least_squares(self) -> Predictions | None:
        """None where there are too few rows. The interval is the usual one, at the mean leverage of a new row."""
        moments, count = self._moments, self._problem.count
        if not has_enough_rows(self._problem) or moments.wide:
            return None
        coef, rss = least_squares(moments)
        freedom = max(count - int(moments.varies.sum()) - 1, 1.0)
        reach = stdtrit(freedom, (1 + LEVEL) / 2) * np.sqrt(rss) * count / freedom
        return _with_interval(moments.z_mean + (self._x - moments.means) @ (coef / moments.sds), reach)

    def lasso(self, rng: Generator) -> Predictions:
        """The penalty has the least cross-validated squared error, and that error gives the interval."""
        train, x, path = self._train, self._problem.x, self._path(self._moments)
        least = LEAST_WIDE_PENALTY if self._moments.wide else LEAST_PENALTY
        penalties = path.penalties[0] * np.geomspace(1, least, PENALTIES)
        errors, total = np.zeros(PENALTIES), 0.0
        for inner in Sampler.of(train.rows).folds(INNER_FOLDS, rng):
            fitted, held = inner.train * train.emphasis, inner.held * train.emphasis
            if fitted.any() and held.any():
                moments = Moments(x[fitted > 0], train.y[fitted > 0], fitted[fitted > 0])
                predictions = _along(self._path(moments), moments, penalties, x[held > 0])
                errors += held[held > 0] @ (train.y[held > 0, None] - predictions) ** 2
                total += held.sum()
        best = int(np.argmax(errors <= errors.min() * (1 + 1e-9)))
        reach = ndtri((1 + LEVEL) / 2) * np.sqrt(errors[best] / (total or 1.0))
        return _with_interval(_along(path, self._moments, penalties[best : best + 1], self._x)[:, 0], reach)

    def _path(self, moments: Moments) -> Path:
        rows, columns = moments.x.shape
        min_rss = -1.0 if rows > columns + 1 else LEAST_WIDE_RSS * moments.z_variance
        return lasso_path(moments, self._problem.keep, MOST_LASSO_COLUMNS, min_rss)


def _along(path: Path, moments: Moments, penalties: Floats, x: Floats) -> Floats:
    """The predictions, in one column for each penalty."""
    place = np.interp(-penalties, -path.penalties, np.arange(len(path.penalties)))
    before, step = place.astype(np.int64), (place % 1)[:, None]
    coefs = (1 - step) * path.coefs[before] + step * path.coefs[np.ceil(place).astype(np.int64)]
    used = path.columns
    return moments.z_mean + (x[:, used] - moments.means[used]) @ (coefs / moments.sds[used]).T


def _with_interval(prediction: Floats, reach: float) -> Predictions:
    return Predictions(prediction, prediction[:, None] + np.array([-reach, reach]))
