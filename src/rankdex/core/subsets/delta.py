"""Wang's Δ* over every subset, in blocks that threads and cluster jobs share out."""

from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial

import numpy as np

from rankdex.core.problem import Floats, Ints, Mask
from rankdex.core.progress import progress
from rankdex.core.subsets.delta_tree import ROUNDING, Q, S, start_lanes, state_of, walk_tail
from rankdex.core.subsets.formulas import delta_star
from rankdex.core.subsets.shortlist import ROOM_FOR_TIES, empty_shortlists
from rankdex.core.subsets.space import Space, TooMuchWork

LANE_BITS = 7
TAIL_CANDIDATES = 16  # so a block of 2^23 subsets takes milliseconds
TAIL_COLUMNS = 40  # the lanes' memory grows with the cube of this
SAFE_INFLATION = 1e5  # the tail's updates can lose the square of a variance inflation factor, so worse ones go first
ORTHOGONAL = 1e-7  # correlations below this are a file's rounding
SLACK = 1e-3  # subsets this close to the cut, relatively, are scored again too
BLOCKS_AT_ONCE = 128


class DeltaSearch:
    """Δ* over a space of full rank. With `standardize`, each candidate's columns are made orthonormal."""

    def __init__(self, space: Space, standardize: bool) -> None:
        triangle, root = space.triangle, space.square_root
        self.space = space
        self._blocks = [
            np.flatnonzero(np.isin(space.columns, columns)) for columns in [*space.candidates, *space.forced_groups]
        ]
        self._bases = triangle.r[:, space.columns]
        orthonormal = root.rows.copy()
        for block in self._blocks:
            if len(block) > 1:
                self._bases[:, block], turn = np.linalg.qr(self._bases[:, block])
                orthonormal[block] = turn @ root.rows[block]
        self._inflation = np.array([np.square(orthonormal[block]).sum() / len(block) for block in self._blocks])
        scales = triangle.scales[space.columns]
        least_scale = 1.0 if standardize else float(scales.min())
        self._rows = orthonormal if standardize else root.rows * (least_scale / scales)[:, None]
        self._response = root.response / np.sqrt(space.variance)
        self.unit = space.variance * (float(triangle.scales[-1]) / least_scale) ** 2  # of `values`, in the user's units
        self.least_variance = float(np.square(self._rows).sum(axis=1).min())
        self._check_budget()

    @property
    def indifferent(self) -> bool:
        """Whether the candidates are orthogonal to each other and to the forced columns, so that every Δ* is 0."""
        correlations = self._bases.T @ self._bases
        for block in self._blocks:
            correlations[np.ix_(block, block)] = 0
        return bool(np.abs(correlations[len(self.space.forced) :]).max(initial=0) < ORTHOGONAL)

    def values(self, subsets: Mask) -> Floats:
        """Δ* of each subset, in units of `unit`."""
        lanes = np.empty((2, len(subsets)))
        self._start(subsets[:, self._order], 0, lanes)
        return delta_star(lanes[S], lanes[Q])

    def _check_budget(self) -> None:
        widths, width = self.space.widths[self._order], len(self._rows)
        tail = self._tail
        ends = np.cumsum(widths[:tail])
        per_subset = sum(widths[g] * (ends[g] - widths[g] / 2 + 2) ** 2 / 2 ** (g + 1) for g in range(tail))
        per_lane = (widths[tail:].sum() / 2 + widths[:tail].sum() + 2) * width * (width + 64) / 2
        if 2.0 ** len(widths) * per_subset / 10 + 2.0 ** (len(widths) - tail) * per_lane > self.space.budget:
            raise TooMuchWork

    def finalists(self, top: int, threads: int, part: tuple[int, int] = (0, 1)) -> Mask:
        """The best subsets of every `part[1]`-th block. Blocks share a cutoff only between batches, so threads change
        nothing. Those that keep most come first, since they soon give a good one."""
        groups = len(self._order)
        blocks = range(part[0], 2 ** max(groups - self._tail - LANE_BITS, 0), part[1])[::-1]
        scores, subsets = np.empty(0), np.empty((0, groups), dtype=bool)
        with ThreadPoolExecutor(threads) as pool:
            done = 0
            while batch := blocks[done : done + min(max(done, 2), BLOCKS_AT_ONCE)]:
                cutoff = scores[top - 1] + SLACK * abs(scores[top - 1]) + 1e-300 if len(scores) >= top else np.inf
                for more_scores, more in pool.map(partial(self._search_block, top, cutoff), batch):
                    scores, subsets = np.append(scores, more_scores), np.vstack([subsets, more])
                best = np.argsort(scores, kind="stable")[: top + ROOM_FOR_TIES]
                scores, subsets = scores[best], subsets[best]
                progress("blocks of the Δ* search", done := done + len(batch), len(blocks))
        return subsets[np.isfinite(scores)][:, np.argsort(self._order)]

    @cached_property
    def _order(self) -> Ints:
        """The candidates from the leaves up: narrow before wide, and the ill-conditioned last. Among equals, those
        come first whose dropping moves the others least, since the bound then prunes most."""
        inflation = self._inflation[: len(self.space.candidates)]
        tests = np.square(self._rows @ self._response) / np.square(self._rows).sum(axis=1)
        strength = np.array([tests[block].sum() for block in self._blocks[: len(inflation)]])
        moves = (inflation - 0.99) * (4 + strength)  # the constants let each factor count where the other is nil
        return np.lexsort((moves, self.space.widths, inflation > SAFE_INFLATION))

    @cached_property
    def _tail(self) -> int:
        fits = np.cumsum(self.space.widths[self._order]) <= TAIL_COLUMNS
        usable = int(np.sum(fits & (self._inflation[self._order] <= SAFE_INFLATION)))
        return max(0, min(usable, TAIL_CANDIDATES, len(self._order) - LANE_BITS))

    @cached_property
    def _root(self) -> Floats:
        columns = np.concatenate([*(self._blocks[group] for group in self._order), np.arange(len(self.space.forced))])
        return np.pad(np.vstack([self._rows[columns], self._response]), [(0, 0), (0, -len(columns) % 8)])

    @cached_property
    def _savings(self) -> Floats:
        """The most that the first so many columns can add to s: their variances, less those in a fit to each alone."""
        rows = self._root[:-1, : len(self._rows)]
        variances, alone = np.square(rows).sum(axis=1), 1 / np.square(np.linalg.inv(rows)).sum(axis=0)
        return np.append(0, np.cumsum(variances * (1 + ROUNDING) - alone))

    def _start(self, heads: Mask, tail: int, lanes: Floats) -> None:
        widths = self.space.widths[self._order]
        columns = int(widths[:tail].sum())
        dropped = np.zeros((len(heads), len(self._rows)), dtype=bool)
        dropped[:, columns : widths.sum()] = np.repeat(~heads, widths[tail:], axis=1)
        start_lanes(self._root, dropped, columns, np.empty((len(self._root) + columns + 1, self._root.shape[1])), lanes)

    def _search_block(self, top: int, cutoff: float, block: int) -> tuple[Floats, Mask]:
        groups, tail = len(self._order), self._tail
        lane_count = 2 ** min(LANE_BITS, groups - tail)
        heads = ((block * lane_count + np.arange(lane_count))[:, None] >> np.arange(groups - tail)) % 2 == 1
        starts = np.append(0, np.cumsum(self.space.widths[self._order[:tail]]))
        lanes = _aligned(state_of(int(starts[-1]) + 1) + int(starts[-1]) + 1, lane_count)
        self._start(heads, tail, lanes)
        rows = self._root[:-1]
        scores, subsets = empty_shortlists(1, top, groups)
        states, kept = np.empty(tail + 1, dtype=np.int64), np.ones(groups, dtype=bool)
        walk_tail(
            lanes, starts, rows @ self._root[-1], np.square(rows).sum(axis=1), self._savings[starts], heads, states,
            kept, scores, subsets, top, SLACK, cutoff, 1e-15 * self.least_variance, len(self.space.forced) > 0,
        )  # fmt: skip
        return scores[0], subsets[0]


def _aligned(rows: int, columns: int) -> Floats:
    """An array that starts on a cache line, so that no vector load straddles two."""
    buffer = np.empty(rows * columns + 8)
    start = -buffer.ctypes.data % 64 // 8
    return buffer[start : start + rows * columns].reshape(rows, columns)
