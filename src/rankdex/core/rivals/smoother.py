"""Local linear regression on one index with a Gaussian kernel, in time and memory linear in the rows."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from rankdex.core.compiled import kernel
from rankdex.core.problem import Floats, Ints

BANDWIDTH = 1.2
MAX_ANCHORS = 200
MAX_UNEVENNESS = 1.5  # beyond this, true columns are lost where the link jumps


@dataclass(frozen=True)
class Smooth:
    """A line fitted around each anchor. Every row is an anchor, unless there are more than MAX_ANCHORS."""

    index: Floats
    anchors: Ints  # row numbers
    mass: Floats  # how many rows each anchor stands for
    weights: Floats  # (anchors, rows); each line sums to 1
    level: Floats
    slope: Floats
    centre: Floats  # the weighted mean of the index
    spread: Floats  # its weighted variance, plus the ridge
    own_weight: Floats

    def at_rows(self, values: Floats) -> Floats:
        """A value or a line of values for each anchor, interpolated to every row."""
        if len(self.anchors) == len(self.index):
            return values
        below, share = self._between
        return values[below] + (share * np.diff(values, axis=0)[below].T).T

    @cached_property
    def _between(self) -> tuple[Ints, Floats]:
        place = np.interp(self.index, self.index[self.anchors], np.arange(len(self.anchors)))
        below = np.minimum(place.astype(np.int64), len(self.anchors) - 2)
        return below, place - below

    def error(self, y: Floats) -> float:
        """The mean squared residual, kept above rounding noise so that exact fits tie."""
        residual = y - self.at_rows(self.level)
        return max(float(residual @ residual) / len(y), 1e-20)

    def score(self, y: Floats, cost: float) -> float:
        """log(error) + cost/n, with the cost raised where the noise is largest along the steep part of the link.

        The columns are estimated from those rows, so an idle one gains that much more by chance (Takeuchi 1976).
        """
        error, steepness = self.error(y), self.at_rows(self.slope) ** 2
        where_steep = steepness @ (y - self.at_rows(self.level)) ** 2 / (steepness.sum() + 1e-300)
        return float(np.log(error) + min(max(where_steep / error, 1.0), MAX_UNEVENNESS) * cost / len(y))

    def leverage(self) -> Floats:
        """The diagonal of the smoother matrix."""
        return self.at_rows(self.own_weight * (1 + (self.index[self.anchors] - self.centre) ** 2 / self.spread))

    def lines(self, columns: Floats) -> tuple[Floats, Floats]:
        """The level and slope at each anchor of the same smoother, applied to each of `columns`."""
        means = self.weights @ columns
        slopes = self.weights @ (columns * self.index[:, None]) - self.centre[:, None] * means
        slopes /= self.spread[:, None]
        return means + slopes * (self.index[self.anchors] - self.centre)[:, None], slopes


def smooth(index: Floats, y: Floats, bandwidth: float = BANDWIDTH) -> Smooth:
    """Smooth y on a centred index, with h = bandwidth · sd · n^(−1/5) and a ridge of 1/n² on the slopes."""
    n = len(y)
    variance = max(float(index @ index) / n, 1e-300)
    order = index.argsort()
    ranks, mass = _anchor_ranks(n)
    anchors = np.arange(n) if n <= MAX_ANCHORS else order[ranks]
    weights, lines = np.empty((len(anchors), n)), np.empty((5, len(anchors)))
    width = 2 * bandwidth**2 * variance * n**-0.4
    _fit_lines(index, y, order, anchors, width, variance / n**2, np.empty(n), weights, lines)
    return Smooth(index, anchors, mass, weights, *lines)


@lru_cache(maxsize=8)
def _anchor_ranks(n: int) -> tuple[Ints, Floats]:
    if n <= MAX_ANCHORS:
        return np.arange(n), np.ones(n)
    # Even steps in the logit of the rank, because the rows of the tails lie far apart.
    shares = 1 / (1 + float(2 * n) ** np.linspace(1, -1, MAX_ANCHORS))
    ranks = np.unique(np.rint(shares * (n - 1)).astype(np.int64))
    return ranks, np.gradient(ranks)


@kernel(fastmath={"reassoc", "contract", "nsz", "nnan"})
def _fit_lines(
    index: Floats,
    y: Floats,
    order: Ints,
    anchors: Ints,
    width: float,
    ridge: float,
    widths: Floats,
    weights: Floats,
    lines: Floats,
) -> None:
    n = len(index)
    for rank in range(n):  # a lone row's kernel widens to reach its nearest neighbour
        here = index[order[rank]]
        below = here - index[order[rank - 1 if rank > 0 else 1]]
        above = here - index[order[rank + 1 if rank < n - 1 else n - 2]]
        widths[order[rank]] = max(width, min(below * below, above * above))
    for j in range(len(anchors)):
        here, rate, row = index[anchors[j]], 1 / (128 * widths[anchors[j]]), weights[j]
        total = first = second = mean = cross = 0.0
        for i in range(n):
            gap = index[i] - here
            # exp(−128t) as a series and seven squarings: good to 1e-12, and unlike the library's it vectorises.
            t = gap * gap * rate
            t = t if t < 0.5 else 0.5
            w = 1 / 120 - t * (1 / 720 - t * (1 / 5040 - t * (1 / 40320)))
            w = 1 - t * (1 - t * (1 / 2 - t * (1 / 6 - t * (1 / 24 - t * w))))
            for _ in range(7):
                w *= w
            row[i] = w
            total += w
            first += w * gap
            second += w * gap * gap
            mean += w * y[i]
            cross += w * gap * y[i]
        share = 1 / total
        for i in range(n):
            row[i] *= share
        first, mean = first * share, mean * share
        spread = second * share - first * first + ridge
        slope = (cross * share - first * mean) / spread
        lines[0, j] = mean - slope * first
        lines[1, j] = slope
        lines[2, j] = here + first
        lines[3, j] = spread
        lines[4, j] = share
