"""Theorem 3.1: the error of β_n is at most a constant times τ."""

from collections.abc import Iterator

import numpy as np

from rankdex.core.problem import Problem
from rankdex.core.rank_l1 import rank_l1
from rankdex.core.scores import rank_scores
from rankdex.simulate.designs import orthonormal
from rankdex.simulate.draw import draw, generator
from rankdex.simulate.paper import exp_inner
from rankdex.studies.claims.target import rank_slope

ROWS = 100


def bound(seed: int, number: int) -> Iterator[tuple[str, float, dict[str, float]]]:
    """‖β_n − β_0‖ and τ as C varies. Orthonormal columns meet the isometry condition exactly."""
    for p in (20, 40, 60):
        sample = draw(orthonormal, exp_inner, ROWS, p, generator(seed, f"bound/{p}", number))
        problem, target, scores = (
            Problem.of(sample.x, sample.y),
            rank_slope(sample.beta, 1 / ROWS),
            rank_scores(sample.y),
        )
        least = np.linalg.norm(scores - sample.x @ (sample.x.T @ scores))
        for c in (1, 1.1, 1.2, 1.4, 1.6, 1.8, 2, 2.5, 3, 3.5, 4):
            error = np.linalg.norm(np.sqrt(ROWS) * rank_l1(problem, c).standardized_coef - target)
            yield f"p = {p}", c, {"tau": float(c * least), "error": float(error), "ratio": float(error / (c * least))}
