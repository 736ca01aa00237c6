"""How well predictions order the rows, and how well chances match what happened."""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtri

from rankdex.core.problem import Floats, Ints, Mask
from rankdex.core.scores import distribution, weighted_quantiles
from rankdex.core.validation.results import CalibrationBin, RiskGroup

CALIBRATION_BINS = 10  # deciles, as is usual
ROWS_A_BIN = 20  # with fewer, a bin's observed share is mostly noise
RISK_GROUPS = 3  # high, middle and low: more curves would cross by chance
TIMES = 60  # at which survival curves are drawn
LEAST_AT_RISK = 0.05  # the share of a group still followed, below which its Kaplan-Meier curve is not drawn


def ordered_pairs(y: Floats, censored: Mask | None, prediction: Floats, weights: Floats) -> tuple[float, float]:
    """The weight of the pairs that the prediction puts in the right order, with a tie as half, and of all the pairs
    whose order is known. Their ratio is Harrell's concordance, which for two values is the AUC."""
    censored = np.zeros(len(y), dtype=bool) if censored is None else censored
    # A row censored at the time of an event outlasts it.
    time = 2 * np.unique(y, return_inverse=True)[1] + censored
    rank, events = np.unique(prediction, return_inverse=True)[1], weights * ~censored
    pairs = events @ (weights.sum() - np.cumsum(np.bincount(time, weights))[time])
    right, wrong = (_rising_pairs(time, each, events, weights) for each in (rank, rank.max() - rank))
    return float((pairs + right - wrong) / 2), float(pairs)


def _rising_pairs(time: Ints, rank: Ints, first: Floats, second: Floats) -> float:
    """Σ first[i]·second[j] over the pairs in which j has the greater time and rank.

    Each pair is counted at the highest bit in which its ranks differ, which takes log n sorts in place of n² steps.
    """
    order = np.lexsort((-rank, time))
    rank, first, second, total = rank[order], first[order], second[order], 0.0
    for bit in range(int(rank.max()).bit_length()):
        order = np.argsort(rank >> (bit + 1), kind="stable")
        prefix, high = rank[order] >> (bit + 1), (rank[order] >> bit) & 1
        before = np.concatenate([[0.0], np.cumsum(first[order] * (1 - high))])
        total += (second[order] * high) @ (before[:-1] - before[np.searchsorted(prefix, prefix)])
    return total


def calibration(outcome: Floats, chance: Floats, weights: Floats) -> tuple[CalibrationBin, ...]:
    bins, z = [], ndtri(0.975)
    for rows in _groups(chance, weights, int(np.clip(weights.sum() // ROWS_A_BIN, 1, CALIBRATION_BINS))):
        count = weights[rows].sum()
        predicted, observed = (weights[rows] @ each[rows] / count for each in (chance, outcome))
        # Wilson's interval, which stays within 0 and 1 and has a width when nothing happened.
        middle = (observed * count + z * z / 2) / (count + z * z)
        reach = z * np.sqrt(max(count * observed * (1 - observed), 0.0) + z * z / 4) / (count + z * z)
        lower, upper = np.clip([middle - reach, middle + reach], [0, observed], [observed, 1])
        bins.append(CalibrationBin(predicted=predicted, observed=observed, lower=lower, upper=upper, rows=count))
    return tuple(bins)


def risk_groups(
    y: Floats, censored: Mask, weights: Floats, chance_above: Callable[[float], Floats]
) -> tuple[RiskGroup, ...]:
    """`chance_above` gives each row's predicted chance of passing a time."""
    middle = np.array([0.5])
    typical = weighted_quantiles(y[~censored], weights[~censored], middle)[0] if not censored.all() else y.min()
    groups = []
    for rows in _groups(chance_above(typical), weights, RISK_GROUPS):
        own, mass = y[rows], weights[rows]
        last = weighted_quantiles(own, mass, np.array([1 - LEAST_AT_RISK]))[0]
        times = np.linspace(min(y.min(), 0.0), last, TIMES)
        steps = distribution(own, mass, censored[rows])[1]
        groups.append(
            RiskGroup(
                rows=mass.sum(),
                times=times,
                predicted=np.array([mass @ chance_above(time)[rows] for time in times]) / mass.sum(),
                kaplan_meier=1 - steps[np.searchsorted(np.unique(own), times, side="right")],
            )
        )
    return tuple(groups)


def _groups(values: Floats, weights: Floats, count: int) -> list[Mask]:
    """Up to `count` groups of equal weight, from the lowest values up. Equal values stay together."""
    group = np.searchsorted(weighted_quantiles(values, weights, np.arange(1, count) / count), values)
    return [group == each for each in np.unique(group)]
