"""What every method takes, and what every method gives back."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Problem:
    """Finite predictors in their own units, and a response. Methods never write to these arrays."""

    x: Floats  # (n, p), in either memory order: a large one is never copied whole
    y: Floats
    groups: Ints  # (p,) labels 0..G-1; columns with one label are selected together
    keep: Mask  # (p,) forced columns, always whole groups
    weights: Floats | None = None  # positive frequencies: a weight of 2 is the row twice
    censored: Mask | None = None  # rows whose true response lies above y

    @classmethod
    def of(
        cls,
        x: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        keep: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        censored: ArrayLike | None = None,
    ) -> "Problem":
        """Build a problem from any group labels and a `keep` mask, which is widened to whole groups."""
        x = np.asarray(x, dtype=np.float64)
        p = x.shape[1]
        labels = np.arange(p) if groups is None else np.unique(np.asarray(groups), return_inverse=True)[1]
        return cls(
            x,
            np.ascontiguousarray(y, dtype=np.float64),
            labels,
            np.zeros(p, dtype=bool) if keep is None else np.isin(labels, labels[np.asarray(keep, dtype=bool)]),
            None if weights is None else np.ascontiguousarray(weights, dtype=np.float64),
            None if censored is None else np.ascontiguousarray(censored, dtype=bool),
        )

    @property
    def count(self) -> float:
        """The number of observations, with a weighted row counted as often as it stands for."""
        return float(len(self.y) if self.weights is None else self.weights.sum())

    def rows(self, chosen: Ints | Mask) -> "Problem":
        return replace(
            self,
            x=self.x[chosen],
            y=self.y[chosen],
            weights=None if self.weights is None else self.weights[chosen],
            censored=None if self.censored is None else self.censored[chosen],
        )


@dataclass(frozen=True)
class Fit:
    """One method's answer. `coef` is in the columns' own units, of length 1 or all zero, with exact zeros."""

    coef: Floats
    details: dict[str, Any] = field(default_factory=dict)  # numbers, text, arrays, lists and dicts of them


def unit_length(coef: Floats) -> Floats:
    """Scale to Euclidean norm 1 without overflow; an all-zero vector stays so."""
    largest = np.abs(coef).max(initial=0.0)
    if largest == 0:
        return np.zeros_like(coef)
    scaled = coef / largest
    return scaled / np.sqrt(scaled @ scaled) + 0.0  # adding zero turns -0.0 into 0.0
