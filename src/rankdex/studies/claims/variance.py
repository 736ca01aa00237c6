"""The claim that ranks also find an index that sits only in the variance."""

from collections.abc import Iterator

import numpy as np

from rankdex.core.index.fit import sparse_index
from rankdex.core.problem import Problem
from rankdex.core.rank_l1 import rank_l1
from rankdex.core.rank_ols import rank_ols
from rankdex.simulate.designs import gaussian
from rankdex.simulate.draw import draw, generator
from rankdex.simulate.scoring import index_correlation

COLUMNS = 20
# Both have mean 0, so the mean of y is the same at every index.
MODELS = {
    "Symmetric noise": lambda u, rng: np.exp(u / u.std()) * rng.standard_normal(len(u)),
    "Skewed noise": lambda u, rng: np.exp(u / u.std()) * (rng.exponential(size=len(u)) - 1),
}


def variance(seed: int, number: int) -> Iterator[tuple[str, float, dict[str, float]]]:
    """Each method's correlation with the index of y = exp(u)·e, as n grows."""
    for noise, model in MODELS.items():
        for n in (100, 200, 400, 800):
            sample = draw(gaussian, model, n, COLUMNS, generator(seed, f"variance/{noise}/{n}", number))
            problem = Problem.of(sample.x, sample.y)
            fits = {"rank_ols": rank_ols(problem), "rank_l1": rank_l1(problem), "sparse_index": sparse_index(problem)}
            yield noise, n, {name: index_correlation(sample.x, sample.beta, fit.coef) for name, fit in fits.items()}
