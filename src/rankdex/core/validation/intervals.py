"""95% intervals for the standardised weights that allow for the selection.

A selection can mislead in three ways, and each widens the interval:
- a column is in by luck: its interval reaches zero unless most resamples select it and it passes a Bonferroni test;
- a weak column is left out: it gets the interval that it would have if it were added, as well as zero;
- a column that is left out lends its weight to its neighbours: they also get the interval that they would have
  beside the likeliest of the missing columns.
"""

from typing import Any

import numpy as np
from scipy.special import stdtrit

from rankdex.core.problem import Floats, Ints
from rankdex.core.validation.resample import SHARE
from rankdex.core.validation.tangent import Extension, Tangent

SURE = 0.8  # the selection frequency from which an interval may exclude zero
RIVAL = 0.1  # the selection frequency from which a column that was left out may belong
MOST_RIVALS = 10
LEAST_DRAWS = 5


def frequencies(draws: list[dict[str, Any]], groups: Ints) -> Floats:
    """For each group, the share of the resamples that select it."""
    chosen = [np.unique(groups[np.array(draw["columns"], dtype=np.int64)]) for draw in draws]
    return np.bincount(np.concatenate(chosen), minlength=groups.max() + 1) / len(draws)


def intervals(tangent: Tangent, draws: list[dict[str, Any]], clusters: int = 0) -> tuple[Floats, Floats]:
    """`clusters` is how many there are, if the resamples drew whole clusters."""
    problem, estimate, selected = tangent.problem, tangent.model.standardized_coef, tangent.model.selected
    frequency = frequencies(draws, problem.groups)[problem.groups]
    narrow = tangent.extend(selected)
    broad = tangent.extend(np.concatenate([selected, _rivals(narrow, frequency, selected, problem.count)]))
    freedom = max(clusters - 1 if clusters else problem.count - len(selected) - 1, 1)

    columns = np.array([column for draw in draws for column in draw["columns"]], dtype=np.int64)
    weights = np.array([weight for draw in draws for weight in draw["weights"]])
    resampled = {column: weights[columns == column] for column in selected}
    errors = {
        column: _resampled_error(again - estimate[column])
        for column, again in resampled.items()
        if len(again) >= LEAST_DRAWS
    }
    # The tangent takes rows to be independent. The selected columns show how much clusters add to its errors.
    ratios = [error / narrow.error[column] for column, error in errors.items() if clusters and narrow.error[column]]
    inflation = max(float(np.median(ratios)), 1.0) if ratios else 1.0

    reach = stdtrit(freedom, 0.975) * inflation * broad.error
    lower, upper = np.minimum(broad.change - reach, 0.0), np.maximum(broad.change + reach, 0.0)
    luck = stdtrit(freedom, 1 - 0.025 / len(estimate))  # what the luckiest idle column seldom reaches
    for column, again in resampled.items():
        weight = estimate[column]
        clear = problem.keep[column] or abs(weight) > luck * min(narrow.error[column], errors.get(column, np.inf))
        ends = [weight if clear and frequency[column] >= SURE else 0.0]
        if column in errors:
            error, quantile = errors[column], stdtrit(1 / (1 / freedom + 1 / len(again)), 0.975)
            ends += np.quantile(again, [0.025, 0.975]).tolist()
        else:
            error, quantile = inflation * narrow.error[column], stdtrit(freedom, 0.975)
        moved = weight + broad.change[column] - narrow.change[column]
        moved_error = np.sqrt(error**2 + max(broad.error[column] ** 2 - narrow.error[column] ** 2, 0.0))
        for side in (-quantile, quantile):
            ends += [weight + side * error, moved + side * moved_error]
        lower[column], upper[column] = min(ends), max(ends)
    return lower, upper


def _resampled_error(gaps: Floats) -> float:
    """A weight's standard error, from how its resamples differ from it.

    Jumps to another selection are clipped: they go one way, and the resamples' own quantiles allow for them.
    """
    clipped = np.minimum(np.abs(gaps), 4.5 * np.median(np.abs(gaps)))  # three standard deviations
    # A share s of a sample differs from the whole with (1 − s) / s times the variance of the whole.
    return float(np.sqrt(np.mean(clipped**2) * SHARE / (1 - SHARE)))


def _rivals(narrow: Extension, frequency: Floats, selected: Ints, count: float) -> Ints:
    """The columns left out that resamples often select, then those with the most evidence."""
    evidence = np.abs(narrow.change) / (narrow.error + 1e-150)
    priority = np.where((frequency >= RIVAL) & (evidence > 1.5), 100 * (1 + frequency), 0.0) + evidence
    priority[selected] = 0.0
    best = np.argsort(-priority, kind="stable")[: int(min(MOST_RIVALS, (count - len(selected)) / 10))]
    return best[priority[best] > 2]
