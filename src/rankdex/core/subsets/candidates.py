"""Which of a table's groups a search may choose among, and the σ̂² that it uses."""

import math
from functools import cached_property

import numpy as np

from rankdex.core.l1.path import entry_order
from rankdex.core.moments import Moments
from rankdex.core.problem import Ints, Problem
from rankdex.core.subsets.space import Space
from rankdex.core.subsets.triangle import Triangle

ROOMY = 64  # screening follows the ℓ1 path for at least this many columns


class SubsetCandidates:
    """A problem's groups, shared by the searches of all the criteria. Groups go by their labels."""

    def __init__(self, problem: Problem, intercept: bool, most: int) -> None:
        """`most` is the greatest number of candidates that any search will ask for."""
        self.problem, self.intercept, self._most = problem, intercept, most
        p = problem.x.shape[1]
        self.rows = min(problem.count, _distinct_rows(problem, enough=p + 2))
        self.enough_rows = self.rows > p + intercept
        self.can_judge = self.rows >= problem.keep.sum() + intercept + 1  # the forced columns leave a residual
        self.moments = Moments(problem.x, problem.y, problem.weights, with_gram=self.enough_rows or None)
        by_group = np.argsort(problem.groups, kind="stable")
        self._by_group, self._starts = by_group, np.append(0, np.cumsum(np.bincount(problem.groups)))
        self.forced: list[int] = np.unique(problem.groups[problem.keep]).tolist()
        self._offered: list[int] = np.unique(problem.groups[~problem.keep]).tolist()

        self._screened = self._offered if self.enough_rows else self._within_rows()
        columns = np.concatenate([by_group[:0], *map(self._columns, self.forced + self._screened)])
        self.triangle = Triangle(self.moments, np.sort(columns), intercept)
        self.positions = self._useful_positions()
        self.searchable = [group for group in self._screened if len(self.positions[group])]
        self.unscreened = len(self._offered) - len(self._screened)  # groups left out for lack of rows

    @cached_property
    def in_entry_order(self) -> list[int]:
        return [group for group in self._entered if len(self.positions.get(group, ()))]

    def first(self, count: int, columns: float = math.inf) -> list[int]:
        """Up to `count` groups with up to `columns` columns in all, those that enter the ℓ1 path first."""
        widths = {group: len(self.positions[group]) for group in self.searchable}
        if len(widths) <= count and sum(widths.values()) <= columns:
            return self.searchable
        return _take(self.in_entry_order, widths, count, columns)

    def independent(self, groups: list[int]) -> list[int]:
        """Without each group that has an exact linear relation with groups that enter the ℓ1 path before it."""
        tangled = self.triangle.entangled(self._positions_of(self.forced + groups))
        if not len(tangled):
            return groups
        suspects = [group for group in groups if np.isin(self.positions[group], tangled).any()]
        chosen = [group for group in groups if group not in suspects]
        for group in sorted(suspects, key=self.in_entry_order.index):
            if not len(self.triangle.entangled(self._positions_of([*self.forced, *chosen, group]))):
                chosen.append(group)
        return chosen

    def space(self, groups: list[int], budget: float) -> Space:
        """σ̂² comes from all the columns where there are rows enough, and otherwise from these groups."""
        if self.enough_rows:
            rss, rank = self.triangle.least_rss, self.triangle.rank
        else:
            columns = self._positions_of(self.forced + groups)
            rss, rank = self.triangle.rss(columns), self.triangle.rank_of(columns)
        variance = rss / (self.problem.count - rank - self.intercept)
        forced = [self.positions[group] for group in self.forced if len(self.positions[group])]
        return Space(self.triangle, forced, [self.positions[group] for group in groups], variance, budget)

    @cached_property
    def _entered(self) -> list[int]:
        keep = self.problem.keep
        order = entry_order(self.moments, self.problem.groups, keep, int(keep.sum()) + max(ROOMY, 2 * self._most))
        return order[~np.isin(order, self.forced)].tolist()

    def _columns(self, group: int) -> Ints:
        return self._by_group[self._starts[group] : self._starts[group + 1]]

    def _positions_of(self, groups: list[int]) -> Ints:
        return np.concatenate([self._by_group[:0], *(self.positions[group] for group in groups)])

    def _within_rows(self) -> list[int]:
        """At most n / log n columns, the usual size to screen to, and two residuals to spare."""
        spare = self.rows - self.intercept - self.problem.keep.sum()
        columns = min(spare / math.log(max(spare, 3)), max(spare - 2, min(spare - 1, 1)))
        return _take(self._entered, dict(enumerate(np.diff(self._starts).tolist())), self._most, columns)

    def _useful_positions(self) -> dict[int, Ints]:
        """Each group's places in the triangle, less the columns that the rest of it and the forced ones already span.

        So a constant is never chosen, and a full set of indicators loses its most frequent level.
        """
        triangle = self.triangle
        places = np.empty(len(self._by_group), dtype=np.int64)
        places[triangle.columns] = np.arange(len(triangle.columns))
        positions = {group: places[self._columns(group)] for group in self.forced + self._screened}
        tangled, base = triangle.entangled(np.arange(len(triangle.columns))), self._by_group[:0]
        for group, own in positions.items() if len(tangled) else ():
            if np.isin(own, tangled).any() and len(triangle.entangled(np.append(base, own))):
                useful = own[:0]
                for place in own[np.argsort(triangle.means[own], kind="stable")]:
                    if not len(triangle.entangled(np.concatenate([base, useful, [place]]))):
                        useful = np.append(useful, place)
                positions[group] = np.sort(useful)
            if group in self.forced:
                base = np.append(base, positions[group])
        return positions


def _take(order: list[int], widths: dict[int, int], count: int, columns: float) -> list[int]:
    taken: list[int] = []
    for group in order:
        if len(taken) == count or columns < 1:
            break
        if widths[group] <= columns:
            taken.append(group)
            columns -= widths[group]
    return taken


def _distinct_rows(problem: Problem, enough: int) -> int:
    """Counts no further than `enough`. A repeated row gives a fit nothing more to be checked against."""
    if len(np.unique(problem.y[:enough])) == min(enough, len(problem.y)):
        return min(enough, len(problem.y))
    seen = set()
    for row, response in zip(problem.x, problem.y, strict=True):
        seen.add((response, (row + 0.0).tobytes()))
        if len(seen) == enough:
            break
    return len(seen)
