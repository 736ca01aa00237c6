"""What to offer the exact rule in a round: the lines, levels, curves and pairs that the residuals point to."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Literal

import numpy as np

from rankdex.core.index.blocks import MOST_LEVELS, PERIODS, Block, Catalogue, Feature
from rankdex.core.index.costs import own_cost
from rankdex.core.index.screening import curve_gains, level_gain, line_tests, outlying_levels, pair_gains
from rankdex.core.index.selection import LEAVING, Absorbed, Selection
from rankdex.core.index.terms import Kind
from rankdex.core.index.working import Working
from rankdex.core.problem import Floats, Ints, Mask

LINE_WORK = 3e7  # rows × lines²: about a millisecond, for which lines that show nothing alone are looked at too
CHEAP_ROWS = 5000  # in a longer table they have had their look by the time that curves are tried
FEWEST_LINES, MOST_LINES = 10, 200
PROMISE = 0.25  # of its cost, a block's rough gain must reach this to be offered
ROOM = 120  # functions offered in a round, besides half as many as are in
ABSORBED_FROM = 100  # levels; a wider block costs more than the rest of a usual fit
CLOSELY_PAIRED = (40, 16, 8)  # how many of the strongest columns are screened in each band of pairs
AVERAGED_LINES = 400  # averaging takes time as their cube
NARROW = 12  # levels; a wider factor says enough for itself, and is not averaged in
MOST_PAIRED = 120  # other columns, whose ranks' products are screened
MOST_WHOLE = 200  # with more columns, only those in the model or near it are tried as levels
MOST_OUTLYING = 5  # levels of a factor in a round; more that stand out are simply a wider prior

Candidate = tuple[float, tuple[int, ...], Kind | Literal["pair"], int]  # rough gain less cost, columns, kind, band


class Candidates:
    def __init__(self, catalogue: Catalogue, allowed: Mask, forced: Mask) -> None:
        """Both masks are by group."""
        self.catalogue, self.forced = catalogue, forced
        self.predictors = predictors = catalogue.predictors
        groups = predictors.groups
        self.allowed = allowed[groups]
        numbers = np.flatnonzero(predictors.is_line & self.allowed)
        self._members = numbers[np.argsort(groups[numbers], kind="stable")]
        self._sizes = np.bincount(groups[numbers], minlength=len(forced))
        self._starts = np.cumsum(self._sizes) - self._sizes
        self.alone = self.allowed & (np.bincount(groups)[groups] == 1)  # columns selected together stay lines
        self._affordable = int(np.clip(np.sqrt(LINE_WORK / predictors.count), FEWEST_LINES, MOST_LINES))
        self.factors = np.flatnonzero((predictors.levels > 0) & self.allowed).tolist()
        self.free_groups = int(
            np.count_nonzero(np.bincount(groups, predictors.is_line | (predictors.levels > 0)) * ~forced)
        )

    def offered(self, selection: Selection, working: Working, terms: str, strengths: Floats) -> Selection:
        """`terms` is the richest kind to offer, and `strengths` says how much each of the model's columns does."""
        score, information = working.decorrelated_score, working.information
        score = score - information * (score.sum() / information.sum())
        # Dependence makes some contrasts better known than the information says, and others far worse.
        information = information * min(1.0, 10 * working.share)
        inside = selection.columns
        entry = np.full(len(self.allowed), np.log((self.free_groups + 1) / (len(inside) + 1)) + 1)
        entry[inside] = 0.0
        present = selection.parts
        found = [*self._categories(score, information, entry, terms != "lines", present)]
        found += self._outlying(selection, score, information, entry)
        if terms != "lines":
            found += self._curves_and_pairs(
                score, inside[np.argsort(-strengths, kind="stable")], entry, terms == "pairs"
            )
        found.sort(key=lambda candidate: -candidate[0])

        blocks, curved, room = [], set(), ROOM + len(selection.weights) / 2
        spare = room - self._affordable  # those that do not look worth their cost get only what is cheap
        for surplus, columns, kind, band in found:
            owed = surplus == np.inf or (kind == "levels" and surplus > 0)
            if not owed and room < (spare if surplus < 0 else 0):
                continue
            block = self.catalogue.block(columns, kind, band)
            if kind == "number" and 0 < surplus < np.inf:
                curved.add(columns)
            # Whole numbers as levels seem to gain from a trend too, which their curve has more cheaply.
            doubtful = surplus < 0 or (kind == "values" and columns in curved)
            if block and block not in present and not (doubtful and len(block) > ABSORBED_FROM):
                present.add(block)
                blocks.append(block)
                room -= 0 if owed else len(block)
        most = self._affordable if terms == "lines" or self.predictors.count < CHEAP_ROWS else FEWEST_LINES
        return selection.offering(*self._lines(selection, score, information, most), blocks)

    def every_column(self, selection: Selection, working: Working) -> Selection:
        """With as many lines and narrow factors on offer as can be afforded."""
        present = selection.parts
        every = [self.catalogue.block((column,), "levels", 0) for column in self.factors]
        blocks = [
            block
            for block in every
            if block and len(block) <= NARROW and block not in present and block.features[0] not in present
        ]
        return selection.offering(
            *self._lines(selection, working.decorrelated_score, working.information, AVERAGED_LINES), blocks
        )

    def absorbing(self, selection: Selection, working: Working, terms: str) -> Selection:
        """With the widest factors' best absorbed, if it earns its place, and its precision brought up to date."""
        old, best, most = selection.absorbed, None, 0.0
        rich = terms != "lines" and bool(selection)  # or whole numbers would be absorbed for a trend that a line gives
        for feature in [old.feature] if old else self._wide(rich, selection.parts):
            effects = old.effects if old else np.zeros(feature.axis.cells)
            precision, gain = level_gain(feature, working.score, working.information, effects)
            gain = gain - np.log(self.free_groups + 1) - 2
            if self.forced[self.predictors.groups[feature.axis.column]] and feature.axis.kind == "levels":
                precision, gain = 0.0, 1e12 * len(effects)
            if gain > most:
                best, most = Absorbed(feature, precision, effects), gain
        return replace(selection, absorbed=best or (old and replace(old, precision=LEAVING)))

    def _wide(self, rich: bool, present: set[object]) -> Iterator[Feature]:
        inside = {part.features[0] for part in present if isinstance(part, Block) and not part.band}
        for column, kind in self._readings(rich, np.zeros(len(self.allowed))):
            feature = self.catalogue.feature(column, kind)
            if feature and feature.axis.cells > ABSORBED_FROM and feature not in inside:
                yield feature

    def _readings(self, rich: bool, entry: Floats) -> Iterator[tuple[int, Kind]]:
        predictors = self.predictors
        yield from ((column, "levels") for column in self.factors)
        numbers = self.allowed & (predictors.levels == 0)
        gappy = np.flatnonzero(numbers & self.alone & (predictors.gaps > 0)).tolist() if rich else []
        yield from ((column, "gap") for column in sorted({*gappy, *filter(numbers.__getitem__, predictors.codes)}))
        if rich:
            for column in np.flatnonzero(self.alone & predictors.dates & predictors.is_line).tolist():
                yield from ((column, kind) for kind in PERIODS)
            whole = self.alone & predictors.is_whole & ~predictors.dates
            yield from (
                (column, "values")
                for column in np.flatnonzero(whole & ((entry == 0) | (whole.sum() <= MOST_WHOLE))).tolist()
            )

    def _categories(
        self, score: Floats, information: Floats, entry: Floats, rich: bool, present: set[object]
    ) -> Iterator[Candidate]:
        for column, kind in self._readings(rich, entry):
            feature = self.catalogue.feature(column, kind)
            if feature is None or feature in present or (kind == "values" and feature.axis.cells > MOST_LEVELS):
                continue
            smooth = kind in ("season", "hour")  # a look at each cell by itself would miss these
            if smooth or (
                kind == "levels" and (self.forced[self.predictors.groups[column]] or feature.axis.cells <= 4)
            ):
                yield np.inf, (column,), kind, 0
            elif self.catalogue.block((column,), kind, 0) not in present:
                gain, cost = (
                    level_gain(feature, score, information)[1],
                    entry[column] + own_cost(kind, 0),
                )
                if gain > PROMISE * cost:
                    yield gain - cost, (column,), kind, 0

    def _outlying(self, selection: Selection, score: Floats, information: Floats, entry: Floats) -> Iterator[Candidate]:
        for column in self.factors:
            feature = self.catalogue.feature(column, "levels")
            if feature is None or self.predictors.levels[column] < 3 or self.forced[self.predictors.groups[column]]:
                continue
            effects = selection.tables.get((feature,), np.zeros(feature.axis.cells))
            cost = entry[column] + own_cost("levels", 1, feature.axis.cells)
            surplus = outlying_levels(feature, score, information, effects) - cost
            for level in np.argsort(-surplus, kind="stable")[
                : min(np.count_nonzero(surplus > 0), MOST_OUTLYING)
            ].tolist():
                yield float(surplus[level]), (column,), "levels", level + 1

    def _curves_and_pairs(self, score: Floats, strongest: Ints, entry: Floats, pairs: bool) -> list[Candidate]:
        predictors, strongest = self.predictors, strongest[self.alone[strongest]]
        gains, hints = curve_gains(predictors, score, strongest)
        costs = entry[:, None] + 1 + np.array([own_cost("number", band) for band in range(gains.shape[1])])
        surplus = np.where(self.alone[:, None] & (gains > PROMISE * costs), gains - costs, -np.inf)
        # A line spans much of its column's smoothest band, which hides that band from a rough look.
        lines = strongest[predictors.is_line[strongest] & (predictors.knot_counts[strongest] > 2)]
        surplus[lines[: CLOSELY_PAIRED[0]], 0] = np.inf
        found: list[Candidate] = [
            (surplus[j, band], (j,), "number", band)
            for j, band in np.argwhere(surplus > -np.inf).tolist()
            if not self.catalogue.is_unordered(j)
        ]
        if not pairs:
            return found
        depths = {
            int(j): sum(rank < most for most in CLOSELY_PAIRED) for rank, j in enumerate(strongest[: CLOSELY_PAIRED[0]])
        }
        outside = self.alone.copy()
        outside[list(depths)] = False
        others = np.flatnonzero(outside & predictors.is_line)
        others = np.sort(others[np.argsort(-hints[others], kind="stable")[:MOST_PAIRED]])
        depths |= dict.fromkeys(islice((j for j in self.factors if outside[j]), CLOSELY_PAIRED[1]), 1)
        among = np.log1p(len(strongest) ** 2 / 4) + 1
        for (first, second), band, gain in pair_gains(self.catalogue, score, depths, others, PROMISE * among):
            if gain > PROMISE * (cost := among + own_cost("pair", band)) + entry[first] + entry[second]:
                found.append((gain - cost - entry[first] - entry[second], (first, second), "pair", band))
        return found

    def _lines(self, selection: Selection, score: Floats, information: Floats, most: int) -> tuple[Ints, Ints]:
        predictors, outside = self.predictors, self._sizes > 0
        outside[predictors.groups[selection.lines]] = False
        groups = np.flatnonzero(outside)
        if len(groups) > (wanted := most + len(selection.lines)):
            tests = np.bincount(predictors.groups, line_tests(predictors, score, information))
            promise = np.where(self.forced[groups], np.inf, tests[groups] / np.sqrt(self._sizes[groups]))
            wanted = max(wanted, int(self.forced[groups].sum()))
            groups = groups[np.sort(np.argpartition(-promise, wanted - 1)[:wanted])]
        return self.lines_of(groups)

    def lines_of(self, groups: Ints) -> tuple[Ints, Ints]:
        """The groups' numeric columns, and how many each has."""
        sizes = self._sizes[groups]
        return self._members[
            np.repeat(self._starts[groups] - np.cumsum(sizes) + sizes, sizes) + np.arange(sizes.sum())
        ], sizes
