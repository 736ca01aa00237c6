"""Effects and their intervals, from the model and its refits. Differences and log ratios are treated alike."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from rankdex.core.effects.counterfactual import Change, Counterfactual
from rankdex.core.effects.measure import Measure
from rankdex.core.effects.results import Comparison, Effect
from rankdex.core.index.fit import fit_index
from rankdex.core.index.linearise import Linearisation, linearise
from rankdex.core.index.model import IndexModel
from rankdex.core.problem import Floats, Problem
from rankdex.core.validation.intervals import Evidence, bonferroni_z, interval
from rankdex.core.validation.results import Adjustment, Refit, Validation
from rankdex.core.validation.stability import is_sure

REFIT_ROWS = 200  # a refit is compared with the model on the same rows, so few are enough to see how they differ
ONE_WAY = 0.9  # the share of all the movement that must go one way for an effect to have a sign


class Estimator:
    def __init__(
        self, problem: Problem, sample: Problem, model: IndexModel, validation: Validation, measure: Measure
    ) -> None:
        self.problem, self.sample, self.model = problem, sample, model
        self.validation, self.measure = validation, measure
        narrowed = model.narrowed()
        self._all_rows = Counterfactual(narrowed, model.selected, sample.x, sample.row_weights)
        self._x, self._weights = _spread_rows(sample, model)
        self._few_rows = Counterfactual(narrowed, model.selected, self._x, self._weights)

    def has(self, change: Change) -> bool:
        return bool(self._all_rows.moved_terms(change))

    def predictions(self, change: Change, values: Floats) -> Floats:
        rows = self._all_rows if change.given is None else self._few_rows  # a pair's grid is many points, drawn small
        return self.measure.at(rows.model, rows.index(change, values)) @ rows.weights

    def effects(self, change: Change, comparisons: list[Comparison]) -> list[Effect]:
        if not comparisons:
            return []
        starts, ends = np.array([(each.start, each.end) for each in comparisons], dtype=float).T
        before, after = self._before_and_after(self._all_rows, change, starts, ends)
        estimates = self._compared(self._all_rows, before, after)
        sizes = np.abs(after - before) @ self._all_rows.weights
        limits = self._limits(change, starts, ends, estimates)
        return [
            self._effect(comparison, estimates[:, place], limits[..., place], sizes[place])
            for place, comparison in enumerate(comparisons)
        ]

    def curve(self, change: Change, values: Floats, origin: int) -> tuple[Floats, Floats | None]:
        """The average predictions, and (2, values) limits for their differences from the one at the `origin`."""
        rows = self._all_rows
        each = self.measure.at(rows.model, rows.index(change, values))
        prediction = each @ rows.weights
        if not self.validation.resamples:
            return prediction, None
        estimates = self._compared(rows, each[origin], each)
        return prediction, self._limits(change, np.full(len(values), values[origin]), values, estimates)[:, 0]

    def left_out(self, comparison: Comparison) -> Effect:
        """No effect, with the interval that the column would get if it were forced in, stretched to hold none."""
        limits = np.full((2, 2), np.nan)
        if self.validation.resamples:
            forced = replace(self.problem, keep=self.problem.keep | (self.problem.groups == comparison.column))
            unrefitted = self.validation.model_copy(update={"refits": (), "adjustments": {}})
            other = Estimator(forced, self.sample, fit_index(forced), unrefitted, self.measure)
            change, limits = Change(comparison.column), np.zeros((2, 2))
            if other.has(change):
                starts, ends = np.array([[comparison.start], [comparison.end]], dtype=float)
                found = other._limits(change, starts, ends, other._estimates(other._all_rows, change, starts, ends))
                limits = np.array([np.minimum(found[0, :, 0], 0.0), np.maximum(found[1, :, 0], 0.0)])
        return self._effect(comparison, np.zeros(2), limits, 0.0)

    def _effect(self, comparison: Comparison, estimates: Floats, limits: Floats, size: float) -> Effect:
        with np.errstate(over="ignore"):
            ratios = np.exp([estimates[1], *limits[:, 1]]) if self.measure.ratio else np.full(3, np.nan)
        lower, upper, ratio, ratio_lower, ratio_upper = (
            float(each) if np.isfinite(each) else None for each in (*limits[:, 0], *ratios)
        )
        return Effect(
            **comparison.model_dump(),
            estimate=estimates[0],
            lower=lower,
            upper=upper,
            ratio=ratio,
            ratio_lower=ratio_lower,
            ratio_upper=ratio_upper,
            size=size,
            both_ways=bool(abs(estimates[0]) < (2 * ONE_WAY - 1) * size),
        )

    def _limits(self, change: Change, starts: Floats, ends: Floats, estimates: Floats) -> Floats:
        """(lower and upper, difference and log ratio, comparisons); NaN without resampling."""
        validation, column = self.validation, change.column
        if validation.frequency is None:
            return np.full((2, *estimates.shape), np.nan)
        centre = self._estimates(self._few_rows, change, starts, ends)
        holding = [(refit, rows) for refit, rows in self._refits if rows.moved_terms(change)]
        deviations = np.full((len(holding), *estimates.shape), np.nan)
        for deviation, (refit, rows) in zip(deviations, holding, strict=True):
            known = ~np.isin([starts, ends], refit.unseen.get(column, ())).any(axis=0)
            deviation[:, known] = (self._estimates(rows, change, starts, ends) - centre)[:, known]
        frequency = len(holding) / validation.resamples if change.cycle else validation.frequency[column]
        adjustment = validation.adjustments.get(column, Adjustment())
        errors = self._conditional_errors(change, starts, ends)
        sure = np.full(len(starts), is_sure(frequency, adjustment))
        if not change.cycle:  # whose peak and trough are picked from many
            # One level can be clear in a factor that, as a whole, the refits often do without.
            clear = np.abs(estimates[0]) > bonferroni_z(self.problem.x.shape[1]) * errors[0]
            sure |= self.problem.keep[column] | (clear & (not adjustment.doubtful))
        evidence = Evidence(
            deviations,
            np.array([refit.share for refit, _ in holding]),
            adjustment,
            sure=sure,
            freedom=validation.freedom,
            smoothed=column in self.model.curved and not change.cycle,
        )
        limits = interval(estimates, errors, evidence)
        return _agreeing(estimates, limits) if self.measure.ratio else limits

    def _conditional_errors(self, change: Change, starts: Floats, ends: Floats) -> Floats:
        """Given the terms and the link, by the delta method: from the errors of the index's change and of its level."""
        rows, linearised = self._few_rows, self._linearised
        errors = [linearised.error(rows.contrast(change, *each)) for each in zip(starts, ends, strict=True)]
        unfitted = sum(self._unfitted_variances(change.column, values) for values in (starts, ends))
        half = np.sqrt(np.square(errors) + unfitted)[:, None] / 2
        before, after = rows.index(change, starts), rows.index(change, ends)

        def moved(start_by: Floats, end_by: Floats) -> Floats:
            return self._compared(rows, *self.measure.at(rows.model, np.array([before + start_by, after + end_by])))

        level = 1 / np.sqrt(linearised.information.sum())
        return np.hypot(moved(-half, half) - moved(half, -half), moved(level, level) - moved(-level, -level)) / 2

    def _unfitted_variances(self, column: int, values: Floats) -> Floats:
        """A gap or a code with no term of its own is predicted as typical. Its rows show how far off that may be."""
        variances, linearised = np.zeros(len(values)), self._linearised
        if any(term.form == "gap" and column in term.columns for term in self.model.terms):
            return variances
        for place in np.flatnonzero(np.isnan(values) | np.isin(values, self.model.codes.get(column, ()))):
            rows = np.isclose(self.problem.x[:, column], values[place], rtol=0, atol=0, equal_nan=True)
            if information := linearised.information[rows].sum():
                variances[place] = 1 / information + (linearised.score[rows].sum() / information) ** 2
        return variances

    def _estimates(self, rows: Counterfactual, change: Change, starts: Floats, ends: Floats) -> Floats:
        return self._compared(rows, *self._before_and_after(rows, change, starts, ends))

    def _before_and_after(self, rows: Counterfactual, change: Change, starts: Floats, ends: Floats) -> Floats:
        values, place = np.unique(np.concatenate([starts, ends]), return_inverse=True)
        return self.measure.at(rows.model, rows.index(change, values))[place.reshape(2, -1)]

    def _compared(self, rows: Counterfactual, before: Floats, after: Floats) -> Floats:
        return np.array([(after - before) @ rows.weights, self.measure.log_ratio(before, after, rows.weights)])

    @cached_property
    def _linearised(self) -> Linearisation:
        return linearise(self.model, self.problem)

    @cached_property
    def _refits(self) -> list[tuple[Refit, Counterfactual]]:
        return [
            (refit, Counterfactual(refit.model, refit.columns, self._x, self._weights))
            for refit in self.validation.refits
            if refit.model is not None
        ]


def _agreeing(estimates: Floats, limits: Floats) -> Floats:
    """A difference and its ratio have one sign, so where either settles it, the other stops as far short of zero.

    They differ only for a large effect, whose error is lopsided on one of the two scales.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        nearest = (limits / estimates).min(axis=0)  # the limit on zero's side, as a share of the estimate
    moved = (nearest <= 0) & (nearest[::-1] > 0) & (estimates.prod(axis=0) > 0)
    return np.where(moved & [estimates > 0, estimates < 0], estimates * np.where(moved, nearest[::-1], 0.0), limits)


def _spread_rows(sample: Problem, model: IndexModel) -> tuple[Floats, Floats]:
    """Rows at even steps of weight along the index, and how many steps each stands for."""
    if len(sample.y) <= REFIT_ROWS:
        return sample.x, sample.row_weights
    order = np.argsort(model.index(sample.x), kind="stable")
    steps = (np.arange(REFIT_ROWS) + 0.5) / REFIT_ROWS * sample.count
    rows, counts = np.unique(order[np.searchsorted(np.cumsum(sample.row_weights[order]), steps)], return_counts=True)
    return sample.x[rows], counts.astype(float)
