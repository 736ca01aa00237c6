"""The parts of an index. A term reads one or two columns, and looks its contribution up in a table."""

from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from rankdex.core.arrays import FloatArray, Record
from rankdex.core.problem import Floats, Mask

Kind = Literal["number", "levels", "values", "gap", "season", "weekday", "hour"]
TermForm = Literal["line", "curve", "levels", "gap", "season", "weekday", "hour", "pair"]

CYCLES = {"season": 12, "weekday": 7, "hour": 24}  # January, Monday and midnight are 0
_NONE = np.zeros(0)


class Axis(Record):
    """How a column's values become positions in a table.

    A `number` lies between two knots, and stays at the outer ones. Every other kind is a category, and one more cell
    at the end stands for any that the fit did not see: `levels` takes a factor's codes, `values` the whole numbers
    in `knots`, and `gap` is 0 for an ordinary value, 1 for a gap, and 2 onwards for the `codes`.
    """

    column: int
    kind: Kind = "number"
    knots: FloatArray = _NONE
    fill: float = 0.0  # stands for a gap or a code
    codes: FloatArray = _NONE  # far values, such as 99999, that are no quantity
    levels: int = 0

    @property
    def cells(self) -> int:
        match self.kind:
            case "number":
                return len(self.knots)
            case "levels":
                return self.levels + 1
            case "values":
                return len(self.knots) + 1
            case "gap":
                return len(self.codes) + 3
        return CYCLES[self.kind] + 1

    def absent(self, values: Floats) -> Mask:
        return np.isnan(values) | np.isin(values, self.codes) if len(self.codes) else np.isnan(values)

    def filled(self, values: Floats) -> Floats:
        return np.where(self.absent(values), self.fill, values)

    def positions(self, values: Floats) -> Floats:
        unseen = self.cells - 1.0
        match self.kind:
            case "number":
                return np.interp(self.filled(values), self.knots, np.arange(len(self.knots), dtype=np.float64))
            case "levels":
                return np.where((values >= 0) & (values < self.levels), values, unseen)
            case "values":
                place = np.searchsorted(self.knots, values).clip(max=len(self.knots) - 1)
                return np.where(self.knots[place] == values, place, unseen)
            case "gap":
                return np.isnan(values) + (values[:, None] == self.codes) @ np.arange(2.0, len(self.codes) + 2)
        known = np.isfinite(values)
        return np.where(known, _part_of_date(self.kind, np.where(known, values, 0.0)), unseen)


def _part_of_date(kind: Kind, days: Floats) -> Floats:
    hours = np.floor(days * 24 + 1e-6).astype(np.int64)  # an hour held as a fraction of a day may fall just short
    if kind == "season":
        return hours.astype("datetime64[h]").astype("datetime64[M]").astype(np.int64).astype(np.float64) % 12
    return ((hours // 24 + 3) % 7 if kind == "weekday" else hours % 24).astype(np.float64)  # 1970 began on a Thursday


class Term(Record):
    """`values` has a dimension for each axis, and is interpolated linearly. A line has only its slope there."""

    form: TermForm
    axes: tuple[Axis, ...]
    values: FloatArray

    @model_validator(mode="after")
    def _table_fits_axes(self) -> Self:
        if self.values.shape != ((1,) if self.form == "line" else tuple(axis.cells for axis in self.axes)):
            raise ValueError("a term's table does not match its axes")
        return self

    @property
    def columns(self) -> tuple[int, ...]:
        return tuple(axis.column for axis in self.axes)

    def contribution(self, x: Floats) -> Floats:
        return self.at(*(x[:, axis.column] for axis in self.axes))

    def at(self, *values: Floats) -> Floats:
        """The contribution, given the values of each of `columns`."""
        if self.form == "line":
            return self.values[0] * self.axes[0].filled(values[0])
        positions = [axis.positions(each) for axis, each in zip(self.axes, values, strict=True)]
        if len(positions) == 1:
            return np.interp(positions[0], np.arange(len(self.values)), self.values)
        (row, down), (column, across) = map(_cell_and_share, positions, self.values.shape)
        width, flat = self.values.shape[1], self.values.ravel()
        corner = row * width + column
        upper, lower = (flat[at] + across * (flat[at + 1] - flat[at]) for at in (corner, corner + width))
        return upper + down * (lower - upper)


def _cell_and_share(positions: Floats, cells: int) -> tuple[np.ndarray, Floats]:
    cell = np.minimum(positions.astype(np.int64), cells - 2)
    return cell, positions - cell
