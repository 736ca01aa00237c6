"""Bases for every term but the line. A block is a few basis functions whose weights share one prior variance.

A curve's basis is cosines over its knots, which are quantiles, so it works on the column's ranks. The cosines come in
bands from smooth to rough, and each band is a block, so the data choose how smooth a curve is by the rule that
chooses its column. A pair's basis is the products of two columns' smoothest functions, in bands likewise.
A factor's levels are pooled in band 0. Band k is level k − 1 alone, so that one which stands out is not shrunk.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Literal

import numpy as np

from rankdex.core.compiled import kernel
from rankdex.core.index.predictors import MOST_KNOTS, Predictors
from rankdex.core.index.terms import Axis, Kind
from rankdex.core.problem import Floats, Ints

CURVE_BANDS = np.array([0, 3, 8, 18, 36, MOST_KNOTS])  # each about doubles the finest detail
PAIR_BANDS = np.array([0, 1, 3, 6])
DECAY = 1.7  # of the prior sd with the frequency, within a band: 1 is a random walk, and 2 a cubic spline
PAIR_KNOTS = 19  # three for each half-wave of a pair's roughest function
MOST_PAIRED_LEVELS = 8  # the levels of a wider factor enter a pair in the order of their responses
MOST_ORDERED_LEVELS = 100  # and a factor wider than this enters none: its table would dwarf the model
ROWS_TO_ORDER = 5  # the mean of fewer is mostly their noise, which the pair would then fit
MOST_LEVELS = 300  # of a factor that is not absorbed; the rarest count as typical
LEAST_VALUES = 4  # fewer whole numbers are as well described by a curve
ROWS_A_VALUE = 3  # whole numbers that repeat less are a quantity
LEAST_CODES = 10  # fewer levels may zigzag by their nature
UNORDERED = 0.4  # neighbouring levels' effects correlate less than this in 19 of 20 random orders of 15
PERIODS: dict[Kind, float] = {"season": 365.25, "weekday": 7.0, "hour": 1.0}  # in days
LEAST_CYCLES = 1.5  # within fewer, a cycle cannot be told from the trend

_NO_POSITIONS = np.zeros(0)


@cache
def waves(knots: int) -> Floats:
    """(knots − 1, knots): a line, a parabola and then ever faster cosines. The first two let a curve's ends slope."""
    place, order = np.linspace(-1, 1, knots), np.arange(1, knots)[:, None]
    table = np.sqrt(2) * np.cos(order * np.pi * (np.arange(knots) + 0.5) / knots)
    table[:2] = np.array([np.sqrt(3) * place, np.sqrt(5) * (1.5 * place**2 - 0.5)])[: knots - 1]
    return table


def _harmonics(cells: int) -> Floats:
    """Of a cycle, scaled as in a random walk round it: neighbouring months are alike, and one can still stand out."""
    order = np.arange(2, cells + 1)[:, None]
    return (
        np.sqrt(2)
        * np.cos(2 * np.pi * (order // 2) * np.arange(cells) / cells - np.pi / 2 * (order % 2))
        / (order // 2)
    )


@dataclass(eq=False)
class Feature:
    """A column read along one axis."""

    axis: Axis
    positions: Floats
    weights: Floats

    @cached_property
    def nearest(self) -> Ints:
        return _nearest(self.positions)

    @cached_property
    def mass(self) -> Floats:
        """A number's `nearest` is seldom asked for again, so this does not keep it."""
        return np.bincount(_nearest(self.positions), self.weights, self.axis.cells).astype(np.float64)


def _nearest(positions: Floats) -> Ints:
    return (positions + 0.5001).astype(np.int64)  # whole numbers may lie midway between two knots


@dataclass(frozen=True, eq=False)
class Side:
    """A feature's functions in a pair: a table with a row for each, and the band of each."""

    feature: Feature
    table: Floats
    bands: Ints


@dataclass(frozen=True, eq=False)
class Block:
    """Function k is row products[k, 0] of the first table, times row products[k, 1] of the second if there is one."""

    kind: Kind | Literal["pair"]
    band: int
    features: tuple[Feature, ...]
    tables: tuple[Floats, ...]
    products: Ints

    @cached_property
    def columns(self) -> tuple[int, ...]:
        return tuple(feature.axis.column for feature in self.features)

    def __len__(self) -> int:
        return len(self.products)

    def fill(self, rows: slice, out: Floats) -> None:
        self.fill_at([feature.positions[rows] for feature in self.features], out)

    def fill_at(self, positions: list[Floats], out: Floats) -> None:
        if len(positions) == 1:
            return interpolate(positions[0], self.tables[0], out)
        return _multiply(positions[0], self.tables[0], positions[1], self.tables[1], self.products, out)

    def values(self, weights: Floats) -> Floats:
        """The weighted sum of the functions, as a term's table."""
        if len(self.tables) == 1:
            return weights @ self.tables[0]
        return (self.tables[0][self.products[:, 0]].T * weights) @ self.tables[1][self.products[:, 1]]


@kernel
def locate(knots: Floats, low: float, high: float, fill: float, values: Floats) -> None:
    """Turn values into `Axis.positions`, in place. Any outside `low` and `high` is a gap or a code.

    This binary search has no branches, and takes a tenth of the time of `np.interp` on rows in no order.
    """
    edges, slopes = np.full(2 * MOST_KNOTS, np.inf), np.zeros(MOST_KNOTS)
    for k in range(len(knots) - 1):
        slopes[k] = 1 / (knots[k + 1] - knots[k])
    edges[: len(knots)] = knots
    for i in range(len(values)):
        value, cell = values[i] if (low <= values[i]) & (values[i] <= high) else fill, np.uint64(0)
        for step in (32, 16, 8, 4, 2, 1):
            cell += np.uint64(step * (edges[cell + np.uint64(step)] <= value))
        values[i] = cell + (value - edges[cell]) * slopes[cell]


@kernel
def interpolate(positions: Floats, table: Floats, out: Floats) -> None:
    """Each row of the table, at each position."""
    cells, shares = np.empty(len(positions), dtype=np.uint32), np.empty(len(positions))
    for i in range(len(positions)):
        cells[i] = min(np.int32(positions[i]), table.shape[1] - 2)
        shares[i] = positions[i] - cells[i]
    for k in range(len(table)):
        here, beyond, target = table[k], table[k, 1:], out[k]
        for i in range(len(positions)):
            target[i] = here[cells[i]] + shares[i] * (beyond[cells[i]] - here[cells[i]])


@kernel
def _multiply(
    first: Floats, first_table: Floats, second: Floats, second_table: Floats, products: Ints, out: Floats
) -> None:
    ones, others = np.empty((len(first_table), len(first))), np.empty((len(second_table), len(first)))
    interpolate(first, first_table, ones)
    interpolate(second, second_table, others)
    for k in range(len(products)):
        one, other, target = ones[products[k, 0]], others[products[k, 1]], out[k]
        for i in range(len(first)):
            target[i] = one[i] * other[i]


@kernel
def _add_table(first: Floats, second: Floats, table: Floats, total: Floats) -> None:
    for i in range(len(first)):
        row = min(int(first[i]), table.shape[0] - 2)
        upper, lower = table[row, 0], table[row + 1, 0]
        if len(second):
            column = min(int(second[i]), table.shape[1] - 2)
            across = second[i] - column
            upper = table[row, column] + across * (table[row, column + 1] - table[row, column])
            lower = table[row + 1, column] + across * (table[row + 1, column + 1] - table[row + 1, column])
        total[i] += upper + (first[i] - row) * (lower - upper)


def add_term(features: tuple[Feature, ...], values: Floats, total: Floats) -> None:
    """Add a term's contribution on the fitted rows, whose positions are known."""
    second = features[1].positions if len(features) > 1 else _NO_POSITIONS
    _add_table(features[0].positions, second, values.reshape(len(values), -1), total)


class Catalogue:
    """Every block that the columns offer, each made when it is first asked for."""

    def __init__(self, predictors: Predictors) -> None:
        self.predictors = predictors
        self.feature, self.side, self.block = cache(self._feature), cache(self._side), cache(self._block)
        self.is_unordered = cache(self._is_unordered)

    def axis(self, column: int, **fields: object) -> Axis:
        fill, codes = self.predictors.coding.fill[column], self.predictors.codes.get(column, _NO_POSITIONS)
        return Axis.model_validate({"column": column, "fill": fill, "codes": codes, **fields})

    def _feature(self, column: int, kind: Kind, most_knots: int = MOST_KNOTS) -> Feature | None:
        """None where the column has no such reading."""
        predictors, values = self.predictors, self.predictors.column(column)
        knots = predictors.knots[column, : predictors.knot_counts[column]]
        if kind == "number":
            chosen = np.linspace(0, len(knots) - 1, min(most_knots, len(knots))).round().astype(np.int64)
            axis = self.axis(column, knots=knots[chosen])
            locate(axis.knots, predictors.coding.low[column], predictors.coding.high[column], axis.fill, values)
            return Feature(axis, values, predictors.weights)
        if kind == "values":
            knots = np.unique(values[~self.axis(column).absent(values)])
            if not LEAST_VALUES <= len(knots) <= predictors.count / ROWS_A_VALUE or (knots % 1).any():
                return None
            axis = self.axis(column, kind=kind, knots=knots)
        elif kind == "gap":
            axis = self.axis(column, kind=kind)
        elif kind in PERIODS and not _shows_cycle(values, PERIODS[kind]):
            return None
        else:
            axis = Axis(column=column, kind=kind, levels=int(predictors.levels[column]))
        feature = Feature(axis, axis.positions(values), predictors.weights)
        return feature if np.count_nonzero(feature.mass) > 1 else None

    def _is_unordered(self, column: int) -> bool:
        """Whole numbers that clearly differ in response, neighbours as much as any two, as postal codes do.

        A curve with a knot at each would fit them as well as levels do, and would be read as a quantity's effect.
        """
        predictors = self.predictors
        feature = self.feature(column, "values") if predictors.is_whole[column] else None
        if feature is None or len(feature.axis.knots) < LEAST_CODES or predictors.dates[column]:
            return False
        scores, count = predictors.response.scores, len(feature.axis.knots)
        sums, mass = np.bincount(feature.nearest, feature.weights * scores)[:count], feature.mass[:count]
        tests = (sums - mass * sums.sum() / mass.sum()) / np.sqrt(mass)
        noise = (feature.weights @ scores**2 - tests @ tests) / (predictors.count - count)
        signal = np.mean(tests**2) - noise
        return bool(signal > 2 * noise and np.mean(tests[1:] * tests[:-1]) < UNORDERED * signal)

    def _side(self, column: int) -> Side | None:
        if not self.predictors.levels[column]:
            feature = self.feature(column, "number", PAIR_KNOTS) if self.predictors.is_line[column] else None
            table = None if feature is None else waves(feature.axis.cells)[: PAIR_BANDS[-1]]
        elif (feature := self.feature(column, "levels")) is not None:
            present = np.flatnonzero(feature.mass)
            if len(present) <= MOST_PAIRED_LEVELS:
                table = np.eye(len(feature.mass))[present[1:] if len(present) == 2 else present]
                return Side(feature, _centred(table, feature), np.zeros(len(table), dtype=np.int64))
            if len(present) > MOST_ORDERED_LEVELS:
                return None
            sums = np.bincount(feature.nearest, feature.weights * self.predictors.response.scores, len(feature.mass))
            means = sums / (feature.mass + ROWS_TO_ORDER) * (feature.mass >= ROWS_TO_ORDER)
            place = np.clip(means / np.sqrt(feature.mass @ means**2 / feature.mass.sum() + 1e-30), -2.5, 2.5)
            table = np.array([place, place**2 / 1.5, place**3 / 4])
        if feature is None or table is None:
            return None
        orders = np.arange(len(table))
        return Side(
            feature,
            _centred(table, feature) / (orders[:, None] + 1),
            np.searchsorted(PAIR_BANDS, orders, "right") - 1,
        )

    def _block(self, columns: tuple[int, ...], kind: Kind | Literal["pair"], band: int) -> Block | None:
        if kind == "pair":
            first, second = map(self.side, columns)
            if first is None or second is None:
                return None
            products = np.column_stack(np.nonzero(np.maximum.outer(first.bands, second.bands) == band))
            tables = tuple(side.table[: np.searchsorted(side.bands, band, "right")] for side in (first, second))
            return Block(kind, band, (first.feature, second.feature), tables, products) if len(products) else None
        if (feature := self.feature(columns[0], kind)) is None:
            return None
        if kind == "number":
            table = waves(feature.axis.cells)[CURVE_BANDS[band] : CURVE_BANDS[band + 1]]
            orders = np.arange(len(table)) + CURVE_BANDS[band] + 1
            table = table * ((CURVE_BANDS[band] + 1) / orders[:, None]) ** DECAY
        elif kind in ("season", "hour"):
            table = _centred(_harmonics(feature.axis.cells), feature)
        elif band:
            table = (np.arange(feature.axis.cells) == [[band - 1]]).astype(np.float64)
        else:
            mass = feature.mass
            cells = np.flatnonzero(mass > (np.sort(mass)[-MOST_LEVELS - 1] if len(mass) > MOST_LEVELS else 0))
            cells = cells[1:] if np.count_nonzero(mass) == 2 or kind == "gap" else cells
            table = (np.arange(len(mass)) == cells[:, None]).astype(np.float64)
        return (
            Block(kind, band, (feature,), (table,), np.zeros((len(table), 2), dtype=np.int64)) if len(table) else None
        )


def _shows_cycle(days: Floats, period: float) -> bool:
    """Dates that lie further apart than the period, such as the first of each month, pass through it by accident."""
    days = np.unique(days[~np.isnan(days)])
    return bool(days[-1] - days[0] >= LEAST_CYCLES * period and np.diff(days).min() < period)


def _centred(table: Floats, feature: Feature) -> Floats:
    """Or a pair would hold part of each column's own effect. A category that was not seen is typical."""
    table = table - (table @ feature.mass / feature.mass.sum())[:, None]
    return table if feature.axis.kind == "number" else table * (feature.mass > 0)
