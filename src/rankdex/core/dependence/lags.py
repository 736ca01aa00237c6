"""A sparse autoregression for what AR(1) leaves in an evenly spaced series: momentum, and cycles."""

import numpy as np

from rankdex.core.dependence.record import Lags
from rankdex.core.dependence.stepwise import forward
from rankdex.core.problem import Floats, Ints

STEPS = np.array([*range(1, 15), 21, 23, 24, 25, 28, 36, 52])  # near neighbours, and the usual cycles of the calendar
MOST_LAGS = 5
LAG_COST = 9.0  # in deviance: the 5% point for the best of that many lags
CYCLES_SEEN = 3  # a lag needs series this many times as long
MOST_ROWS = 5_000


class Grid:
    """The rows that have a weight, on whole steps of time."""

    def __init__(self, rows: Ints, places: Ints, series: int, count: int) -> None:
        self.rows, self._places, self._series, self._count = rows, places, series, count

    @classmethod
    def of(cls, rows: Ints, gaps: Floats, count: int) -> "Grid | None":
        """`rows` are sorted, with these gaps, and are among `count`. None unless most gaps are near one length."""
        within = gaps[np.isfinite(gaps)]
        if not len(within) or not within.min() > 0:
            return None
        usual = within[np.abs(within / np.median(within) - 1) < 0.25]
        if len(usual) < len(within) / 2 or within.min() < usual.mean() / 2:
            return None
        steps = np.minimum(np.round(gaps / usual.mean()), STEPS[-1] + 1)  # no lag reaches across a longer gap
        return cls(rows, np.cumsum(steps).astype(np.int64), len(gaps) - len(within), count)

    def pairs(self, steps: int) -> tuple[Ints, Ints]:
        """The rows that have one so many steps before them, and those."""
        before = np.searchsorted(self._places, self._places - steps)
        found = self._places[before] == self._places - steps
        return self.rows[found], self.rows[before[found]]

    def estimate(self, innovations: Floats) -> Lags | None:
        head = Grid(self.rows[:MOST_ROWS], self._places[:MOST_ROWS], 1, self._count)
        steps, position = STEPS[STEPS * CYCLES_SEEN * self._series <= len(self.rows)], np.empty(self._count, np.int64)
        position[head.rows] = np.arange(len(head.rows))
        target, lagged = innovations[head.rows], np.zeros((1 + len(steps), len(head.rows)))
        lagged[0] = 1.0
        for line, (later, earlier) in zip(lagged[1:], map(head.pairs, steps), strict=True):
            line[position[later]] = innovations[earlier]
        chosen = np.array(forward(lagged, target, LAG_COST, MOST_LAGS)[1:], dtype=np.int64)
        if not len(chosen):
            return None
        weights, complete = np.linalg.lstsq(lagged[chosen].T, target)[0], (lagged[chosen] != 0).all(axis=0)
        left = (target - weights @ lagged[chosen])[complete if complete.mean() > 0.5 else slice(None)]
        share = np.clip(np.mean(left**2) / np.mean(target**2), 1e-4, 1.0)
        return Lags(steps=steps[chosen - 1].tolist(), weights=weights.tolist(), left=share)


class LagFilter:
    """A triangular matrix A, which turns the innovations of AR(1) into white noise."""

    def __init__(self, grid: Grid, lags: Lags, count: int) -> None:
        self._terms = [(weight, *grid.pairs(steps)) for weight, steps in zip(lags.weights, lags.steps, strict=True)]
        variances = np.ones(count)
        variances[grid.rows] = lags.left + np.sum(np.square(lags.weights))
        for weight, later, _ in self._terms:  # a row whose lag is missing is foretold less well
            variances[later] -= weight**2
        variances = np.minimum(variances, 1.0)
        self._scales, self.log_determinant = variances**-0.5, float(np.log(variances).sum())

    def apply(self, lines: Floats) -> Floats:
        out = lines.copy()
        for weight, later, earlier in self._terms:
            out[..., later] -= weight * lines[..., earlier]
        return out * self._scales

    def transposed(self, vector: Floats) -> Floats:
        scaled = vector * self._scales
        out = scaled.copy()
        for weight, later, earlier in self._terms:
            out[earlier] -= weight * scaled[later]
        return out
