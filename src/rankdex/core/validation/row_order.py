"""The distinct observations, in an order that the data alone decide.

A seed then picks the same observations however the table's rows and columns are ordered, scaled or signed, and whether
a repeated observation is written as several rows or as a frequency.
"""

from itertools import pairwise

import numpy as np

from rankdex.core.problem import BY_ROW, Floats, Ints, Mask, Problem
from rankdex.core.scores import rank_scores

SAME_KEY = 1e-11  # above the rounding error of a key, and below the gaps between the keys of different rows
CELLS_AT_ONCE = 2**22


def distinct_observations(problem: Problem) -> tuple[Ints, Floats]:
    """One row for each observation of positive weight, by rising response, and the total weight of its repeats.

    Rows with sampling weights are different observations even when they are equal.
    """
    weights = np.ones(len(problem.y)) if problem.weights is None else problem.weights
    order = np.argsort(problem.y)
    order = order[weights[order] > 0]
    if (tied := np.diff(problem.y[order]) == 0).any():
        key = _keys(problem, weights)
        order = order[np.lexsort((key[order], problem.y[order]))]
        order, repeats = _settle(problem, order, tied & (np.diff(key[order]) < SAME_KEY))
        if not problem.sampled:
            opens = np.flatnonzero(np.concatenate([[True], ~repeats]))
            return order[opens], np.add.reduceat(weights[order], opens)
    return order, weights[order]


def _keys(problem: Problem, weights: Floats) -> Floats:
    """Each standardised column times its covariance with the response's ranks, summed: no order or unit matters."""
    shares = weights / weights.sum()
    # A sine is neither odd nor even here, so a column that is symmetric about the median still gets a weight.
    target = shares * np.sin(1 + 3 * rank_scores(problem.y, weights))
    key, step = np.zeros(len(shares)), 1 + CELLS_AT_ONCE // len(shares)
    for start in range(0, problem.x.shape[1], step):
        block = problem.x[:, start : start + step]
        if (gaps := np.isnan(block)).any():
            key += _weighted_sum(gaps.astype(np.float64), shares, target)
            present = np.where(gaps, 0.0, block)
            block = np.where(gaps, shares @ present / np.maximum(shares @ ~gaps, 1e-300), block)
        key += _weighted_sum(block, shares, target)
    if problem.units is not None:
        sizes = np.maximum(np.bincount(problem.units, shares), 1e-300)
        key += (np.bincount(problem.units, target * (2 + np.sin(key))) / sizes)[problem.units]
    return key


def _weighted_sum(block: Floats, shares: Floats, target: Floats) -> Floats:
    centred = block - block[np.argmax(shares > 0)]  # first by a cell, so that a constant column is exactly 0
    centred -= shares @ centred
    return centred @ (target @ centred / np.maximum(np.einsum("i,ij,ij->j", shares, centred, centred), 1e-300))


def _settle(problem: Problem, order: Ints, close: Mask) -> tuple[Ints, Mask]:
    """Order different rows that have one key, as in a balanced design, by their own values; and mark the repeats."""
    names = [name for name in BY_ROW if name != "weights" or problem.sampled]
    parts = [values.reshape(len(values), -1) for name in names if (values := getattr(problem, name)) is not None]
    repeats = _equal_neighbours(parts, order, close)
    if (close & ~repeats).any():
        runs = np.concatenate([[0], np.cumsum(~close)])
        places = np.flatnonzero(np.isin(runs, runs[1:][close & ~repeats]))
        rows = order[places]
        order[places] = rows[np.lexsort([*(line for part in parts[::-1] for line in part[rows].T), runs[places]])]
        repeats = _equal_neighbours(parts, order, close)
    return order, repeats


def _equal_neighbours(parts: list[np.ndarray], order: Ints, close: Mask) -> Mask:
    equal, places = close.copy(), np.flatnonzero(close)
    step = 1 + CELLS_AT_ONCE // parts[0].shape[1]
    for start, stop in pairwise(range(0, len(places) + step, step)):
        some = places[start:stop]
        for part in parts:
            first, second = part[order[some]], part[order[some + 1]]
            equal[some] &= ((first == second) | ((first != first) & (second != second))).all(axis=1)
    return equal
