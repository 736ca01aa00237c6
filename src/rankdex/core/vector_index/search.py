"""The search for the best candidate."""

import numpy as np

from rankdex.core.problem import Floats, Ints
from rankdex.core.vector_index.candidate import Arena, Candidate, Curves
from rankdex.core.vector_index.forms import LINE, FormSearch, Rung
from rankdex.core.vector_index.likelihood import Form
from rankdex.core.vector_index.selection import improve, linear_start, unit_index
from rankdex.core.vector_index.starts import other_starts

ROOM = 0.6  # a fit that explains this share of the scores' variance leaves no room for another index to do better
SEARCH_COST = 3.0  # what an index that is not monotone must earn for the many starts that were tried
MOST_ROUNDS = 6


def best_candidate(arena: Arena) -> Candidate:
    """The candidate with the best score. It has no groups and no weights if nothing is worth selecting."""
    groups, beta = linear_start(arena)
    if len(beta):
        explained = beta @ arena.moments.cross[arena.columns_of(groups)]
        best = refine(arena, groups, beta if explained > 1e-20 else np.ones(len(beta)), LINE)
        if explained > ROOM * arena.moments.z_variance:
            return best
    empty = _empty(arena)
    if not len(beta):
        best = empty
    if not len(arena.forced) + len(arena.free_groups):
        return best
    for weights, rung in other_starts(arena, best.index, best.score - empty.score):
        groups = np.unique(arena.problem.groups[(weights != 0) & ~arena.problem.keep])
        rival = refine(arena, groups, weights[arena.columns_of(groups)], rung)
        bar = best.score
        if best is empty:
            bar = SEARCH_COST + max(bar, arena.score_without_index(rival.curves.scale, rival.curves.form.tail))
        if rival.score > bar:
            best = rival
    return best


def refine(arena: Arena, groups: Ints, beta: Floats, rung: Rung) -> Candidate:
    """Choose a form for the index and columns for the form in turn, until the index settles."""
    scales = arena.response.scales
    best = None
    for _ in range(MOST_ROUNDS):
        beta = unit_index(arena, groups, beta)
        index = arena.moments.combine(arena.weights_of(groups, beta))
        curves, rung, scales = FormSearch(arena, index, len(beta)).best(scales, rung)
        trial = improve(arena, arena.fit(groups, beta, curves))
        if best is not None and trial.score < best.score + 0.5:
            return max(best, trial, key=lambda candidate: candidate.score)
        best, groups, beta = trial, trial.groups, trial.beta
        moved = (best.pull**2 / arena.response.weights).sum() * (arena.moments.shares @ (best.index - index) ** 2)
        if moved < 0.05 * arena.count:
            break
    assert best is not None
    return best


def _empty(arena: Arena) -> Candidate:
    """No columns, but a straight centre on the scores, from which weights could grow."""
    response, ends = arena.response, np.array([-1.0, 1.0])
    curves = Curves(response.normal, Form(ends, np.zeros(1), 0), ends, np.zeros(1))
    score = arena.score_without_index(response.normal, 0)
    pull = arena.moments.z * response.weights
    return Candidate(
        arena.forced[:0],
        np.zeros(0),
        curves,
        np.zeros(len(pull)),
        pull,
        arena.without_index(response.normal, 0) + response.normal.log_jacobian * arena.count,
        score,
    )
