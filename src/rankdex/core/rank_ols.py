"""β_n0: least squares of the centred F_n(y) on the columns (Zhu and Zhu 2010)."""

import numpy as np

from rankdex.core.arrays import FloatArray
from rankdex.core.errors import InputError
from rankdex.core.fits import Fit
from rankdex.core.least_squares import least_squares
from rankdex.core.moments import Moments
from rankdex.core.problem import Problem, unit_length
from rankdex.core.scores import rank_scores


class RankOlsFit(Fit):
    standardized_coef: FloatArray  # the fit itself
    r2: float  # of the ranks


def has_enough_rows(problem: Problem) -> bool:
    """Whether least squares leaves a residual (n > p + 1). `rank_ols` and a fixed C need one."""
    return problem.count > problem.x.shape[1] + 1


def rank_moments(problem: Problem, ties: str = "average", with_gram: bool | None = None) -> Moments:
    scores = rank_scores(problem.y, problem.weights, problem.censored, ties)
    if np.ptp(scores) < 1e-12:
        raise InputError("The response has no order to learn from: it is constant, or censored in every row.")
    return Moments(problem.x, scores, problem.weights, with_gram)


def rank_ols(problem: Problem, ties: str = "average") -> RankOlsFit:
    if not has_enough_rows(problem):
        raise InputError(
            f"Least squares on the ranks needs more than {problem.x.shape[1] + 1} rows for {problem.x.shape[1]} "
            f"columns, and there are {problem.count:g}. RankL1 and SparseIndex work with fewer."
        )
    moments = rank_moments(problem, ties)
    coef, rss = least_squares(moments)
    coef[np.abs(coef) < 1e-14 * np.sqrt(moments.z_variance)] = 0.0  # or rounding error could pass for a direction
    return RankOlsFit(coef=unit_length(coef / moments.sds), standardized_coef=coef, r2=1 - rss / moments.z_variance)
