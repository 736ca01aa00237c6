"""A problem with gaps and factor codes, as the finite matrix of indicators that the linear methods take."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from rankdex.core.arrays import FloatArray, IntArray, Record
from rankdex.core.problem import Floats, Ints, Mask, Problem
from rankdex.core.scores import weighted_quantiles

MOST_INDICATORS = 100  # of one factor: the linear methods are cubic in the columns, and do not pool by shrinkage
_ROWS_FOR_SPARE_FILL = 1000  # a column without gaps needs a fill only for new rows, so a rough median will do


class LinearView(Record):
    """A number is one linear column, with its gaps at the median. A factor has one for each level but the reference;
    past `MOST_INDICATORS` the rarest levels share the last. A level that is not known takes each indicator's mean.
    """

    sources: IntArray  # for each linear column, its column of x; sorted
    fills: FloatArray  # for each linear column, its value where x is NaN
    places: IntArray  # for each number and each level but the reference, in order: its linear column, or -1
    levels: IntArray  # as in the problem

    @classmethod
    def of(cls, problem: Problem) -> Self:
        """Rows of weight 0 have no say."""
        x, weights = problem.x, problem.weights
        levels = np.zeros(x.shape[1], dtype=np.int64) if problem.levels is None else problem.levels
        fills = np.zeros(x.shape[1])
        gappy = has_gaps(x)
        step = 1 + (len(x) if weights is None else np.count_nonzero(weights)) // _ROWS_FOR_SPARE_FILL
        some, spare = x[::step] if weights is None else x[np.flatnonzero(weights)[::step]], ~gappy & (levels == 0)
        fills[spare] = np.median(some[:, spare], axis=0)
        for column in np.flatnonzero(gappy & (levels == 0)):
            fills[column] = _median(x[:, column], weights)

        widths = np.where(levels > 0, np.minimum(levels - 1, MOST_INDICATORS), 1)
        starts, entries = np.cumsum(widths) - widths, np.where(levels > 0, levels - 1, 1)
        fills, places = fills.repeat(widths), starts.repeat(entries)
        for column, first in zip(np.flatnonzero(levels), (np.cumsum(entries) - entries)[levels > 0], strict=True):
            known = ~np.isnan(x[:, column])
            mass = np.bincount(
                x[known, column].astype(np.int64), None if weights is None else weights[known], levels[column]
            )
            slots = _slots(mass[1:])
            places[first : first + len(slots)] += slots
            fills[starts[column] : starts[column] + widths[column]] = np.bincount(slots, mass[1:]) / (mass.sum() or 1)
        return cls(sources=np.arange(len(levels)).repeat(widths), fills=fills, places=places, levels=levels)

    def only(self, staying: Mask) -> Self:
        """Without some linear columns. A level whose indicator goes is counted with the reference."""
        moved = np.append(np.where(staying, np.cumsum(staying) - 1, -1), -1)
        changes = {"sources": self.sources[staying], "fills": self.fills[staying], "places": moved[self.places]}
        return self.model_copy(update=changes)

    def leaves_alone(self, x: Floats) -> bool:
        return not self.levels.any() and len(self.sources) == x.shape[1] and not has_gaps(x).any()

    def columns(self, x: Floats) -> Iterator[Floats]:
        """The linear columns one at a time, for a matrix too large to hold."""
        ends = np.cumsum(np.where(self.levels > 0, self.levels - 1, 1))
        source, slots = -1, np.zeros(0, dtype=np.int32)
        for place, column in enumerate(self.sources.tolist()):
            values, levels = x[:, column], self.levels[column]
            if column != source:
                source, gaps = column, np.flatnonzero(np.isnan(values))
                if levels:
                    by_code = np.append(-1, self.places[ends[column] - levels + 1 : ends[column]])
                    slots = by_code.astype(np.int32)[np.fmax(values, 0).astype(np.int32)]
            filled = (slots == place).astype(np.float64) if levels else values.copy()
            filled[gaps] = self.fills[place]
            yield filled

    def matrix(self, x: Floats) -> Floats:
        """Any rows in the linear columns; `x` itself, where it needs no change."""
        if self.leaves_alone(x):
            return x
        if not self.levels.any():
            return np.where(np.isnan(numbers := x[:, self.sources]), self.fills, numbers)
        return np.fromiter(self.columns(x), (np.float64, (len(x),)), len(self.sources)).T

    def problem(self, coded: Problem, matrix: Floats | None = None) -> Problem:
        """`coded` for the linear methods, with the same group labels. `matrix` is its `x`, if that is made already."""
        return replace(
            coded,
            x=self.matrix(coded.x) if matrix is None else matrix,
            groups=coded.groups[self.sources],
            keep=coded.keep[self.sources],
            levels=None,
            dates=None,
        )

    def spread(self, coef: Floats) -> Floats:
        """Weights of the linear columns, as one for each entry of `IndexModel.coef`."""
        return np.append(coef, 0.0)[self.places]


def has_gaps(x: Floats) -> Mask:
    return np.isnan(x.sum(axis=0))


def _median(values: Floats, weights: Floats | None) -> float:
    present = ~np.isnan(values) if weights is None else ~np.isnan(values) & (weights > 0)
    if not present.any():
        return 0.0
    if weights is None:
        return float(np.median(values[present], overwrite_input=True))
    return float(weighted_quantiles(values[present], weights[present], np.array([0.5]))[0])


def _slots(mass: NDArray[np.number]) -> Ints:
    """For each level but the reference, its indicator among the factor's."""
    if len(mass) <= MOST_INDICATORS:
        return np.arange(len(mass))
    slots = np.full(len(mass), MOST_INDICATORS - 1)
    slots[np.sort(np.argsort(-mass, kind="stable")[: MOST_INDICATORS - 1])] = np.arange(MOST_INDICATORS - 1)
    return slots
