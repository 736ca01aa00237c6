"""The claim that β_n changes little with C."""

from collections.abc import Iterator

import numpy as np

from rankdex.core.problem import Problem
from rankdex.core.rank_l1 import rank_l1
from rankdex.simulate.designs import orthonormal
from rankdex.simulate.draw import draw, generator
from rankdex.simulate.paper import tobit
from rankdex.simulate.scoring import recovery


def tolerance(seed: int, number: int) -> Iterator[tuple[str, float, dict[str, float]]]:
    """Recovery at each C from 1 to 2.5, on the same Tobit tables as the study's."""
    for p in (20, 40, 60):
        sample = draw(orthonormal, tobit, 100, p, generator(seed, f"orthonormal/tobit/100/{p}", number))
        problem = Problem.of(sample.x, sample.y)
        for c in np.arange(10, 26) / 10:
            yield f"p = {p}", c, recovery(sample.x, sample.beta, rank_l1(problem, c, ties="max").coef)
