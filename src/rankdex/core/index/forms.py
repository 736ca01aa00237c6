"""Choose the scale, the noise and the knots of the link for a given index."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import ndtr, ndtri

from rankdex.core.index.likelihood import maximise
from rankdex.core.index.noise import TAILS
from rankdex.core.index.predictors import Predictors
from rankdex.core.index.response import Scale
from rankdex.core.index.spline import basis_at, spline_at
from rankdex.core.problem import Floats

CENTRE_KNOTS = (1, 2, 3, 5, 7, 9, 13, 17, 25)
SPREAD_KNOTS = (1, 2, 3, 5, 9)
CHOICES = (TAILS, CENTRE_KNOTS, SPREAD_KNOTS)
GRID = np.linspace(-1, 1, 49)  # every count of knots above takes evenly spaced points of this
INNER = slice(8, -8)  # the spread bends only here, since it could collapse on the few rows at either end
SPREAD_REACH = 0.5  # of that span, twice a normal index's. Carried on to far rows, the spread's slope would explode
LINK_PARAMETER = 2.5  # the log-likelihood that a knot, or a heavy tail, must earn
ROWS_A_PARAMETER = 4
TAIL_ROWS = 2  # more rows a parameter for each heavier tail, or the tail and an overfitted index feed each other
LARGE = 4000  # observations


class Complexity(NamedTuple):
    """A place in each of the `CHOICES`."""

    tail: int
    centre: int
    spread: int


LINE = Complexity(0, 1, 0)
BENT = Complexity(0, 4, 0)
FAN = Complexity(0, 1, 1)


@cache
def _neighbour(complexity: Complexity, axis: int, way: int) -> Complexity | None:
    moved = Complexity(*(place + way * (i == axis) for i, place in enumerate(complexity)))
    return moved if 0 <= moved[axis] < len(CHOICES[axis]) else None


class Limits(NamedTuple):
    rising: bool = True
    plain: bool = False  # a straight centre, one spread and the lightest tail


@dataclass(frozen=True)
class Curves:
    """The response given the index: a scale, a noise, and the centre and the log spread at their knots."""

    scale: Scale
    complexity: Complexity
    centre_knots: Floats
    centre: Floats
    spread_knots: Floats
    log_spread: Floats
    ends: tuple[float, float] = (-np.inf, np.inf)  # the spread is constant outside these values of the index

    @property
    def tail(self) -> int:
        return TAILS[self.complexity.tail]

    @property
    def parameters(self) -> int:
        """Besides the index's weights and its scale, and the level of the spread."""
        return len(self.centre) + len(self.log_spread) + (self.tail > 0) - 2 + self.scale.parameters

    def centre_at(self, index: Floats) -> Floats:
        """Two rows: the centre and its slope."""
        return spline_at(self.centre_knots, self.centre, index)

    def log_spread_at(self, index: Floats) -> Floats:
        return spline_at(self.spread_knots, self.log_spread, index.clip(*self.ends))

    def moved(self, mean: float, sd: float) -> "Curves":
        """The same link, for (index − mean) / sd."""
        centre, spread, ends = ((np.asarray(k) - mean) / sd for k in (self.centre_knots, self.spread_knots, self.ends))
        return Curves(self.scale, self.complexity, centre, self.centre, spread, self.log_spread, (ends[0], ends[1]))


@lru_cache
def _knot_ranks(count: float) -> Floats:
    """Just below and just above the ranks that would be evenly spaced in a normal index, one for each of `GRID`."""
    return count * ndtr(GRID * ndtri(1 - min(0.2, max(1.6 / count, 0.002)))) + np.array([[-1e-7], [1e-7]])


def _knot_places(ordered: Floats, cumulative: Floats) -> Floats:
    below, above = np.minimum(cumulative.searchsorted(_knot_ranks(cumulative[-1])), len(ordered) - 1)
    # The second term keeps knots apart where the index is tied.
    return 0.9 * (ordered[below] + ordered[above]) / 2 + 0.2 * GRID


def _thinned(places: Floats, size: int) -> Floats:
    return places[:: (len(places) - 1) // (size - 1)].copy() if size > 1 else places[[len(places) // 2]]


def _turns(values: list[float]) -> bool:
    return values != sorted(values, reverse=values[0] > values[-1])


class FormSearch:
    """Climbs from form to form on each scale, with the index held still. It has mean 0 and sd 1."""

    def __init__(
        self, predictors: Predictors, index: Floats, freedom: float, size: int, limits: Limits, share: float = 1.0
    ) -> None:
        """`freedom` counts the index's weights, and `size` the most observations to use.

        `share` is what a row is worth as evidence. Below 1 the rows are dependent, so this likelihood would mistake
        their drift for the index's effect: the centre then keeps the overall slope with which it starts.
        """
        self.predictors, self.freedom, self.limits, self.share = predictors, freedom, limits, share
        self.count = min(predictors.count, size)
        self.chosen = predictors.sample(size) if predictors.count > size else slice(None)
        self.weights = np.ones(size) if predictors.count > size else predictors.weights
        self.index = index[self.chosen]
        ordered, alike = np.sort(self.index), self.weights.min() == self.weights.max()
        self.places = _knot_places(ordered, (self.weights if alike else self.weights[self.index.argsort()]).cumsum())
        # With more knots than this, a curve could fit an index of few values whatever its weights.
        self._most_knots = max(2, int(np.count_nonzero(ordered[1:] - ordered[:-1] > 1e-9)) + 2 - max(round(freedom), 1))
        first, last = self.places[INNER][[0, -1]].tolist()
        reach = SPREAD_REACH * (last - first)
        self._ends = max(float(self.places[0]), first - reach), min(float(self.places[-1]), last + reach)
        self._centres: dict[int, tuple[Floats, Floats]] = {}
        self._spreads: dict[int, tuple[Floats, Floats]] = {}
        self._bases: dict[tuple[int, int], tuple[Floats, Floats, Floats]] = {}
        self._rows = {scale.name: scale.rows for scale in (predictors.response.normal, *predictors.response.scales)}
        if predictors.count > size:
            for name, rows in self._rows.items():
                self._rows[name] = rows._replace(
                    low=rows.low[self.chosen], high=rows.high[self.chosen], weights=self.weights
                )
        # Student's t with 8 degrees of freedom is all but the logistic, under which an odds ratio is constant.
        self._simplest = LINE._replace(tail=int(predictors.response.two_valued))
        self.tried: list[tuple[float, Curves]] = []
        self.best_turning = -np.inf  # the best score of a centre that was made to rise, before it was

    def best(self, scales: Sequence[Scale], start: Curves) -> tuple[Curves, list[Scale]]:
        """The best curves, and the scales that came near enough to try again with a better index."""
        results = [self._climb(scale, start) for scale in scales]
        score, curves = max(results, key=lambda result: result[0])
        if self.predictors.count > LARGE and self.predictors.response.exact_mass.any():
            # A slight misfit that the sample cannot see would let idle columns in on the whole table.
            wanted = int(np.searchsorted(CENTRE_KNOTS[:-1], (self.predictors.count * self.share) ** 0.18))
            finer = curves.complexity._replace(centre=wanted)
            if wanted > curves.complexity.centre > (curves.scale.name != "scores") and self._allowed(
                curves.scale, finer
            ):
                curves = self.fit(curves.scale, finer, curves)[1]
        return curves, [other.scale for near, other in results if near >= score - 10 - 0.05 * self.count]

    def fit(
        self, scale: Scale, complexity: Complexity, start: Curves, to_beat: float = -np.inf, free_slope: bool = False
    ) -> tuple[float, Curves]:
        """The curves of this form with the most likelihood, and that less their cost."""
        centre_knots, spread_knots, basis = self._basis(complexity)
        centre, log_spread = start.centre, start.log_spread
        if centre_knots is not start.centre_knots:
            centre = start.centre_at(centre_knots)[0]
        if spread_knots is not start.spread_knots:
            log_spread = np.interp(spread_knots, start.spread_knots, log_spread)
        theta, size, rows = np.concatenate([centre, log_spread]), len(centre), self._rows[scale.name]
        curves = Curves(scale, complexity, centre_knots, theta[:size], spread_knots, theta[size:], self._ends)
        holds_slope = self.share < 1 and not free_slope
        held = basis[:size] @ (self.weights * self.index) / self.count if holds_slope else np.zeros(size)
        offset, tail = self.offset(curves), curves.tail
        score = offset + maximise(basis, rows, tail, theta, held, 0.1 + 1e-4 * self.count, to_beat - offset)
        if self.limits.rising and _turns(curves.centre.tolist()):
            self.best_turning = max(self.best_turning, score)
            mass = np.abs(basis[:size]) @ self.weights + 1e-9
            trend = (mass * (centre_knots - mass @ centre_knots / mass.sum())) @ curves.centre
            theta[:size] = isotonic_regression(curves.centre, weights=mass, increasing=trend >= 0).x
            score = offset + maximise(basis, rows, tail, theta, held, np.inf, -np.inf)
        self.tried.append((score, curves))
        return score, curves

    def offset(self, curves: Curves) -> float:
        """What a score adds to the log-likelihood on the curves' own scale."""
        part = self.count / self.predictors.count
        parameters = self.freedom * part + curves.parameters
        crowding = parameters * (parameters + 1) / max(self.count - parameters - 1, 0.5)  # AICc's correction
        return curves.scale.log_jacobian * self.count - self.cost(curves) - crowding

    def cost(self, curves: Curves) -> float:
        estimated = curves.scale.parameters
        chosen = curves.parameters - 1 - estimated - (curves.complexity.tail == self._simplest.tail > 0)
        return LINK_PARAMETER * chosen / self.share + estimated

    def _basis(self, complexity: Complexity) -> tuple[Floats, Floats, Floats]:
        if (key := complexity[1:]) not in self._bases:
            if complexity.centre not in self._centres:
                knots = _thinned(self.places, CENTRE_KNOTS[complexity.centre])
                self._centres[complexity.centre] = knots, basis_at(knots, self.index)
            if complexity.spread not in self._spreads:
                knots = _thinned(self.places[INNER], SPREAD_KNOTS[complexity.spread])
                self._spreads[complexity.spread] = knots, basis_at(knots, self.index.clip(*self._ends))
            (centre, first), (spread, second) = self._centres[complexity.centre], self._spreads[complexity.spread]
            self._bases[key] = centre, spread, np.concatenate([first, second])
        return self._bases[key]

    def _allowed(self, scale: Scale, complexity: Complexity) -> bool:
        centre, spread = CENTRE_KNOTS[complexity.centre], SPREAD_KNOTS[complexity.spread]
        if not (centre if self.limits.rising else max(centre, spread)) > 1 or max(centre, spread) > self._most_knots:
            return False
        if complexity == self._simplest or self.limits.plain:
            return complexity == self._simplest
        if complexity.tail < self._simplest.tail or (spread > 1 and scale.rows.fixed_spread):
            return False
        parameters = self.freedom + centre + spread - 2
        # Heavy tails and a varying spread can both reward fitting a few rows exactly.
        needed = ROWS_A_PARAMETER * parameters * (1 + max(complexity.tail / 2, spread > 1))
        return self.predictors.count >= min(needed, (2 + TAIL_ROWS * complexity.tail) * parameters + 60)

    def _climb(self, scale: Scale, start: Curves) -> tuple[float, Curves]:
        # Where the rows cannot bear the start, give up its tail and spread, and then knots of its centre.
        simpler = [
            start.complexity,
            *(self._simplest._replace(centre=centre) for centre in range(start.complexity.centre, 0, -1)),
        ]
        first = next((each for each in simpler if self._allowed(scale, each)), self._simplest)
        score, curves = self.fit(scale, first, start)
        tried, moved = {first}, True
        while moved:
            moved = False
            for axis, way, patience in ((0, 1, 1), (1, 1, 2), (2, 1, 2), (0, -1, 1), (1, -1, 1), (2, -1, 1)):
                trial: Complexity | None = curves.complexity
                misses = 0
                while misses < patience:
                    if (trial := _neighbour(trial, axis, way)) is None:
                        break
                    misses += 1
                    if trial in tried or not self._allowed(scale, trial):
                        continue
                    tried.add(trial)
                    # The first heavy tail pays for all that follow, so it need only match the normal's likelihood.
                    slack = 2.0 if axis == 0 and curves.tail == 0 else 0.0
                    trial_score, trial_curves = self.fit(scale, trial, curves, score - slack)
                    if trial_score > score:
                        score, curves, misses, moved = trial_score, trial_curves, 0, True
                    elif trial_score > score - slack / 2:
                        misses = 0
        return score, curves
