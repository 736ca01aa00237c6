"""How the answer moved between two recorded runs."""

import math
from collections.abc import Mapping

import numpy as np
from pydantic import JsonValue

from rankdex.core.arrays import Record
from rankdex.report.summary import Driver, Effect, Summary
from rankdex.report.words import position
from rankdex.settings import flatten
from rankdex.store.history import RunEntry

ROUNDING = 1e-6  # a smaller relative move is the arithmetic's, as when the rows come in another order


class OldAndNew(Record):
    old: JsonValue
    new: JsonValue


class WeightMove(Record):
    old: float
    new: float

    @property
    def moved(self) -> bool:
        return not math.isclose(self.old, self.new, rel_tol=ROUNDING)


class Move(WeightMove):
    """Each run picks its own comparisons. `effect` is the older run's, unless only the newer has an interval."""

    effect: Effect
    exceeds: bool | None  # whether the other run's estimate lies outside that interval; None without one


class Change(Record):
    entered: list[str]
    left: list[str]
    effects: list[Move] | None  # None where they cannot be compared
    weights: dict[str, WeightMove]
    other_changes: dict[str, OldAndNew]  # whatever besides the data could be the cause


def compare_runs(old: RunEntry, new: RunEntry, summaries: list[Summary]) -> Change:
    """`summaries` are those of the two runs' kept reports, or none if they cannot be read."""
    weights = {
        term: WeightMove(old=old.direction.get(term, 0.0), new=new.direction.get(term, 0.0))
        for term in old.direction | new.direction
    }
    return Change(
        entered=[name for name in new.selected if name not in old.selected],
        left=[name for name in old.selected if name not in new.selected],
        effects=effect_moves(*summaries) if summaries else None,
        weights={term: move for term, move in weights.items() if move.moved},
        other_changes=_differences(*(flatten(run.settings) | run.software for run in (old, new))),
    )


def _differences(old: Mapping[str, JsonValue], new: Mapping[str, JsonValue]) -> dict[str, OldAndNew]:
    """A list that one release has empty and the other lacks is no difference."""
    old, new = ({key: value for key, value in each.items() if value != []} for each in (old, new))
    differing = [key for key in {**old, **new} if old.get(key) != new.get(key)]
    return {key: OldAndNew(old=old.get(key), new=new.get(key)) for key in differing}


def effect_moves(old: Summary, new: Summary) -> list[Move] | None:
    """None if the two runs' effects are effects on different things."""
    if len({(each.data.response, each.effect_on.measure, each.effect_on.above) for each in (old, new)}) > 1:
        return None
    moves = []
    for column in dict.fromkeys(new.selected + old.selected):
        before, after = (each.driver(column) if column in each.selected else None for each in (old, new))
        from_old = _quality(before) >= _quality(after)
        base, other = (before, after) if from_old else (after, before)
        assert base is not None
        for effect in _effects(base):
            if (again := 0.0 if other is None else _estimate(other, effect)) is not None:
                ends = (effect.estimate, again) if from_old else (again, effect.estimate)
                moves.append(Move(effect=effect, old=ends[0], new=ends[1], exceeds=_is_outside(again, effect)))
    return moves


def _is_outside(estimate: float, effect: Effect) -> bool | None:
    if effect.lower is None:
        return None
    return not (effect.allows(estimate) or math.isclose(estimate, effect.estimate, rel_tol=ROUNDING))


def _quality(driver: Driver | None) -> int:
    return -1 if driver is None else bool(driver.effects) + any(each.lower is not None for each in driver.effects)


def _effects(driver: Driver) -> list[Effect]:
    """A run of format 1 has only one figure for each term."""
    return driver.effects or [
        Effect(
            column=driver.column,
            start=0.0 if each.start is None else each.start,
            end=each.step or 0.0 if each.end is None else each.end,
            estimate=each.change,
            kind="step" if each.step else "level" if driver.kind == "text" else "values",
        )
        for each in (term.effect for term in driver.terms)
        if not each.both_ways
    ]


def _estimate(driver: Driver, wanted: Effect) -> float | None:
    """The same comparison in another run, if its summary can tell."""
    effects = _effects(driver)
    for effect in effects:
        if (effect.start, effect.end) == (wanted.start, wanted.end) or wanted.kind == effect.kind == "gap":
            return effect.estimate
    if wanted.kind not in ("step", "stretch", "values", "chosen") or driver.form == "levels":
        return _between_levels(driver, effects, wanted)
    try:
        start, end = position(wanted.start), position(wanted.end)
    except ValueError:  # a gap was one of the ends
        return None
    for curve in driver.curves:
        if not curve.cycle and not curve.categorical:
            heights = np.interp([start, end], list(map(position, curve.values)), curve.prediction)
            return float(heights[1] - heights[0])
    for step in effects:
        if step.kind in ("step", "values"):
            return step.estimate * (end - start) / (position(step.end) - position(step.start))
    return None


def _between_levels(driver: Driver, effects: list[Effect], wanted: Effect) -> float | None:
    """Two runs may have different reference levels, and a date's highest month may change."""
    heights = {each.start: 0.0 for each in effects if each.kind == "level"}
    heights |= {each.end: each.estimate for each in effects if each.kind == "level"}
    for curve in driver.curves:
        if curve.cycle == wanted.kind:
            heights = dict(zip(curve.values, curve.prediction, strict=True))
    return heights[wanted.end] - heights[wanted.start] if {wanted.start, wanted.end} <= heights.keys() else None
