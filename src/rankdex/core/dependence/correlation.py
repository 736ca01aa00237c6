"""The working correlation of the rows, by which a fit counts its evidence.

The noise is a unit's effect, plus an AR(1) process in time within the unit, plus a shock that a panel's units share in
each period, plus white noise. With S the covariance of the first three parts and W the rows' weights,
R = W^½ S W^½ + white·I. So R applies to rows that have been multiplied by the roots of their weights, a weight of 2
gives what the row twice gives, and a weight of 0 what its absence gives. A single series may also drift, and in an
evenly spaced one a few lags take up what AR(1) has left.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rankdex.core.dependence import kalman
from rankdex.core.dependence.lags import LAG_COST, Grid, LagFilter
from rankdex.core.dependence.likelihood import SERIAL_COST, UNIT_COST, Likelihood, gaps_between
from rankdex.core.dependence.record import Dependence
from rankdex.core.problem import Floats, Ints

# Three parameters need no more cells than this. They are taken in stretches, so that neighbours stay together.
MOST_CELLS, STRETCH = 6_000, 600
ROUNDING = 1e-20  # a variance of standardised residuals that is nothing else
DRIFT_TEST = 2.0  # χ²; lenient, since allowing for a drift that is not there costs one degree of freedom
DRIFT_COST = (
    16.0  # in deviance: more than a column's, so that a date's trend is preferred to a drift that predicts nothing
)
FEWEST_SHARING = 3  # units in a usual period, for its shock to be told from their own noise
MOST_PERIODS, MOST_PERIOD_WORK = 400, 20_000_000  # each period costs a pass over the rows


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
        return cls._sorted(
            np.zeros(len(given), dtype=np.int64) if units is None else units,
            np.zeros(len(given)) if times is None else np.asarray(times, dtype=np.float64),
        )

    @classmethod
    def _sorted(cls, units: Ints, times: Floats) -> "Layout":
        order = np.lexsort((times, units))
        opens = gaps_between(units[order], times[order]) > 0
        return cls(order, np.cumsum(opens) - 1, units[order[opens]], times[order[opens]])

    @cached_property
    def times(self) -> Floats:
        """Of the rows, from the middle of their span."""
        return (self.cell_times - self.cell_times.mean())[self._by_row(np.arange(len(self.cell_times)))]

    @cached_property
    def periods(self) -> Ints | None:
        """A label for each row's time, if the units were observed together."""
        times, labels = np.unique(self.cell_times, return_inverse=True)
        affordable = len(times) <= min(MOST_PERIODS, MOST_PERIOD_WORK // len(self.order))
        return self._by_row(labels) if affordable and 2 < len(times) <= len(labels) / FEWEST_SHARING else None

    def estimate(
        self, residual: Floats, weights: Floats | None = None, start: "Correlation | None" = None
    ) -> "Correlation":
        """From standardised residuals, not multiplied by their weights, whose mean and scale do not matter.

        R is scaled so that whitening keeps the residuals' variance. `start` is an estimate from similar residuals.
        """
        weights = np.ones(len(residual)) if weights is None else weights
        residual = np.where(weights > 0, residual, 0.0)
        found, _ = self.dependence(residual, weights, None if start is None else start.record)
        if slope := self._drift(residual, weights, found):
            whole, residual = _variance(residual, weights), residual - slope * self.times
            found = self.dependence(residual, weights)[0].scaled(max(_variance(residual, weights) / whole, ROUNDING))
            found = found.model_copy(update={"drift": slope**2 / whole})
        correlation = self.correlation(found, weights)
        if found.period or (grid := self.grid(weights)) is None:
            return correlation
        innovations, ones = correlation.whiten(np.array([weights * residual, weights]))
        lags = grid.estimate(innovations - ones * (ones @ innovations / (ones @ ones)))
        return correlation if lags is None else self.correlation(found.model_copy(update={"lags": lags}), weights)

    def grid(self, weights: Floats) -> Grid | None:
        """None unless the series are evenly spaced, with one observation at a time."""
        present = weights[self.order] > 0
        if (weights[self.order][present] != 1).any():
            return None
        cells = self.cells[present]
        return Grid.of(self.order[present], gaps_between(self.cell_units[cells], self.cell_times[cells]), len(weights))

    def dependence(
        self, residual: Floats, weights: Floats | None = None, start: Dependence | None = None
    ) -> tuple[Dependence, float]:
        """The parts of the noise, and the deviance that they gain over independence."""
        weights = np.ones(len(residual)) if weights is None else weights
        residual = np.where(weights > 0, residual, 0.0)
        if self.periods is None:
            return self._within_units(residual, weights, start)
        # Units are independent but for the shocks, so the periods' means show these whatever happens within a unit.
        units = self._by_row(self.cell_units)
        changes = residual - _means(units, residual, weights)[units]
        shocks, shocks_gain = self._by_period._within_units(changes, weights, None)
        if shocks.independent:
            return self._within_units(residual, weights, start)
        mass = shocks.unit * np.bincount(self.periods, weights)
        rest = residual - (_means(self.periods, changes, weights) * mass / (mass + shocks.white))[self.periods]
        found, gain = self._within_units(rest, weights, start)
        of_rest, of_changes = (_variance(each, weights) / _variance(residual, weights) for each in (rest, changes))
        return found.scaled(of_rest).model_copy(update={"period": of_changes * shocks.unit}), gain + shocks_gain

    def correlation(self, parts: Dependence, weights: Floats | None = None) -> "Correlation":
        """With known parts, as when a saved model's are applied to its table."""
        return Correlation(self, parts, np.ones(len(self.order)) if weights is None else weights)

    def _drift(self, residual: Floats, weights: Floats, parts: Dependence) -> float:
        """The slope in time of a single series, or 0 if it is unclear. Any column that drifts could stand for it."""
        if not parts.serial or self.cell_units[0] != self.cell_units[-1]:
            return 0.0
        lines = self.correlation(parts, weights).whiten(
            np.sqrt(weights) * [np.ones(len(weights)), self.times, residual]
        )
        times, rest = lines[1:] - np.outer(lines[1:] @ lines[0] / (lines[0] @ lines[0]), lines[0])
        explained = (times @ rest) ** 2 / (times @ times)
        return float(times @ rest / (times @ times)) if explained * weights.sum() > DRIFT_TEST * (rest @ rest) else 0.0

    @cached_property
    def _by_period(self) -> "Layout":
        assert self.periods is not None
        return self._sorted(self.periods, np.zeros(len(self.order)))

    def _by_row(self, by_cell: Ints) -> Ints:
        labels = np.empty_like(self.order)
        labels[self.order] = by_cell[self.cells]
        return labels

    def _within_units(self, residual: Floats, weights: Floats, start: Dependence | None) -> tuple[Dependence, float]:
        residual, weights = residual[self.order], weights[self.order]
        totals, means = np.bincount(self.cells, weights), _means(self.cells, residual, weights)
        within = np.bincount(self.cells, weights * (residual - means[self.cells]) ** 2)
        used = np.flatnonzero(totals)
        used = used[np.arange(len(used)) // STRETCH % (1 + len(used) // MOST_CELLS) == 0]
        totals, count = totals[used], totals[used].sum()
        if count < 3:
            return Dependence(), 0.0
        means = means[used] - totals @ means[used] / count
        variance = (totals @ means**2 + within[used].sum()) / (count - 1)
        if not variance > ROUNDING:
            return Dependence(), 0.0
        units, times = self.cell_units[used], self.cell_times[used]
        gaps = gaps_between(units, times)
        step = float(np.median(gaps[np.isfinite(gaps)])) if np.isfinite(gaps).any() else 1.0
        likelihood = Likelihood(units, times / step, totals, means / np.sqrt(variance), within[used].sum() / variance)
        found, gain = likelihood.best(start and start.model_copy(update={"memory": start.memory / step}))
        return found.model_copy(update={"memory": found.memory * step if found.serial else 1.0}), gain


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
        grid = parts.lags and layout.grid(weights)
        self._lags = LagFilter(grid, parts.lags, len(weights)) if grid and parts.lags else None
        self.log_determinant += self._lags.log_determinant if self._lags else 0.0
        self._periods = layout.periods if parts.period else None
        if self._periods is not None:
            # With G the filtered shocks, R⁻¹ gains the factor (I + GGᵀ)⁻¹, whose root is I − G·shrinkage·Gᵀ.
            self._loadings = np.sqrt(parts.period * weights)
            gram = [self._by_period(self._shocks(unit)) for unit in np.eye(self._periods.max() + 1)]
            values, vectors = np.linalg.eigh(gram)
            self._shrinkage = vectors / (1 + values + np.sqrt(1 + values)) @ vectors.T
            self.log_determinant += np.log1p(values).sum()
        self._drift = self._filtered(np.sqrt(parts.drift * weights) * layout.times) if parts.drift else None
        self.log_determinant += 0.0 if self._drift is None else np.log1p(self._drift @ self._drift)
        share = np.sum(self.whiten(np.sqrt(weights)) ** 2) / weights.sum()
        most = 2 / weights.sum() if parts.drift else 1.0  # a drifting series shows little more than its two ends
        self.record = parts.model_copy(update={"effective_share": float(min(share, most))})

    @property
    def independent(self) -> bool:
        return self.record.independent

    @property
    def effective_share(self) -> float:
        return self.record.effective_share

    @property
    def evidence(self) -> float:
        """The normal log-likelihood that the estimated residuals gain over independence, less the parts' costs."""
        parts = self.record
        cost = UNIT_COST * ((parts.unit > 0) + (parts.period > 0)) + SERIAL_COST * (parts.serial > 0)
        cost += DRIFT_COST * (parts.drift > 0)
        return -(self.log_determinant + cost + (LAG_COST * len(parts.lags.steps) if parts.lags else 0)) / 2

    def whiten(self, matrix: Floats) -> Floats:
        """L times each line of a (k, n) array, or times a vector, where LᵀL = R⁻¹. Always a new array."""
        if self.independent:
            return np.array(matrix, dtype=np.float64)
        return self._without_shocks(self._filtered(matrix))

    def solve(self, vector: Floats) -> Floats:
        """R⁻¹ times a vector."""
        whitened = self.whiten(vector)
        return whitened if self.independent else self._transposed(self._without_shocks(whitened))

    def _filtered(self, matrix: Floats) -> Floats:
        lines = np.require(np.atleast_2d(matrix), np.float64, ["C", "W"])  # one signature to compile
        out = np.empty_like(lines)
        kalman.innovations(self._gains, self._roots, self._order, lines, out)
        return (self._lags.apply(out) if self._lags else out).reshape(matrix.shape)

    def _transposed(self, vector: Floats) -> Floats:
        out = self._lags.transposed(vector) if self._lags else vector.copy()
        kalman.transposed_innovations(self._gains, self._roots, self._order, out)
        return out

    def _without_shocks(self, filtered: Floats) -> Floats:
        """In place."""
        for line in np.atleast_2d(filtered) if self._periods is not None else ():
            line -= self._shocks(self._shrinkage @ self._by_period(line))
        if self._drift is not None:  # the same, for a G of one column
            size = self._drift @ self._drift
            filtered -= np.multiply.outer(filtered @ self._drift / (1 + size + np.sqrt(1 + size)), self._drift)
        return filtered

    def _shocks(self, by_period: Floats) -> Floats:
        """G times a vector."""
        return self._filtered(self._loadings * by_period[self._periods])

    def _by_period(self, filtered: Floats) -> Floats:
        """Gᵀ times a vector."""
        assert self._periods is not None
        return np.bincount(self._periods, self._loadings * self._transposed(filtered)).astype(np.float64)


def _means(labels: Ints, values: Floats, weights: Floats) -> Floats:
    return np.bincount(labels, weights * values) / np.maximum(np.bincount(labels, weights), 1e-300)


def _variance(values: Floats, weights: Floats) -> float:
    return float(np.cov(values, aweights=weights, ddof=0))
