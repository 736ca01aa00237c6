"""The likelihood of counts with an exposure: negative binomial, with a log rate that is linear in the index."""

import numpy as np
from scipy.optimize import brentq

from rankdex.core.errors import InputError
from rankdex.core.index.distributions import RateLink
from rankdex.core.index.working import KNOWN, Working
from rankdex.core.problem import Floats

REACH = 3.0  # sds of the index past the fitted rows, beyond which the rate stays as it is
LONGEST_STEP = 30.0  # in log rate, from the mean; nothing real lies further, and exp stays finite


class Rates:
    def __init__(self, counts: Floats, exposure: Floats, weights: Floats) -> None:
        if (counts < 0).any() or not (exposure > 0).all():
            raise InputError("With an exposure, the response is a count of 0 or more, and the exposure is above 0.")
        self.counts, self.exposure, self.weights = counts, exposure, weights
        self.level, self.slope, self.overdispersion = float(np.log(weights @ counts / (weights @ exposure))), 1.0, 0.0

    def start(self) -> Working:
        self.slope = 1.0
        return self.working(np.zeros(len(self.counts)), 0.0)

    def update(self, index: Floats, mean: float, sd: float, freedom: float, last: Working, search: bool) -> Working:
        self.level, self.slope = self.level + self.slope * mean, self.slope * sd
        return self.working(index, freedom)

    def working(self, index: Floats, freedom: float) -> Working:
        counts, weights = self.counts, self.weights
        mean = self.exposure * np.exp(self.level + np.clip(self.slope * index, -LONGEST_STEP, LONGEST_STEP))
        for _ in range(2):
            shares = weights / (1 + self.overdispersion * mean)
            factor = shares @ counts / (shares @ mean)
            self.level, mean = self.level + float(np.log(factor)), mean * factor
            self.overdispersion = _overdispersion(counts, mean, weights, max(weights.sum() - freedom - 1, 1.0))
        size = 1 / max(self.overdispersion, 1e-9)
        shares = weights / (1 + mean / size)
        # Newton's steps overshoot where a count is far above its mean, unless the count itself tempers them.
        information = shares * np.maximum(mean, counts / 4) * self.slope**2
        value = weights @ (counts * np.log(mean) - (counts + size) * np.log1p(mean / size))
        return Working(index, shares * (counts - mean) * self.slope, information, KNOWN, float(value))

    def link(self, index: Floats, offset: float, unit: float) -> RateLink:
        """For the index offset + unit·u, where u is the one that was fitted."""
        ends = np.array([index.min() - REACH, index.max() + REACH])
        return RateLink(
            index=offset + unit * ends, log_rate=self.level + self.slope * ends, overdispersion=self.overdispersion
        )


def _overdispersion(counts: Floats, mean: Floats, weights: Floats, freedom: float) -> float:
    """The value at which Pearson's χ² equals its degrees of freedom; 0 if the counts vary no more than a Poisson's."""
    squares = weights * (counts - mean) ** 2 / mean
    if squares.sum() <= freedom:
        return 0.0
    most = (squares / mean).sum() / freedom
    return float(brentq(lambda value: (squares / (1 + value * mean)).sum() - freedom, 0.0, most * 1.001, rtol=1e-10))
