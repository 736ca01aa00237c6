"""The observations in an order that the data alone decide, and random shares of them.

A seed then picks the same observations however the table's rows and columns are ordered, scaled or signed, and
whether a repeated observation is written as several rows or as a weight.
"""

import heapq
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from rankdex.core.problem import Floats, Ints, Mask, Problem
from rankdex.core.rank_ols import rank_moments

SAME_KEY = 1e-11
MOST_EXACT_DRAWS = 10**9  # NumPy's limit for drawing without replacement


@dataclass(frozen=True)
class Pool:
    table: Problem
    rows: Ints  # one row of the table for each distinct observation
    pieces: Ints  # how many times it can be drawn
    piece_weight: Floats  # 1, but for a fractional weight
    clusters: Ints | None  # observations with one label are drawn together

    @classmethod
    def of(cls, problem: Problem, clusters: Ints | None = None) -> "Pool":
        order, is_new = _canonical_order(problem, clusters)
        weights = np.bincount(np.cumsum(is_new) - 1, None if problem.weights is None else problem.weights[order])
        pieces = np.maximum(np.ceil(weights - 1e-9), 1).astype(np.int64)
        rows = order[is_new]
        return cls(problem, rows, pieces, weights / pieces, None if clusters is None else _renumbered(clusters[rows]))

    @property
    def weights(self) -> Floats:
        return self.pieces * self.piece_weight

    @property
    def cluster_count(self) -> int:
        return 0 if self.clusters is None else int(self.clusters.max()) + 1

    def problem(self) -> Problem:
        """The observations as a problem of their own, with a copy of their part of x."""
        weights = self.weights
        x = self.table.x
        return replace(
            self.table,
            x=x.T.take(self.rows, axis=1).T if x.flags.f_contiguous else x[self.rows],
            y=self.table.y[self.rows],
            weights=None if (weights == 1).all() else weights,
            censored=None if self.table.censored is None else self.table.censored[self.rows],
        )

    def take(self, pieces: Ints) -> "Pool":
        used = pieces > 0
        clusters = None if self.clusters is None else _renumbered(self.clusters[used])
        return Pool(self.table, self.rows[used], pieces[used], self.piece_weight[used], clusters)

    def with_at_least(self, clusters: int) -> "Pool":
        """This pool if it has so many clusters, and otherwise its observations one by one."""
        return self if self.cluster_count >= clusters else replace(self, clusters=None)

    def sample(self, share: float, rng: Generator) -> "Pool":
        """A share of the observations, or of the clusters, without replacement."""
        if self.clusters is None:
            return self.take(_draw(self.pieces, share, rng))
        return self.take(self.pieces * _draw(np.ones(self.cluster_count, dtype=np.int64), share, rng)[self.clusters])

    def at_most(self, rows: int, rng: Generator) -> "Pool":
        """A sample of about so many rows, or the whole pool if it is no larger."""
        if len(self.rows) <= rows:
            return self
        return self.take(self.pieces * _draw(np.ones_like(self.pieces), rows / len(self.rows), rng))

    def folds(self, most: int, rng: Generator) -> list[tuple["Pool", "Pool"]]:
        """(training, held-out) pairs, in which each observation is held out once."""
        if self.clusters is None:
            held, left = [], self.pieces
            for remaining in range(min(most, int(self.pieces.sum())), 0, -1):
                held.append(_draw(left, 1 / remaining, rng))
                left = left - held[-1]
        else:
            count = min(most, self.cluster_count)
            fold = _balanced(np.bincount(self.clusters, self.weights).astype(float), count, rng)[self.clusters]
            held = [self.pieces * (fold == number) for number in range(count)]
        return [(self.take(self.pieces - pieces), self.take(pieces)) for pieces in held]


def _draw(pieces: Ints, share: float, rng: Generator) -> Ints:
    total = int(pieces.sum())
    if total >= MOST_EXACT_DRAWS:
        return rng.binomial(pieces, share)
    method = "count" if total < 4 * len(pieces) else "marginals"
    return rng.multivariate_hypergeometric(pieces, max(1, round(share * total)), method=method)  # type: ignore[arg-type]


def _balanced(sizes: Floats, count: int, rng: Generator) -> Ints:
    """A fold for each cluster: the largest goes first, each to the lightest fold."""
    shuffled = rng.permutation(len(sizes))
    loads, fold = [(0.0, number) for number in range(count)], np.empty(len(sizes), dtype=np.int64)
    for cluster in shuffled[np.argsort(-sizes[shuffled], kind="stable")]:
        load, fold[cluster] = loads[0]
        heapq.heapreplace(loads, (load + sizes[cluster], int(fold[cluster])))
    return fold


def _renumbered(labels: Ints) -> Ints:
    """Labels 0, 1, ... in order of first appearance."""
    _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse]


def _canonical_order(problem: Problem, clusters: Ints | None) -> tuple[Ints, Mask]:
    """The rows by their keys, and which of them differ from the one before."""
    key = _keys(problem, clusters)
    order = np.argsort(key)
    close = np.diff(key[order]) < SAME_KEY
    sides = [side for side in (problem.y, problem.censored, clusters) if side is not None]
    same = _repeats(problem.x, sides, order, close)
    if (close & ~same).any():
        # Different rows with one key, as in a balanced design: their own values settle the order.
        runs = np.concatenate([[0], np.cumsum(~close)])
        places = np.flatnonzero(np.isin(runs, runs[1:][close & ~same]))
        rows = order[places]
        order[places] = rows[np.lexsort([*problem.x[rows].T, *(side[rows] for side in sides), runs[places]])]
        same = _repeats(problem.x, sides, order, close)
    return order, np.concatenate([[True], ~same])


def _keys(problem: Problem, clusters: Ints | None) -> Floats:
    """A number for each row, got by passing the ranks back and forth between the rows and the columns.

    Each step is a sum or an odd function, so no order or unit matters, and negating y only negates the keys.
    """
    moments = rank_moments(problem, with_gram=False)
    key = 3 * moments.z
    for _ in range(3):
        pull = moments.correlate(np.sin(2 * key))
        key = np.sin(key) + moments.combine(pull) / np.sqrt(pull @ pull + 1e-4)
    if clusters is not None:
        labels = np.unique(clusters, return_inverse=True)[1]
        key += (np.bincount(labels, moments.shares * np.sin(key)) / np.bincount(labels, moments.shares))[labels]
    return -key if moments.shares @ np.sin(3 * key) < -SAME_KEY else key


def _repeats(x: Floats, sides: list[np.ndarray], order: Ints, close: Mask) -> Mask:
    """Among neighbours whose keys are close, those that are equal in every value."""
    same, places = np.zeros_like(close), np.flatnonzero(close)
    step = 1 + 2**20 // x.shape[1]
    for start, stop in pairwise(range(0, len(places) + step, step)):
        first, second = order[places[start:stop]], order[places[start:stop] + 1]
        equal = [(x[first] == x[second]).all(axis=1), *(side[first] == side[second] for side in sides)]
        same[places[start:stop]] = np.all(equal, axis=0)
    return same
