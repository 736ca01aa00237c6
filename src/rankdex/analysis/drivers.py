"""Each selected column and pair as the summary tells it: its effects, its shape and its weights."""

from functools import cached_property

import numpy as np

from rankdex.analysis.results import Results
from rankdex.analysis.values import spelt
from rankdex.core.effects import results as core
from rankdex.core.effects.comparisons import Values
from rankdex.report.shapes import Pace, Trend, stretches
from rankdex.report.summary import Curve, Driver, Effect, PairEffect, Stretch, Term, TermEffect, Value
from rankdex.report.wording.effects import MOST_TURNS
from rankdex.report.wording.opening import MOST_FOLDED
from rankdex.tables.schema import Factor

TAIL = 0.025  # of the rows at each end of a curve. They are too few to decide how it is worded
ONE_WAY = 0.9  # the share of all the movement that must go one way for a step's change to have a sign
FEW_VALUES = 20
_ALONG = ("step", "stretch", "values")


def named_effect(results: Results, effect: core.Effect) -> Effect:
    column = results.design.schema.columns[effect.column]
    cycle = effect.kind if effect.kind in ("season", "weekday", "hour") else None
    ends = {"start": spelt(column, effect.start, cycle), "end": spelt(column, effect.end, cycle)}
    return Effect.model_validate(dict(effect) | ends | {"column": column.name})


def pair_effect(results: Results, one: int, other: int) -> PairEffect:
    grid = results.effects.pair(one, other)
    first, second = (results.design.schema.columns[column] for column in (grid.first, grid.second))
    return PairEffect(
        first=first.name,
        second=second.name,
        categorical=results.model.form_of(grid.first) == "levels",
        first_values=[spelt(first, value) for value in grid.first_values],
        second_values=[spelt(second, value) for value in grid.second_values],
        prediction=grid.prediction.tolist(),
        effects=[named_effect(results, effect) for effect in grid.effects],
    )


class SelectedColumn:
    def __init__(self, results: Results, place: int) -> None:
        self.results, self.place, self.column = results, place, results.design.schema.columns[place]
        self.form, self.reference = results.model.form_of(place), results.requests.references.get(place)

    def driver(self) -> Driver:
        results, place, validation = self.results, self.place, self.results.validation
        return Driver(
            column=self.column.name,
            kind=self.column.kind,
            form=self.form,
            importance=results.model.importance[place],
            forced=bool(results.design.problem.keep[place]),
            frequency=None if validation.frequency is None else validation.frequency[place],
            confidence=validation.confidence.get(place),
            terms=self._terms(),
            adjuster=place in results.model.adjusters,
            levels=len(self.column.levels) if isinstance(self.column, Factor) else None,
            effects=[named_effect(results, effect) for effect in self._effects()],
            shape=[
                Stretch(start=self._spelt(start), end=self._spelt(end), trend=trend, pace=pace)
                for start, end, trend, pace in self._shape
            ],
            curves=self.curves() if self._shape or self._is_plotted else [],
        )

    def curves(self) -> list[Curve]:
        """The column itself, unless it acts only through its gaps or cycles, and then each cycle."""
        forms = {term.form for term in self.results.model.terms if self.place in term.columns}
        own = [self._curve] if forms & {"line", "curve", "levels", "pair"} else []
        cycles = [self.results.effects.curve(self.place, cycle) for cycle in self.results.effects.cycles(self.place)]
        return [self._named(curve) for curve in own + cycles] or [self._gap_curve()]

    @cached_property
    def _curve(self) -> core.EffectCurve:
        return self.results.effects.curve(self.place, reference=self.reference)

    @cached_property
    def _defaults(self) -> list[core.Effect]:
        effects = self.results.effects
        if self.form == "curve":
            bends = [end for _, end, *_ in self._shape[:-1]]
            return effects.defaults(self.place, self.reference, bends if len(bends) <= MOST_TURNS else [])
        return effects.defaults(self.place, self.reference)

    @cached_property
    def _shape(self) -> list[tuple[float, float, Trend, Pace]]:
        """The link makes a curve of a line too. That is told if it turns, or is level just where the step is taken."""
        if self.form == "curve":
            return self._stretches()
        step, turning = (
            next((e for e in self._defaults if e.kind == "step"), None),
            self.results.model.shape == "curved",
        )
        if step is None or not (turning or (self._is_plotted and not step.both_ways)):
            return []
        shape, middle = self._stretches(), ((step.start or 0) + (step.end or 0)) / 2
        misleads = any(trend == "flat" and start <= middle <= end for start, end, trend, _ in shape)
        turns = turning and {"rises", "falls"} <= {trend for _, _, trend, _ in shape}
        return shape if shape[1:] and (turns or misleads) else []

    @property
    def _is_plotted(self) -> bool:
        return self.place in self.results.order[: len(self.results.validation.headline) + MOST_FOLDED]

    def _stretches(self) -> list[tuple[float, float, Trend, Pace]]:
        curve = self._curve
        below = np.cumsum(curve.rows) / curve.rows.sum()
        inner = slice(int(np.searchsorted(below, TAIL)), int(np.searchsorted(below, 1 - TAIL)) + 1)
        inner = inner if len(curve.values[inner]) > 2 else slice(None)
        x, y, rows = curve.values[inner], curve.prediction[inner], curve.rows[inner]
        if len(x) < 3:
            return []

        def is_clear(start: int, end: int) -> bool:
            """By the curve's own band, since a comparison of two dates would take in their seasons too."""
            seen = self.results.effects.curve(self.place, reference=x[start])
            if seen.lower is None or seen.upper is None:
                return True
            lower, upper = (np.interp(x[end], seen.values, side) for side in (seen.lower, seen.upper))
            return not lower <= y[start] <= upper

        def rounded(at: int) -> float:
            """A column with few values bends at one of them."""
            if len(curve.values) <= FEW_VALUES:
                return float(x[at])
            return Values(curve.values, curve.rows, self.column.kind == "date").round_at(below[inner][at])

        found = stretches(x, y, rows, is_clear)
        return [(rounded(start), rounded(end), trend, pace) for start, end, trend, pace in found]

    def _effects(self) -> list[core.Effect]:
        compare = self.results.effects.compare
        if (ends := self.results.requests.comparisons.get(self.place)) is not None:
            others = [effect for effect in self._defaults if effect.kind not in (*_ALONG, "level")]
            return [compare(self.place, *ends), *others]
        if self.form != "line":
            return self._defaults
        along = [compare(self.place, start, end) for start, end, *_ in self._shape]
        return self._defaults + [effect.model_copy(update={"kind": "stretch"}) for effect in along]

    def _named(self, curve: core.EffectCurve) -> Curve:
        return Curve(
            cycle=curve.cycle,
            categorical=self.form == "levels" and curve.cycle is None,
            values=[spelt(self.column, value, curve.cycle) for value in curve.values],
            prediction=curve.prediction.tolist(),
            lower=None if curve.lower is None else curve.lower.tolist(),
            upper=None if curve.upper is None else curve.upper.tolist(),
            reference=spelt(self.column, curve.reference, curve.cycle),
            rows=curve.rows.tolist(),
        )

    def _gap_curve(self) -> Curve:
        """The gaps and codes as categories, beside the rows that hold an ordinary value."""
        effects, usual = self._defaults, float(self._curve.prediction[0])
        measured = self.results.validation.resamples > 0
        rows = [each.rows or 0.0 for each in effects]
        return Curve(
            cycle=None,
            categorical=True,
            values=["(a value)", *(self._spelt(each.end) for each in effects)],
            prediction=[usual, *(usual + each.estimate for each in effects)],
            lower=[usual, *(usual + (each.lower or 0) for each in effects)] if measured else None,
            upper=[usual, *(usual + (each.upper or 0) for each in effects)] if measured else None,
            reference="(a value)",
            rows=[self.results.design.problem.count - sum(rows), *rows],
        )

    def _terms(self) -> list[Term]:
        entries = np.flatnonzero(self.results.model.sources == self.place)
        if not isinstance(self.column, Factor):
            return [self._term(entries[0], self._one_figure())]
        # The weights are measured from the first level, whichever one the effects are compared with.
        heights = {int(each.end): each.estimate for each in self._defaults if each.end is not None}
        heights[int(self.reference or 0)] = 0.0
        first, terms = self.column.levels[0].label, []
        for code in sorted(heights.keys() - {0}):
            level, change = self.column.levels[code], heights[code] - heights.get(0, 0.0)
            effect = TermEffect(start=first, end=level.label, change=change, both_ways=False)
            terms.append(self._term(entries[code - 1], effect, level.rows))
        return terms

    def _term(self, entry: int, effect: TermEffect, rows: int | None = None) -> Term:
        model, validation = self.results.model, self.results.validation
        return Term(
            term=self.results.term_names[entry],
            direction=model.coef[entry],
            standardized=model.standardized_coef[entry],
            lower=None if validation.lower is None else validation.lower[entry],
            upper=None if validation.upper is None else validation.upper[entry],
            effect=effect,
            rows=rows,
        )

    def _one_figure(self) -> TermEffect:
        """A number's effect as one figure, for `coefficients.csv`. For a curve it is the average step along it."""
        if self._shape and (self.form == "curve" or self.results.model.shape == "curved"):
            values, heights, rows = self._curve.values, self._curve.prediction, self._curve.rows
            start, end = Values(values, rows, self.column.kind == "date").step()
            starts = np.clip(values - (end - start) / 2, values[0], values[-1] - (end - start))
            moves = np.interp(starts + end - start, values, heights) - np.interp(starts, values, heights)
            net, size = np.average(moves, weights=rows), np.average(np.abs(moves), weights=rows)
            both_ways = bool(abs(net) < (2 * ONE_WAY - 1) * size)
            return TermEffect(step=end - start, change=size if both_ways else net, both_ways=both_ways)
        if not self._defaults:
            return TermEffect(change=0.0, both_ways=False)
        effect = max(self._defaults, key=lambda each: (each.kind in _ALONG, abs(each.estimate)))
        change = effect.size if effect.both_ways else effect.estimate
        if effect.kind == "step" and effect.start is not None and effect.end is not None:
            step = float(f"{effect.end - effect.start:.9g}")
            return TermEffect(step=step, change=change, both_ways=effect.both_ways)
        named = named_effect(self.results, effect)
        return TermEffect(start=named.start, end=named.end, change=change, both_ways=effect.both_ways)

    def _spelt(self, value: float | None) -> Value:
        return spelt(self.column, value)
