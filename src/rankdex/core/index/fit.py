"""The recommended method."""

import numpy as np
from scipy.special import ndtr

from rankdex.core.index.model import IndexModel, Link
from rankdex.core.l1.path import lasso_path
from rankdex.core.moments import Moments
from rankdex.core.problem import Fit, Problem, unit_length
from rankdex.core.scores import normal_scores


def sparse_index(problem: Problem) -> Fit:
    """`details["model"]` is the whole `IndexModel`, as `to_dict` gives it."""
    model = fit_index(problem)
    return Fit(model.coef, {"model": model.to_dict()})


def fit_index(problem: Problem) -> IndexModel:
    z = normal_scores(problem.y, problem.weights, problem.censored)
    moments = Moments(problem.x, z, problem.weights)
    n, p = problem.count, problem.x.shape[1]
    path = lasso_path(moments, problem.keep, int(min(n / 3, 50)) + int(problem.keep.sum()))
    best = int(np.argmin(n * np.log(np.maximum(path.refit_rss, 1e-12)) + path.sizes * np.log(n * p * p)))
    chosen = np.flatnonzero(np.isin(problem.groups, problem.groups[path.support(best)]))
    weights = np.zeros(p)
    weights[chosen] = np.linalg.lstsq(moments.gram_block(chosen), moments.cross[chosen])[0]
    coef = unit_length(weights / moments.sds)
    index, fitted = problem.x @ coef, moments.combine(weights)
    ends = [index.argmin(), index.argmax()]
    noise, levels = np.linspace(-4, 4, 81), np.linspace(0, 1, 41)
    outcomes = np.unique(problem.y)
    link = Link(
        index[ends],
        fitted[ends],
        np.full(2, np.std(z - fitted) + 1e-9),
        ndtr(noise),
        noise,
        np.quantile(z, levels),
        np.quantile(problem.y, levels),
    )
    used = problem.x[:, coef != 0]
    return IndexModel(
        coef,
        weights,
        "rising" if coef.any() else "none",
        float(fitted.std()),
        link,
        tuple(index[ends].tolist()),
        np.array([used.min(axis=0), used.max(axis=0)]),
        tuple(outcomes.tolist()) if len(outcomes) == 2 else None,
    )
