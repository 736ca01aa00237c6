"""Passes over some rows of a matrix that is read in place, in either memory order."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rankdex.core.compiled import kernel
from rankdex.core.problem import Floats, Ints

TILE = 256  # rows at a time, so that those of a row-major matrix stay in the cache from one column to the next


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
    for j in range(len(low)):
        line, least, most, count = values[j * column_stride :], low[j], high[j], 0
        for i in range(len(rows)):
            value = line[np.uint64(rows[i])]
            least, most = value if value < least else least, value if value > most else most
            count += value != value
        low[j], high[j], gaps[j] = least, most, count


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
    for j in range(len(low)):
        line, least, most, stand_in = values[j * column_stride :], low[j], high[j], fill[j]
        origin, factor, first, second, product = centre[j], scale[j], 0.0, 0.0, 0.0
        for i in range(len(rows)):
            value = line[np.uint64(rows[i])]
            coded = ((value if (least <= value) & (value <= most) else stand_in) - origin) * factor
            first += weights[i] * coded
            second += weights[i] * coded * coded
            product += against[i] * coded
        firsts[j], seconds[j], products[j] = first, second, product


@kernel
def bin_columns(cells: Cells, coding: Coding, knots: Floats, counts: Ints, bins: NDArray[np.uint8]) -> None:
    """The nearest of each column's first `counts` knots, by counting: the processor compares many at a time."""
    values, rows, row_stride, column_stride = cells
    tile, passed = np.empty(TILE, dtype=np.float32), np.empty(TILE, dtype=np.int32)
    for start in range(0, len(rows), TILE):
        chosen = rows[start : start + TILE]
        for j in range(len(counts)):
            low, high, fill, scale, first = (
                coding.low[j],
                coding.high[j],
                coding.fill[j],
                coding.scale[j],
                j * column_stride,
            )
            for i in range(len(chosen)):
                value = values[np.uint64(first + chosen[i] * row_stride)]
                tile[i], passed[i] = (value - fill) * scale if (low <= value) & (value <= high) else 0.0, 0
            for k in range(counts[j] - 1):
                edge = np.float32((0.501 * knots[j, k] + 0.499 * knots[j, k + 1] - fill) * scale)  # data may lie midway
                for i in range(len(chosen)):
                    passed[i] = np.int32(passed[i] + np.int32(tile[i] > edge))
            target = bins[j, start : start + TILE]
            for i in range(len(chosen)):
                target[i] = passed[i]
