"""The study's linear models. None has an intercept, and Δ* takes the columns in their own units, as in the paper."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from rankdex.core.problem import Floats
from rankdex.simulate.designs import autoregressive
from rankdex.simulate.draw import generator

# The example of Wang Zhengming, "A new rule to select the best regression equations", one column to a line.
WANG_X = np.array(
    [
        [1, 3, 9, 0, 8, 7, 6, 11, 2, 6, 7.8, 4],
        [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12],
        [0, 0, 0, 0, 0, 0, 6, 5, 4, 3, 2, 81],
        [5, 8, 6, 2, 17, 5.1, 44, 60, 0, 2, 1, 3],
        [1, 8, 4, 0, 2, 71, 55, 0, 4, 6, 7, 33],
        [0, 0, 8, 31, 2, 5, 7, 9, 2, 1, 0, 5],
    ]
).T


@dataclass(frozen=True)
class SubsetDesign:
    title: str
    about: str
    beta: tuple[float, ...]
    columns: Callable[[Generator], Floats]


DESIGNS = {
    "wang": SubsetDesign(
        "Wang's design", "the paper's fixed 12 × 6 matrix", (11.05, 0.01, 0.2, -0.002, 0.3, 10), lambda rng: WANG_X
    ),
    "autoregressive": SubsetDesign(
        "Sparse AR(0.7)",
        "20 new Gaussian rows in each draw, with correlation 0.7^|i − j|",
        (3, 1.5, 0, 0, 2, 0, 0, 0),
        lambda rng: autoregressive(20, np.ones(8), rng, rho=0.7)[0],
    ),
    "equicorrelated": SubsetDesign(
        "Dense equicorrelated",
        "20 new Gaussian rows in each draw, with every correlation 0.9",
        (2, -1.5, 1, -0.7, 0.5, 0.3, -0.2, 0.1),
        lambda rng: np.sqrt(0.9) * rng.standard_normal((20, 1)) + np.sqrt(0.1) * rng.standard_normal((20, 8)),
    ),
}


def draw_tables(name: str, sigmas: Floats, seed: int, numbers: range) -> tuple[Floats, Floats]:
    """x as (draw, row, column) and y as (draw, row, σ). The σ share a draw's errors, so their results are paired."""
    columns, errors = [], []
    for number in numbers:
        rng = generator(seed, f"subsets {name}", number)
        columns.append(DESIGNS[name].columns(rng))
        errors.append(rng.standard_normal(len(columns[-1])))
    x = np.array(columns)
    return x, (x @ DESIGNS[name].beta)[..., None] + np.array(errors)[..., None] * sigmas
