"""The columns as a fit reads them: their ranges, gaps, codes and quantiles, and their standardised lines."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rankdex.core.compiled import kernel
from rankdex.core.errors import InputError
from rankdex.core.index.cells import Cells, Coding, bin_columns, code_columns, column_sums, copy_columns, extremes
from rankdex.core.index.codes import MOST_CODES, ordinary_range
from rankdex.core.index.response import Response
from rankdex.core.problem import Floats, Ints, Mask, Problem

QUANTILE_ROWS = 8192  # enough to place the most knots that a curve has
MOST_KNOTS = 64
CHUNK_CELLS = 1 << 19  # worked on at a time, so that nothing as large as the matrix is ever made


def chunks(length: int, cells_each: int) -> Iterator[slice]:
    step = max(CHUNK_CELLS // max(cells_each, 1), min(cells_each, 1024), 1)
    return (slice(start, min(start + step, length)) for start in range(0, length, step))


@kernel
def _summarise(ordered: Floats, ends: Floats, levels: Floats, medians: Floats, knots: Floats, counts: Ints) -> None:
    """From each sorted row, and the `ends` of the column that it samples: the ends without codes, the median, and
    the distinct quantiles at `levels`, or every distinct value if they are no more. `counts` says how many."""
    for j in range(len(ordered)):
        values = ordered[j]
        while len(values) and np.isnan(values[-1]):
            values = values[:-1]
        if not len(values):
            continue
        values[0], values[-1] = ends[j, 0], ends[j, 1]
        low, high = ordinary_range(values)
        while values[0] < low:
            values = values[1:]
        while values[-1] > high:
            values = values[:-1]
        ends[j, 0], ends[j, 1], last = low, high, len(values) - 1
        medians[j] = values[last // 2] / 2 + values[(last + 1) // 2] / 2
        count, knots[j, 0] = 1, low
        for value in values:
            if value > knots[j, count - 1]:
                count += 1
                if count > len(levels):
                    break
                knots[j, count - 1] = value
        if count > len(levels):
            count = 1
            for level in levels:
                if values[int(level * last + 0.5)] > knots[j, count - 1]:
                    knots[j, count] = values[int(level * last + 0.5)]
                    count += 1
        counts[j] = count


class Predictors:
    """Only `rows` of the problem's matrix are read, and `response` is of those rows."""

    def __init__(self, problem: Problem, rows: Ints, response: Response) -> None:
        width = problem.x.shape[1]
        self.response, self.weights, self.count = response, response.weights, response.count
        self.cells, self.groups = Cells.of(problem.x, rows), problem.groups
        self.levels = np.zeros(width, dtype=np.int64) if problem.levels is None else problem.levels
        self.dates = np.zeros(width, dtype=bool) if problem.dates is None else problem.dates
        low, high, self.gaps = np.full(width, np.inf), np.full(width, -np.inf), np.zeros(width)
        extremes(self.cells, low, high, self.gaps)
        empty = self.gaps == len(rows)
        low[empty] = high[empty] = 0.0
        with np.errstate(over="ignore", invalid="ignore"):
            if not np.isfinite(high - low).all():
                raise InputError(
                    "X contains infinity, or values too far apart to subtract. Correct or drop those cells."
                )
        self.codes: dict[int, Floats] = {}
        self._standardise(low, high, low / 2 + high / 2)
        self._find_quantiles()

    @property
    def length(self) -> int:
        return len(self.weights)

    def part(self, rows: Ints, response: Response) -> "Predictors":
        """A sample of the observations, with the whole table's knots and scaling."""
        part = object.__new__(Predictors)
        cached = {name for name, member in vars(Predictors).items() if isinstance(member, cached_property)}
        vars(part).update({name: value for name, value in vars(self).items() if name not in cached})
        part.response, part.weights, part.count = response, response.weights, response.count
        part.cells = self.cells.part(rows)
        return part

    def column(self, column: int) -> Floats:
        return self.values(np.array([column]))[0]

    def values(self, columns: Ints, rows: Ints | slice = slice(None), out: Floats | None = None) -> Floats:
        """(columns, rows), as they are."""
        cells = self.cells.part(rows)
        out = np.empty((len(columns), len(cells.rows))) if out is None else out
        copy_columns(cells, columns, out)
        return out

    def lines(self, columns: Ints, rows: Ints | slice = slice(None), out: Floats | None = None) -> Floats:
        """The same with mean 0 and sd 1, and with the median for a gap or a code."""
        out = self.values(columns, rows, out)
        code_columns(self.coding, columns, out)
        return out

    def combine(self, columns: Ints, weights: Floats) -> Floats:
        return np.concatenate([weights @ self.lines(columns, rows) for rows in chunks(self.length, len(columns))])

    def sums(self, weights: Floats, against: Floats) -> Floats:
        """Three rows, for each column's line d: Σ weights·d, Σ weights·d² and Σ against·d."""
        sums = np.zeros((3, len(self.levels)))
        column_sums(self.cells, self.coding, weights, against, sums)
        return sums

    def sample(self, size: int) -> Ints:
        """At most so many observations, evenly spread over the response; a row with a weight may be among them more
        than once. Neither the order of the rows nor their merging into weights changes them."""
        if self.count <= size and self.count == self.length and self.weights.max() == 1:
            return np.arange(self.length)
        size = min(size, round(self.count))
        if size not in self._samples:
            order, mass = self._in_order
            middles = (np.arange(size) + 0.5 + 1e-6) * (self.count / size)  # never just between two rows
            self._samples[size] = np.sort(order[np.searchsorted(mass, middles)])
        return self._samples[size]

    @cached_property
    def key(self) -> Floats:
        """A number for each row, which tells different rows apart whatever the columns' order, units and labels."""
        numbers = np.flatnonzero(self.is_line)
        key = self.combine(
            numbers, np.tanh(np.sqrt(self.count) * self.fingerprints[numbers]) / np.sqrt(len(numbers) + 1)
        )
        for column in np.flatnonzero(self.levels).tolist():
            codes = np.nan_to_num(self.column(column), nan=self.levels[column]).astype(np.int64)
            mass = np.bincount(codes, self.weights)
            key += np.sin(np.bincount(codes, self.weights * self.response.scores) / (mass + 1) + np.log1p(mass))[codes]
        return key

    @cached_property
    def is_whole(self) -> Mask:
        """Numbers whose quantiles, at least, are whole."""
        return self.is_line & (self.knots == np.floor(self.knots)).all(axis=1) & (self.knot_counts > 3)

    @cached_property
    def bins(self) -> NDArray[np.uint8]:
        """(columns, rows): the nearest knot."""
        bins = np.empty((len(self.levels), self.length), dtype=np.uint8)
        bin_columns(self.cells, self.coding, self.knots, self.knot_counts * self.is_line, bins)
        return bins

    @cached_property
    def mean_bins(self) -> NDArray[np.float32]:
        shares = (self.weights / self.count).astype(np.float32)
        return np.sum([self.bins[:, rows] @ shares[rows] for rows in chunks(self.length, len(self.bins))], axis=0)

    @cached_property
    def _samples(self) -> dict[int, Ints]:
        return {}

    @cached_property
    def _in_order(self) -> tuple[Ints, Floats]:
        tied = len(self.response.values) < self.length
        order = self.response.in_order(self.key if tied else np.zeros(self.length))
        return order, np.cumsum(self.weights[order])

    def _standardise(self, low: Floats, high: Floats, fill: Floats) -> None:
        """Measuring from the fill, in units of the range, prevents cancellation and overflow."""
        span = high - low
        varies = span > 4 * np.spacing(np.maximum(-low, high))
        span[~varies] = 1.0
        self.coding = Coding(low, high, fill, fill, varies / span)
        probe = self.weights * np.sin(2 * self.response.scores + 1)
        means, squares, products = self.sums(self.weights, probe) / self.count
        sds = np.sqrt(np.maximum(squares - means * means, 1e-30)) * span
        self.is_line = varies & (self.levels == 0)
        self.coding = Coding(low, high, fill, fill + means * span, self.is_line / sds)
        # Each line's covariance with a wavy function of the response: equal in size for copies, and for little else.
        self.fingerprints = (products - means * probe.sum() / self.count) * span * self.coding.scale

    def _spread_over_present(self, column: int, size: int) -> Floats:
        """Evenly spaced quantiles of a column that is so nearly empty that a sample of the rows misses its values."""
        values = self.column(column)
        order = np.argsort(values)[: self.length - int(self.gaps[column])]
        mass = np.cumsum(self.weights[order])
        return values[order[np.searchsorted(mass, (np.arange(size) + 0.5) * (mass[-1] / size))]]

    def _find_quantiles(self) -> None:
        sample, width = self.sample(QUANTILE_ROWS), len(self.levels)
        # A curve's best number of knots grows about as this power of the rows. They crowd towards the tails,
        # where few rows span much of a column's range.
        most = int(np.clip(1.5 * self.count**0.4, 4, MOST_KNOTS))
        levels = (1 - np.cos(np.linspace(0, np.pi, most))) / 2
        ends, medians = np.column_stack(self.coding[:2]), self.coding.fill.copy()
        self.knots, self.knot_counts = np.zeros((width, most)), np.zeros(width, dtype=np.int64)
        for part in chunks(width, len(sample)):
            ordered = self.values(np.arange(width)[part], sample)
            ordered.sort(axis=1)
            if most < len(sample) < self.length:
                for at in np.flatnonzero(np.isnan(ordered[:, most]) & self.is_line[part]).tolist():
                    ordered[at] = self._spread_over_present(part.start + at, len(sample))
            _summarise(ordered, ends[part], levels, medians[part], self.knots[part], self.knot_counts[part])

        low, high = self.coding.low.copy(), self.coding.high.copy()
        narrowed = (ends[:, 0] > low) | (ends[:, 1] < high)
        for column in np.flatnonzero(narrowed & self.is_line & ~self.dates).tolist():
            values, (least, greatest) = self.column(column), ends[column]
            far = (values < least - (greatest - least)) | (values > greatest + (greatest - least))
            if len(codes := np.unique(values[far])) <= 2 * MOST_CODES:  # the sample may have missed a long tail
                self.codes[column] = codes
                low[column], high[column] = np.nanmin(values[~far]), np.nanmax(values[~far])
        self.knots[:, 0], self.knots[np.arange(width), self.knot_counts - 1] = low, high
        if self.codes or self.gaps.any():
            self._standardise(low, high, medians)
        else:
            self.coding = self.coding._replace(fill=medians)
