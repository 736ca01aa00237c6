"""The likelihood as weighted least squares sees it near some index: each row's score and information."""

from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from rankdex.core.dependence.correlation import Correlation, Layout
from rankdex.core.index.forms import LINE, Complexity, Curves, FormSearch
from rankdex.core.index.likelihood import maximise, row_terms
from rankdex.core.index.predictors import Predictors
from rankdex.core.index.response import Scale
from rankdex.core.problem import Floats

KNOWN = 1e12  # as a count of observations: the noise's variance is not to be estimated
SEARCH_ROWS, FITTING_ROWS = 1500, 20_000  # enough to choose a form, and to fit one
LEAST_SLOPE = 0.1  # of a rising link's mean slope. Rows where it is flat must still pull, or no curve could form there


@dataclass(frozen=True)
class Working:
    index: Floats
    score: Floats  # the log-likelihood's derivative by each row's index
    information: Floats
    count: float  # how many observations tell of the noise's variance
    log_likelihood: float = -np.inf  # less the link's cost
    gain: float = 0.0  # over the same likelihood with no index, where the curvature can understate it
    bends: Floats = field(default_factory=lambda: np.zeros(0))  # values of the index at which the link may bend
    correlation: Correlation | None = None

    @property
    def share(self) -> float:
        """What a row is worth as evidence."""
        return 1.0 if self.correlation is None else min(self.correlation.effective_share, 1 - 1e-9)

    def with_correlation(self, layout: Layout | None, weights: Floats, start: Correlation | None) -> "Working":
        if layout is None:
            return self
        correlation = layout.estimate(self.score / np.sqrt(self.information * weights), weights, start)
        return replace(self, correlation=None if correlation.independent else correlation)


class Family(Protocol):
    """A likelihood. It remembers its link from one call to the next."""

    def start(self) -> Working:
        """With no index."""

    def update(self, index: Floats, mean: float, sd: float, freedom: float, last: Working, search: bool) -> Working:
        """Refit the link to an index that had this mean and sd on the scale of `last`, and is now standardised.

        With `search`, choose the link's form anew.
        """


def least_squares(values: Floats, weights: Floats, index: Floats) -> Working:
    """For normal noise about the index."""
    residual = values - index
    residual -= weights @ residual / weights.sum()
    variance = max(weights @ residual**2 / weights.sum(), 1e-14)
    log_likelihood = -weights.sum() / 2 * np.log(2 * np.pi * np.e * variance)
    return Working(index, weights * residual / variance, weights / variance, weights.sum(), log_likelihood)


class Normal:
    """Least squares on given values, with no link."""

    def __init__(self, values: Floats, weights: Floats) -> None:
        self.values, self.weights = values, weights

    def start(self) -> Working:
        return least_squares(self.values, self.weights, np.zeros(len(self.values)))

    def update(self, index: Floats, mean: float, sd: float, freedom: float, last: Working, search: bool) -> Working:
        self.values = self.values / sd
        return least_squares(self.values, self.weights, index)


class Transformed:
    """h(y) = centre(index) + spread(index) · noise, for any response that has an order."""

    def __init__(self, predictors: Predictors, rising: bool = True, complexity: Complexity = LINE) -> None:
        self.predictors, self.rising, self.response = predictors, rising, predictors.response
        self.scales, self.turning_gain = self.response.scales, 0.0
        self._first, self._plain = complexity, dict[tuple[str, int], float]()
        self.curves = self.line(self.response.normal, 1.0, complexity)

    def start(self) -> Working:
        self.curves, normal = self.line(self.response.normal, 1.0, self._first), self.response.normal
        working = least_squares(self.response.scores, self.predictors.weights, np.zeros(self.predictors.length))
        return replace(
            working, log_likelihood=self.without_index(normal, 0) + normal.log_jacobian * self.response.count
        )

    def straighten(self) -> None:
        """Give up the centre's bends, which may stand in for curves that the index has yet to get."""
        self.curves = replace(self.curves, complexity=self.curves.complexity._replace(centre=LINE.centre))
        self.scales = self.response.scales

    def update(self, index: Floats, mean: float, sd: float, freedom: float, last: Working, search: bool) -> Working:
        curves, predictors = self.curves.moved(mean, sd), self.predictors
        scales = self.scales
        if search and last.correlation is not None and len(self.response.scales) > 1 and self.response.all_exact:
            curves = self._whitened_line(index, last.correlation, curves)
            scales = [curves.scale]
        if search:
            forms = FormSearch(predictors, index, freedom, SEARCH_ROWS, self.rising, last.share)
            curves, near = forms.best(scales, curves)
            self.scales = near if scales is self.scales else scales
            self.turning_gain = (
                (forms.best_turning - max(score for score, _ in forms.tried)) * predictors.count / forms.count
            )
        if not search or forms.count < predictors.count:
            forms = FormSearch(predictors, index, freedom, FITTING_ROWS, self.rising, last.share)
            curves = forms.fit(curves.scale, curves.complexity, curves)[1]
        self.curves = curves
        return self.working(index, forms.cost(curves))

    def working(self, index: Floats, cost: float = 0.0) -> Working:
        curves, response, weights = self.curves, self.response, self.predictors.weights
        (centre, slope), (log_spread, widening) = curves.centre_at(index), curves.log_spread_at(index)
        terms = np.empty((5, len(index)))
        value = row_terms(curves.scale.rows, curves.tail, centre, log_spread, terms)
        if self.rising:
            # A column that only widens the scatter must not be said to move the response, so only the centre counts.
            usual = weights @ slope / response.count
            way = 1.0 if usual >= 0 else -1.0
            slope = way * np.maximum(way * slope, LEAST_SLOPE * abs(usual) + 1e-9)
            score, information = terms[0] * slope, terms[2] * slope * slope
        else:
            widening *= (index > curves.ends[0]) & (index < curves.ends[1])
            score = terms[0] * slope + terms[1] * widening
            information = (terms[2] * slope + 2 * terms[3] * widening) * slope + terms[4] * widening * widening
            information = np.maximum(information, 1e-12 * weights)
        exact = response.exact_mass.any()
        gain = 0.0 if response.all_exact else value - self.without_index(curves.scale, curves.tail)
        value += curves.scale.log_jacobian * response.count - cost
        return Working(
            index, score, information, response.count if exact else KNOWN, value, gain, curves.centre_knots[1:-1]
        )

    def without_index(self, scale: Scale, tail: int) -> float:
        """The log-likelihood, on the scale, of the model in which the response depends on no column."""
        if (scale.name, tail) not in self._plain:
            basis, theta = np.ones((2, self.predictors.length)), np.zeros(2)
            self._plain[scale.name, tail] = maximise(basis, scale.rows, tail, theta, np.zeros(1), 0.01, -np.inf)
        return self._plain[scale.name, tail]

    def line(self, scale: Scale, slope: float = 1.0, complexity: Complexity = LINE, level: float = 0.0) -> Curves:
        ends = np.array([-1.0, 1.0])
        return Curves(
            scale, complexity, ends, level + slope * ends, np.zeros(1), np.full(1, -0.7 * scale.rows.fixed_spread)
        )

    def _whitened_line(self, index: Floats, correlation: Correlation, curves: Curves) -> Curves:
        """Dependent rows may have any marginal distribution, so the scale is chosen for the noise's innovations."""
        response, root = self.response, np.sqrt(self.predictors.weights)
        design, fits = correlation.whiten(np.array([root, root * index])).T, []
        for scale in response.scales:
            target = correlation.whiten(root * scale.rows.low)
            coef = np.linalg.lstsq(design, target)[0]
            variance = np.sum((target - design @ coef) ** 2) / response.count + 1e-14
            value = response.count * (scale.log_jacobian - np.log(variance) / 2) - scale.parameters
            fits.append((value, self.line(scale, coef[1], LINE, coef[0])))
        best = max(fits, key=lambda fit: fit[0])[1]
        return curves if best.scale is curves.scale else best
