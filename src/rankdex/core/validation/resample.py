"""The whole fit again, selection included, on random shares of the observations.

They are drawn without replacement. A bootstrap's repeated rows would look like evidence, and idle columns would be
selected far more often than they are in fresh data.
"""

from typing import Any

import numpy as np

from rankdex.core.problem import Problem
from rankdex.core.validation.pool import Pool
from rankdex.core.vector_index.fit import fit_index
from rankdex.core.vector_index.model import IndexModel

SHARE = 2 / 3
LEAST_CLUSTERS = 10  # with fewer, their spread cannot be estimated, and rows are drawn one by one
MOST_RESAMPLES, LEAST_RESAMPLES = 100, 20


def default_resamples(pool: Pool) -> int:
    """Fewer on a larger table, where each costs more and they differ less."""
    rows, columns = len(pool.rows), pool.table.x.shape[1]
    return int(np.clip(3e8 // (rows * (columns + 150)), LEAST_RESAMPLES, MOST_RESAMPLES))


def refit(problem: Problem) -> IndexModel | None:
    """None where a part of the table is too poor to fit: a rare outcome may be missing from it."""
    seen = problem.y if problem.censored is None else problem.y[~problem.censored]
    above = problem.y if problem.censored is None else np.where(problem.censored, np.inf, problem.y)
    return fit_index(problem) if problem.count >= 3 and len(seen) and seen.min() < above.max() else None


def resample(pool: Pool, model: IndexModel, number: int, seed: int) -> dict[str, Any]:
    """The selected columns of one resample, and their standardised weights."""
    part = pool.with_at_least(LEAST_CLUSTERS).sample(SHARE, np.random.default_rng([seed, 0, number])).problem()
    fit = refit(part)
    if fit is None:
        return {"number": number, "columns": [], "weights": []}
    weights = fit.standardized_coef[fit.selected]
    if not fit.shape == model.shape == "rising":  # otherwise the sign is a convention, so follow the whole table's
        index = fit.index(part.x)
        agreement = np.cov(index, model.index(part.x), aweights=part.weights, ddof=0)[0, 1]
        weights = -weights if agreement < 0 else weights
    return {"number": number, "columns": fit.selected.tolist(), "weights": weights.tolist()}
