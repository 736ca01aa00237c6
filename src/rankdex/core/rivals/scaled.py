"""The table as every rival sees it, and the way back to the user's units."""

from dataclasses import dataclass

import numpy as np

from rankdex.core.errors import InputError
from rankdex.core.fits import Fit
from rankdex.core.problem import Floats, Mask, Problem, unit_length
from rankdex.core.scores import rank_scores

MAX_ROWS, MAX_COLUMNS, MAX_CELLS = 100_000, 500, 10_000_000


@dataclass(frozen=True)
class Scaled:
    """The varying columns and the response, each with mean 0 and variance 1."""

    x: Floats
    y: Floats
    keep: Mask
    varying: Mask  # which of the problem's columns these are
    sds: Floats

    def fit(self, direction: Floats, converged: bool | None = None) -> Fit:
        """A direction in the problem's units, pointing to where the response rises."""
        index, scores = self.x @ direction, rank_scores(self.y)
        trend = index @ scores
        clear = min(3 / np.sqrt(len(index)), 0.3) * np.linalg.norm(index) * np.linalg.norm(scores)
        sign = np.sign(trend if abs(trend) > clear else direction[np.abs(direction).argmax()])
        coef, standardized = np.zeros((2, len(self.varying)))
        coef[self.varying], standardized[self.varying] = sign * direction / self.sds, sign * direction
        return Fit(coef=unit_length(coef), standardized_coef=unit_length(standardized), converged=converged)


def check_size(problem: Problem, method: str) -> None:
    """Refuse a table on which repeated smoothing would take many minutes."""
    n, p = problem.count, problem.x.shape[1]
    if n > MAX_ROWS or p > MAX_COLUMNS or n * p > MAX_CELLS:
        raise InputError(
            f"{method} takes at most {MAX_ROWS:,} rows, {MAX_COLUMNS} columns and {MAX_CELLS:,} cells, but the table "
            f"has {n:,.0f} rows and {p:,} columns. Give it a sample of the rows or fewer columns, or use SparseIndex."
        )


def unweighted(problem: Problem, method: str) -> Problem:
    """The problem with each row repeated as often as its weight says."""
    if problem.censored is not None and problem.censored.any():
        raise InputError(f"{method} cannot use a censored response. Use SparseIndex, which can.")
    if problem.weights is None:
        return problem
    if (problem.weights % 1).any():
        raise InputError(f"{method} repeats each row by its weight, so the weights must be whole numbers.")
    check_size(problem, f"With weights, {method}")
    rows = np.repeat(np.arange(len(problem.y)), problem.weights.astype(np.int64))
    return Problem(problem.x[rows], problem.y[rows], problem.groups, problem.keep)


def scale(problem: Problem, method: str) -> Scaled:
    problem = unweighted(problem, method)
    varying = np.ptp(problem.x, axis=0) > 0
    n, p = len(problem.y), int(varying.sum())
    if n <= max(p + 1, 2):
        raise InputError(
            f"{method} needs at least two more rows than columns, but n_samples = {n} and n_features = {len(varying)}. "
            "Drop columns, or use SparseIndex, which has no such limit."
        )
    if p == 0 or np.ptp(problem.y) == 0:
        raise InputError(f"{method} needs a response and at least one column that are not constant.")
    x = np.compress(varying, problem.x, axis=1)
    sds, y = _standardise(x), problem.y.copy()
    _standardise(y)
    return Scaled(x, y, problem.keep[varying], varying, sds)


def whitener(covariance: Floats) -> Floats:
    """W with Wᵀ·covariance·W = I, leaving out directions in which the columns are collinear."""
    values, vectors = np.linalg.eigh(covariance)
    real = values > 1e-12 * values[-1]
    return vectors[:, real] / np.sqrt(values[real])


def column_cost(n: int, p: int) -> float:
    """What n·log(error) must fall by to pay for a column: the extended BIC's price (Chen and Chen 2008)."""
    return float(np.log(n) + 2 * np.log(p))


def _standardise(values: Floats) -> Floats:
    values -= values.mean(axis=0)
    span = np.ptp(values, axis=0)
    values /= span  # squares of very large or small units would overflow
    sds = np.sqrt(np.einsum("i...,i...->...", values, values) / len(values))
    values /= sds
    return sds * span
