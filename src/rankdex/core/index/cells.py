"""Passes over some rows of a matrix that is read in place, in either memory order."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rankdex.core.compiled import kernel
from rankdex.core.problem import Floats, Ints

TILE = 256  # rows at a time, so that those of a row-major matrix stay in the cache from one column to the next
RUN = 8192  # and of a column-major one, so that the rows' weights do
EDGES = 8  # compared in one pass over a column's values


class Cells(NamedTuple):
    """Cell (i, j) is values[rows[i] · row_stride + j · column_stride]."""

    values: Floats
    rows: Ints
    row_stride: int
    column_stride: int

    @classmethod
    def of(cls, x: Floats, rows: Ints) -> "Cells":
        x = x if x.flags.forc and x.flags.aligned else np.array(x)
        values = np.asarray(x).ravel(order="K").view()
        values.flags.writeable = False  # one type for every matrix, so that the kernels are compiled once
        return cls(values, rows, *((1, len(x)) if x.flags.f_contiguous else (x.shape[1], 1)))

    def part(self, chosen: Ints | slice) -> "Cells":
        return Cells(self.values, self.rows[chosen], self.row_stride, self.column_stride)


class Coding(NamedTuple):
    """A value from `low` to `high` is taken as it is, and any other as `fill`; then it is centred and scaled."""

    low: Floats
    high: Floats
    fill: Floats
    centre: Floats
    scale: Floats


@kernel
def _adjacent(cells: Cells, rows: Ints) -> bool:
    """Whether a column's cells in these rows lie side by side."""
    steps = 0
    for i in range(1, len(rows)):
        steps += rows[i] == rows[i - 1] + 1
    return cells.row_stride == 1 and steps == len(rows) - 1


@kernel
def _stretch(cells: Cells, rows: Ints, adjacent: bool, column: int, room: Floats) -> Floats:
    """A column's cells in these rows: where they lie, or else gathered in `room`."""
    first = column * cells.column_stride
    if adjacent:
        return cells.values[first + rows[0] : first + rows[0] + len(rows)]
    for i in range(len(rows)):
        room[i] = cells.values[np.uint64(first + rows[i] * cells.row_stride)]
    return room[: len(rows)]


@kernel
def copy_columns(cells: Cells, columns: Ints, out: Floats) -> None:
    values, rows, row_stride, column_stride = cells
    for start in range(0, len(rows), TILE):
        tile = rows[start : start + TILE]
        for k in range(len(columns)):
            first, target = columns[k] * column_stride, out[k, start : start + TILE]
            for i in range(len(tile)):
                target[i] = values[np.uint64(first + tile[i] * row_stride)]


@kernel
def code_columns(coding: Coding, columns: Ints, out: Floats) -> None:
    """Code, in place, what `copy_columns` gave."""
    for k in range(len(columns)):
        j = columns[k]
        low, high, fill, centre, scale = (
            coding.low[j],
            coding.high[j],
            coding.fill[j],
            coding.centre[j],
            coding.scale[j],
        )
        for i in range(out.shape[1]):
            value = out[k, i]
            out[k, i] = ((value if (low <= value) & (value <= high) else fill) - centre) * scale


@kernel
def extremes(cells: Cells, low: Floats, high: Floats, gaps: Floats) -> None:
    """Lower `low` and raise `high` to each column's ends, and count its gaps."""
    values, rows, row_stride, column_stride = cells
    if column_stride == 1:
        for row in rows:
            line = values[row * row_stride :]
            for j in range(len(low)):
                low[j], high[j] = line[j] if line[j] < low[j] else low[j], line[j] if line[j] > high[j] else high[j]
                gaps[j] += line[j] != line[j]
        return
    least, most, absent = np.empty(TILE), np.empty(TILE), np.empty(TILE)  # by lane, so that no row waits for the last
    adjacent, room = _adjacent(cells, rows), np.empty(TILE)
    for j in range(len(low)):
        for i in range(min(TILE, len(rows))):
            least[i], most[i], absent[i] = low[j], high[j], 0.0
        for start in range(0, len(rows), TILE):
            line = _stretch(cells, rows[start : start + TILE], adjacent, j, room)
            for i in range(len(line)):
                least[i], most[i] = (
                    line[i] if line[i] < least[i] else least[i],
                    line[i] if line[i] > most[i] else most[i],
                )
                absent[i] += line[i] != line[i]
        for i in range(min(TILE, len(rows))):
            low[j], high[j], gaps[j] = min(low[j], least[i]), max(high[j], most[i]), gaps[j] + absent[i]


@kernel(fastmath={"reassoc", "contract"})
def column_sums(cells: Cells, coding: Coding, weights: Floats, against: Floats, sums: Floats) -> None:
    """Add to three rows of `sums`, for each coded column d: Σ weights·d, Σ weights·d² and Σ against·d."""
    values, rows, row_stride, column_stride = cells
    low, high, fill, centre, scale = coding
    firsts, seconds, products = sums[0], sums[1], sums[2]
    if column_stride == 1:
        for i in range(len(rows)):
            line, weight, other = values[rows[i] * row_stride :], weights[i], against[i]
            for j in range(len(low)):
                value, stand_in = line[j], fill[j]
                coded = ((value if (low[j] <= value) & (value <= high[j]) else stand_in) - centre[j]) * scale[j]
                firsts[j] += weight * coded
                seconds[j] += weight * coded * coded
                products[j] += other * coded
        return
    for start in range(0, len(rows), RUN):
        run, own, other = rows[start : start + RUN], weights[start : start + RUN], against[start : start + RUN]
        adjacent, room = _adjacent(cells, run), np.empty(len(run))
        for j in range(len(low)):
            line, least, most, stand_in = _stretch(cells, run, adjacent, j, room), low[j], high[j], fill[j]
            origin, factor, first, second, product = centre[j], scale[j], firsts[j], seconds[j], products[j]
            for i in range(len(run)):
                coded = ((line[i] if (least <= line[i]) & (line[i] <= most) else stand_in) - origin) * factor
                first += own[i] * coded
                second += own[i] * coded * coded
                product += other[i] * coded
            firsts[j], seconds[j], products[j] = first, second, product


@kernel
def bin_columns(cells: Cells, coding: Coding, knots: Floats, counts: Ints, bins: NDArray[np.uint8]) -> None:
    """The nearest of each column's first `counts` knots, by counting: the processor compares many at a time."""
    step = RUN // 4 if cells.row_stride == 1 else TILE
    room, tile, passed = np.empty(step), np.empty(step, dtype=np.float32), np.empty(step, dtype=np.int32)
    edges = np.empty(EDGES, dtype=np.float32)
    for start in range(0, len(cells.rows), step):
        chosen = cells.rows[start : start + step]
        adjacent = _adjacent(cells, chosen)
        for j in range(len(counts)):
            low, high, fill, scale = coding.low[j], coding.high[j], coding.fill[j], coding.scale[j]
            line = _stretch(cells, chosen, adjacent, j, room)
            for i in range(len(line)):
                tile[i], passed[i] = (line[i] - fill) * scale if (low <= line[i]) & (line[i] <= high) else 0.0, 0
            for first in range(0, counts[j] - 1, EDGES):
                for k in range(first, first + EDGES):
                    # Data may lie midway between two knots.
                    edge = 0.501 * knots[j, k] + 0.499 * knots[j, k + 1] if k < counts[j] - 1 else np.nan
                    edges[k - first] = (edge - fill) * scale
                for i in range(len(line)):
                    count = passed[i]
                    for k in range(EDGES):
                        count = np.int32(count + np.int32(tile[i] > edges[k]))
                    passed[i] = count
            target = bins[j, start : start + step]
            for i in range(len(line)):
                target[i] = passed[i]
