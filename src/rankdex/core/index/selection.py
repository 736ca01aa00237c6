"""What is in the index while it is being fitted, with its weights and their priors."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from rankdex.core.index.blocks import Block, Feature, add_term
from rankdex.core.index.predictors import Predictors
from rankdex.core.problem import Floats, Ints, Mask

LEAVING = 1e200  # the precision of an absorbed factor in its last round, in which the others take up its effects


@dataclass(frozen=True)
class Absorbed:
    """A factor of very many levels. Its information is diagonal, so it is eliminated and never enters a matrix."""

    feature: Feature
    precision: float  # 0 if it is not shrunk
    effects: Floats


@dataclass(frozen=True)
class Selection:
    """Its parts are the groups of lines, and then the blocks. A part that is only on offer has infinite precision."""

    lines: Ints = field(default_factory=lambda: np.zeros(0, dtype=np.int64))  # columns; a group's lie together
    blocks: tuple[Block, ...] = ()
    sizes: Ints = field(default_factory=lambda: np.zeros(0, dtype=np.int64))  # of each part
    precisions: Floats = field(default_factory=lambda: np.zeros(0))  # of each part
    weights: Floats = field(default_factory=lambda: np.zeros(0))
    absorbed: Absorbed | None = None
    mean: float = 0.0  # of its index, which the working index lacks
    freedom: float = 0.0  # the effective number of weights
    penalty: float = 0.0  # what the log-likelihood exceeds the marginal likelihood by, with the costs
    reliability: float = 1.0  # the slope of new responses on the index, as a share of the fitted rows' slope
    tests: Floats = field(default_factory=lambda: np.zeros(0))  # the χ² of each group of lines that was chosen
    averaged: bool = False

    def __bool__(self) -> bool:
        return bool(len(self.weights)) or self.absorbed is not None

    @property
    def line_parts(self) -> int:
        return len(self.sizes) - len(self.blocks)

    @property
    def fixed_effects(self) -> int:
        absorbed = self.absorbed
        return int(np.count_nonzero(absorbed.feature.mass)) if absorbed and not absorbed.precision else 0

    @cached_property
    def starts(self) -> Ints:
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def part_columns(self) -> Ints:
        """The first column of each part."""
        of_blocks = np.array([block.columns[0] for block in self.blocks], dtype=np.int64)
        return np.concatenate([self.lines[self.starts[: self.line_parts]], of_blocks])

    @cached_property
    def columns(self) -> Ints:
        others = [column for block in self.blocks for column in block.columns]
        others += [self.absorbed.feature.axis.column] if self.absorbed else []
        return np.array(sorted({*self.lines.tolist(), *others}), dtype=np.int64)

    @property
    def parts(self) -> set[object]:
        return {*self.lines.tolist(), *self.blocks, *([self.absorbed.feature] if self.absorbed else [])}

    def block_weights(self) -> Iterator[tuple[Block, Floats]]:
        for block, start in zip(self.blocks, self.starts[self.line_parts :].tolist(), strict=True):
            yield block, self.weights[start : start + len(block)]

    @cached_property
    def tables(self) -> dict[tuple[Feature, ...], Floats]:
        """Everything but the lines, with the bands of a curve or a pair added up."""
        tables: dict[tuple[Feature, ...], Floats] = (
            {(self.absorbed.feature,): self.absorbed.effects} if self.absorbed else {}
        )
        for block, weights in self.block_weights():
            tables[block.features] = tables.get(block.features, 0.0) + block.values(weights)
        return tables

    def strengths(self) -> Floats:
        """For each of `columns`, roughly the variance of its terms."""
        strengths = np.zeros(len(self.columns))
        strengths[np.searchsorted(self.columns, self.lines)] = self.weights[: len(self.lines)] ** 2
        for features, values in self.tables.items():
            shares = features[0].mass if len(features) == 1 else np.outer(features[0].mass, features[1].mass).ravel()
            shares, values = shares / shares.sum(), values.ravel()
            places = np.searchsorted(self.columns, [feature.axis.column for feature in features])
            strengths[places] += shares @ (values - shares @ values) ** 2
        return strengths

    def index(self, predictors: Predictors) -> Floats:
        index = predictors.combine(self.lines, self.weights[: len(self.lines)])
        for features, values in self.tables.items():
            add_term(features, values, index)
        return index

    def standardised(self, mean: float, sd: float) -> "Selection":
        factor = 1 / sd
        absorbed = self.absorbed and Absorbed(
            self.absorbed.feature, self.absorbed.precision / factor**2, self.absorbed.effects * factor
        )
        return replace(
            self,
            precisions=self.precisions / factor**2,
            weights=self.weights * factor,
            absorbed=absorbed,
            mean=mean / sd,
        )

    def only(self, parts: Mask, absorbed: bool = True) -> "Selection":
        entries = parts.repeat(self.sizes)
        blocks = tuple(block for block, kept in zip(self.blocks, parts[self.line_parts :], strict=True) if kept)
        lines, sizes, precisions = self.lines[entries[: len(self.lines)]], self.sizes[parts], self.precisions[parts]
        return replace(
            self,
            lines=lines,
            blocks=blocks,
            sizes=sizes,
            precisions=precisions,
            weights=self.weights[entries],
            absorbed=self.absorbed if absorbed else None,
        )

    def offering(self, lines: Ints, sizes: Ints, blocks: list[Block]) -> "Selection":
        """With more groups of lines, of these sizes, and more blocks."""

        def spliced(old: np.ndarray, at: int, first: np.ndarray, last: np.ndarray) -> np.ndarray:
            return np.concatenate([old[:at], first, old[at:], last])

        widths = np.array([len(block) for block in blocks], dtype=np.int64)
        return replace(
            self,
            lines=np.concatenate([self.lines, lines]),
            blocks=(*self.blocks, *blocks),
            sizes=spliced(self.sizes, self.line_parts, sizes, widths),
            precisions=spliced(
                self.precisions, self.line_parts, np.full(len(sizes), np.inf), np.full(len(blocks), np.inf)
            ),
            weights=spliced(self.weights, len(self.lines), np.zeros(len(lines)), np.zeros(widths.sum())),
        )
