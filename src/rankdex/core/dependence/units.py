"""Finding the unit: a column of repeated labels, within which the residuals are alike.

Any factor with an effect passes that test, and as a predictor its pooled levels already act as a random effect. So a
factor is taken for the unit only if it names things. With no such column, a number that describes them may stand in.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from rankdex.core.dependence.columns import Column, codes_of, differ, neighbours_correlation, stretches, surveyed
from rankdex.core.dependence.pilot import Evidence, Pilot
from rankdex.core.problem import Floats, Ints, Problem
from rankdex.core.scores import rank_scores

LEAST_GAIN = 6.0  # of deviance; independent rows pass it in under 1% of tables
MOST_CANDIDATES, MOST_TESTED = 50, 6
FEWEST_NAMED, FEWEST_UNNAMED = 5, 10  # labels; fewer are a category, whose levels the reader wants to see
FEWEST_BALANCED = 25  # labels of equal size; more than the months or the hours, which come balanced too
FEWEST_SMALL, SMALL = 50, 10  # so many labels of so few rows each are no finding, whatever they are called
MOST_TRAITS = 4  # levels of a factor such as sex or arm. A wider one, such as a postal code's city, only nests labels
LONG = 50  # rows for each label, from which its own level is known well enough to report
NEARLY_ALL = 0.95  # real tables have a few slips
MOSTLY = 0.8  # with room for dropouts, or for a table sorted in several lots
SMOOTH = 0.5  # a correlation between neighbouring labels above which their order means something


@dataclass(frozen=True)
class Unit:
    column: Column
    set_aside: bool  # it names rows, and is no driver
    evidence: Evidence


class Grouping:
    """The surveyed rows, grouped by one column's values."""

    def __init__(self, problem: Problem, column: Column, position: int | None, rows: Ints) -> None:
        self.problem, self.column, self.position, self.rows = problem, column, position, rows
        self.codes = codes_of(column.values[rows])
        _, first, self.sizes = np.unique(self.codes, return_index=True, return_counts=True)
        self.first, self.count = rows[first], len(first)

    @property
    def repeats(self) -> bool:
        """A tenth of the rows repeat a label, no label holds over half of them, and most labels are not gaps."""
        gaps = np.isnan(self.column.values[self.first]).sum()
        return bool(2 * gaps < self.count <= 0.9 * len(self.rows) and self.sizes.max() <= len(self.rows) / 2)

    @cached_property
    def attributes(self) -> Ints:
        """The columns of x that vary between the labels and not within them, its own included."""
        later = np.flatnonzero(self.rows != self.first[self.codes])
        later = later[:: 1 + len(later) // 500]
        x, rows, firsts = self.problem.x, self.rows[later], self.first[self.codes[later]]
        hopeful = np.flatnonzero(differ(x[rows[:10]], x[firsts[:10]]).mean(axis=0) < 0.5)  # spares a wide table
        own, first, other = (x[np.ix_(each, hopeful)] for each in (rows, firsts, np.roll(firsts, len(rows) // 2 + 1)))
        within, between = differ(own, first).sum(axis=0), differ(own, other).sum(axis=0)
        return hopeful[(within <= (1 - NEARLY_ALL) * between) & (between >= FEWEST_NAMED)]

    @cached_property
    def synonyms(self) -> list[int]:
        """The factors that tell its labels apart, or half of them."""
        levels = self.problem.levels
        return [] if levels is None else [column for column in self.attributes if levels[column] >= self.count / 2]

    @cached_property
    def described(self) -> bool:
        """Whether a column tells of its labels, such as a patient's age, and is not just computed from them."""
        others = [column for column in self.attributes if column != self.position and column not in self.synonyms]
        if self.column.labels is not None:
            return bool((self.problem.level_counts[others] <= MOST_TRAITS).any())
        return any(neighbours_correlation(self.problem.x[self.first, column]) < SMOOTH for column in others)

    @property
    def names_things(self) -> bool:
        if self.column.identifier or (self.position is None and (self.column.labels is not None or self._is_serial)):
            return True
        size = len(self.rows) / self.count
        balanced = self.count >= FEWEST_BALANCED and np.bincount(self.sizes)[2:].max() >= MOSTLY * self.count
        small = size <= SMALL or (self.column.labels is None and self.described)
        numerous = self.count >= FEWEST_SMALL and small and self._is_label
        return size < LONG and (numerous or self._is_serial) and (balanced or self.described)

    @property
    def may_be_unit(self) -> bool:
        if self.count < (FEWEST_NAMED if self.column.identifier else FEWEST_UNNAMED) or self.column.tells_time:
            return False
        if self.column.labels is None and not self.column.identifier and self.count > 0.6 * len(self.rows):
            return False  # a quantity with some ties
        if not (self.names_things or (self.described and self.column.labels is None)):
            return False
        ranks = rank_scores(self.problem.y[self.rows])
        means = np.bincount(self.codes, ranks) / self.sizes
        if self.column.labels is None and not self.column.identifier and neighbours_correlation(means) >= SMOOTH:
            return False
        return not self._bands(ranks, means)

    @property
    def _is_label(self) -> bool:
        return not np.nansum(self.column.values[self.first] % 1)

    @property
    def _is_serial(self) -> bool:
        """Such as 101, 102, 104 or P01, P02, P04."""
        if self.column.labels is None:
            values = self.column.values[self.first]
            return self._is_label and bool(np.nanmax(values) - np.nanmin(values) < 2 * self.count)
        patterns = [re.sub(r"\d+", "0", label) for label in self.column.labels]
        return np.unique(patterns, return_counts=True)[1].max() >= NEARLY_ALL * len(patterns) - 1

    def _bands(self, ranks: Floats, means: Floats) -> bool:
        """Whether the labels are bands of the response, which would hide every driver."""
        varies = np.ptp(ranks - means[self.codes]) > 1e-9
        return bool(varies and (np.diff(ranks[np.lexsort((ranks, means[self.codes]))]) >= 0).all())


def groupings(problem: Problem, columns: Sequence[Column], aside: Sequence[Column]) -> list[Grouping]:
    """Of the columns whose values repeat, the likeliest labels first."""
    rows = surveyed(problem)
    glance = np.sort(problem.x[rows[stretches(len(rows), 2_000)]], axis=0)
    has_ties, is_whole = np.sum(glance[1:] == glance[:-1], axis=0) > 0, np.sum(glance % 1 > 0, axis=0) == 0
    candidates: list[tuple[Column, int | None]] = [(column, None) for column in aside]
    candidates += [(columns[j], int(j)) for j in np.argsort(~is_whole, kind="stable") if is_whole[j] or has_ties[j]]
    candidates.sort(key=lambda each: (not each[0].identifier, each[1] is not None, each[0].labels is None))
    found = (Grouping(problem, column, position, rows) for column, position in candidates[:MOST_CANDIDATES])
    return [grouping for grouping in found if grouping.repeats and not grouping.column.date]


def find_unit(pilot: Pilot, candidates: Sequence[Grouping], clocks: Sequence[int]) -> Unit | None:
    """`clocks` are the columns of x that tell the time. A number that only describes the times is no unit."""
    possible = (each for each in candidates if each.may_be_unit)
    found = []
    for grouping in islice(
        (each for each in possible if each.names_things or not np.isin(clocks, each.attributes).any()), MOST_TESTED
    ):
        evidence = pilot.evidence(codes_of(grouping.column.values), None, grouping.synonyms)
        if evidence.parts.unit and evidence.gain >= LEAST_GAIN:
            found.append(Unit(grouping.column, bool(grouping.names_things), evidence))
    # Of several that group the rows alike, the likeliest label, which comes first.
    most = max((unit.evidence.gain for unit in found), default=0.0)
    return max(
        (unit for unit in found if unit.evidence.gain >= 0.9 * most), key=lambda unit: unit.set_aside, default=None
    )
