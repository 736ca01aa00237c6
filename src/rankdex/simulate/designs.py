"""Designs: `design(n, beta, rng)` draws the predictors x and returns them with the index u that a model is given."""

import numpy as np
from numpy.random import Generator

from rankdex.core.errors import InputError
from rankdex.core.problem import Floats


def gaussian(n: int, beta: Floats, rng: Generator) -> tuple[Floats, Floats]:
    """Independent standard normal columns, as the text of Zhu and Zhu (2010) has it."""
    x = rng.standard_normal((n, len(beta)))
    return x, x @ beta


def orthonormal(n: int, beta: Floats, rng: Generator) -> tuple[Floats, Floats]:
    """An orthonormal basis of centred Gaussian columns, which gives the tables of Zhu and Zhu (2010)."""
    if len(beta) >= n:
        raise InputError(f"The orthonormal design needs p < n, not p = {len(beta)} and n = {n}. Set only=gaussian.")
    x = rng.standard_normal((n, len(beta)))
    x = np.linalg.svd(x - x.mean(axis=0), full_matrices=False).U
    # LAPACK builds differ in the signs that they give singular vectors.
    x *= np.where(x[0] < 0, -1.0, 1.0) * rng.choice([-1.0, 1.0], size=x.shape[1])
    return x, x @ beta


def autoregressive(n: int, beta: Floats, rng: Generator, rho: float = 0.5) -> tuple[Floats, Floats]:
    """Standard normal columns with Corr(x_i, x_j) = rho^|i − j|; the index is scaled to a sample sd of 1."""
    columns = rng.standard_normal((len(beta), n))
    for j in range(1, len(beta)):
        columns[j] = rho * columns[j - 1] + np.sqrt(1 - rho**2) * columns[j]
    u = beta @ columns
    return columns.T, u / (u.std() or 1.0)
