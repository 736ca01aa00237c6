"""The weighted least-squares problem that stands for the fit near its solution, as in a step of Fisher scoring.

It says what a column that was left out would add, with no refit. The link is the model's own.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from rankdex.core.dependence.correlation import Layout
from rankdex.core.index.linearise import linearise
from rankdex.core.index.model import IndexModel
from rankdex.core.linear_view import LinearView
from rankdex.core.problem import Floats, Ints, Problem
from rankdex.core.scores import normal_scores
from rankdex.core.validation.columns import column_parts, standardised

RIDGE = 1e-9  # the share of a column's variance below which others are said to explain it wholly
CELLS_AT_ONCE = 2**21  # 16 MB


@dataclass(frozen=True)
class Coefficients:
    """Changes in the weights of standardised columns, on the scale of `standardized_coef`, and their errors."""

    change: Floats
    error: Floats


def score_and_information(problem: Problem, model: IndexModel) -> tuple[Floats, Floats]:
    """For each row, times its weight. With no terms there is no link, and the response's normal scores serve."""
    if not model.terms:
        return problem.row_weights * normal_scores(problem.y, problem.weights, problem.censored), problem.row_weights
    linearised = linearise(model, problem)
    return linearised.score, linearised.information


class WorkingModel:
    """Its regressors are an intercept, each selected column's own part of the index, and each pair's."""

    def __init__(self, problem: Problem, model: IndexModel) -> None:
        self.problem, self.model, self.view = problem, model, LinearView.of(problem)
        weights = problem.row_weights
        score, information = score_and_information(problem, model)
        pairs = [term.contribution(problem.x) for term in model.terms if term.form == "pair"]
        parts = np.column_stack([column_parts(model, problem.x, with_pairs=False), *pairs])
        spread = np.sqrt(np.cov(parts.sum(axis=1), aweights=weights, ddof=0))
        self._scale = model.strength / spread if spread else 1.0
        self._own = slice(1, 1 + len(model.selected))
        variances = np.average((parts - weights @ parts / weights.sum()) ** 2, 0, weights)
        self._sds = np.sqrt(variances[: len(model.selected)])

        self._roots = np.sqrt(np.maximum(information, RIDGE * information.mean()) * (weights > 0))
        layout = Layout.of(problem.units, problem.times)
        self._correlation = layout and model.dependence and layout.correlation(model.dependence, weights)
        self._regressors = self._weighted(np.vstack([np.ones(len(parts)), standardised(parts, weights).T]))
        self._residual = self._whitened(score / np.where(self._roots > 0, self._roots, np.inf))
        counted = weights > 0
        self._dispersion = float((score[counted] ** 2 / weights[counted]).sum() / information.sum())
        self._dispersion *= problem.count / max(problem.count - len(self._regressors), 1.0)

    @cached_property
    def added_alone(self) -> Coefficients:
        """For each column of the linear view, were it added to the model as a line."""
        return self._scaled(*self._additions[:2])

    def z_statistics(self) -> Floats:
        """Of each selected column's own part: first in the model, then beside each column that was left out."""
        left_out = ~np.isin(self.view.sources, self.model.selected)
        change, variance, lent = (np.insert(each[..., left_out], 0, 0.0, axis=-1) for each in self._additions)
        own_change, own_variance = self._fit(self._regressors)
        weights = (self._sds + own_change)[:, None] - lent * change
        variances = self._dispersion * (own_variance[:, None] + lent**2 * variance)
        return weights / np.sqrt(np.maximum(variances, np.finfo(float).tiny))

    def selected_beside(self, added: Ints) -> Coefficients:
        """For each selected column's own part, were these columns of the linear view added together."""
        lines = list(self.view.only(np.isin(np.arange(len(self.view.sources)), added)).columns(self.problem.x))
        regressors = np.vstack([self._regressors, self._prepared(lines)]) if lines else self._regressors
        return self._scaled(*self._fit(regressors))

    def _fit(self, regressors: Floats) -> tuple[Floats, Floats]:
        inverse = _inverse(regressors)
        return (inverse @ (regressors @ self._residual))[self._own], inverse.diagonal()[self._own]

    @cached_property
    def _additions(self) -> tuple[Floats, Floats, Floats]:
        """Each column's weight if added, that weight's variance, and its regression on the selected columns' parts."""
        regressors = self._regressors
        inverse = _inverse(regressors)
        residual = self._residual - inverse @ (regressors @ self._residual) @ regressors
        changes, lefts, lent = [], [], []
        for block in self._blocks():
            across, own = regressors @ block.T, np.einsum("ij,ij->i", block, block)
            through = inverse @ across
            left = np.maximum(own - np.einsum("ij,ij->j", through, across), RIDGE * own)
            left[own == 0] = np.inf
            changes.append(block @ residual / left)
            lefts.append(left)
            lent.append(through[self._own])
        return np.concatenate(changes), 1 / np.concatenate(lefts), np.hstack(lent)

    def _blocks(self) -> Iterator[Floats]:
        columns = self.view.columns(self.problem.x)
        while lines := list(islice(columns, 1 + CELLS_AT_ONCE // len(self._roots))):
            yield self._prepared(lines)

    def _prepared(self, lines: list[Floats]) -> Floats:
        return self._weighted(standardised(np.array(lines).T, self.problem.row_weights).T)

    def _weighted(self, lines: Floats) -> Floats:
        return self._whitened(lines * self._roots)

    def _whitened(self, lines: Floats) -> Floats:
        return self._correlation.whiten(lines) if self._correlation else lines

    def _scaled(self, change: Floats, variance: Floats) -> Coefficients:
        return Coefficients(self._scale * change, self._scale * np.sqrt(self._dispersion * variance))


def _inverse(regressors: Floats) -> Floats:
    """Of their Gram matrix. A column that acts only in a pair has no part of its own, and gets a typical variance."""
    gram = regressors @ regressors.T
    return np.linalg.inv(gram + np.diag(gram.diagonal().mean() * np.where(gram.diagonal() > 0, RIDGE, 1.0)))
