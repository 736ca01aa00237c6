"""What every method takes."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]

BY_ROW = ("x", "y", "weights", "censored", "bounds", "exposure", "units", "times")


@dataclass(frozen=True)
class Problem:
    """Predictors in their own units, and a response. Methods never write to these arrays.

    The linear methods need x to be finite, with factors as indicators. `fit_index` also takes NaN for a gap, and a
    factor as one column of codes, in which 0 is the reference level and NaN a level that is not known.
    """

    x: Floats  # (n, p), in either memory order: a large one is never copied whole
    y: Floats
    groups: Ints  # (p,) labels 0..G-1; columns with one label are selected together
    keep: Mask  # (p,) forced columns, always whole groups
    weights: Floats | None = None  # positive frequencies: a weight of 2 is the row twice
    censored: Mask | None = None  # rows whose true response lies above y
    limited: bool = False  # those rows are measurements past a limit, such as ">4", and not times still running
    levels: Ints | None = None  # (p,) how many levels a column of codes has; 0 for a number
    dates: Mask | None = None  # (p,) columns of days since 1970
    bounds: Floats | None = None  # (n, 2) limits of a response such as "<0.9", which y stands for; both y if exact
    exposure: Floats | None = None  # what each count in y was counted over
    sampled: bool = False  # the weights are sampling weights, scaled to add up to Kish's effective sample size
    units: Ints | None = None  # labels 0..K-1; rows with one label share part of their noise
    times: Floats | None = None  # when each row was observed; rows close in time share part of their noise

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

    @property
    def row_weights(self) -> Floats:
        return np.ones(len(self.y)) if self.weights is None else self.weights

    @property
    def below_a_limit(self) -> Mask:
        return np.zeros(len(self.y), dtype=bool) if self.bounds is None else np.isneginf(self.bounds[:, 0])

    @property
    def past_a_limit(self) -> Mask:
        return self.below_a_limit | self.censored if self.limited and self.censored is not None else self.below_a_limit

    @property
    def level_counts(self) -> Ints:
        return np.zeros(self.x.shape[1], dtype=np.int64) if self.levels is None else self.levels

    def rows(self, chosen: Ints | Mask) -> "Problem":
        present = {name: values for name in BY_ROW if (values := getattr(self, name)) is not None}
        return replace(self, **{name: values[chosen] for name, values in present.items()})


def unit_length(coef: Floats) -> Floats:
    """Scale to Euclidean norm 1 without overflow; an all-zero vector stays so."""
    largest = np.abs(coef).max(initial=0.0)
    if largest == 0:
        return np.zeros_like(coef)
    scaled = coef / largest
    return scaled / np.sqrt(scaled @ scaled) + 0.0  # adding zero turns -0.0 into 0.0
