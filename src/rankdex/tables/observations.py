"""The rows that a schema is learnt from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rankdex.core.problem import Floats, Mask


@dataclass(frozen=True)
class Observations:
    y: Floats
    counts: Floats | None = None  # frequencies

    @cached_property
    def ranks(self) -> Floats:
        """Rows below each response less rows above: whole numbers, so that sums tie exactly in any row order."""
        position = np.unique(self.y, return_inverse=True)[1]
        mass = np.bincount(position, self.counts)
        return (2.0 * np.cumsum(mass) - mass - mass.sum())[position]

    @cached_property
    def weighted_ranks(self) -> Floats:
        return self.ranks if self.counts is None else self.counts * self.ranks

    def oddness(self, rows: Mask) -> tuple[float, float]:
        """How far these rows' responses lie from the middle: a tie-break that ignores names and units."""
        ranks = self.weighted_ranks[rows]
        return abs(float(ranks.sum())), float(np.abs(ranks).sum())
