"""The subsets that one search covers, and the form of the least-squares problem that the trees walk."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rankdex.core.problem import Floats, Ints, Mask
from rankdex.core.subsets.triangle import Triangle, invert, r_factor

NUDGE = 3e-8  # its square, and rounding divided by it, are both far below any difference that matters
INSTALMENT = 2.5e8  # operations that a tree does at a stretch


class TooMuchWork(Exception):
    """A search would pass its budget of arithmetic operations."""


@dataclass(frozen=True)
class Space:
    """Every subset of the candidates, each joined by the forced columns. A subset is a mask over the candidates."""

    triangle: Triangle
    forced_groups: list[Ints]  # each group's columns, as positions in the triangle
    candidates: list[Ints]
    variance: float  # σ̂², as a share of the total sum of squares
    budget: float  # a count of operations, never a time, so that the answer is the same on any machine

    @cached_property
    def forced(self) -> Ints:
        return np.concatenate([np.arange(0), *self.forced_groups])

    @cached_property
    def widths(self) -> Ints:
        return np.array([len(columns) for columns in self.candidates], dtype=np.int64)

    @cached_property
    def starts(self) -> Ints:
        """Where each candidate begins among the free columns, and where the last one ends."""
        return np.concatenate([[0], np.cumsum(self.widths)])

    @cached_property
    def columns(self) -> Ints:
        return np.concatenate([self.forced, *self.candidates])

    def columns_of(self, subset: Mask) -> Ints:
        return np.sort(np.append(self.forced, self.columns[len(self.forced) :][np.repeat(subset, self.widths)]))

    def sizes(self, subsets: Mask) -> Ints:
        return len(self.forced) + subsets @ self.widths

    def instalments(self, share: float = 1.0) -> Iterator[float]:
        """The budget in pieces. A tree returns to Python after each, which is when Ctrl-C can stop it."""
        left = share * self.budget
        while left > 0:
            yield min(left, INSTALMENT)
            left -= INSTALMENT
        raise TooMuchWork

    @cached_property
    def square_root(self) -> "SquareRoot":
        """Dependent columns are nudged apart, each in a direction of its own that y does not share."""
        if len(self.columns) ** 3 > 10 * self.budget:
            raise TooMuchWork
        nudged = np.isin(self.columns, self.triangle.entangled(self.columns))
        chosen = self.triangle.r[:, np.append(self.columns, -1)]
        r = r_factor(np.vstack([chosen, NUDGE * np.eye(len(nudged), len(nudged) + 1)[nudged]]))
        drowned = (
            nudged.any() and self.triangle.least_rss < 10 * NUDGE**2
        )  # a fit so close that the nudges would decide
        floor = max(self.triangle.floor, 100 * NUDGE**2 * drowned)
        return SquareRoot(invert(r[:-1, :-1]), r[:-1, -1].copy(), float(r[-1, -1]) ** 2, floor)

    @cached_property
    def slack(self) -> float:
        """A bound on the relative rounding error of a tree's scores. Subsets this close to the cut are kept too."""
        root = self.square_root
        error = 1e-15 * np.abs(root.rows).max(initial=0) / np.sqrt(root.rss + root.floor)
        return float(np.clip(error, 10 * self.triangle.tied, 1e-3))


@dataclass(frozen=True)
class SquareRoot:
    """(XᵀX)⁻¹ = rows·rowsᵀ, and the coefficients are rows·response.

    To drop column j, project every other row off row j; RSS rises by (row j·response)² / ‖row j‖². This is
    Gram-Schmidt, so it loses digits by the condition number of X, where a sweep of XᵀX would lose them by its square.
    """

    rows: Floats
    response: Floats
    rss: float
    floor: float
