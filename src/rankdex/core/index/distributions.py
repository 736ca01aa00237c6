"""What a fitted index says about the response."""

import math
from functools import cached_property
from typing import Self

import numpy as np
from pydantic import model_validator

from rankdex.core.arrays import FloatArray, Record
from rankdex.core.problem import Floats

# The mean is summed over slices of the noise that narrow towards its tails. It stops at a chance of 1 in 4,000,
# beyond which a heavy tail is the model's guess and could outweigh the data.
_EDGES = np.array([0.0, *(0.5 * math.erfc(z / math.sqrt(2)) for z in np.linspace(3.3, -3.3, 255)), 1.0])
_STEPS = 4  # the mean bends between the centre's points, so it is tabulated so many times more finely


class Link(Record):
    """The response given the index, as three tables that are interpolated linearly and are flat past their ends.

    On the working scale, response = centre(index) + spread(index) · noise.
    """

    index: FloatArray
    centre: FloatArray
    spread: FloatArray
    noise_level: FloatArray  # the noise's distribution function at `noise`
    noise: FloatArray
    working: FloatArray  # the working scale at `response`
    response: FloatArray

    @model_validator(mode="after")
    def _tables_are_even(self) -> Self:
        for table in (
            (self.index, self.centre, self.spread),
            (self.noise_level, self.noise),
            (self.working, self.response),
        ):
            if any(column.shape != (max(table[0].size, 1),) for column in table):
                raise ValueError("the columns of a table differ in length")
        return self

    def quantile(self, index: Floats, level: float) -> Floats:
        centre, spread = self._at(index)
        working = centre + spread * np.interp(level, self.noise_level, self.noise)
        return np.interp(working, self.working, self.response)

    def chance_above(self, index: Floats, response: Floats | float) -> Floats:
        centre, spread = self._at(index)
        cut = np.interp(response, self.response, self.working)
        return 1 - np.interp((cut - centre) / spread, self.noise, self.noise_level)

    def mean(self, index: Floats) -> Floats:
        return np.interp(index, *self._means)

    @cached_property
    def _means(self) -> tuple[Floats, Floats]:
        points = np.arange(len(self.index))
        grid = np.interp(np.linspace(0, points[-1], _STEPS * points[-1] + 1), points, self.index)
        noise = np.interp((_EDGES[1:] + _EDGES[:-1]) / 2, self.noise_level, self.noise)
        centre, spread = self._at(grid)
        return grid, np.interp(centre[:, None] + spread[:, None] * noise, self.working, self.response) @ np.diff(_EDGES)

    def _at(self, index: Floats) -> tuple[Floats, Floats]:
        return np.interp(index, self.index, self.centre), np.interp(index, self.index, self.spread)


class RateLink(Record):
    """A count is negative binomial, with mean μ = exposure · rate and variance μ + `overdispersion` · μ².

    The log rate is interpolated in the index. Every answer is a count for each unit of exposure.
    """

    index: FloatArray
    log_rate: FloatArray
    overdispersion: float

    def mean(self, index: Floats) -> Floats:
        return np.exp(np.interp(index, self.index, self.log_rate))

    def quantile(self, index: Floats, level: float, exposure: Floats | float = 1.0) -> Floats:
        from scipy.stats import nbinom

        return nbinom.ppf(level, *self._parameters(self.mean(index) * exposure)) / exposure

    def chance_above(self, index: Floats, response: Floats | float) -> Floats:
        from scipy.stats import nbinom

        return nbinom.sf(response, *self._parameters(self.mean(index)))

    def _parameters(self, mean: Floats) -> tuple[float, Floats]:
        overdispersion = max(self.overdispersion, 1e-9)  # the Poisson is the limit at 0
        return 1 / overdispersion, 1 / (1 + overdispersion * mean)
