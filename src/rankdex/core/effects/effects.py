"""An effect is the average, over the table's rows, of the change in the prediction when one column is changed."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from rankdex.core.effects.comparisons import CYCLE_DAYS, Values, place_in_cycle
from rankdex.core.effects.counterfactual import CYCLES, Change
from rankdex.core.effects.estimation import Estimator
from rankdex.core.effects.measure import check_horizon, choose_measure, default_horizon, has_only_a_ceiling
from rankdex.core.effects.results import Comparison, Cycle, Effect, EffectCurve, Kind, PairGrid
from rankdex.core.errors import InputError
from rankdex.core.index.model import IndexModel
from rankdex.core.problem import Problem
from rankdex.core.validation.results import Validation

PAIR_LINES = np.array([0.1, 0.5, 0.9])  # the quantiles of a pair's second column: low, middle and high
PAIR_LEVELS = 4  # more lines than this cannot be told apart in a small plot
PAIR_POINTS = 12


class Effects:
    def __init__(
        self,
        problem: Problem,
        model: IndexModel,
        validation: Validation,
        horizon: float | None = None,
        ordered: bool = False,
        ratios: bool = True,
    ) -> None:
        """`ordered` says that y holds the codes of ordered levels. Without `ratios`, y has no true zero, as a date."""
        self.problem, self.model, self.validation = problem, model, validation
        self._sample = validation.sample.of(problem)
        usual = default_horizon(problem)
        if horizon is not None:
            check_horizon(problem, horizon)
        elif usual is not None and not has_only_a_ceiling(self._sample, model):
            horizon = usual
        measure = choose_measure(self._sample, model, horizon, ordered)
        ratio = measure.ratio if ratios or measure.ratio != "value" else None
        self.measure = measure.model_copy(update={"ratio": ratio, "horizon": usual if horizon is None else horizon})

    def compare(
        self, column: int, start: float | None, end: float | None, given: tuple[int, float] | None = None
    ) -> Effect:
        """None or NaN is a gap. With `given`, another column is held at a value in every row."""
        start, end = (None if each is None or np.isnan(each) else float(each) for each in (start, end))
        if any(each is not None and np.isinf(each) for each in (start, end)):
            raise InputError("The start and the end of a comparison must be finite.")
        comparison = Comparison(column=column, start=start, end=end)
        if column in self.model.selected:
            return self._estimator.effects(Change(column, given=given), [comparison])[0]
        return self._estimator.left_out(comparison)

    def defaults(self, column: int, reference: float | None = None, bends: Sequence[float] = ()) -> list[Effect]:
        """The comparisons that describe a selected column.

        `reference` is the level that others are compared with. A curve's stretches meet at its `bends`.
        """
        effects = self._estimator.effects(Change(column, trend=True), self._comparisons(column, reference, bends))
        for cycle in self.cycles(column):
            numbers, days = CYCLE_DAYS[cycle]
            seen = self._cycle_values(column, cycle).rows_at(numbers) > 0
            change, numbers, days = Change(column, cycle), numbers[seen], days[seen]
            prediction = self._estimator.predictions(change, days)
            low, high = prediction.argmin(), prediction.argmax()
            comparison = Comparison(column=column, start=days[low], end=days[high], kind=cycle)
            effect = self._estimator.effects(change, [comparison])[0]
            effects.append(effect.model_copy(update={"start": float(numbers[low]), "end": float(numbers[high])}))
        if self._is_categorical(column) or any(effect.kind in ("gap", "code") for effect in effects):
            effects = self._counted(column, effects)
        return effects

    def cycles(self, column: int) -> list[Cycle]:
        return [cycle for cycle in CYCLES if self._estimator.has(Change(column, cycle))]

    def curve(self, column: int, cycle: Cycle | None = None, reference: float | None = None) -> EffectCurve:
        """For a date, the curve is its trend, or one `cycle`."""
        if cycle is not None:
            values = self._cycle_values(column, cycle)
            numbers, days = CYCLE_DAYS[cycle]
            grid, reference = values.distinct, float(values.distinct[0])
            points, rows = days[np.isin(numbers, grid)], values.rows
        elif self._is_categorical(column):
            values = self._values(column)
            reference = float(values.distinct[0]) if reference is None else reference
            grid = points = np.union1d(values.commonest(), [reference])
            rows = values.rows_at(grid)
        else:
            values = self._values(column)
            reference = values.typical if reference is None else reference
            grid = points = np.union1d(values.grid(), [reference])
            rows = values.rows_near(grid)
        change, origin = Change(column, cycle, trend=True), int(np.searchsorted(grid, reference))
        prediction, band = self._estimator.curve(change, points, origin)
        lower, upper = (None, None) if band is None else prediction[origin] + band
        return EffectCurve(
            column=column,
            cycle=cycle,
            values=grid,
            prediction=prediction,
            lower=lower,
            upper=upper,
            reference=reference,
            rows=rows,
        )

    def pair(self, first: int, second: int) -> PairGrid:
        """The two are swapped if that puts a number along the axis and the fewer values in the lines."""
        if self._suits_lines(first) > self._suits_lines(second):
            first, second = second, first
        along, across = self._values(first), self._values(second)
        points = along.commonest(PAIR_POINTS) if self._is_categorical(first) else along.grid()
        if self._suits_lines(second):
            lines = across.commonest(PAIR_LEVELS)
        else:
            lines = np.unique([across.round_at(level) for level in PAIR_LINES])
            lines = lines if len(lines) > 1 else across.distinct[[0, -1]]
        changes = [Change(first, trend=True, given=(second, float(value))) for value in lines]
        predictions = np.array([self._estimator.predictions(change, points) for change in changes])
        if self._is_categorical(first):  # the level whose effect depends most on the second column
            start, end = points[0], points[np.ptp(predictions - predictions[:, :1], axis=0).argmax()]
        else:
            start, end = along.round_at(PAIR_LINES[0]), along.round_at(PAIR_LINES[-1])
            start, end = (start, end) if start < end else points[[0, -1]]
        comparison = Comparison(column=first, start=start, end=end)
        return PairGrid(
            first=first,
            second=second,
            first_values=points,
            second_values=lines,
            prediction=predictions,
            effects=tuple(self._estimator.effects(change, [comparison])[0] for change in changes),
        )

    @cached_property
    def _estimator(self) -> Estimator:
        return Estimator(self.problem, self._sample, self.model, self.validation, self.measure)

    def _comparisons(self, column: int, reference: float | None, bends: Sequence[float]) -> list[Comparison]:
        values = self._values(column)
        forms = {term.form for term in self.model.terms if column in term.columns}
        codes = self.model.codes.get(column, ())
        ends: list[tuple[Kind, float, float | None]] = []
        if self._is_categorical(column):
            typical = float(values.distinct[0]) if reference is None else reference
            ends += [("level", typical, level) for level in values.commonest() if level != typical]
        else:
            typical = values.typical
            if len(values.distinct) > 1 and forms - {"gap", *CYCLES}:
                ends += self._along(column, values, bends)
        ends += [("gap", typical, None)] * bool("gap" in forms and np.isnan(self.problem.x[:, column]).any())
        ends += [("code", typical, float(code)) for code in codes]
        return [Comparison(column=column, start=start, end=end, kind=kind) for kind, start, end in ends]

    def _along(self, column: int, values: Values, bends: Sequence[float]) -> list[tuple[Kind, float, float]]:
        if len(values.distinct) == 2:
            return [("values", values.distinct[0], values.distinct[1])]
        if self.model.form_of(column) != "curve":
            return [("step", *values.step())]
        return [("stretch", *ends) for ends in values.stretches(bends)]

    def _counted(self, column: int, effects: list[Effect]) -> list[Effect]:
        cells = self.problem.x[:, column]
        weights = np.ones(len(cells)) if self.problem.sampled else self.problem.row_weights
        values, counted = Values.of(cells, weights), []
        for effect in effects:
            if effect.kind in ("level", "code", "gap"):
                rows = weights @ np.isnan(cells) if effect.end is None else values.rows_at(np.array([effect.end]))[0]
                effect = effect.model_copy(update={"rows": float(rows)})
            counted.append(effect)
        return counted

    def _is_categorical(self, column: int) -> bool:
        kinds = {axis.kind for term in self.model.terms for axis in term.axes if axis.column == column}
        return bool(self.problem.level_counts[column] or "values" in kinds)

    def _suits_lines(self, column: int) -> int:
        return 2 * (len(self._values(column).distinct) <= PAIR_LEVELS) + self._is_categorical(column)

    def _values(self, column: int) -> Values:
        """Levels are counted in the whole table, since a sample would miss the rare ones."""
        days = self.problem.dates is not None and bool(self.problem.dates[column])
        for rows in (self.problem,) if self._is_categorical(column) else (self._sample, self.problem):
            cells = rows.x[:, column]
            ordinary = ~np.isin(cells, self.model.codes.get(column, ()))
            values = Values.of(cells, rows.row_weights * ordinary, days)
            if len(values.distinct) > 1:
                break
        return replace(values, rows=values.rows * self.problem.count / rows.count)

    def _cycle_values(self, column: int, cycle: Cycle) -> Values:
        days = self._values(column)
        return Values.of(place_in_cycle(days.distinct, cycle), days.rows)
