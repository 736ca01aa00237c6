"""The likelihood as weighted least squares sees it near some index: each row's score and information."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from rankdex.core.dependence.correlation import Correlation, Layout
from rankdex.core.problem import Floats

KNOWN = 1e12  # as a count of observations: the noise's variance is not to be estimated


@dataclass(frozen=True)
class Working:
    index: Floats
    score: Floats  # the log-likelihood's derivative by each row's index
    information: Floats
    count: float  # how many observations tell of the noise's variance
    log_likelihood: float = -np.inf  # less the link's cost
    gain: float = 0.0  # over the same likelihood with no index, where the curvature can understate it
    bends: Floats = field(default_factory=lambda: np.zeros(0))  # values of the index at which the link may bend
    link: Any = None  # its family's parameters
    correlation: Correlation | None = None

    @property
    def share(self) -> float:
        """What a row is worth as evidence."""
        return 1.0 if self.correlation is None else min(self.correlation.effective_share, 1 - 1e-9)

    @cached_property
    def decorrelated_score(self) -> Floats:
        """What generalised least squares sets against a column."""
        if self.correlation is None:
            return self.score
        root = np.sqrt(self.information)
        return root * self.correlation.solve(self.score / root)

    def with_correlation(self, layout: Layout | None, weights: Floats, start: Correlation | None) -> "Working":
        if layout is None:
            return self
        correlation = layout.estimate(self.score / np.sqrt(self.information * weights), weights, start)
        return replace(self, correlation=None if correlation.independent else correlation)


class Family(Protocol):
    """A likelihood."""

    def start(self) -> Working:
        """With no index."""

    def update(self, index: Floats, mean: float, sd: float, freedom: float, last: Working, search: bool) -> Working:
        """Refit the link to an index that had this mean and sd on the scale of `last`, and is now standardised.

        With `search`, choose the link's form anew.
        """


class Normal:
    """Least squares on given values. The link is a slope."""

    def __init__(self, values: Floats, weights: Floats) -> None:
        self.values, self.weights = values, weights

    def start(self) -> Working:
        return self._working(np.zeros(len(self.values)), 1.0)

    def update(self, index: Floats, mean: float, sd: float, freedom: float, last: Working, search: bool) -> Working:
        return self._working(index, last.link * sd)

    def _working(self, index: Floats, slope: float) -> Working:
        weights, count, residual = self.weights, self.weights.sum(), self.values - slope * index
        residual -= weights @ residual / count
        variance = max(weights @ residual**2 / count, 1e-14)
        value, precision = -count / 2 * np.log(2 * np.pi * np.e * variance), weights * (slope / variance)
        return Working(index, precision * residual, precision * slope, count, value, link=slope)
