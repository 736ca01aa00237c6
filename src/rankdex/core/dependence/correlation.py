"""The working correlation of the rows, by which a fit counts its evidence.

The noise is a unit's effect, plus an AR(1) process in time within the unit, plus white noise. With S the covariance of
the first two parts and W the rows' weights, R = W^½ S W^½ + white·I. So R applies to rows that have been multiplied by
the roots of their weights, a weight of 2 gives what the row twice gives, and a weight of 0 what its absence gives.
"""

from dataclasses import dataclass

import numpy as np

from rankdex.core.dependence import kalman
from rankdex.core.dependence.likelihood import Likelihood, gaps_between
from rankdex.core.dependence.record import Dependence
from rankdex.core.problem import Floats, Ints

# Three parameters need no more cells than this. They are taken in stretches, so that neighbours stay together.
MOST_CELLS, STRETCH = 20_000, 2_000


@dataclass(frozen=True)
class Layout:
    """The rows sorted into cells, each of one unit at one time. With no units, all the rows are one series."""

    order: Ints
    cells: Ints  # of the sorted rows
    cell_units: Ints
    cell_times: Floats

    @classmethod
    def of(cls, units: Ints | None, times: Floats | None) -> "Layout | None":
        given = units if times is None else times
        if given is None:
            return None
        units = np.zeros(len(given), dtype=np.int64) if units is None else units
        times = np.zeros(len(given)) if times is None else np.asarray(times, dtype=np.float64)
        order = np.lexsort((times, units))
        opens = gaps_between(units[order], times[order]) > 0
        return cls(order, np.cumsum(opens) - 1, units[order[opens]], times[order[opens]])

    def estimate(
        self, residual: Floats, weights: Floats | None = None, start: "Correlation | None" = None
    ) -> "Correlation":
        """From standardised residuals, not multiplied by their weights, whose mean and scale do not matter.

        R is scaled so that whitening keeps the residuals' variance. `start` is an estimate from similar residuals.
        """
        found, _ = self.dependence(residual, weights, None if start is None else start.record)
        return self.correlation(found, weights)

    def dependence(
        self, residual: Floats, weights: Floats | None = None, start: Dependence | None = None
    ) -> tuple[Dependence, float]:
        """The parts of the noise, and the deviance that they gain over independence."""
        weights = np.ones(len(residual)) if weights is None else weights[self.order]
        residual = np.where(weights > 0, residual[self.order], 0.0)
        totals = np.bincount(self.cells, weights)
        means = np.bincount(self.cells, weights * residual) / np.where(totals > 0, totals, 1.0)
        within = np.bincount(self.cells, weights * (residual - means[self.cells]) ** 2)
        used = np.flatnonzero(totals)
        used = used[np.arange(len(used)) // STRETCH % (1 + len(used) // MOST_CELLS) == 0]
        totals, count = totals[used], totals[used].sum()
        if count < 3:
            return Dependence(), 0.0
        means = means[used] - totals @ means[used] / count
        variance = (totals @ means**2 + within[used].sum()) / (count - 1)
        if not variance > 0:
            return Dependence(), 0.0
        units, times = self.cell_units[used], self.cell_times[used]
        gaps = gaps_between(units, times)
        step = float(np.median(gaps[np.isfinite(gaps)])) if np.isfinite(gaps).any() else 1.0
        likelihood = Likelihood(units, times / step, totals, means / np.sqrt(variance), within[used].sum() / variance)
        found, gain = likelihood.best(start and start.model_copy(update={"memory": start.memory / step}))
        return found.model_copy(update={"memory": found.memory * step if found.serial else 1.0}), gain

    def correlation(self, parts: Dependence, weights: Floats | None = None) -> "Correlation":
        """With known parts, as when a saved model's are applied to its table."""
        return Correlation(self, parts, np.ones(len(self.order)) if weights is None else weights)


class Correlation:
    """R, as a filter. Every array is in the problem's own order of rows."""

    def __init__(self, layout: Layout, parts: Dependence, weights: Floats) -> None:
        self.record, self.log_determinant = parts, 0.0
        if parts.independent:
            return
        self._order, self._roots = layout.order, np.sqrt(weights[layout.order], dtype=np.float64)
        self._gains = np.empty((len(weights), kalman.GAIN_COLUMNS))
        gaps = gaps_between(layout.cell_units[layout.cells], layout.cell_times[layout.cells])
        variances = parts.unit, parts.serial, parts.white, parts.memory
        self.log_determinant = kalman.fill_gains(gaps, self._roots, *variances, self._gains)
        self.log_determinant += (weights.sum() - len(weights)) * np.log(parts.white)  # as of the rows repeated
        share = np.sum(self.whiten(np.sqrt(weights)) ** 2) / weights.sum()
        self.record = parts.model_copy(update={"effective_share": min(float(share), 1.0)})

    @property
    def independent(self) -> bool:
        return self.record.independent

    @property
    def effective_share(self) -> float:
        return self.record.effective_share

    def whiten(self, matrix: Floats) -> Floats:
        """L times each line of a (k, n) array, or times a vector, where LᵀL = R⁻¹. Always a new array."""
        if self.independent:
            return np.array(matrix, dtype=np.float64)
        lines = np.require(np.atleast_2d(matrix), np.float64, ["C", "W"])  # one signature to compile
        out = np.empty_like(lines)
        kalman.innovations(self._gains, self._roots, self._order, lines, out)
        return out.reshape(matrix.shape)

    def solve(self, vector: Floats) -> Floats:
        """R⁻¹ times a vector."""
        out = self.whiten(vector)
        if not self.independent:
            kalman.transposed_innovations(self._gains, self._roots, self._order, out)
        return out
