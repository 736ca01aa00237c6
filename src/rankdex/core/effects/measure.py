"""Which prediction an effect moves, and which ratio the response's field reports."""

from typing import Literal

import numpy as np

from rankdex.core.arrays import Record
from rankdex.core.effects.round_numbers import roundest
from rankdex.core.errors import InputError
from rankdex.core.index.model import IndexModel
from rankdex.core.problem import Floats, Problem
from rankdex.core.scores import weighted_quantiles

LUMPY = 0.2  # from this share of rows at one value, the median moves in jumps, or not at all
FEW_VALUES = 20  # so does the median of a response with no more values than this, each of them repeated
MOST_HIDDEN = 0.1  # the share of rows whose median may lie beyond a ceiling, for medians still to be compared
LEAST_CHANCE = 1e-12  # keeps the logarithm of a chance finite


class Measure(Record):
    kind: Literal["median", "mean", "chance", "rate", "spread"]
    above: float | None = None  # a chance is that of a response above this value
    ratio: Literal["value", "odds", "rate", "hazard"] | None = None
    horizon: float | None = None  # for a censored response, the time at which chances are given

    def at(self, model: IndexModel, index: Floats) -> Floats:
        """The rows are the last axis. They are sorted, so that each look-up in the link starts where the last ended."""
        order, result = np.argsort(index[(0,) * (index.ndim - 1)]), np.empty(index.shape)
        flat = index[..., order].ravel()
        if self.kind == "mean":
            values = model.mean_at(flat)
        elif self.kind == "spread":
            values = np.diff(model.interval_at(flat, 0.9))[:, 0]
        elif self.kind == "chance" and model.outcomes is None:
            assert self.above is not None
            # An ordered response's levels are whole numbers, and the cut between two lies halfway.
            values = model.chance_above_at(flat, self.above + 0.5 * (self.ratio == "odds"))
        else:
            values = model.predict_at(flat)
        result[..., order] = values.reshape(index.shape)
        return result

    def log_ratio(self, before: Floats, after: Floats, weights: Floats) -> Floats:
        """Pooled over the rows, which are the last axis. Where all rows share one ratio, it is that ratio.

        Odds are pooled as by Mantel and Haenszel, and hazards by each row's chance of the event, so that rows whose
        outcome is nearly certain, and whose ratios the data say little about, count for little.
        """
        if self.ratio in ("odds", "hazard"):
            before, after = (np.clip(each, LEAST_CHANCE, 1 - LEAST_CHANCE) for each in (before, after))
        if self.ratio == "odds":
            before, after = before * (1 - after), after * (1 - before)
        elif self.ratio == "hazard":
            events_by_hazard = (2 - before - after) / np.log(before * after)
            before, after = np.log(before) * events_by_hazard, np.log(after) * events_by_hazard
        with np.errstate(divide="ignore", invalid="ignore"):
            logs = np.log((after @ weights) / (before @ weights))
        return np.where(np.isfinite(logs), logs, np.nan)


def choose_measure(problem: Problem, model: IndexModel, horizon: float | None, ordered: bool) -> Measure:
    """`problem` may be a sample of the rows. With a censored response, `horizon` None picks the default."""
    weights = problem.row_weights
    if problem.exposure is not None:
        return Measure(kind="rate", ratio="rate")
    if model.outcomes is not None:
        return Measure(kind="chance", above=model.outcomes[0], ratio="odds")
    if horizon is not None:
        return Measure(kind="chance", above=horizon, ratio="hazard", horizon=horizon)
    if model.shape == "spread":
        return Measure(kind="spread", ratio="value")
    values, level = np.unique(problem.y, return_inverse=True)
    shares = np.bincount(level, weights) / weights.sum()
    if ordered and len(values) > 1:
        middle = int(np.argmin(np.abs(np.cumsum(shares)[:-1] - 0.5)))
        return Measure(kind="chance", above=float(values[middle + 1] - 1), ratio="odds")
    ties = np.bincount(level, weights * ~problem.past_a_limit) / weights.sum()  # those rows share only a label
    if ties.max() >= LUMPY or len(values) <= FEW_VALUES < weights.sum() / 2:
        return Measure(kind="mean", ratio="value" if values[0] >= 0 else None)
    return Measure(kind="median", ratio="value" if values[0] > 0 else None)


def has_only_a_ceiling(problem: Problem, model: IndexModel) -> bool:
    """Whether censoring only hides the top of the scale, as in top-coded wages, and leaves most medians in view."""
    assert problem.censored is not None
    ceiling = problem.y.max()
    if (problem.y[problem.censored] < ceiling).any():
        return False
    return bool(np.average(model.predict(problem.x) >= ceiling, weights=problem.row_weights) < MOST_HIDDEN)


def default_horizon(problem: Problem) -> float | None:
    """A round time by which about half of the events have happened. None for a response that has no events."""
    if problem.censored is None or problem.limited or not problem.censored.any():
        return None
    seen = ~problem.censored
    return roundest(*weighted_quantiles(problem.y[seen], problem.row_weights[seen], np.array([0.35, 0.5, 0.65])))


def check_horizon(problem: Problem, horizon: float) -> None:
    if problem.censored is None:
        raise InputError("effects.horizon is for a censored response. Name its column with --event or --censored.")
    first, last = problem.y[~problem.censored].min(), problem.y.max()
    if not first <= horizon <= last:
        raise InputError(
            f"effects.horizon is {horizon:g}, but the table can only show chances between the first event, at "
            f"{first:g}, and the end of the follow-up, at {last:g}."
        )
