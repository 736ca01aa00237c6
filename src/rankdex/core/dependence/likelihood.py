"""Restricted maximum likelihood for the parts of the noise, from the residuals' mean at each unit and time."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from rankdex.core.dependence import kalman
from rankdex.core.dependence.record import Dependence
from rankdex.core.problem import Floats, Ints

# The deviance that a part must gain to be kept: its 5% point when the part is absent, a variance being on its boundary.
UNIT_COST, SERIAL_COST = 2.7, 5.1
# White noise added to the residuals' variance of 1. Without it, a response that is constant within units would have an
# unbounded likelihood, and the differences between the units would count as that many more observations.
LEAST_WHITE = 1e-4
STEPS = (1.0, 0.5, 0.25, 0.125)  # in the logarithms of variances, which their standard errors seldom undercut
WIDEST_LOG = 20.0


class Point(NamedTuple):
    """Logarithms that the likelihood treats as nearly unrelated, even near a random walk. None is an absent part."""

    unit: float | None  # the unit's variance, over that of white noise plus one step of the series
    step: float | None  # the variance of one step of the series, over that of white noise
    memory: float | None  # in steps

    def variances(self) -> tuple[float, float, float, float]:
        """Unit, serial and white variances up to one factor, and the memory."""
        unit = 0.0 if self.unit is None else np.exp(self.unit)
        if self.step is None or self.memory is None:
            return unit, 0.0, 1.0, 1.0
        white, memory = 1 / (1 + np.exp(self.step)), np.exp(self.memory)
        return unit, white * np.exp(self.step) / -np.expm1(-2 / memory), white, memory

    @classmethod
    def of(cls, unit: float, serial: float, white: float, memory: float) -> "Point":
        step = serial * -np.expm1(-2 / memory)
        serial_logs = (np.log(step / white), np.log(memory)) if serial else (None, None)
        return cls(np.log(unit / (white + step)) if unit else None, *serial_logs)


INDEPENDENT = Point(None, None, None)


class Likelihood:
    """Of cells, each the rows of one unit at one time, sorted by both. Times are in typical steps."""

    def __init__(self, units: Ints, times: Floats, weights: Floats, means: Floats, within: float) -> None:
        """`within` is the weighted sum of squares about the cells' means. The residuals have variance 1."""
        self.gaps = gaps_between(units, times)
        self.roots, self.count, self.within = np.sqrt(weights), float(weights.sum()), within
        self.span = float(np.ptp(times))
        self.has_units = 1 < np.isinf(self.gaps).sum() < self.count
        self.has_steps = bool(np.isfinite(self.gaps).any())
        self._lines = np.array([self.roots * means, self.roots])
        self._whitened, self._order = np.empty_like(self._lines), np.arange(len(means))
        self._gains = np.empty((len(means), kalman.GAIN_COLUMNS))
        self._profile = cache(self._deviance_and_scale)

    def deviance(self, point: Point) -> float:
        return self._profile(point)[0]

    def best(self, start: Dependence | None = None) -> tuple[Dependence, float]:
        """The parts that earn their cost, and the deviance that they gain over independence."""
        points = [INDEPENDENT]
        if self.has_units:
            points.append(self._descend([Point(log, None, None) for log in (-6.0, -4.0, -2.0, 0.0, 2.0, 6.0)]))
        if self.has_steps:
            if start is not None and start.serial:
                starts = [Point.of(max(start.unit, 0.01) * self.has_units, start.serial, start.white, start.memory)]
            else:
                starts = self._serial_starts(points[-1].variances()[0])
            points.append(self._descend(starts))
            if self.has_units:
                points.append(self._descend([points[-1]._replace(unit=None)]))
        point = min(points, key=self._penalised)
        if point == INDEPENDENT:
            return Dependence(), 0.0
        (unit, serial, white, memory), (deviance, scale) = point.variances(), self._profile(point)
        found = Dependence(unit=unit * scale, serial=serial * scale, white=white * scale, memory=memory)
        return found, self.deviance(INDEPENDENT) - deviance

    def _penalised(self, point: Point) -> float:
        return self.deviance(point) + UNIT_COST * (point.unit is not None) + SERIAL_COST * (point.step is not None)

    def _serial_starts(self, unit: float) -> list[Point]:
        """The likelihood may peak at a short memory and again at a long one, so the starts span them all."""
        memories = np.geomspace(1, max(self.span, 2), 2 + int(np.log10(1 + self.span)))
        return [Point.of(unit, serial, 1.0, memory) for memory, serial in product(memories, (0.1, 1.0, 30.0))]

    def _descend(self, starts: Iterable[Point]) -> Point:
        """Compass search (Kolda, Lewis and Torczon 2003). Its fixed steps keep rounding from moving the answer."""
        point = min(starts, key=self.deviance)
        for step in STEPS:
            # A gain of 0.01 is no evidence, and a flat ridge offers such gains without end.
            while self.deviance(nearby := min(_around(point, step), key=self.deviance)) < self.deviance(point) - 0.01:
                point = nearby
        return point

    def _deviance_and_scale(self, point: Point) -> tuple[float, float]:
        """With the mean integrated out and the common factor of the variances at its best."""
        unit, serial, white, memory = point.variances()
        log_determinant = kalman.fill_gains(self.gaps, self.roots, unit, serial, white, memory, self._gains)
        kalman.innovations(self._gains, self.roots, self._order, self._lines, self._whitened)
        (squares, cross), (_, constant) = self._whitened @ self._whitened.T
        repeats, precision_roots = self.count - len(self.roots), self._gains[:, kalman.PRECISION_ROOT]
        added = LEAST_WHITE * (precision_roots @ precision_roots + max(repeats, 0) / white)
        scale = (max(squares - cross**2 / constant, 0) + self.within / white + added) / (self.count - 1)
        deviance = (self.count - 1) * np.log(scale) + log_determinant + repeats * np.log(white) + np.log(constant)
        return float(deviance), float(scale)


def gaps_between(units: Ints, times: Floats) -> Floats:
    """The time since the row before, or infinity where a unit starts."""
    return np.concatenate([[np.inf], np.where(units[1:] == units[:-1], np.diff(times), np.inf)])


def _around(point: Point, step: float) -> Sequence[Point]:
    return [
        Point(*point[:axis], min(max(log + move, -WIDEST_LOG), WIDEST_LOG), *point[axis + 1 :])  # type: ignore[call-arg]
        for axis, log in enumerate(point)
        if log is not None
        for move in (step, -step)
    ]
