"""The likelihood for any response that has an order: h(y) = centre(index) + spread(index) · noise."""

from copy import copy
from dataclasses import replace

import numpy as np

from rankdex.core.dependence.correlation import Correlation
from rankdex.core.index.forms import LINE, Complexity, Curves, FormSearch, Limits
from rankdex.core.index.likelihood import maximise, row_terms
from rankdex.core.index.predictors import Predictors
from rankdex.core.index.response import FEW_VALUES, Scale
from rankdex.core.index.working import KNOWN, Normal, Working
from rankdex.core.problem import Floats

SEARCH_ROWS, FITTING_ROWS = 1500, 8192  # enough to choose a form, and to fit one
LEAST_SLOPE = 0.1  # of a rising link's mean slope. Rows where it is flat must still count, or no curve forms there
FEWEST_FOR_A_SHAPE = 10  # dependent rows that are worth fewer would bend and spread the link to follow their wandering
MOST_NARROWING = 7.0  # below the median log spread. Rows of far more weight would leave the others to rounding
WIDEST_CENTRE = 100  # times the response's range: so far out, no row says where the centre lies
_ENDS = np.array([-1.0, 1.0])


class Transformed:
    """A `Family` whose link is `Curves`."""

    def __init__(self, predictors: Predictors, limits: Limits, first: Complexity = LINE) -> None:
        self.predictors, self.limits, self.response, self._first = predictors, limits, predictors.response, first
        self.scales = self.response.scales  # those that are still in the running
        self.turning_gain = 0.0  # what the link would have gained by turning, at the last search
        self._start = self.response.normal
        self._plain: dict[tuple[str, int], float] = {}

    def start(self) -> Working:
        response, normal = self.response, self.response.normal
        value = self.without_index(self._start, 0) + self._start.log_jacobian * response.count
        link = self.line(self._start, 1.0, self._first._replace(tail=max(self._first.tail, int(response.two_valued))))
        values = response.scores if self._start is normal else self._start.values[response.level]
        return replace(Normal(values, response.weights).start(), log_likelihood=value, link=link)

    def starting_on(self, scale: Scale) -> "Transformed":
        other = copy(self)
        other._start = scale
        return other

    def starts_anew(self, correlation: Correlation) -> bool:
        """Whether dependent rows call for another scale to start on: ranks distort the steps of a random walk."""
        if self._has_steps:
            flat = np.zeros(self.predictors.length)
            self._start = self._whitened_line(flat, correlation, self.line(self._start)).scale
        return self._start is not self.response.normal

    def update(self, index: Floats, mean: float, sd: float, freedom: float, last: Working, search: bool) -> Working:
        curves, count = last.link.moved(mean, sd), self.predictors.count
        if search:
            forms = self.forms(index, freedom, SEARCH_ROWS, last.share)
            if last.correlation is not None and self._has_steps:
                curves = self._whitened_line(index, last.correlation, curves)
                self.scales = [curves.scale]
            curves, self.scales = forms.best(self.scales, curves)
            self.turning_gain = (forms.best_turning - max(score for score, _ in forms.tried)) * count / forms.count
        if not search or forms.count < count:
            forms = self.forms(index, freedom, FITTING_ROWS, last.share)
            curves = forms.fit(curves.scale, curves.complexity, curves)[1]
        if last.correlation and np.ptp(curves.centre) > WIDEST_CENTRE * np.ptp(curves.scale.values):
            # The slope that dependent rows hold has run away, and hides where every response is past a limit.
            straight = curves.complexity._replace(centre=LINE.centre, spread=LINE.spread)
            curves = forms.fit(curves.scale, straight, self.line(curves.scale), free_slope=True)[1]
        return self.working(index, curves, forms.cost(curves))

    def forms(self, index: Floats, freedom: float, size: int, share: float) -> FormSearch:
        plain = self.limits.plain or (share < 1 and share * self.predictors.count < FEWEST_FOR_A_SHAPE)
        return FormSearch(self.predictors, index, freedom, size, self.limits._replace(plain=plain), share)

    def working(self, index: Floats, curves: Curves, cost: float = 0.0) -> Working:
        response, weights = self.response, self.predictors.weights
        (centre, slope), (log_spread, widening) = curves.centre_at(index), curves.log_spread_at(index)
        if len(curves.log_spread) > 1 and np.ptp(log_spread) > MOST_NARROWING:
            log_spread = np.maximum(log_spread, np.median(log_spread) - MOST_NARROWING)
        terms = np.empty((5, len(index)))
        value = row_terms(curves.scale.rows, curves.tail, centre, log_spread, terms)
        if self.limits.rising:
            # A column that only widens the scatter must not be said to move the response, so only the centre counts.
            usual = weights @ slope / response.count
            way = 1.0 if usual >= 0 else -1.0
            slope = way * np.maximum(way * slope, LEAST_SLOPE * abs(usual) + 1e-9)
            score, information = terms[0] * slope, terms[2] * slope * slope
        else:
            widening *= (index > curves.ends[0]) & (index < curves.ends[1])
            score = terms[0] * slope + terms[1] * widening
            information = (terms[2] * slope + 2 * terms[3] * widening) * slope + terms[4] * widening * widening
        information = np.maximum(information, 1e-12 * weights)  # where the spread is vast, it would underflow
        gain = 0.0 if response.all_exact else value - self.without_index(curves.scale, curves.tail)
        value += curves.scale.log_jacobian * response.count - cost
        count = response.count if response.exact_mass.any() else KNOWN
        return Working(index, score, information, count, value, gain, curves.centre_knots[1:-1], curves)

    def without_index(self, scale: Scale, tail: int) -> float:
        """The log-likelihood, on the scale, of the model in which the response depends on no column."""
        if (scale.name, tail) not in self._plain:
            basis, theta = np.ones((2, self.predictors.length)), np.zeros(2)
            self._plain[scale.name, tail] = maximise(basis, scale.rows, tail, theta, np.zeros(1), 0.01, -np.inf)
        return self._plain[scale.name, tail]

    def line(self, scale: Scale, slope: float = 1.0, complexity: Complexity = LINE, level: float = 0.0) -> Curves:
        log_spread = np.full(1, -0.7 * scale.rows.fixed_spread)
        return Curves(scale, complexity, _ENDS, level + slope * _ENDS, np.zeros(1), log_spread)

    @property
    def _has_steps(self) -> bool:
        """Whether the change from one row to the next can be measured."""
        return self.response.censored is None and (self.response.all_exact or len(self.response.values) > FEW_VALUES)

    def _whitened_line(self, index: Floats, correlation: Correlation, curves: Curves) -> Curves:
        """Dependent rows may have any marginal distribution, so the scale is chosen for the noise's innovations."""
        response, root = self.response, np.sqrt(self.predictors.weights)
        design, fits = correlation.whiten(np.array([root, root * index])).T, []
        for scale in response.scales:
            target = correlation.whiten(root * scale.values[response.level])
            coef = np.linalg.lstsq(design, target)[0]
            variance = np.sum((target - design @ coef) ** 2) / response.count + 1e-14
            if response.has_blocks:  # a tied value's chance is the density times its width on the scale
                jacobian = response.seen @ np.log(np.gradient(scale.values) + 1e-300)
            else:
                jacobian = response.count * scale.log_jacobian - scale.parameters
            value = jacobian - response.count * np.log(variance) / 2
            fits.append((value, self.line(scale, coef[1], LINE, coef[0])))
        best = max(fits, key=lambda fit: fit[0])[1]
        return curves if best.scale is curves.scale else best
