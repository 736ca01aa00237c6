"""The page's bars and grids, cut to a size that can be read."""

from collections import Counter
from collections.abc import Container
from dataclasses import dataclass
from typing import Any

from rankdex.core.subsets.criteria import CRITERIA

MOST_DRIVERS = 40
MOST_LEVELS = 12
MOST_OVERVIEW_ROWS = 30
MOST_RANKS = 5
MOST_DIFFERING = 12

Entry = dict[str, Any]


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


def shown_drivers(summary: Entry) -> list[Entry]:
    """A factor's levels go from highest to lowest, and of many only both ends are kept."""
    drivers = []
    for driver in summary["drivers"][:MOST_DRIVERS]:
        terms = sorted(driver["terms"], key=lambda term: -term["direction"])
        del terms[MOST_LEVELS // 2 : max(len(terms) - MOST_LEVELS // 2, 0)]
        drivers.append(driver | {"terms": terms, "omitted": len(driver["terms"]) - len(terms)})
    return drivers


def weight_scale(drivers: list[Entry]) -> Scale:
    terms = [term for driver in drivers for term in driver["terms"]]
    return Scale.holding([term[key] for term in terms for key in ("standardized", "lower", "upper")])


def overview(summary: Entry) -> Grid:
    """The main answer, then each criterion's best subset."""
    subsets = [summary["selected"], *(each["variables"] for each in summary["subsets"].values())]
    votes = Counter(name for subset in subsets for name in subset)
    names = dict.fromkeys([*summary["selected"], *(name for name, _ in votes.most_common())])
    favoured = dict(votes.most_common(MOST_OVERVIEW_ROWS))
    return _grid(sorted(names, key=lambda name: name not in favoured), subsets, MOST_OVERVIEW_ROWS)


def rankings(summary: Entry, said: Container[str]) -> list[Ranking]:
    """Each criterion's best subsets, without the notes that were `said` already."""
    return [_ranking(name, result, said) for name, result in summary["subsets"].items()]


def shared_notes(summary: Entry) -> dict[str, list[str]]:
    """What is noted of several criteria is said once, with their labels."""
    labels: dict[str, list[str]] = {}
    for name, result in summary["subsets"].items():
        for note in result["notes"]:
            labels.setdefault(note["message"], []).append(CRITERIA[name].label)
    return {message: each for message, each in labels.items() if len(each) > 2}


def _ranking(name: str, result: Entry, said: Container[str]) -> Ranking:
    ranked = [result, *result["runners_up"]][:MOST_RANKS] if result["defined"] else []
    subsets = [each["variables"] for each in ranked]
    votes = Counter(column for subset in subsets for column in subset)
    return Ranking(
        CRITERIA[name].label,
        CRITERIA[name].aim,
        result["exact"],
        [each["value"] for each in ranked],
        [column for column, count in votes.items() if count == len(subsets)],
        _grid([column for column, count in votes.items() if count < len(subsets)], subsets, MOST_DIFFERING),
        [note["message"] for note in result["notes"] if note["message"] not in said],
    )


def _grid(names: list[str], subsets: list[list[str]], most: int) -> Grid:
    return Grid([(name, [name in subset for subset in subsets]) for name in names[:most]], len(names[most:]))
