"""The recommended method: lines first, then curves and pairs, and a link that turns only if it is far better."""

from dataclasses import replace

import numpy as np

from rankdex.core.dependence.correlation import Layout
from rankdex.core.fits import Fit
from rankdex.core.index.blocks import Catalogue
from rankdex.core.index.description import describe
from rankdex.core.index.forced import with_adjusters
from rankdex.core.index.forms import LINE
from rankdex.core.index.model import IndexModel
from rankdex.core.index.options import ModelOptions
from rankdex.core.index.predictors import Predictors
from rankdex.core.index.rates import Rates
from rankdex.core.index.response import Response
from rankdex.core.index.search import Search, State
from rankdex.core.index.turning import beats, turning_fits
from rankdex.core.index.working import Transformed
from rankdex.core.problem import Problem

DEFAULTS = ModelOptions()


def sparse_index(problem: Problem, **options: object) -> Fit:
    """The direction alone, as the studies score it. The options are those of `ModelOptions`."""
    model = fit_index(problem, ModelOptions(**options))  # type: ignore[arg-type]
    return Fit(coef=model.coef, standardized_coef=model.standardized_coef)


def prepare(problem: Problem) -> tuple[Problem, Catalogue]:
    """The rows that have a weight, without their x, and their columns, which are read in place."""
    rows = np.arange(len(problem.y)) if problem.weights is None else np.flatnonzero(problem.weights)
    used = replace(problem, x=problem.x[:, :0])
    used = used if len(rows) == len(problem.y) else used.rows(rows)
    return used, Catalogue(Predictors(problem, rows, Response(used)))


def fit_index(problem: Problem, options: ModelOptions = DEFAULTS) -> IndexModel:
    """Rows of weight 0 are left out."""
    used, catalogue = prepare(problem)
    layout = Layout.of(used.units, used.times)
    kept = np.bincount(problem.groups, problem.keep) > 0
    most = None if options.max_columns is None else max(options.max_columns - int(kept.sum()), 0)
    unshrunk = with_adjusters(catalogue, layout, used.units, kept, most)
    most = None if most is None else most - int((unshrunk & ~kept).sum())
    search = Search(catalogue, layout, np.ones(len(kept), dtype=bool), unshrunk, most)
    family, state = _fit(search, used, options)
    return describe(catalogue, family, state, kept, unshrunk, None)


def _fit(search: Search, used: Problem, options: ModelOptions) -> tuple[Transformed | Rates, State]:
    predictors = search.predictors
    if used.exposure is not None:
        rates = Rates(used.y, used.exposure, predictors.weights)
        state = search.climb(rates, search.empty(rates), "lines")
        return rates, state if options.terms == "lines" else search.climb(rates, state, options.terms)

    family = Transformed(predictors)
    empty = search.empty(family)
    state = lines = search.climb(family, empty, "lines")
    turning_gain = family.turning_gain
    if options.terms != "lines":
        state = search.climb(family, lines, options.terms, rounds=1)
        if state.selection.parts != lines.selection.parts:
            if family.curves.complexity.centre > LINE.centre:
                family.straighten()
                state = search.linked(family, state.selection, state.working.index, state.working, search=False)
            state = search.climb(family, state, options.terms)
    if options.link == "auto" and state.working.correlation is None:
        for other, turning in turning_fits(search, lines, turning_gain, empty.evidence):
            if beats(other, turning, state, empty.evidence) if family.rising else turning.evidence > state.evidence:
                family, state = other, turning
    return family, state
