"""The values of a column that are worth comparing and plotting."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from rankdex.core.effects.results import Cycle
from rankdex.core.effects.round_numbers import round_step, roundest, roundest_day, tidy
from rankdex.core.problem import Floats
from rankdex.core.scores import weighted_quantiles

MOST_LEVELS = 100  # of a factor, the commonest. No reader goes through more, and any other can be asked for
GRID_POINTS = 40  # a plotted curve looks smooth with so many
CUTS = np.array([0.05, 0.35, 0.65, 0.95])  # three stretches can show a rise, a bend and a fall
LEEWAY = 0.04  # the share of the rows by which a value may move in order to be round
PLOTTED = np.array([0.005, 0.995])  # beyond, a few rows would take most of the axis
COUNTED_STEPS = 25  # whole numbers with no more steps, such as rooms or years of school, are read one at a time
FEW_VALUES = 5  # a column with no more is a scale of grades, and a value between two of them means nothing
READABLE_DIGITS = 7
ONE_SD = np.array([0.16, 0.84])

_MONTHS = np.arange("2001-01", "2002-01", dtype="datetime64[M]").astype("datetime64[D]").astype(float)
_MONDAY = 4.0  # 5 January 1970
CYCLE_DAYS: dict[Cycle, tuple[Floats, Floats]] = {  # each value's number, and a day that stands for it
    "season": (np.arange(1.0, 13), _MONTHS + 14),
    "weekday": (np.arange(7.0), np.arange(_MONDAY, _MONDAY + 7, dtype=float)),
    "hour": (np.arange(24.0), np.arange(24) / 24),
}


def place_in_cycle(days: Floats, cycle: Cycle) -> Floats:
    if cycle == "season":
        return np.floor(days).astype("datetime64[D]").astype("datetime64[M]").astype(int) % 12 + 1.0
    if cycle == "weekday":
        return np.floor(days - _MONDAY) % 7
    return np.floor(np.round(days % 1 * 24, 6)) % 24


@dataclass(frozen=True)
class Values:
    """A column's distinct values in order, without gaps and far codes, and how many rows hold each."""

    distinct: Floats
    rows: Floats
    days: bool = False

    @classmethod
    def of(cls, values: Floats, weights: Floats, days: bool = False) -> "Values":
        known = ~np.isnan(values) & (weights > 0)
        distinct, place = np.unique(values[known], return_inverse=True)
        return cls(distinct, np.bincount(place, weights[known]).astype(float), days)

    @property
    def typical(self) -> float:
        return self.round_at(0.5)

    def quantiles(self, levels: Floats) -> Floats:
        """Always values that occur."""
        between = weighted_quantiles(self.distinct, self.rows, levels.clip(1e-9, 1 - 1e-9))
        return self.distinct[np.searchsorted(self.distinct, between, side="right") - 1]

    def round_at(self, level: float) -> float:
        low, near, high = self.quantiles(level + np.array([-LEEWAY, 0, LEEWAY]))
        if len(self.distinct) <= FEW_VALUES:
            return float(near)
        if low == high and float(f"{near:.{READABLE_DIGITS}g}") != near:  # many rows at one point of a plot's grid
            neighbours = np.searchsorted(self.distinct, near) + np.array([-1, 1])
            low, high = (self.distinct.take(neighbours, mode="clip") + near) / 2
        return self._roundest(low, near, high)

    def _roundest(self, low: float, near: float, high: float) -> float:
        return (roundest_day if self.days else roundest)(low, near, high)

    def commonest(self, most: int = MOST_LEVELS) -> Floats:
        return np.sort(self.distinct[np.argsort(-self.rows, kind="stable")[:most]])

    def step(self) -> tuple[float, float]:
        """Around the middle: to the next value that occurs, or a round step of about one robust standard deviation."""
        first, last = self.distinct[[0, -1]]
        whole = bool((self.distinct == self.distinct.round()).all())
        counted = whole and last - first <= COUNTED_STEPS * np.diff(self.distinct).min()
        if counted or len(self.distinct) <= FEW_VALUES:
            place = min(int(np.searchsorted(self.distinct, self.typical)), len(self.distinct) - 2)
            return float(self.distinct[place]), float(self.distinct[place + 1])
        step = max(round_step(float(np.ptp(self.quantiles(ONE_SD)) / 2 or (last - first) / 4), self.days), 1.0 * whole)
        middle = float(np.clip(self.quantiles(np.array([0.5]))[0] - step / 2, first, last - step))
        start = self._roundest(max(middle - step / 2, first), middle, min(middle + step / 2, last - step))
        start = float(round(start)) if whole else start
        return start, tidy(start + step)

    def stretches(self, bends: Sequence[float] = ()) -> list[tuple[float, float]]:
        """Successive parts of the range. Each of the `bends` takes the place of the nearest inner cut."""
        if len(self.distinct) <= FEW_VALUES:
            return list(pairwise(self.distinct.tolist()))
        cuts = {self.round_at(level) for level in CUTS}
        if len(cuts) < len(CUTS) - 1:  # most rows share one value
            evenly = Values(self.distinct, np.ones(len(self.distinct)), self.days)
            cuts = {self.typical, *(evenly.round_at(level) for level in CUTS)}
        first, *inner, last = sorted(cuts)
        for bend in bends:
            if first < bend < last and inner:
                del inner[np.abs(np.array(inner) - bend).argmin()]
        ends = [self.distinct[0]] * (min(bends, default=np.inf) <= first)
        ends += [self.distinct[-1]] * (max(bends, default=-np.inf) >= last)
        return list(pairwise(np.unique([first, *inner, last, *bends, *ends]).tolist()))

    def grid(self) -> Floats:
        """Points to plot: half of them follow the rows, and half fill the stretches where rows are few."""
        if len(self.distinct) <= GRID_POINTS:
            return self.distinct
        by_rows = self.quantiles(np.linspace(PLOTTED[0], PLOTTED[1], GRID_POINTS // 2))
        return np.union1d(by_rows, np.linspace(by_rows[0], by_rows[-1], GRID_POINTS // 2))

    def rows_near(self, grid: Floats) -> Floats:
        nearest = np.searchsorted(grid[:-1] / 2 + grid[1:] / 2, self.distinct)
        return np.bincount(nearest, self.rows, len(grid)).astype(float)

    def rows_at(self, values: Floats) -> Floats:
        place = np.searchsorted(self.distinct, values).clip(max=len(self.distinct) - 1)
        return np.where(self.distinct[place] == values, self.rows[place], 0.0)
