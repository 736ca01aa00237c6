"""Backward elimination by separated cross-validation, after Kong and Xia (2007)."""

import numpy as np

from rankdex.core.fits import Fit
from rankdex.core.problem import Floats, Problem
from rankdex.core.rivals.mave import TRIAL_ITERATIONS, refine, search
from rankdex.core.rivals.scaled import check_size, column_cost, scale
from rankdex.core.rivals.smoother import smooth

FEW_COLUMNS = 12
TRIMMED = 0.02  # of the rows at each end of the index, where leaving one out means extrapolating


def separated_cv(problem: Problem) -> Fit:
    """Drop the column of least weight and refit MAVE, down to one column.

    The search may end wherever that column clearly predicts beside the index of the others. Among many columns the
    index is overfitted and this also happens by chance, so the BIC-type score chooses among those places.
    """
    check_size(problem, "SeparatedCV")
    scaled = scale(problem, "SeparatedCV")
    x, y = scaled.x, scaled.y
    n, p = x.shape
    price = column_cost(n, p)
    active, found = np.arange(p), search(x, y)
    stops = []
    while len(active) > 1 and not scaled.keep[active].all():
        weakest = int(np.where(scaled.keep[active], np.inf, np.abs(found.direction)).argmin())
        others = np.arange(len(active)) != weakest
        rest, start = x[:, others], found.direction[others]
        gains = np.subtract(*leave_one_out_errors(rest @ start, x[:, weakest], y))
        # A column that gains z² error variances has a paired t statistic of z/2, even where the noise is uneven,
        # and the best of p idle columns gains about 2 log p.
        if 2 * gains.sum() > np.sqrt(2 * np.log(p) * len(gains)) * gains.std():
            stops.append((found.smooth.score(y, price * len(active)), active, found.direction))
        # With many columns left, one step follows so small a change.
        steps = 1 if len(active) > FEW_COLUMNS else TRIAL_ITERATIONS
        x, active, found = rest, active[others], refine(rest, y, start if start.any() else start + 1, steps)
    stops.append((found.smooth.score(y, price * len(active)), active, found.direction))
    _, active, start = min(stops, key=lambda stop: stop[0])
    found, direction = refine(scaled.x[:, active], y, start), np.zeros(p)
    direction[active] = found.direction
    return scaled.fit(direction, converged=found.converged)


def leave_one_out_errors(index: Floats, column: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Squared errors of local lines in the index alone, and of local planes in the index and the column."""
    lines = smooth(index, y)
    # The column joins through what the local line leaves of it (Frisch and Waugh), so no second kernel is needed.
    level, slope = (part[:, 0] for part in lines.lines(column[:, None]))
    mean, mean_y, square, product = np.array([column, y, column * column, column * y]) @ lines.weights.T
    variance = square - mean**2 - slope**2 * lines.spread + len(y) ** -2.0
    effect = (product - mean * mean_y - slope * lines.slope * lines.spread) / variance
    novel = column - lines.at_rows(level)
    residual, free = y - lines.at_rows(lines.level), 1 - lines.leverage()
    residual_beside = residual - lines.at_rows(effect) * novel
    free_beside = free - lines.at_rows(lines.own_weight / variance) * novel**2

    ordered, cut = np.sort(index), int(TRIMMED * len(y))
    inner = (index >= ordered[cut]) & (index <= ordered[-1 - cut])
    without, beside = (np.array([residual, residual_beside]) / np.maximum([free, free_beside], 0.05)) ** 2
    return without[inner], beside[inner]
