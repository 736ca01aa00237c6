"""The rows that a schema is learnt from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rankdex.core.problem import Floats, Ints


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

    def oddness(self, codes: Ints) -> Floats:
        """(2, codes): how far each code's responses lie from the middle. A tie-break that ignores names and units."""
        weighted = self.ranks if self.counts is None else self.counts * self.ranks
        return np.array([np.abs(np.bincount(codes, weighted)), np.bincount(codes, weighted * self.ranks)])
