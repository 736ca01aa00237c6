"""The recommended method: search for the best candidate, shrink it if it is in doubt, and describe it."""

from dataclasses import replace

import numpy as np

from rankdex.core.problem import Fit, Floats, Ints, Problem, unit_length
from rankdex.core.vector_index.candidate import Arena, Candidate
from rankdex.core.vector_index.description import exact_ties, orientation, strength_of
from rankdex.core.vector_index.forms import FormSearch, rung_of
from rankdex.core.vector_index.link import fitted_link, marginal_link
from rankdex.core.vector_index.model import IndexModel
from rankdex.core.vector_index.search import best_candidate
from rankdex.core.vector_index.selection import unit_index
from rankdex.core.vector_index.shrinkage import settle
from rankdex.core.vector_index.wild import hidden_columns


def sparse_index(problem: Problem) -> Fit:
    """`details["model"]` is the whole `IndexModel`, as `to_dict` gives it."""
    model = fit_index(problem)
    return Fit(model.coef, {"model": model.to_dict()})


def fit_index(problem: Problem) -> IndexModel:
    """Where wild cells hide a column, their rows are left out, and `form` says so."""
    arena = Arena(problem)
    best, ranges = best_candidate(arena), _ranges(problem.x)
    hidden, wild = hidden_columns(arena, best, ranges)
    if len(hidden) and arena.moments.shares @ wild < 0.1 and np.ptp(problem.y[~wild]) > 0:
        tame = Arena(problem.rows(~wild))
        model = _finish(tame, best_candidate(tame), _ranges(tame.problem.x))
        if model.coef[hidden].any():
            left_out = {"wild_columns": hidden.tolist(), "wild_rows": arena.count - tame.count}
            return replace(model, form=model.form | left_out)
    return _finish(arena, best, ranges)


def _finish(arena: Arena, best: Candidate, ranges: Floats) -> IndexModel:
    problem, response, moments = arena.problem, arena.response, arena.moments
    outcomes = (float(response.values[0]), float(response.values[1])) if response.two_valued else None
    answer = settle(arena, best)
    if not answer.beta.any():
        zeros = np.zeros(len(problem.groups))
        return IndexModel(zeros, zeros, "none", 0.0, marginal_link(response), (0.0, 0.0), np.zeros((2, 0)), outcomes)

    beta = _spread_evenly(arena, answer.groups, unit_index(arena, answer.groups, answer.beta))
    weights = arena.weights_of(answer.groups, beta)
    index = moments.combine(weights)
    forms = FormSearch(arena, index, round(answer.freedom))
    curves = forms.best(response.scales, rung_of(best.curves))[0]
    shape, sign = orientation(forms, curves, weights)
    coef = unit_length(sign * weights / moments.sds)
    chosen = np.flatnonzero(coef)
    largest = np.abs(weights).argmax()
    offset, unit = moments.means[chosen] @ coef[chosen], coef[largest] * moments.sds[largest] / weights[largest]
    strength = strength_of(forms, curves, index, answer.freedom)
    column_range = ranges[:, chosen]
    rounding = 1e-12 * np.abs(column_range).max(axis=0) @ np.abs(coef[chosen])
    ends = np.sort(offset + unit * np.array([index.min(), index.max()]))
    return IndexModel(
        coef,
        sign * strength * weights + 0.0,
        shape,
        strength,
        fitted_link(forms, curves, answer.freedom, answer.slope, offset, unit),
        (float(ends[0] - rounding), float(ends[1] + rounding)),
        column_range,
        outcomes,
        exact_ties(moments, chosen),
        {
            "scale": curves.scale.name,
            "noise": f"t{curves.form.tail}" if curves.form.tail else "normal",
            "centre_knots": len(curves.centre),
            "spread_knots": len(curves.log_spread),
            "shrunk": answer.shrunk,
        },
    )


def _spread_evenly(arena: Arena, groups: Ints, beta: Floats) -> Floats:
    """The shortest β with the same index, so that no redundant column of a group is singled out by its position."""
    if not arena.grouped and len(arena.forced) < 2:
        return beta
    values, vectors = np.linalg.eigh(arena.moments.gram_block(arena.columns_of(groups)))
    redundant = vectors[:, values < 1e-11]
    return beta - redundant @ (redundant.T @ beta)


def _ranges(x: Floats) -> Floats:
    return np.array([x.min(axis=0), x.max(axis=0)])
