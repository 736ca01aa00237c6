"""One replication of a setting, from a seed that depends on nothing else."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from rankdex.core.errors import InputError
from rankdex.core.problem import Floats

DesignFunction = Callable[[int, Floats, Generator], tuple[Floats, Floats]]
ModelFunction = Callable[[Floats, Generator], Floats]
IndexFunction = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Replication:
    x: Floats
    y: Floats
    beta: Floats
    index: Floats


def generator(seed: int, setting: str, replication: int) -> Generator:
    """The random stream of one replication: the same in any batch, process or machine."""
    return np.random.default_rng([seed, int(hashlib.sha256(setting.encode()).hexdigest()[:16], 16), replication])


def draw(
    design: DesignFunction,
    model: ModelFunction,
    n: int,
    p: int,
    rng: Generator,
    active: int = 5,
    index: IndexFunction | None = None,
) -> Replication:
    """β has `active` entries of ±1 at random places; the design draws x and the model draws y.

    `index` replaces the design's index by a function of the columns at those places, at mean 0 and sd 1.
    """
    beta = np.zeros(p)
    beta[rng.choice(p, active, replace=False)] = rng.choice([-1.0, 1.0], active)
    x, u = design(n, beta, rng)
    if index:
        u = np.asarray(index(np.asarray(x)[:, rng.permutation(np.flatnonzero(beta))].T), dtype=np.float64)
        if u.shape != (n,) or not np.isfinite(u).all() or not u.std():
            raise InputError(f"An index must return {n} finite values that vary.")
        u = (u - u.mean()) / u.std()
    x, y = np.asarray(x, dtype=np.float64), np.asarray(model(u, rng), dtype=np.float64)
    if x.shape != (n, p) or not np.isfinite(x).all():
        raise InputError(f"A design must return {n} × {p} finite predictors, but this one gave shape {x.shape}.")
    if y.shape != (n,) or not np.isfinite(y).all():
        raise InputError(f"A model must return {n} finite responses, one for each value of the index.")
    return Replication(x, y, beta, u)
