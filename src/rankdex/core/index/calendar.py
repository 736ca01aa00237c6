"""Serial dependence can pass for a trend and a season, and then hides them. So one start takes them out first."""

from dataclasses import replace

import numpy as np

from rankdex.core.dependence.correlation import Correlation
from rankdex.core.index.blocks import PERIODS
from rankdex.core.index.search import Search, State
from rankdex.core.index.working import Family, Working
from rankdex.core.problem import Ints, Problem

ENOUGH_ROWS = 30  # in effect; a random walk's residuals are worth a few
SWEEPS = 3  # of backfitting; a trend and its cycles are nearly orthogonal


def clocks(problem: Problem) -> Ints:
    """The columns that hold the rows' times. Across many units, a trend without cycles stands out by itself."""
    if problem.times is None:
        return np.zeros(0, dtype=np.int64)
    some = slice(None, None, 1 + len(problem.y) // 100)
    same = np.mean(problem.x[some] == problem.times[some, None], axis=0) > 0.5
    return np.flatnonzero(same & (problem.units is None or (problem.dates is not None and problem.dates)))


def from_calendar(search: Search, family: Family, column: int, terms: str) -> State:
    state = search.empty(family)
    correlation = _correlation_left(search, state.working, column)
    for kinds in ("lines", terms, terms):  # a cycle may stand out only once the lines are in
        state = search.climb(family, replace(state, working=replace(state.working, correlation=correlation)), kinds, 1)
    final = search.climb(family, state, terms)
    # Monthly steps fit a smooth, noiseless season roughly, and whitening magnifies that until the season is lost.
    well_known = state.working.share * search.predictors.count >= ENOUGH_ROWS
    return state if well_known and _has_cycle(state) and not _has_cycle(final) else final


def is_better(dated: State, other: State) -> bool:
    """A cycle that holds beside its own correlation wins even if dependence fits better, as that predicts nothing."""
    return (_has_cycle(dated), dated.evidence) > (_has_cycle(other), other.evidence)


def _has_cycle(state: State) -> bool:
    return any(block.kind in PERIODS for block in state.selection.blocks)


def _correlation_left(search: Search, working: Working, column: int) -> Correlation | None:
    """Of what a line in the column, and its cycles, leave of the response."""
    predictors = search.predictors
    weights, line = predictors.weights, predictors.lines(np.array([column]))[0]
    cycles = [search.catalogue.feature(column, kind) for kind in PERIODS if predictors.dates[column]]
    score, information = working.score.copy(), working.information
    for _ in range(SWEEPS):
        score -= information * line * (score @ line / (information @ line**2 + 1e-300))
        for cells in (cycle.nearest for cycle in cycles if cycle):
            score -= information * (np.bincount(cells, score) / (np.bincount(cells, information) + 1e-300))[cells]
    return replace(working, score=score).with_correlation(search.layout, weights, None).correlation
