"""Sliced inverse regression (Li 1991)."""

from collections.abc import Sequence
from numbers import Integral

import numpy as np

from rankdex.core.arrays import FloatArray, IntArray
from rankdex.core.errors import InputError
from rankdex.core.fits import Fit
from rankdex.core.problem import Floats, Ints, Problem
from rankdex.core.rivals.scaled import scale, unweighted, whitener


class SirFit(Fit):
    eigenvalues: FloatArray
    slice_sizes: IntArray


def sir(problem: Problem, slices: int | Sequence[float] = 5) -> SirFit:
    """The leading solution of M b = λ S b: M is the covariance of the slices' means and S that of the columns.

    `slices` is a number of slices of about equal size, or their inclusive upper limits in the response's units.
    """
    problem = unweighted(problem, "SIR")
    scaled = scale(problem, "SIR")
    labels = slice_labels(problem.y, slices)
    white = whitener(scaled.x.T @ scaled.x / len(labels))
    _, singular, right = np.linalg.svd(slice_means(scaled.x, labels) @ white, full_matrices=False)
    eigenvalues = np.zeros(problem.x.shape[1])
    eigenvalues[: len(singular)] = singular**2
    return SirFit(**dict(scaled.fit(white @ right[0])), eigenvalues=eigenvalues, slice_sizes=np.bincount(labels))


def slice_means(x: Floats, labels: Ints) -> Floats:
    """Each slice's mean, times the root of its share of the rows, so that their cross-product is M."""
    sums = np.column_stack([np.bincount(labels, column) for column in x.T])
    return sums / np.sqrt(np.bincount(labels) * len(x))[:, None]


def slice_labels(y: Floats, slices: int | Sequence[float] = 5) -> Ints:
    """Each row's slice, numbered from 0. Equal responses share a slice, so the order of rows has no say."""
    limits = _even_limits(y, int(slices)) if isinstance(slices, Integral) else _given_limits(y, slices)
    labels = np.unique(np.searchsorted(limits, y), return_inverse=True)[1]
    if not labels.any():
        raise InputError("The slice limits put every row in one slice. Give limits inside the response's range.")
    return labels


def _even_limits(y: Floats, slices: int) -> Floats:
    if slices < 2:
        raise InputError(f"SIR needs at least 2 slices, not {slices}.")
    distinct, ordered = np.unique(y), np.sort(y)
    if len(distinct) <= slices:
        return distinct
    limits, used = [], 0
    while len(y) - used > 2:
        limits.append(ordered[min(used + len(y) // slices, len(y)) - 1])
        used = int(np.searchsorted(ordered, limits[-1], side="right"))
    # The last slice is open above. Where ties at the top would make it the only one, they get a slice of their own.
    return np.array(limits[:-1] or [distinct[-2]])


def _given_limits(y: Floats, slices: object) -> Floats:
    limits = np.asarray(slices)
    if limits.ndim != 1 or len(limits) < 2 or limits.dtype.kind not in "iuf" or not (np.diff(limits) > 0).all():
        raise InputError(f"slices must be a whole number, or two or more increasing upper limits, not {slices!r}.")
    if limits[-1] < y.max():
        raise InputError(f"The last slice ends at {limits[-1]:g}, below the largest response, {y.max():g}. Raise it.")
    return limits
