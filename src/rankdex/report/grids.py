"""The page's bars and grids, cut to a size that can be read."""

from collections import Counter
from collections.abc import Container
from dataclasses import dataclass

from pydantic import JsonValue

from rankdex.core.subsets.criteria import CRITERIA
from rankdex.report.summary import BestSubset, Curve, Driver, Effect, Summary, Term
from rankdex.settings import flatten

MOST_DRIVERS = 40
MOST_LEVELS = 12
MOST_WEIGHED_LEVELS = 6
MOST_OVERVIEW_ROWS = 30
MOST_RANKS = 5
MOST_DIFFERING = 12


@dataclass(frozen=True)
class Scale:
    """Places on a horizontal axis that holds zero, in percent of its width."""

    low: float
    high: float

    @classmethod
    def holding(cls, values: list[float | None]) -> "Scale":
        known = [0.0, *(value for value in values if value is not None)]
        margin = 0.03 * (max(known) - min(known)) or 1.0
        return cls(min(known) - margin, max(known) + margin)

    def span(self, start: float, stop: float) -> str:
        left, right = (100 * (value - self.low) / (self.high - self.low) for value in sorted((start, stop)))
        return f"left:{left:.1f}%;width:{right - left:.1f}%"


@dataclass(frozen=True)
class Grid:
    rows: list[tuple[str, list[bool]]]  # a column, and whether each subset holds it
    omitted: int


@dataclass(frozen=True)
class Ranking:
    label: str
    aim: str
    exact: bool
    values: list[float | None]  # one for each subset shown
    always: list[str]
    differing: Grid
    notes: list[str]


@dataclass(frozen=True)
class Weights:
    driver: Driver
    terms: list[Term]  # a factor's go from highest to lowest
    omitted: int


def shown_levels(curve: Curve) -> list[int]:
    """The places of the levels, highest first. Of many, the reference and those that account for most."""
    reference = curve.values.index(curve.reference)
    average = sum(map(float.__mul__, curve.prediction, curve.rows)) / sum(curve.rows)
    parts = [rows * (height - average) ** 2 for rows, height in zip(curve.rows, curve.prediction, strict=True)]
    places = sorted(range(len(parts)), key=lambda at: (at != reference, -parts[at]))[:MOST_LEVELS]
    return sorted(places, key=lambda at: -curve.prediction[at])


def tabled_effects(driver: Driver) -> list[Effect]:
    """A factor's levels are those of its plot, in the same order."""
    levels = {effect.end: effect for effect in driver.effects if effect.kind == "level"}
    if not levels or not driver.curves:
        return driver.effects[:MOST_LEVELS]
    plotted = [driver.curves[0].values[at] for at in shown_levels(driver.curves[0])]
    return [levels[each] for each in plotted if each in levels] + [e for e in driver.effects if e.kind != "level"]


def weight_rows(summary: Summary) -> list[Weights]:
    rows = []
    for driver in summary.drivers[:MOST_DRIVERS]:
        most = 0 if driver is summary.unit_driver else MOST_WEIGHED_LEVELS
        terms = sorted(driver.terms, key=lambda term: -abs(term.standardized))[:most]
        rows.append(Weights(driver, sorted(terms, key=lambda t: -t.direction), (driver.levels or 2) - 1 - len(terms)))
    return rows


def weight_scale(rows: list[Weights]) -> Scale:
    terms = [term for row in rows for term in row.terms]
    return Scale.holding([value for term in terms for value in (term.standardized, term.lower, term.upper)])


def settings_used(summary: Summary) -> dict[str, JsonValue]:
    """Settings that were left to the data show what it gave. Those that played no part are left out."""
    used = {"validation.resamples": summary.validation.resamples, "effects.horizon": summary.effect_on.horizon}
    given = flatten(summary.run.settings)
    shown = {key: used.get(key) if value is None else value for key, value in given.items()}
    return {key: value for key, value in shown.items() if value not in (None, [], {})}


def overview(summary: Summary) -> Grid:
    """The main answer, then each criterion's best subset."""
    subsets = [summary.selected, *(each.variables for each in summary.subsets.values())]
    votes = Counter(name for subset in subsets for name in subset)
    names = dict.fromkeys([*summary.selected, *(name for name, _ in votes.most_common())])
    favoured = dict(votes.most_common(MOST_OVERVIEW_ROWS))
    return _grid(sorted(names, key=lambda name: name not in favoured), subsets, MOST_OVERVIEW_ROWS)


def rankings(summary: Summary, said: Container[str]) -> list[Ranking]:
    """Each criterion's best subsets, without the notes that were `said` already."""
    return [_ranking(name, result, said) for name, result in summary.subsets.items()]


def shared_notes(summary: Summary) -> dict[str, list[str]]:
    """What is noted of several criteria is said once, with their labels."""
    labels: dict[str, list[str]] = {}
    for name, result in summary.subsets.items():
        for note in result.notes:
            labels.setdefault(note.message, []).append(CRITERIA[name].label)
    return {message: each for message, each in labels.items() if len(each) > 2}


def _ranking(name: str, result: BestSubset, said: Container[str]) -> Ranking:
    ranked = [result, *result.runners_up][:MOST_RANKS] if result.defined else []
    subsets = [each.variables for each in ranked]
    votes = Counter(column for subset in subsets for column in subset)
    return Ranking(
        CRITERIA[name].label,
        CRITERIA[name].aim,
        result.exact,
        [each.value for each in ranked],
        [column for column, count in votes.items() if count == len(subsets)],
        _grid([column for column, count in votes.items() if count < len(subsets)], subsets, MOST_DIFFERING),
        [note.message for note in result.notes if note.message not in said],
    )


def _grid(names: list[str], subsets: list[list[str]], most: int) -> Grid:
    return Grid([(name, [name in subset for subset in subsets]) for name in names[:most]], len(names[most:]))
