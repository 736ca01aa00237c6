"""A candidate answer, and the table that all candidates are fitted to and scored on."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from rankdex.core.moments import Moments
from rankdex.core.problem import Floats, Ints, Mask, Problem
from rankdex.core.vector_index.likelihood import Columns, Form, maximise
from rankdex.core.vector_index.response import Response, Scale
from rankdex.core.vector_index.stepwise import selection_cost

LINK_PARAMETER = 2.5  # the log-likelihood that a knot, or a heavy tail, must earn


@dataclass(frozen=True)
class Curves:
    """The response given the index: a scale, a form, and the values of the centre and the log spread at its knots."""

    scale: Scale
    form: Form
    centre: Floats
    log_spread: Floats

    @property
    def parameters(self) -> int:
        """Besides the index's weights and its scale, and the level of the spread."""
        return len(self.centre) + len(self.log_spread) + (self.form.tail > 0) - 2 + self.scale.parameters


@dataclass(frozen=True)
class Candidate:
    groups: Ints  # the chosen groups that are not forced
    beta: Floats  # for `Arena.columns_of(groups)`, standardised
    curves: Curves
    index: Floats  # (n,)
    pull: Floats  # (n,) the log-likelihood's derivative by each row's index
    log_likelihood: float
    score: float  # the same less all costs; the best candidate has the highest
    memo: dict[str, Floats] = field(default_factory=dict, compare=False)


class Arena:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.response = Response(problem)
        self.count = self.response.count
        self.moments = moments = Moments(problem.x, self.response.scores, problem.weights)
        self.forced = np.flatnonzero(problem.keep & moments.varies)
        free = np.flatnonzero(~problem.keep & moments.varies)
        self.free_columns = free[np.argsort(problem.groups[free], kind="stable")]
        self.sizes = np.bincount(problem.groups[free], minlength=len(problem.groups))
        self.free_groups = np.flatnonzero(self.sizes)
        self._firsts = np.cumsum(self.sizes) - self.sizes
        self.grouped = len(self.free_groups) < len(free)
        self.column_cost = 0.5 * np.log(self.count) + np.log(max(len(self.free_groups), 1))
        self._tolerance = 0.01 + min(1e-5 * self.count, 1.0)  # in log-likelihood
        self._plain: dict[tuple[str, int], float] = {}
        x = problem.x if problem.x.flags.forc and problem.x.flags.aligned else np.array(problem.x)
        self._cells = x.ravel(order="K").view()
        self._cells.flags.writeable = False
        self._strides = (x.shape[1], 1) if x.flags.c_contiguous else (1, len(x))

    @cached_property
    def _distinct(self) -> tuple[Floats, Mask]:
        """The total weight of each set of identical rows, and whether its response is known exactly."""
        response = self.response
        probe = self.moments.combine(np.log(np.arange(2.0, len(self.sizes) + 2) + np.pi)) + np.e * response.scores
        order = np.argsort(probe)
        firsts = np.flatnonzero(np.diff(probe[order], prepend=-np.inf) > 1e-11)
        return np.add.reduceat(response.weights[order], firsts), ~response.blocks[response.level[order[firsts]]]

    @cached_property
    def most_columns(self) -> int:
        """How many free columns a candidate may have. Copies of a row cannot hold up more columns than one can."""
        width = len(self.sizes)
        if len(self.response.values) >= width + 3 or len(self._distinct[0]) >= width + 3:
            return width
        return max(len(self._distinct[0]) // 2 - len(self.forced), 0)

    @cached_property
    def copies(self) -> float:
        """How many times over a typical row with an exact response occurs. A curve through it gains so many times."""
        if self.response.exact_mass.max() <= 1:
            return 1.0
        weights, exact = self._distinct
        return max(1.0, float(weights[exact] @ weights[exact] / max(weights[exact].sum(), 1.0)))

    def link_cost(self, curves: Curves, share: float = 1.0) -> float:
        """What the curves must earn on a sample of this share of the observations."""
        estimated = curves.scale.parameters
        return max(1.0, share * self.copies) * (LINK_PARAMETER * (curves.parameters - 1 - estimated) + estimated)

    def columns_of(self, groups: Ints) -> Ints:
        """The forced columns, then those of each group in turn."""
        places = self._firsts[groups]
        if self.grouped:
            sizes = self.sizes[groups]
            places = np.repeat(places - np.cumsum(sizes) + sizes, sizes) + np.arange(sizes.sum())
        return np.concatenate([self.forced, self.free_columns[places]])

    def view(self, columns: Ints) -> Columns:
        means, sds = self.moments.means[columns], self.moments.sds[columns]
        return Columns(self._cells, self._strides[0], columns * self._strides[1], means, 1 / sds)

    def cost(self, groups: Ints, curves: Curves) -> float:
        columns = int(self.sizes[groups].sum())
        parameters = columns + len(self.forced) + curves.parameters
        return self.link_cost(curves) + selection_cost(
            len(groups), columns, parameters, len(self.free_groups), self.count
        )

    def fit(self, groups: Ints, beta: Floats, curves: Curves, to_beat: float = -np.inf) -> Candidate:
        """Maximise the likelihood from the given start, giving up early if the score cannot reach `to_beat`."""
        theta = np.concatenate([beta, curves.centre, curves.log_spread])
        by_row = np.empty((2, len(self.problem.y)))
        jacobian, cost = curves.scale.log_jacobian * self.count, self.cost(groups, curves)
        view, needed = self.view(self.columns_of(groups)), to_beat + cost - jacobian
        value = jacobian + maximise(view, curves.scale.rows, curves.form, theta, by_row, self._tolerance, needed)
        centre, log_spread = theta[len(beta) : -len(curves.log_spread)], theta[-len(curves.log_spread) :]
        curves = replace(curves, centre=centre, log_spread=log_spread)
        return Candidate(groups, theta[: len(beta)], curves, by_row[0], by_row[1], value, value - cost)

    def without_index(self, scale: Scale, tail: int) -> float:
        """The log-likelihood, on the scale, of the model in which the response depends on no column."""
        if (scale.name, tail) not in self._plain:
            form, by_row = Form(np.zeros(1), np.zeros(1), tail), np.empty((2, len(self.problem.y)))
            value = maximise(
                self.view(self.forced[:0]), scale.rows, form, np.zeros(2), by_row, self._tolerance, -np.inf
            )
            self._plain[scale.name, tail] = value
        return self._plain[scale.name, tail]

    def score_without_index(self, scale: Scale, tail: int) -> float:
        curves = Curves(scale, Form(np.zeros(1), np.zeros(1), tail), np.zeros(1), np.zeros(1))
        cost = self.link_cost(curves) + selection_cost(0, 0, curves.parameters + 1, 0, self.count)
        return self.without_index(scale, tail) + scale.log_jacobian * self.count - cost

    def weights_of(self, groups: Ints, beta: Floats) -> Floats:
        """β spread over all the columns."""
        weights = np.zeros(len(self.problem.groups))
        weights[self.columns_of(groups)] = beta
        return weights
