"""What each column and each pair does, in words."""

import math
from dataclasses import dataclass
from typing import Literal

from rankdex.core.effects.round_numbers import round_step
from rankdex.core.wording import counted
from rankdex.report.summary import Driver, Effect, PairEffect, Stretch, Summary
from rankdex.report.wording.units import Units, value_of
from rankdex.report.words import all_named, capital, duration, named, number, position

Arrow = Literal["up", "down", "both"]

MOST_TURNS = 3  # nobody follows more in a sentence
FEW_UNITS = 25  # over a span no longer than this, such as years of schooling, people ask about one unit
STEADY_RATES = 2.0  # one percentage stands for all stretches only if theirs are within this factor of each other
_CYCLES = {"season": ("time of year", "in"), "weekday": ("day of the week", "on"), "hour": ("hour of the day", "at")}
_VERBS = {"rises": "rises", "falls": "falls", "flat": "stays level"}


@dataclass(frozen=True)
class Statement:
    """One finding about a column, and the effects that give its figures."""

    sentence: str
    effects: list[Effect]
    arrow: Arrow
    brief: str = ""  # what a table needs beside those figures
    shape: bool = False


class EffectWording:
    def __init__(self, summary: Summary) -> None:
        self.summary, self.units = summary, Units(summary)

    def statements(self, driver: Driver) -> list[Statement]:
        """A number may have several: its line or curve, its gaps and codes, and a date's cycles."""
        if driver is self.summary.unit_driver:
            brief = f"a level for each of {driver.levels:,}" if driver.levels else "held fixed"
            return [Statement(f"{named(driver.column)} has {brief}.", [], "both", brief)]
        if not driver.effects:
            return [Statement(f"{named(driver.column)} hardly changes {self.units.moved()}.", [], "both", "no effect")]
        found = [self._one(driver, each) for each in driver.effects if each.kind not in ("level", "stretch")]
        if levels := [each for each in driver.effects if each.kind == "level"]:
            found.insert(0, self._one(driver, _telling_level(levels)))
        elif driver.shape:
            found.insert(driver.effects[0].kind == "chosen", self._curve(driver))
        return found

    def figures(self, statement: Statement) -> list[str]:
        """Each effect with its interval. A curve's stretches leave their ratios' intervals to the table."""
        if not statement.shape:
            return [self.units.estimate(each) for each in statement.effects]
        return [
            f"{self.comparison(each)}: {self.units.estimate(each, False)}"
            + f", {self.units.ratio_name or 'or'} {self.units.ratio(each)[0]}" * (each.ratio is not None)
            for each in statement.effects
        ]

    def comparison(self, effect: Effect) -> str:
        """Short enough for a table."""
        start, end = (named(each) if isinstance(each, str) else value_of(each) for each in (effect.start, effect.end))
        if effect.kind in ("gap", "code"):
            return f"{end} against a typical {start}"
        return f"{end} against {start}" if effect.kind in ("level", *_CYCLES) else f"{start} to {end}"

    def pair(self, pair: PairEffect) -> str:
        first, second = named(pair.first), named(pair.second)
        where = [
            f"by {self.units.estimate(pair.effects[at], False)} where {second} is {value_of(pair.second_values[at])}"
            for at in pair.extremes
        ]
        start, end = value_of(pair.effects[0].start), value_of(pair.effects[0].end)
        depends, but = ("depends", ", but ") if pair.is_marked else ("depends a little", ", and ")
        return (
            f"The effect of {first} {depends} on {second}. Going from {start} to {end} changes {self.units.moved()} "
            f"{but.join(where)}."
        )

    def partners(self, driver: Driver) -> list[str]:
        pairs = [pair for pair in self.summary.pairs if driver.column in pair]
        return [name for pair in pairs for name in pair if name != driver.column]

    def _one(self, driver: Driver, effect: Effect) -> Statement:
        units, column, brief = self.units, named(driver.column), self.comparison(effect)
        outcome = f"is about {units.amount(abs(effect.estimate))} {units.way(effect.estimate)}"
        arrow: Arrow = "up" if effect.estimate > 0 else "down"
        if effect.kind in _CYCLES:
            cycle, at = _CYCLES[effect.kind]
            sentence = f"{units.moved()} follows the {cycle} of {column}: it {outcome} {at} {effect.end} than {at} "
            return Statement(capital(f"{sentence}{effect.start}."), [effect], "both", brief)
        if effect.both_ways:
            arrow, outcome = "both", f"changes by about {units.amount(effect.size)}: up in some rows, down in others"
            if partners := self.partners(driver):
                outcome += f", depending on {all_named(partners)}"
        elif effect.estimate == 0:
            arrow, outcome = "both", "hardly changes"
        elif not effect.is_clear and driver.forced:
            arrow, outcome = "both", f"{outcome}, but the table cannot tell that from no effect"
        rows = "" if effect.rows is None else f" ({counted(round(effect.rows), 'row')})"
        start, end = value_of(effect.start), value_of(effect.end)
        only_gaps = all(each.kind in ("gap", "code") for each in driver.effects)
        if effect.kind in ("gap", "code"):
            start = "an ordinary value" if only_gaps else start
            brief = f"{'the code ' * (effect.kind == 'code')}{end} against {start}"
            end += ", which looks like a code" * (effect.kind == "code")
        contrast = f"{end}{rows}{',' * (effect.kind == 'code')} rather than {start}"
        if effect.kind == "step":
            step = position(effect.end) - position(effect.start)
            size = f"{duration(step)} later" if driver.kind == "date" else f"{number(step)} higher"
            contrast = brief = f"{size} (from {start})"
        sentence = f"When {column} is {contrast}, {units.moved()} {outcome}."
        if effect.both_ways:
            brief += ", on average"
        if only_gaps and effect is driver.effects[-1]:
            sentence += " Which ordinary value it holds makes no clear difference."
        return Statement(sentence, [effect], arrow, brief)

    def _curve(self, driver: Driver) -> Statement:
        effects = [each for each in driver.effects if each.kind == "stretch"]
        trends = {stretch.trend for stretch in driver.shape} - {"flat"}
        arrow: Arrow = "up" if trends == {"rises"} else "down" if trends == {"falls"} else "both"
        column = named(driver.column)
        slope = self._average_slope(driver, effects) if len(driver.shape) == 1 and trends and effects else ""
        if driver.kind == "date":
            sentence = f"Over time ({column}), {self.units.moved()} {describe_shape(driver.shape)}{slope}."
        else:
            sentence = f"As {column} increases, {self.units.moved()} {describe_shape(driver.shape, column)}{slope}."
        return Statement(sentence, effects, arrow, describe_shape(driver.shape) + slope, shape=True)

    def _average_slope(self, driver: Driver, effects: list[Effect]) -> str:
        """A curve that is nearly straight can be told by its slope as well."""
        start, end = position(effects[0].start), position(effects[-1].end)
        in_units = driver.kind == "number" and start % 1 == end % 1 == 0 and 2 < end - start <= FEW_UNITS
        step = 1.0 if in_units else round_step((end - start) / 3, driver.kind == "date")
        share = step / (end - start)
        amount = self.units.amount(abs(share * sum(each.estimate for each in effects)))
        rates = [math.log(each.ratio or 1) / (position(each.end) - position(each.start)) for each in effects]
        alike = min(rates) * max(rates) > 0 and max(map(abs, rates)) <= STEADY_RATES * min(map(abs, rates))
        if self.summary.effect_on.ratio == "value" and alike:
            ratio = math.prod(each.ratio or 1 for each in effects) ** share
            amount += f" ({number(100 * abs(ratio - 1), 2)}%)"
        each = duration(step) if driver.kind == "date" else f"{number(step)} more"
        return f", by about {amount} for each {each} from {value_of(effects[0].start)} to {value_of(effects[-1].end)}"


def describe_shape(shape: list[Stretch], column: str = "") -> str:
    """As in "rises quickly until age is about 28, then levels off"."""
    if len(shape) > MOST_TURNS + 1:
        return "rises and falls several times"
    if len(shape) == 1:
        return _VERBS[shape[0].trend] + " steadily" * (shape[0].trend != "flat")
    parts = []
    for place, stretch in enumerate(shape):
        same_way = place > 0 and shape[place - 1].trend == stretch.trend
        if stretch.trend == "flat":
            words = "levels off" if place else _VERBS["flat"]
        elif same_way:
            words = "more slowly" if stretch.pace == "slow" else "more quickly"
        else:
            words = _VERBS[stretch.trend] + {"steady": "", "quick": " quickly", "slow": " slowly"}[stretch.pace]
        until = f" until {f'{column} is ' * bool(column and not place)}about {value_of(stretch.end)}"
        parts.append(words + until * (place < len(shape) - 1))
    return ", then ".join(parts)


def _telling_level(levels: list[Effect]) -> Effect:
    """The level that accounts for most, among those that clearly differ. A rare one seldom does."""
    return max(levels, key=lambda each: (each.is_clear, abs(each.estimate) * math.sqrt(each.rows or 1)))
