"""A linear regression that behaves like the fitted index near its solution.

With z the normal scores, u the index and g a smooth fit of z on u, a small change δ in the weights changes the fit by
g′(u)·xᵀδ. So regressing (z − g(u)) / g′(u) on x, with weights g′(u)², says what any column would add.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rankdex.core.moments import Moments
from rankdex.core.problem import Floats, Ints, Problem
from rankdex.core.scores import normal_scores, weighted_quantiles
from rankdex.core.vector_index.model import IndexModel
from rankdex.core.vector_index.spline import spline_at

KNOT_COUNTS = (2, 3, 4, 6, 9, 14)
BINS_PER_SD = 500  # the link is fitted to the means of bins this fine, so its cost does not grow with the rows
LEAST_LEFT = 1e-9  # the share of a column's variance below which others are said to explain it wholly


@dataclass(frozen=True)
class Extension:
    """Every column's change in weight, and its standard error, when the columns of a set are refitted together.

    A column outside the set is added to it alone.
    """

    change: Floats
    error: Floats


class Tangent:
    def __init__(self, problem: Problem, model: IndexModel) -> None:
        self.problem, self.model = problem, model
        self.weights = np.ones(len(problem.y)) if problem.weights is None else problem.weights
        self.scores = normal_scores(problem.y, problem.weights, problem.censored)
        self.plain = Moments(problem.x, self.scores, problem.weights, with_gram=False)
        self.index = self.plain.combine(model.standardized_coef)
        # An index of the spread predicts how far from the middle a response falls.
        folded = model.shape == "spread"
        target = normal_scores(np.abs(self.scores).round(9), problem.weights) if folded else self.scores
        fitted, self.slope = _smooth(self.index, target, self.weights)
        self.residual = target - fitted
        self.target_variance = float(self.plain.shares @ target**2)

        self._information = self.weights * self.slope**2
        noise = float(np.average(self.residual**2, weights=self._information))
        freedom = max(problem.count - len(model.selected) - 1, 1.0)
        # The variance of the weight of a column of `working` that is uncorrelated with the others.
        self.unit_variance = noise / self._information.sum() * problem.count / freedom

    @cached_property
    def working(self) -> Moments:
        return Moments(self.problem.x, self.residual / self.slope, self._information, with_gram=False)

    def extend(self, columns: Ints) -> Extension:
        """On the scale of `standardized_coef`."""
        working = self.working
        across = working.gram_columns(columns)
        inverse = np.linalg.inv(across[columns] + LEAST_LEFT * np.eye(len(columns)))
        inside = inverse @ working.cross[columns]
        left = np.maximum(1 - np.einsum("ij,ij->i", across @ inverse, across), LEAST_LEFT)
        change, variance = (working.cross - across @ inside) / left, 1 / left
        change[columns], variance[columns] = inside, inverse.diagonal()
        scale = self.plain.sds / working.sds * working.varies
        return Extension(change * scale, np.sqrt(variance * (self.unit_variance + 1e-30)) * scale)


def spline_columns(values: Floats, knots: Floats) -> Floats:
    """A basis of the natural cubic splines with these knots, constants included."""
    return np.column_stack([spline_at(knots, unit, values) for unit in np.eye(len(knots))])


def spline_knots(values: Floats, weights: Floats, count: int) -> Floats:
    """Up to `count` knots at even quantiles, placed alike for `values` and their negation."""
    knots = np.unique(weighted_quantiles(values, weights, np.linspace(0.02, 0.98, count)).round(6))
    return knots if len(knots) > 1 else np.array([-1.0, 1.0])  # two knots give a straight line, wherever they are


def projection(basis: Floats, values: Floats, weights: Floats) -> Floats:
    """The weighted least-squares coefficients of `values` on a few columns, which may be dependent."""
    weighted = basis.T * weights
    gram = weighted @ basis
    lengths = np.sqrt(gram.diagonal()) + 1e-150
    inverse = np.linalg.pinv(gram / np.outer(lengths, lengths), rtol=1e-11, hermitian=True)
    return inverse / np.outer(lengths, lengths) @ (weighted @ values)


def _smooth(index: Floats, target: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The spline of least BIC at each row, and its slope, which is kept away from zero."""
    count = weights.sum()
    spread = np.sqrt(weights @ index**2 / count)
    if spread < 1e-9:
        return np.zeros(len(index)), np.ones(len(index))
    bins = np.unique((index * (BINS_PER_SD / spread)).round(), return_inverse=True)[1]
    mass = np.bincount(bins, weights).astype(float)
    places, means = (np.bincount(bins, weights * each) / mass for each in (index / spread, target))
    within = weights @ (target - means[bins]) ** 2

    fits = []
    for wanted in (each for each in KNOT_COUNTS if each == 2 or 8 * each <= count):
        knots = spline_knots(places, mass, wanted)
        basis = spline_columns(places, knots)
        coef = projection(basis, means, mass)
        rss = (within + mass @ (means - basis @ coef) ** 2) / count
        fits.append((count * np.log(rss + 1e-12) + len(knots) * np.log(count), knots, coef))
    _, knots, coef = min(fits, key=lambda fit: fit[0])
    below, at, above = (spline_at(knots, coef, places + step) for step in (-1e-3, 0.0, 1e-3))
    slope = (above - below) / (2e-3 * spread)
    fitted = at[bins] + slope[bins] * (index - spread * places[bins])
    least = 1e-3 * np.sqrt(mass @ slope**2 / count) + 1e-9
    return fitted, np.where(np.abs(slope) < least, least, slope)[bins]
