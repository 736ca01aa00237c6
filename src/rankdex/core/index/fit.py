"""The recommended method, from a problem to its model."""

from copy import copy
from dataclasses import replace

import numpy as np

from rankdex.core.dependence.correlation import Layout
from rankdex.core.fits import Fit
from rankdex.core.index.blocks import Catalogue
from rankdex.core.index.calendar import clocks, from_calendar, is_better
from rankdex.core.index.description import describe
from rankdex.core.index.forced import unit_factors, units_differ, with_adjusters
from rankdex.core.index.model import IndexModel
from rankdex.core.index.options import ModelOptions
from rankdex.core.index.predictors import Predictors
from rankdex.core.index.pruning import fewer_columns
from rankdex.core.index.rates import Rates
from rankdex.core.index.repeats import counted_once
from rankdex.core.index.response import Response
from rankdex.core.index.search import Search, State
from rankdex.core.index.stages import best_choice, choice_or_average, has_fixed_effects
from rankdex.core.index.transformed import Transformed
from rankdex.core.problem import Problem

DEFAULTS = ModelOptions()
MOST_ROWS = 1_500_000  # a fit holds some 500 bytes for each, and more would move no prediction by a part in 1,000


def sparse_index(problem: Problem, **options: object) -> Fit:
    """What the studies score of a model. The options are those of `ModelOptions`."""
    model = fit_index(problem, ModelOptions(**options))  # type: ignore[arg-type]
    index = model.index(problem.x) if model.curved or model.pairs else None
    return Fit(
        coef=model.coef,
        standardized_coef=model.standardized_coef,
        index=index,
        curves=len(model.curved),
        pairs=len(model.pairs),
    )


def prepare(problem: Problem) -> tuple[Problem, Catalogue]:
    """The rows that have a weight, without their x, and their columns, which are read in place.

    Past `MOST_ROWS`, that many are taken, evenly spread over the response.
    """
    rows = np.arange(len(problem.y)) if problem.weights is None else np.flatnonzero(problem.weights)
    if len(rows) > MOST_ROWS:
        evenly = ((np.arange(MOST_ROWS) + 0.5) * (len(rows) / MOST_ROWS)).astype(np.int64)
        rows = np.sort(rows[np.argsort(problem.y[rows], kind="stable")[evenly]])
    used = replace(problem, x=problem.x[:, :0])
    used = used if len(rows) == len(problem.y) else used.rows(rows)
    return used, Catalogue(Predictors(problem, rows, Response(used)))


def fit_index(problem: Problem, options: ModelOptions = DEFAULTS) -> IndexModel:
    """Rows of weight 0 are left out."""
    used, catalogue = prepare(problem)
    if (once := counted_once(catalogue.predictors)) is not None:
        weights = np.bincount(catalogue.predictors.cells.rows, once, len(problem.y)).astype(np.float64)
        used, catalogue = prepare(replace(problem, weights=weights))
    layout, kept = Layout.of(used.units, used.times), np.bincount(problem.groups, problem.keep) > 0
    most = len(kept) if options.max_columns is None else max(options.max_columns - int(kept.sum()), 0)
    of_units = unit_factors(catalogue, used.units)
    certain = kept | of_units if layout and of_units.any() and units_differ(catalogue, layout) else kept
    unshrunk = with_adjusters(catalogue, layout, kept, certain, most)
    most = max(most - int((unshrunk & ~kept).sum()), 0)
    everything = np.ones(len(kept), dtype=bool)

    search = Search(catalogue, layout, everything, unshrunk)
    family, state = best_choice(search, used, options)
    for column in clocks(problem)[:1].tolist() if state.working.correlation else ():
        other = copy(family)
        if is_better(dated := from_calendar(search, other, column, options.terms), state):
            family, state = other, dated
    family, state = choice_or_average(search, family, state)
    if search.free_in(state.selection) > most:
        # Forward selection suits columns that take turns, and backward those that work together.
        backward = Search(catalogue, layout, fewer_columns(search, family, state, options.terms, most), unshrunk, most)
        search = Search(catalogue, layout, everything, unshrunk, most)
        family, state = max(
            (best_choice(each, used, options) for each in (search, backward)), key=lambda fitted: fitted[1].evidence
        )
    rows = MOST_ROWS if len(used.y) == MOST_ROWS < np.count_nonzero(problem.row_weights) else None
    if (of_units & kept).any() and has_fixed_effects(search) and state.working.correlation:
        state = _within_units(Search(catalogue, None, everything, unshrunk), family, state)
    return describe(catalogue, family, state, unshrunk & ~certain, unshrunk, rows)


def _within_units(search: Search, family: Transformed | Rates, state: State) -> State:
    """The chosen terms' weights with no working correlation: the within estimator, which a kept unit asks for.

    Whitening a short series comes near to differencing it, which misses slow effects and magnifies errors in x.
    """
    working = replace(state.working, correlation=None)
    selection = search.ruled(state.selection, working)
    return search.linked(family, selection, selection.index(search.predictors), working, search=False)
