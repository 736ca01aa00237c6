"""Choose the scale, the noise and the knots of both curves for a given index."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from rankdex.core.problem import Floats
from rankdex.core.vector_index.candidate import Arena, Curves
from rankdex.core.vector_index.likelihood import Columns, Form, maximise
from rankdex.core.vector_index.noise import TAILS
from rankdex.core.vector_index.response import Scale
from rankdex.core.vector_index.spline import spline_at
from rankdex.core.vector_index.stepwise import selection_cost

SAMPLE = 4000  # observations that are enough to choose a form
CENTRE_KNOTS = (1, 2, 3, 5, 7, 9, 13, 17, 25)
SPREAD_KNOTS = (1, 2, 3, 5, 9)
LADDERS = (TAILS, CENTRE_KNOTS, SPREAD_KNOTS)
GRID = np.linspace(-1, 1, 49)  # every count of knots above takes evenly spaced points of this
INNER = slice(8, -8)  # the spread bends only here, since it could collapse on the few rows at either end
ROWS_A_PARAMETER = 4


class Rung(NamedTuple):
    """A place on each of the `LADDERS`."""

    tail: int
    centre: int
    spread: int


LINE = Rung(0, 1, 0)
CURVE = Rung(0, 4, 0)
FAN = Rung(0, 1, 1)


def rung_of(curves: Curves) -> Rung:
    centre, spread = CENTRE_KNOTS.index(len(curves.centre)), SPREAD_KNOTS.index(len(curves.log_spread))
    return Rung(TAILS.index(curves.form.tail), centre, spread)


def _knot_places(ordered: Floats, cumulative: Floats) -> Floats:
    """Quantiles of the sorted index that would be evenly spaced if it were normal, one for each point of `GRID`."""
    count = cumulative[-1]
    targets = count * ndtr(GRID * ndtri(1 - min(0.2, max(1.6 / count, 0.002))))
    below, above = np.minimum(np.searchsorted(cumulative, [targets - 1e-7, targets + 1e-7]), len(ordered) - 1)
    # The second term keeps knots apart where the index is tied.
    return 0.9 * (ordered[below] + ordered[above]) / 2 + 0.2 * GRID


def _thinned(places: Floats, size: int) -> Floats:
    return places[:: (len(places) - 1) // (size - 1)].copy() if size > 1 else places[[len(places) // 2]]


def _as_column(index: Floats) -> Columns:
    cells = index.view()
    cells.flags.writeable = False
    return Columns(cells, 1, np.zeros(1, dtype=np.int64), np.zeros(1), np.ones(1))


class FormSearch:
    """Climbs from form to form on each scale, with the index held still."""

    def __init__(self, arena: Arena, index: Floats, columns: int, strictness: float = 1.0) -> None:
        """`columns` counts the index's weights, and `strictness` multiplies the cost of a form."""
        self.arena, self.columns, self.strictness = arena, columns, strictness
        self.chosen, self.weights = arena.response.sample(index, SAMPLE)
        self.count = min(arena.count, SAMPLE)
        self.index = index[self.chosen]
        order = np.argsort(self.index)
        self.places = _knot_places(self.index[order], np.cumsum(self.weights[order]))
        # With more knots than this, a curve could fit an index of few values whatever its weights.
        self._most_knots = max(2, int(np.count_nonzero(np.diff(self.index[order]) > 1e-9)) + 2 - max(columns, 1))
        self.tried: list[tuple[float, Curves]] = []
        self._view = _as_column(self.index)
        self._by_row = np.empty((2, len(self.index)))

    def best(self, scales: Sequence[Scale], start: Rung) -> tuple[Curves, Rung, list[Scale]]:
        """The best curves, their rung, and the scales that came near enough to try again with a better index."""
        results = [self._climb(scale, start) for scale in scales]
        score, curves, rung = max(results, key=lambda result: result[0])
        if self.count < self.arena.count:
            # A slight misfit that the sample cannot see would let idle columns in on the whole table.
            wanted = int(np.searchsorted(CENTRE_KNOTS[:-1], self.arena.count**0.18))
            finer = rung._replace(centre=wanted)
            if wanted > rung.centre > (curves.scale.name != "scores") and self._allowed(curves.scale, finer):
                curves = self.fit(curves.scale, finer, curves)[1]
        return curves, rung, [other.scale for near, other, _ in results if near > score - 10 - 0.05 * self.count]

    def fit(
        self, scale: Scale, rung: Rung, start: Curves | None = None, to_beat: float = -np.inf
    ) -> tuple[float, Curves]:
        form = self._form(rung)
        first_spread = 1 + len(form.centre_knots)
        theta = np.zeros(first_spread + len(form.spread_knots))
        theta[0] = 1.0
        if start is not None:
            theta[1:first_spread] = spline_at(start.form.centre_knots, start.centre, form.centre_knots)
            theta[first_spread:] = np.interp(form.spread_knots, start.form.spread_knots, start.log_spread)
        elif scale.rows.fixed_spread:
            theta[-1] = -0.7
        curves = Curves(scale, form, theta[1:first_spread], theta[first_spread:])
        rows = scale.rows
        if self.count < self.arena.count:
            rows = rows._replace(low=rows.low[self.chosen], high=rows.high[self.chosen], weights=self.weights)
        crowding = selection_cost(0, 0, self.columns + curves.parameters, 0, float(self.count))
        cost = self.strictness * self.arena.link_cost(curves, self.count / self.arena.count) + crowding
        offset = scale.log_jacobian * self.count - cost
        score = offset + maximise(
            self._view, rows, form, theta, self._by_row, 0.1 + 1e-4 * self.count, to_beat - offset
        )
        self.tried.append((score, curves))
        return score, curves

    def gain_on_scores(self, rung: Rung, index: Floats) -> float:
        """What the index adds to the normal likelihood of all the rows' scores, whatever scale and noise fit best."""
        scale, form = self.arena.response.normal, self._form(Rung(0, max(rung.centre, 2), rung.spread))
        theta = np.zeros(1 + len(form.centre_knots) + len(form.spread_knots))
        theta[0] = 1.0
        value = maximise(
            _as_column(index),
            scale.rows,
            form,
            theta,
            np.empty((2, len(index))),
            0.1 + 1e-4 * self.arena.count,
            -np.inf,
        )
        return value - self.arena.without_index(scale, 0)

    def _form(self, rung: Rung) -> Form:
        centre = _thinned(self.places, CENTRE_KNOTS[rung.centre])
        spread = _thinned(self.places[INNER], SPREAD_KNOTS[rung.spread])
        return Form(centre, spread, TAILS[rung.tail], float(self.places[0]), float(self.places[-1]))

    def _allowed(self, scale: Scale, rung: Rung) -> bool:
        if min(rung) < 0 or any(place >= len(ladder) for place, ladder in zip(rung, LADDERS, strict=True)):
            return False
        centre, spread = CENTRE_KNOTS[rung.centre], SPREAD_KNOTS[rung.spread]
        if not 1 < max(centre, spread) <= self._most_knots or (spread > 1 and scale.rows.fixed_spread):
            return False
        parameters = self.columns + centre + spread - 2
        # Heavy tails and a varying spread can both reward fitting a few rows exactly.
        needed = ROWS_A_PARAMETER * parameters * (1 + max(rung.tail / 2, spread > 1))
        return rung == LINE or self.arena.count / self.arena.copies >= min(needed, 2 * parameters + 60 + 30 * rung.tail)

    def _climb(self, scale: Scale, start: Rung) -> tuple[float, Curves, Rung]:
        # Where the rows cannot bear the start, give up its tail and spread, and then knots of its centre.
        simpler = [start, *(Rung(0, centre, 0) for centre in range(start.centre, 0, -1))]
        rung = next((rung for rung in simpler if self._allowed(scale, rung)), LINE)
        score, curves = self.fit(scale, rung)
        tried = {rung}
        moved = True
        while moved:
            moved = False
            for axis, way, patience in ((0, 1, 1), (1, 1, 2), (2, 1, 2), (0, -1, 1), (1, -1, 1), (2, -1, 1)):
                trial, misses = rung, 0
                while misses < patience:
                    trial = Rung(*(place + way * (i == axis) for i, place in enumerate(trial)))
                    misses += 1
                    if trial in tried or not self._allowed(scale, trial):
                        continue
                    tried.add(trial)
                    # The first heavy tail pays for all that follow, so it need only match the normal's likelihood.
                    slack = 2.0 if axis == 0 and rung.tail == 0 else 0.0
                    trial_score, trial_curves = self.fit(scale, trial, curves, score - slack)
                    if trial_score > score:
                        score, curves, rung, misses, moved = trial_score, trial_curves, trial, 0, True
                    elif trial_score > score - slack / 2:
                        misses = 0
        return score, curves, rung
