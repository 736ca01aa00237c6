"""The whole fit again, selection included, on part of the evidence.

Parts are drawn without replacement. A bootstrap's repeated rows would look like evidence, and idle columns would be
selected far more often than they are in fresh data.
"""

from dataclasses import replace

import numpy as np

from rankdex.core.index.fit import fit_index
from rankdex.core.index.model import IndexModel
from rankdex.core.index.options import ModelOptions
from rankdex.core.problem import Floats, Problem
from rankdex.core.validation.results import Refit
from rankdex.core.validation.stability import LEAST_REFITS

SHARE = 0.8  # as in a fold. With two thirds, a column with a z of 6 was firm in only four runs of five
MOST_REFITS = 20  # the model's own standard errors steady the intervals, so more would change them little
WORK = 3e6  # cells that the refits of a default run may take between them, before their number falls
CELLS_A_ROW = 20  # what a row costs beside its cells, for fitting the link
LEAST_ROWS = 3  # two points lie on any line


def default_resamples(problem: Problem, rows: int) -> int:
    """Fewer on a larger table, where each costs more and they differ less."""
    return int(np.clip(WORK // (rows * (problem.x.shape[1] + CELLS_A_ROW)), LEAST_REFITS, MOST_REFITS))


def fit_part(problem: Problem, weights: Floats, options: ModelOptions) -> IndexModel | None:
    """None where these rows are too poor to fit: a rare outcome may be missing from them."""
    y = problem.y[weights > 0]
    censored = np.zeros(len(y), dtype=bool) if problem.censored is None else problem.censored[weights > 0]
    varies = y[~censored].min(initial=np.inf) < np.where(censored, np.inf, y).max(initial=-np.inf)
    return fit_index(replace(problem, weights=weights), options) if varies and weights.sum() >= LEAST_ROWS else None


def refit(problem: Problem, weights: Floats, share: float, options: ModelOptions) -> Refit:
    model = fit_part(problem, weights, options)
    if model is None:
        return Refit(share=share, columns=np.zeros(0, dtype=np.int64), model=None)
    unseen = {}
    for column in model.selected[problem.level_counts[model.selected] > 0].tolist():
        codes = problem.x[:, column]
        unseen[column] = np.setdiff1d(np.arange(problem.level_counts[column]), codes[weights > 0]).astype(np.int64)
    return Refit(share=share, columns=model.selected, model=model.narrowed(), unseen=unseen)
