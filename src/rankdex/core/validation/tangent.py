"""A linear regression that behaves like the fitted index near its solution.

With z the normal scores, u the index and g a smooth fit of z on u, a small change δ in the weights changes the fit by
g′(u)·xᵀδ. So regressing (z − g(u)) / g′(u) on x, with weights g′(u)², says what any column would add.
"""

from dataclasses import dataclass

import numpy as np

from rankdex.core.index.model import IndexModel
from rankdex.core.moments import Moments
from rankdex.core.problem import Floats, Ints, Problem
from rankdex.core.scores import normal_scores

KNOT_COUNTS = (2, 3, 4, 6, 9, 14)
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

        information = self.weights * self.slope**2
        self.working = Moments(problem.x, self.residual / self.slope, information, with_gram=False)
        used = len(model.selected) + 1
        noise = float(information @ self.residual**2) / self.working.count
        self.unit_variance = noise / self.working.count * problem.count / max(problem.count - used, 1.0)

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


def spline_basis(values: Floats, knots: Floats) -> Floats:
    """A constant and the natural cubic splines with these knots."""
    cubes = np.maximum(values[:, None] - knots, 0.0)
    cubes *= cubes * cubes
    bends = (cubes[:, :-1] - cubes[:, -1:]) / (knots[-1] - knots[:-1])
    return np.column_stack([np.ones(len(values)), values, bends[:, :-1] - bends[:, -1:]])


def spline_knots(values: Floats, weights: Floats, count: int) -> Floats:
    """Up to `count` knots at even quantiles, placed alike for `values` and their negation."""
    levels = np.linspace(0.02, 0.98, count)
    return np.unique(weighted_quantiles(values, weights, levels).round(9))


def weighted_quantiles(values: Floats, weights: Floats, levels: Floats) -> Floats:
    order = np.argsort(values)
    mass = np.cumsum(weights[order])
    below, above = (order[np.searchsorted(mass, mass[-1] * levels * nudge)] for nudge in (1 - 1e-12, 1 + 1e-12))
    return values[below] / 2 + values[above] / 2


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
    standard, best = index / spread, None
    for wanted in KNOT_COUNTS:
        knots = spline_knots(standard, weights, wanted)
        knots = knots if len(knots) > 1 else np.array([-1.0, 1.0])
        basis = spline_basis(standard, knots)
        coef = projection(basis, target, weights)
        fitted = basis @ coef
        value = count * np.log(weights @ (target - fitted) ** 2 / count + 1e-12) + len(knots) * np.log(count)
        if best is None or (value < best[0] and 8 * len(knots) <= count):
            best = value, knots, coef, fitted
    assert best is not None
    _, knots, coef, fitted = best
    slope = (spline_basis(standard + 1e-3, knots) - spline_basis(standard - 1e-3, knots)) @ coef / (2e-3 * spread)
    least = 1e-3 * np.sqrt(weights @ slope**2 / count) + 1e-9
    return fitted, np.where(np.abs(slope) < least, least, slope)
