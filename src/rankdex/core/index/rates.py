"""The likelihood of counts with an exposure: negative binomial, with a log rate that is linear in the index."""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from rankdex.core.errors import InputError
from rankdex.core.index.distributions import RateLink
from rankdex.core.index.working import Working
from rankdex.core.problem import Floats

REACH = 3.0  # sds of the index past the fitted rows, beyond which the rate stays as it is
LONGEST_STEP = 30.0  # in log rate, from the mean; nothing real lies further, and exp stays finite


class LogRate(NamedTuple):
    level: float
    slope: float
    overdispersion: float = 0.0

    def tabulated(self, ends: Floats, offset: float, unit: float) -> RateLink:
        """For the index offset + unit·u, where u is the one that was fitted and has these `ends`."""
        ends = ends + np.array([-REACH, REACH])
        log_rate = self.level + self.slope * ends
        return RateLink(index=offset + unit * ends, log_rate=log_rate, overdispersion=self.overdispersion)


class Rates:
    """A `Family` whose link is a `LogRate`."""

    def __init__(self, counts: Floats, exposure: Floats, weights: Floats) -> None:
        if (counts < 0).any() or not (exposure > 0).all():
            raise InputError("With an exposure, the response is a count of 0 or more, and the exposure is above 0.")
        self.counts, self.exposure, self.weights = counts, exposure, weights
        self.most_overdispersion = np.inf

    def start(self) -> Working:
        level = float(np.log(self.weights @ self.counts / (self.weights @ self.exposure)))
        return self.working(np.zeros(len(self.counts)), LogRate(level, 1.0), 0.0)

    def update(self, index: Floats, mean: float, sd: float, freedom: float, last: Working, search: bool) -> Working:
        level, slope, overdispersion = last.link
        return self.working(index, LogRate(level + slope * mean, slope * sd, overdispersion), freedom)

    def working(self, index: Floats, link: LogRate, freedom: float) -> Working:
        """The link's level and overdispersion are fitted again."""
        counts, weights, (level, slope, overdispersion) = self.counts, self.weights, link
        mean = self.exposure * np.exp(level + np.clip(slope * index, -LONGEST_STEP, LONGEST_STEP))
        for _ in range(2):
            shares = weights / (1 + overdispersion * mean)
            factor = shares @ counts / (shares @ mean)
            level, mean = level + float(np.log(factor)), mean * factor
            overdispersion = _overdispersion(counts, mean, weights, max(weights.sum() - freedom - 1, 1.0))
            overdispersion = min(overdispersion, self.most_overdispersion)
        size = 1 / max(overdispersion, 1e-7)
        value = counts * np.log(mean / size) - (counts + size) * np.log1p(mean / size)
        value = weights @ (value + gammaln(counts + size) - gammaln(size))
        # With no index, the overdispersion is mostly signal, and would mute the rows that show it best.
        shares = weights / (1 + mean / size) if index.any() else weights
        # Newton's steps overshoot where a count is far above its mean, unless the count itself tempers them.
        score, information = shares * (counts - mean) * slope, shares * np.maximum(mean, counts / 4) * slope**2
        return Working(
            index, score, information, weights.sum(), float(value), link=LogRate(level, slope, overdispersion)
        )


def _overdispersion(counts: Floats, mean: Floats, weights: Floats, freedom: float) -> float:
    """The value at which Pearson's χ² equals its degrees of freedom; 0 if the counts vary no more than a Poisson's.

    The reciprocal of χ² is concave in it, so Newton's method climbs to it from below.
    """
    squares, value = weights * (counts - mean) ** 2 / mean, 0.0
    for _ in range(50):
        terms = squares / (1 + value * mean)
        if terms.sum() < freedom * (1 + 1e-9):
            break
        value += (terms.sum() / freedom - 1) * terms.sum() / (terms @ (mean / (1 + value * mean)))
    return float(value)
