"""Theorem 2.1: the error of β_n0 is at most of order p/√n."""

from collections.abc import Iterator

import numpy as np

from rankdex.core.problem import Problem
from rankdex.core.rank_ols import rank_ols
from rankdex.simulate.designs import gaussian
from rankdex.simulate.draw import draw, generator
from rankdex.simulate.paper import exp_inner
from rankdex.studies.claims.target import rank_slope


def growth(seed: int, number: int) -> Iterator[tuple[str, float, dict[str, float]]]:
    """‖β_n0 − β_0‖ as n grows, with p growing slower than, as fast as and faster than √n."""
    for n in (100, 200, 400, 800, 1600, 3200):
        for rule, p in {"p = 2·n^(1/3)": round(2 * n ** (1 / 3)), "p = √n": round(n**0.5), "p = n/10": n // 10}.items():
            sample = draw(gaussian, exp_inner, n, p, generator(seed, f"growth/{n}/{p}", number))
            slope = rank_ols(Problem.of(sample.x, sample.y)).standardized_coef / sample.x.std(axis=0)
            yield rule, n, {"error": float(np.linalg.norm(slope - rank_slope(sample.beta, 1.0))), "p": p}
