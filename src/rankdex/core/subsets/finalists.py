"""One search of one space: its finalists, scored again stably and ranked."""

from dataclasses import dataclass, replace

import numpy as np

from rankdex.core.problem import Floats, Ints, Mask
from rankdex.core.subsets.delta import DeltaSearch
from rankdex.core.subsets.formulas import RssCriterion
from rankdex.core.subsets.press import press_values, search_press
from rankdex.core.subsets.rss_tree import search_rss
from rankdex.core.subsets.space import Space


@dataclass(frozen=True)
class Finalists:
    space: Space
    subsets: Mask
    scores: Floats  # the least is best; infinite where the criterion is undefined
    values: Floats  # in the user's units
    rounding: float = 0.0  # an absolute difference in scores that counts as none
    indifferent: bool = False

    def runs(self, rows: Ints) -> list[list[int]]:
        """Runs of tied subsets, the best run first, and within a run the smallest subset first."""
        runs: list[list[int]] = []
        reach = -np.inf
        for row in rows[np.argsort(self.scores[rows], kind="stable")].tolist():
            if self.scores[row] > reach:
                runs.append([])
                reach = self.scores[row] + self.space.triangle.tied * abs(self.scores[row]) + self.rounding
            runs[-1].append(row)
        return [run if len(run) == 1 else sorted(run, key=self._size_and_columns) for run in runs]

    def _size_and_columns(self, row: int) -> tuple[int, list[int]]:
        columns = self.space.columns_of(self.subsets[row]).tolist()
        return len(columns), columns


def rss_finalists(space: Space, name: str, top: int) -> Finalists:
    triangle = space.triangle
    criterion = RssCriterion(name, triangle.moments.count, triangle.intercept, space.variance, 1.0)
    subsets = _everything(space)
    if space.candidates:
        line = criterion.line(len(space.forced) + np.arange(space.starts[-1] + 1))
        subsets = search_rss(space, *line, top, by_size=name == "rss")[1]
    rss, sizes = np.array([triangle.rss(space.columns_of(subset)) for subset in subsets]), space.sizes(subsets)
    in_own_units = replace(criterion, variance=space.variance * triangle.total, total=triangle.total)
    with np.errstate(divide="ignore"):
        return Finalists(space, subsets, criterion.score(rss, sizes), in_own_units.value(rss * triangle.total, sizes))


def press_finalists(space: Space, top: int) -> Finalists:
    subsets = _everything(space)
    scores, subsets = search_press(space, top) if space.candidates else (press_values(space, subsets), subsets)
    return Finalists(space, subsets, scores, scores * space.triangle.total)


def delta_finalists(space: Space, top: int, standardize: bool, threads: int, found: Mask | None) -> Finalists:
    """`found` is what the parts of a split search gave."""
    if not space.candidates:
        return Finalists(space, _everything(space), np.full(1, 0.0 if len(space.forced) else np.inf), np.zeros(1))
    search = DeltaSearch(space, standardize)
    if search.indifferent:
        several = len(space.candidates) + len(space.forced_groups) > 1
        return Finalists(space, _everything(space), np.zeros(1), np.zeros(1), indifferent=several)
    subsets = search.finalists(top, threads) if found is None else found
    values = search.values(subsets)
    return Finalists(space, subsets, -values, values * search.unit, rounding=1e-20 * search.least_variance)


def _everything(space: Space) -> Mask:
    return np.ones((1, len(space.candidates)), dtype=bool)
