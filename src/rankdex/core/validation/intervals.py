"""95% intervals that allow for the selection of columns and shapes.

An interval starts from the larger of two standard errors: that of the refits, which choose their own columns, shapes
and link, and the model's own, which is steadier. Selection can still mislead in three ways:
- a column is in by luck, so its interval reaches zero unless most refits select it and it passes Bonferroni tests;
- a column that is left out lends its weight to its neighbours, so their intervals also span what they would be beside
  the likeliest of the missing columns;
- a weak column is left out, so it gets the interval that it would have if it were added, stretched to zero.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtrit

from rankdex.core.index.model import IndexModel
from rankdex.core.problem import Floats, Ints, Mask, Problem
from rankdex.core.validation.results import Adjustment, Refit
from rankdex.core.validation.stability import LEAST_REFITS, is_sure
from rankdex.core.validation.working import WorkingModel

UPPER_LEVEL = 0.975
LEAST_SPREAD_REFITS = 4  # the spread of fewer has so few degrees of freedom that it says nothing
SMOOTH = 2.0  # conditional standard errors, within which a refit's deviation is taken for sampling noise
SMOOTHING_BIAS = 1 / 4  # the squared bias of a curve that is best smoothed, as a share of its variance; refits share it
MISSING_Z = 2.0  # a column that was left out may belong if it would pass an ordinary test
MOST_MISSING = 10  # of those; in a wide table the rest pass by luck, and only add noise
ROWS_A_MISSING = 10  # nor more than one for so many spare rows


@dataclass(frozen=True)
class Evidence:
    """What is known about some estimates that concern one column."""

    deviations: Floats  # of each refit that holds the column, from the estimates; NaN where it has no estimate
    shares: Floats  # of the evidence, that those refits saw
    adjustment: Adjustment
    sure: Mask | bool  # the estimates are not there by luck
    freedom: float
    smoothed: bool = False  # the estimates are read from a curve


def interval(estimates: Floats, conditional_errors: Floats, evidence: Evidence) -> Floats:
    """(2, ...): the lower and the upper limits."""
    known = np.isfinite(evidence.deviations)
    count = np.maximum(known.sum(axis=0), 1)
    # A share s of a sample differs from the whole with (1 − s) / s times the variance of the whole. That holds for
    # smooth changes only: a jump to other columns or another shape is as long whatever the share.
    scales = np.sqrt(evidence.shares / (1 - evidence.shares)).reshape(-1, *[1] * estimates.ndim)
    sizes = np.abs(np.where(known, evidence.deviations, 0.0))
    smooth = np.fmin(sizes, SMOOTH * conditional_errors / scales)
    jumps = sizes - smooth
    if len(jumps) >= LEAST_REFITS:  # a 95% interval need not allow for what one refit alone does
        jumps = np.minimum(jumps, np.sort(jumps, axis=0)[-2])
    squares = ((scales * smooth + jumps) ** 2).sum(axis=0)
    by_refits = stdtrit(np.minimum(count, evidence.freedom), UPPER_LEVEL) * np.sqrt(squares / count)
    quantile = stdtrit(evidence.freedom, UPPER_LEVEL)
    reach = np.maximum(quantile * conditional_errors, np.where(count >= LEAST_SPREAD_REFITS, by_refits, 0.0))
    reach = reach * np.sqrt(1 + SMOOTHING_BIAS * evidence.smoothed)

    moved = estimates * evidence.adjustment.factor
    moved_reach = np.maximum(reach, quantile * np.hypot(conditional_errors, estimates * evidence.adjustment.error))
    ends = [estimates - reach, estimates + reach, moved - moved_reach, moved + moved_reach]
    ends.append(np.where(evidence.sure, estimates, 0.0))
    return np.array([np.min(ends, axis=0), np.max(ends, axis=0)])


def bonferroni_z(tests: Ints | int) -> Floats:
    return -ndtri((1 - UPPER_LEVEL) / tests)


def adjustments(working: WorkingModel) -> dict[int, Adjustment]:
    """How each selected column would fare beside the columns that have the most evidence among those left out."""
    alone, selected = working.added_alone, working.model.selected
    z = np.abs(alone.change) / np.where(alone.error > 0, alone.error, np.inf)
    z[np.isin(working.view.sources, selected)] = 0.0
    most = int(np.clip((working.problem.count - len(selected)) // ROWS_A_MISSING, 0, MOST_MISSING))
    missing = np.argsort(-z, kind="stable")[: min(most, np.count_nonzero(z > MISSING_Z))]
    without, beside = working.selected_beside(missing[:0]), working.selected_beside(missing)
    sizes = np.array([working.model.importance[column] or np.inf for column in selected.tolist()])
    factors = 1 + (beside.change - without.change) / sizes
    errors = np.sqrt(np.maximum(beside.error**2 - without.error**2, 0.0)) / sizes
    return {
        column: Adjustment(factor=factor, error=error, doubtful=doubtful)
        for column, factor, error, doubtful in zip(selected.tolist(), factors, errors, _doubtful(working), strict=True)
    }


def _doubtful(working: WorkingModel) -> list[bool]:
    """A column must pass a Bonferroni test over all the columns. Beside each one that it could be mistaken for, it
    must pass another over those, since it may be only the luckiest of them. A pair's columns are not tested alone."""
    z, model = working.z_statistics(), working.model
    bar = bonferroni_z(working.problem.x.shape[1])
    rivals = np.maximum((z < bar).sum(axis=1), 1)
    clear = (z[:, 0] > bar) & (z.min(axis=1) > bonferroni_z(rivals))
    return (~clear & ~np.isin(model.selected, model.pairs)).tolist()


def weight_intervals(
    working: WorkingModel,
    sample: Problem,
    refits: Sequence[Refit],
    frequency: Floats,
    adjusted: dict[int, Adjustment],
    freedom: float,
) -> Floats:
    """(2, entries of `standardized_coef`)."""
    model, alone = working.model, working.added_alone
    reach = stdtrit(freedom, UPPER_LEVEL) * alone.error
    ends = np.minimum(alone.change - reach, 0.0), np.maximum(alone.change + reach, 0.0)
    limits = np.array([working.view.spread(end) for end in ends])

    again = [(refit, _oriented_weights(refit, model, sample)) for refit in refits if len(refit.columns)]
    for column, error in zip(model.selected.tolist(), working.selected_beside(model.selected[:0]).error, strict=True):
        entries = model.sources == column
        estimates = model.standardized_coef[entries]
        holding = [(refit, weights[column]) for refit, weights in again if column in weights]
        evidence = Evidence(
            np.array([weights - estimates for _, weights in holding]).reshape(len(holding), len(estimates)),
            np.array([refit.share for refit, _ in holding]),
            adjusted[column],
            sure=bool(working.problem.keep[column] or is_sure(frequency[column], adjusted[column])),
            freedom=freedom,
        )
        # A standardised weight also varies with the sds that scale it. This is exact for independent normal columns.
        squares = np.minimum(estimates**2, model.strength**2)
        errors = np.sqrt(error**2 * (1 - squares) + squares * (model.strength**2 - squares) / working.problem.count)
        limits[:, entries] = interval(estimates, errors, evidence)
    return limits


def _oriented_weights(refit: Refit, model: IndexModel, sample: Problem) -> dict[int, Floats]:
    """By column. Unless both links rise, an index's sign is a convention, so it follows the whole table's."""
    assert refit.model is not None
    weights = refit.model.standardized_coef
    if not refit.model.shape == model.shape == "rising":
        both = refit.model.index(sample.x[:, refit.columns]), model.index(sample.x)
        weights = -weights if np.cov(*both, aweights=sample.weights, ddof=0)[0, 1] < 0 else weights
    by_column = {column: weights[refit.model.sources == place] for place, column in enumerate(refit.columns.tolist())}
    for column, levels in refit.unseen.items():
        by_column[column][slice(None) if 0 in levels else levels - 1] = np.nan
    return by_column
