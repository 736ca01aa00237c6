"""A response as scores that depend only on its order."""

from typing import Literal

import numpy as np

from rankdex.core.errors import InputError
from rankdex.core.problem import Floats, Ints, Mask

Ties = Literal["average", "max"]


def rank_bounds(y: Floats, weights: Floats | None = None, censored: Mask | None = None) -> tuple[Floats, Floats]:
    """The stretch of the distribution function, from F(y−) to F(y), that each row occupies.

    With censoring F is the Kaplan-Meier estimate, and a censored row occupies everything from F(y) to 1.
    """
    level, steps = distribution(y, weights, censored)
    lower, upper = steps[level], steps[1:][level]
    if censored is None:
        return lower, upper
    return np.where(censored, upper, lower), np.where(censored, 1.0, upper)


def rank_scores(
    y: Floats, weights: Floats | None = None, censored: Mask | None = None, ties: str = "average"
) -> Floats:
    """The centred F_n(y). Tied rows get their mid-rank, or with `ties="max"` their highest rank.

    A censored row gets the mean score of the responses above it.
    """
    if ties not in ("average", "max"):
        raise InputError(f'ties must be "average" or "max", not {ties!r}.')
    level, steps = distribution(y, weights, censored)
    by_level = (steps[:-1] + steps[1:]) / 2 if ties == "average" else steps[1:]
    scores = by_level[level]
    if censored is not None:
        left_over = 1 - steps[-1]  # the share that lies beyond the last response seen
        totals = np.append((np.diff(steps) * by_level)[1:], left_over * (1 - left_over / 2 if ties == "average" else 1))
        scores[censored] = np.cumsum(totals[::-1])[::-1][level[censored]] / (1 - steps[level[censored] + 1])
    return _centred(scores, weights)


def normal_scores(y: Floats, weights: Floats | None = None, censored: Mask | None = None) -> Floats:
    """The mean of a standard normal variable over each row's `rank_bounds`, centred."""
    return _centred(normal_means(*rank_bounds(y, weights, censored)), weights)


def normal_means(lower: Floats, upper: Floats) -> Floats:
    """The mean of a standard normal variable between two of its quantile levels."""
    from scipy.special import ndtri

    fall = np.exp(-(ndtri(lower) ** 2) / 2) - np.exp(-(ndtri(upper) ** 2) / 2)
    width = upper - lower
    narrow = width < 1e-9  # the difference would be rounding error, and the midpoint is as good
    scores = fall / (np.sqrt(2 * np.pi) * np.where(narrow, 1.0, width))
    scores[narrow] = ndtri(np.clip((lower + upper)[narrow] / 2, 1e-15, 1 - 1e-15))
    return scores


def distribution(y: Floats, weights: Floats | None, censored: Mask | None) -> tuple[Ints, Floats]:
    """Each row's place among the distinct responses, and F just below each of those, then at the last."""
    order = np.argsort(y)
    ordered = y[order]
    level = np.empty(len(y), dtype=np.int64)
    level[order[0]] = 0
    level[order[1:]] = np.cumsum(ordered[1:] != ordered[:-1])
    mass = np.bincount(level, weights)
    steps = np.zeros(len(mass) + 1)
    if censored is None or not censored.any():
        np.cumsum(mass, out=steps[1:])
        return level, steps / steps[-1]
    events = np.bincount(level, np.where(censored, 0.0, 1.0 if weights is None else weights))
    steps[1:] = 1 - np.cumprod(1 - events / np.cumsum(mass[::-1])[::-1])
    return level, steps


def weighted_quantiles(values: Floats, weights: Floats, levels: Floats) -> Floats:
    """The quantiles of the rows as if repeated. Between two values it is their midpoint, so negation commutes."""
    order = np.argsort(values)
    mass = np.cumsum(weights[order])
    below, above = (order[np.searchsorted(mass, mass[-1] * levels * nudge)] for nudge in (1 - 1e-12, 1 + 1e-12))
    return values[below] / 2 + values[above] / 2


def _centred(scores: Floats, weights: Floats | None) -> Floats:
    return scores - (scores.sum() / len(scores) if weights is None else weights @ scores / weights.sum())
