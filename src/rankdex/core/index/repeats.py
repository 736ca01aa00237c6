"""A response that recurs exactly with its columns is one measurement written down again.

Terms that were chosen as if each copy were news would thread every row.
"""

import numpy as np

from rankdex.core.index.predictors import Predictors
from rankdex.core.problem import Floats
from rankdex.core.scores import weighted_quantiles

FEW_COPIES = 1.1  # real tables have some by chance, and so few change no choice
MOST_DESIGN_EFFECT = 4  # with counts more uneven than this, a few rows would leave all the others worth nothing
MOST_CATEGORIES = 3  # values of a number that stands for a category
TRIMMED_AT = 4  # times the median count, as is usual for a survey's weights


def counted_once(predictors: Predictors) -> Floats | None:
    """Weights under which a typical row counts once. None if it does already, or if the same columns recur with other
    responses, as in a table of categories."""
    response, weights = predictors.response, predictors.weights
    if response.exact_mass.max() <= 1:
        return None
    exact, key = ~response.blocks[response.level], predictors.key
    repeats, alike = _equal_mass(key + np.e * response.scores, weights), _equal_mass(key, weights)
    if not (weights * exact) @ repeats > (weights * exact) @ alike / 2:
        return None
    once, numbers = weights / repeats, predictors.knot_counts[predictors.is_line]
    if 2 * predictors.levels.max() > once.sum() and numbers.max(initial=0) <= MOST_CATEGORIES:
        return None  # only a factor tells the rows apart, so it sets the response, as in a price list
    if (weights @ repeats) * once.sum() > MOST_DESIGN_EFFECT * predictors.count**2:
        repeats = np.minimum(repeats, TRIMMED_AT * weighted_quantiles(repeats, once, np.array([0.5])))
        weights = once * repeats
    copies = np.average(repeats, weights=weights * exact)
    return weights / copies if copies > FEW_COPIES else None


def _equal_mass(keys: Floats, weights: Floats) -> Floats:
    """For each row, the total weight of those with its key."""
    order, labels = np.argsort(keys), np.empty(len(keys), dtype=np.int64)
    labels[order] = np.cumsum(np.diff(keys[order], prepend=-np.inf) > 1e-11)
    return np.bincount(labels, weights).astype(np.float64)[labels]
