"""The response on each scale that a fit may work on: its normal scores, itself, or its logarithm.

A large block of ties, or a censored row, is known only to lie in an interval. Each scale carries the Jacobian that
turns a likelihood on that scale into one for the response, so that scales can be compared.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from rankdex.core.errors import InputError
from rankdex.core.index.likelihood import Rows
from rankdex.core.index.noise import OPEN
from rankdex.core.problem import Floats, Ints, Problem
from rankdex.core.scores import distribution, normal_means

BLOCK_SHARE, BLOCK_ROWS = 0.03, 3  # smaller blocks of ties are as good as exact
FEW_VALUES = 10
TABLE_SIZE = 129
FAR = 1e6  # tables end this far out, so that interpolation in them extrapolates


@dataclass(frozen=True)
class Scale:
    name: str
    values: Floats  # at each distinct response
    edges: Floats  # between distinct responses, and at both ends
    rows: Rows
    log_jacobian: float  # the mean for a row
    parameters: int  # how much of the scale was itself estimated


class Response:
    def __init__(self, problem: Problem) -> None:
        """Only the problem's response is read, and no weight may be 0."""
        y, censored, self.bounds = problem.y, problem.censored, problem.bounds
        self.count = problem.count
        self.weights = np.ones(len(y)) if problem.weights is None else problem.weights.copy()
        self.y, self.censored = y, censored if censored is not None and censored.any() else None
        level, steps = distribution(y, problem.weights, self.censored)
        values = np.empty(len(steps) - 1)
        values[level] = y
        seen = np.bincount(level, self.weights if self.censored is None else self.weights * ~self.censored)
        if self.censored is not None:
            if not seen.any():
                raise InputError("Every row is censored, so no response is known. Check which rows are marked.")
            level = (np.cumsum(seen > 0) - 1)[level]  # a censored row's is the last response seen by then, or −1
            values, steps, seen = values[seen > 0], np.append(0.0, steps[1:][seen > 0]), seen[seen > 0]
        self.level, self.values, self.steps, self.seen = level, values, steps, seen
        self.two_valued = len(values) == 2 and self.censored is None
        few = len(values) <= max(2, min(FEW_VALUES, self.count / 3))
        self.blocks = seen >= (0 if few else max(BLOCK_ROWS, BLOCK_SHARE * self.count))
        if self.bounds is not None:
            self.blocks[level[(self.bounds[:, 0] < self.bounds[:, 1]) & (level >= 0)]] = True
        self.has_blocks = bool(self.blocks.any())
        self.all_exact = not self.has_blocks and self.censored is None
        self.exact_mass = seen * ~self.blocks
        self.goes_on_below = bool(problem.below_a_limit.any() and len(values) > 2)
        self.goes_on_above = bool(problem.limited and self.censored is not None and len(values) > 2)
        self._by_level = normal_means(steps[:-1], steps[1:])
        self.scores = self._by_level[level]
        if self.censored is not None:
            self.scores[self.censored] = normal_means(steps[level[self.censored] + 1], np.ones(self.censored.sum()))

    @cached_property
    def normal(self) -> Scale:
        edges = np.clip(ndtri(self.steps), -OPEN, OPEN)
        log_jacobian, pieces = self._score_jacobian(edges)
        return self._scale("scores", self._by_level, edges, edges[self.level + 1], log_jacobian, pieces)

    @cached_property
    def scales(self) -> list[Scale]:
        if self.two_valued or len(self.values) < 2:
            return [self.normal]
        # Ranks cannot say how far past a limit a response lies.
        scales = [] if self.goes_on_below or self.goes_on_above else [self.normal]
        scales.append(self._smooth("linear", 0))
        for sign in (1, -1):
            exact, inner = self.values[~self.blocks], self.edges[1:-1]
            end = 0 if sign > 0 else -1
            if (sign * exact > 0).all() and (sign * inner > 0).all() and sign * self.values[end] >= 0:
                scales.append(self._smooth("log", sign))
        return scales

    @cached_property
    def edges(self) -> Floats:
        """Where one distinct response gives way to the next. A block reaches up to an exact neighbour's own cell."""
        gaps = np.diff(self.values)
        shares = np.full(len(gaps), 0.5)
        if self.has_blocks and len(gaps) > 1:
            next_gap, last_gap = np.append(gaps[1:], np.inf), np.append(np.inf, gaps[:-1])
            below, above = self.blocks[:-1], self.blocks[1:]
            shares = np.where(below & ~above, 1 - np.minimum(next_gap / gaps, 1) / 2, shares)
            shares = np.where(above & ~below, np.minimum(last_gap / gaps, 1) / 2, shares)
        top = self.values[-1:] + (gaps[-1] / 2 if self.goes_on_above and self.blocks[-1] else 0.0)
        return np.concatenate([self.values[:1], self.values[:-1] + shares * gaps, top])

    def _smooth(self, name: str, sign: int) -> Scale:
        """The response (sign 0), or the logarithm of sign·response, centred and scaled by its quartiles."""
        values, edges, bounds = self.values, self.edges, self.y if self.censored is not None else self.y[:0]
        log_slopes = 0.0
        if sign:
            least = min(np.abs(edges[1:-1]).min() / 2, np.abs(values[values != 0]).min())
            values, edges, bounds = (sign * np.log(np.maximum(sign * v, least)) for v in (values, edges, bounds))
            log_slopes = -sign * float(self.exact_mass @ values)
        first, last = np.interp([-0.675, 0.675], self._by_level, values)
        middle, unit = (first + last) / 2, (last - first) / 1.35 or values[-1] - values[0] or 1.0
        values, edges, bounds = ((v - middle) / unit for v in (values, edges, bounds))
        edges[0] = -OPEN
        if self.steps[-1] >= 1:
            edges[-1] = OPEN
        if self.censored is not None:
            bounds = np.where(
                self.blocks[self.level] & (self.level >= 0), np.maximum(edges[self.level + 1], bounds), bounds
            )
        log_jacobian = log_slopes - float(self.exact_mass.sum() * np.log(unit))
        return self._scale(name, values, edges, bounds, log_jacobian, 0)

    def _scale(
        self, name: str, values: Floats, edges: Floats, bounds: Floats, log_jacobian: float, parameters: int
    ) -> Scale:
        """`bounds` is what a censored row's response exceeds."""
        low = high = values[self.level]
        if self.has_blocks:
            low = np.where(self.blocks, edges[:-1], values)[self.level]
            high = np.where(self.blocks, edges[1:], values)[self.level]
        if self.censored is not None:
            low, high = np.where(self.censored, bounds, low), np.where(self.censored, OPEN, high)
        if self.bounds is not None:
            limits = np.interp(self.bounds, self.values, values, -OPEN, OPEN)
            low = np.where(self.bounds[:, 0] < self.y, np.minimum(low, limits[:, 0]), low)
            high = np.where(self.bounds[:, 1] > self.y, np.maximum(high, limits[:, 1]), high)
        all_blocks = not self.exact_mass.any()
        least_spread = 0.15 if all_blocks else 1 / self.count if name == "scores" else 1e-7
        rows = Rows(
            low,
            high,
            self.weights,
            least_spread,
            0.1 if self.has_blocks or self.censored is not None else 1e-12,
            self.two_valued,
        )
        return Scale(name, values, edges, rows, log_jacobian / self.count, parameters)

    def _score_jacobian(self, score_edges: Floats) -> tuple[float, int]:
        """Scores are a step function of the response, so take their slope over pieces of equal length in scores."""
        scores = self._by_level
        reach = max(-scores[0], scores[-1])
        pieces = 2 * int(min(self.count ** (1 / 3), 20)) + 1
        cuts = np.zeros(len(scores) + 1, dtype=bool)
        cuts[np.searchsorted(scores, (2 * np.arange(1, pieces) / pieces - 1) * reach)] = True
        cuts[:-1] |= self.blocks
        cuts[1:] |= self.blocks
        cuts[0] = cuts[-1] = True
        at = np.flatnonzero(cuts)
        mass = np.add.reduceat(self.exact_mass, at[:-1])
        heights = score_edges[at]
        heights[0], heights[-1] = scores[0], scores[-1]
        rises, runs = np.diff(heights)[mass > 0], np.diff(self.edges[at])[mass > 0]
        slopes = np.maximum(rises, 1e-12) / np.maximum(runs, 1e-16 * np.abs(self.values).max())
        return float(mass[mass > 0] @ np.log(slopes)), max(len(at) - 4, 0) + bool(mass.any())

    def in_order(self, key: Floats) -> Ints:
        """The rows by their responses and, in its ties, by `key`."""
        return np.argsort(
            self.level + key / (1 + np.abs(key)) / 4 + (0 if self.censored is None else self.censored / 2)
        )

    def inverse(self, scale: Scale) -> tuple[Floats, Floats]:
        """A table from the scale back to the response: flat over each block, and linear past exact ends.

        The rows past a limit such as "<0.9" are no block here: their responses go on along the scale, unseen.
        """
        below, above = self.goes_on_below, self.goes_on_above
        on_scale = (self.values != 0) | (scale.name != "log")
        flat, known = self.blocks.copy(), on_scale if below or above else ~self.blocks
        flat[0], flat[-1] = flat[0] and not below, flat[-1] and not above
        working, response = scale.values[known], self.values[known]
        if len(working) > 1 and (scale.name == "log" or len(working) > TABLE_SIZE or below or above):
            unseen = 3.0 if scale.name == "log" and self.steps[-1] < 1 else 0.0  # censored rows lie up there
            reach = 2 * np.ptp(working)  # and most rows may lie past a limit
            grid = np.linspace(working[0] - reach * below, working[-1] + max(unseen, reach * above), TABLE_SIZE)
            along = (grid - working[0]) / ((working[-1] - working[0]) or 1.0)
            if scale.name == "log":
                first, last = np.log(np.abs(response[[0, -1]]))
                response = np.sign(response[0]) * np.exp(np.minimum(first + (last - first) * along, 650.0))
            elif scale.name == "linear":
                response = response[0] + (response[-1] - response[0]) * along
            else:
                response = np.interp(grid, working, response)
            free = ~flat[np.searchsorted(scale.edges[1:-1], grid)]
            working, response = grid[free], response[free]
        if flat.any():
            ends = np.column_stack([scale.edges[:-1], scale.edges[1:]])[flat].ravel().clip(-FAR, FAR)
            working, response = np.append(working, ends), np.append(response, self.values[flat].repeat(2))
            order = np.lexsort((response, working))
            working, response = working[order], response[order]
        stretch = 1.0 if scale.name == "scores" else 0.25  # scores are rough, so their slope needs more rows
        linear = scale.name == "linear"
        low, lowest = _far_end(-working[::-1], -response[::-1], 0.0 if flat[0] else stretch, linear and below)
        high, highest = _far_end(working, response, 0.0 if flat[-1] else stretch, linear and above)
        return np.concatenate([[-low], working, [high]]), np.concatenate([[0.0 - lowest], response, [highest]])


def _far_end(working: Floats, response: Floats, stretch: float, any_sign: bool = False) -> tuple[float, float]:
    """A point that continues a table upwards with the slope of its last `stretch`, as a rule not to a new sign."""
    run = min(stretch, working[-1] - working[0])
    slope = (response[-1] - np.interp(working[-1] - run, working, response)) / run if run > 0 else 0.0
    if response[-1] <= 0 < response[-1] + FAR * slope and not any_sign:
        return working[-1] - response[-1] / slope, 0.0
    return working[-1] + FAR, response[-1] + FAR * slope
