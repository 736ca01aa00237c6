"""Resamples and folds, as vectors of weights on a problem's rows. Rows that share noise stay together."""

import heapq
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from numpy.random import Generator

from rankdex.core.problem import Floats, Ints, Problem
from rankdex.core.validation.row_order import distinct_observations

MOST_EXACT_DRAWS = 10**9  # NumPy's limit for drawing without replacement
ENOUGH_UNITS = 10  # with fewer, blocks of time give a steadier spread, if there is a time
LEAST_CLUSTERS = 5  # with fewer, there are too few different subsamples to show a spread
# Blocks of time: long enough to hold neighbours together, and enough of them to estimate a spread.
BLOCK_TIMES, FEWEST_BLOCKS, MOST_BLOCKS = 6, 10, 30
LONG_SERIES = 20  # times for each unit. Beyond a study's usual visits, so that the units' future is what gets predicted
FIRST_TRAINING_SHARE = 0.5  # of the times; a fit to less would be a poor guide to the whole table's


class Split(NamedTuple):
    train: Floats
    held: Floats


@dataclass(frozen=True)
class Sampler:
    problem: Problem
    rows: Ints  # one row for each distinct observation, in an order that the data alone decide
    pieces: Ints  # how many times it can be drawn
    piece_weight: Floats  # 1, but for a fractional frequency or a sampling weight

    @classmethod
    def of(cls, problem: Problem) -> "Sampler":
        """Rows of weight 0 are never drawn."""
        rows, weights = distinct_observations(problem)
        pieces = np.ones(len(rows)) if problem.sampled else np.maximum(np.ceil(weights - 1e-9), 1)
        return cls(problem, rows, pieces.astype(np.int64), weights / pieces)

    @property
    def drawn_by(self) -> Literal["rows", "units", "blocks"]:
        units = _size(self._units)
        if units < ENOUGH_UNITS and _size(self._periods) >= LEAST_CLUSTERS:
            return "blocks"
        return "units" if units >= LEAST_CLUSTERS else "rows"

    @cached_property
    def held_out_by(self) -> Literal["rows", "units", "time"]:
        """A unit or a period that has a level of its own cannot be predicted from others, so it is not held out."""
        units, periods = _size(self._units), _size(self._periods)
        by_unit = units > 1 and not self._has_levels(self._units)
        by_time = periods > 1 and not self._has_levels(self._periods)
        if by_time and (not by_unit or min(periods, len(self.rows) / units) >= LONG_SERIES):
            return "time"
        return "units" if by_unit else "rows"

    @property
    def clusters(self) -> Ints | None:
        """For each of the problem's rows, the unit or block of time with which it is drawn. None if by rows."""
        if self._clusters is None:
            return None
        source = self.problem.units if self.drawn_by == "units" else self.problem.times
        assert source is not None
        values, first = np.unique(source[self.rows], return_index=True)
        return self._clusters[first][np.minimum(np.searchsorted(values, source), len(values) - 1)]

    @property
    def count(self) -> float:
        """How many independent things are drawn: clusters, or else observations."""
        return float(_size(self._clusters) or self.pieces @ self.piece_weight)

    def subsample(self, share: float, rng: Generator) -> Floats:
        """A share of the observations, or of the clusters, without replacement."""
        if self._clusters is None:
            return self._for_fitting(_draw(self.pieces, share, rng))
        chosen = _draw(np.ones(_size(self._clusters), dtype=np.int64), share, rng)
        return self._for_fitting(self.pieces * chosen[self._clusters])

    def folds(self, most: int, rng: Generator) -> list[Split]:
        """Each observation is held out once; but going forward in time, the earliest are only trained on."""
        if self.held_out_by == "time":
            assert self._periods is not None
            periods, count = self._periods, _size(self._periods)
            edges = np.unique(np.linspace(np.ceil(FIRST_TRAINING_SHARE * count), count, most + 1).round())
            return [
                self._split(self.pieces * (periods < start), self.pieces * ((start <= periods) & (periods < stop)))
                for start, stop in pairwise(edges)
            ]
        if self.held_out_by == "units":
            assert self._units is not None
            count = min(most, _size(self._units))
            fold = _balanced(np.bincount(self._units, self.pieces * self.piece_weight), count, rng)[self._units]
            held = [self.pieces * (fold == number) for number in range(count)]
        else:
            held, left = [], self.pieces
            for remaining in range(min(most, int(self.pieces.sum())), 0, -1):
                held.append(_draw(left, 1 / remaining, rng))
                left = left - held[-1]
        return [self._split(self.pieces - pieces, pieces) for pieces in held]

    def at_most(self, rows: int, rng: Generator) -> tuple[Problem, Ints]:
        """About so many distinct observations, copied in the data's own order, and their rows in the whole problem."""
        share, units = rows / len(self.rows), _size(self._units)
        if share >= 1:
            chosen = np.ones(len(self.rows), dtype=bool)
        elif self._units is not None and share * units >= MOST_BLOCKS:
            chosen = _draw(np.ones(units, dtype=np.int64), share, rng)[self._units] > 0
        else:
            chosen = _draw(np.ones_like(self.pieces), share, rng) > 0
        weights = self._as_evidence(self.pieces[chosen] * self.piece_weight[chosen])
        part = replace(self.problem.rows(self.rows[chosen]), weights=None if (weights == 1).all() else weights)
        return replace(part, units=None if self._units is None else _renumbered(self._units[chosen])), self.rows[chosen]

    @cached_property
    def _units(self) -> Ints | None:
        return None if self.problem.units is None else _renumbered(self.problem.units[self.rows])

    @cached_property
    def _periods(self) -> Ints | None:
        return None if self.problem.times is None else np.unique(self.problem.times[self.rows], return_inverse=True)[1]

    @cached_property
    def _clusters(self) -> Ints | None:
        if self.drawn_by != "blocks" or self._periods is None:
            return self._units if self.drawn_by == "units" else None
        periods = _size(self._periods)
        return self._periods * min(periods, np.clip(periods // BLOCK_TIMES, FEWEST_BLOCKS, MOST_BLOCKS)) // periods

    def _has_levels(self, labels: Ints | None) -> bool:
        """Whether a factor has one level for each of the labels."""
        assert labels is not None
        x, first = self.problem.x, self.rows[np.unique(labels, return_index=True)[1]]
        for column in np.flatnonzero(self.problem.level_counts >= len(first)):
            values = x[first, column]
            if len(np.unique(values)) == len(first) and (x[self.rows, column] == values[labels]).all():
                return True
        return False

    def _split(self, train: Ints, held: Ints) -> Split:
        return Split(self._for_fitting(train), self._on_rows(held * self.piece_weight))

    def _for_fitting(self, pieces: Ints) -> Floats:
        return self._on_rows(self._as_evidence(pieces * self.piece_weight))

    def _as_evidence(self, weights: Floats) -> Floats:
        """Sampling weights add up to Kish's effective size of the rows that are left."""
        return weights * (weights.sum() / (weights @ weights)) if self.problem.sampled and weights.any() else weights

    def _on_rows(self, values: Floats) -> Floats:
        weights = np.zeros(len(self.problem.y))
        weights[self.rows] = values
        return weights


def _size(labels: Ints | None) -> int:
    return 0 if labels is None else int(labels.max()) + 1


def _draw(pieces: Ints, share: float, rng: Generator) -> Ints:
    total = int(pieces.sum())
    if total >= MOST_EXACT_DRAWS:
        return rng.binomial(pieces, share)
    method = "count" if total < 4 * len(pieces) else "marginals"
    return rng.multivariate_hypergeometric(pieces, max(1, round(share * total)), method=method)  # type: ignore[arg-type]


def _balanced(sizes: np.ndarray, count: int, rng: Generator) -> Ints:
    """A fold for each unit: the largest goes first, each to the lightest fold."""
    sizes, shuffled = sizes.round(9), rng.permutation(len(sizes))
    loads, fold = [(0.0, number) for number in range(count)], np.empty(len(sizes), dtype=np.int64)
    for unit in shuffled[np.argsort(-sizes[shuffled], kind="stable")]:
        load, fold[unit] = loads[0]
        heapq.heapreplace(loads, (load + sizes[unit], int(fold[unit])))
    return fold


def _renumbered(labels: Ints) -> Ints:
    """Labels 0, 1, ... in order of first appearance."""
    _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse]
