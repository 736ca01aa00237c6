"""Backward elimination of whole columns, for a model that may hold only so many."""

import numpy as np

from rankdex.core.index.equations import normal_equations
from rankdex.core.index.search import Search, State
from rankdex.core.index.working import Family
from rankdex.core.problem import Mask

KEPT_SHARE = 0.7  # of the columns stay at a time; then the others' terms are chosen again, to take up what has gone


def fewer_columns(search: Search, family: Family, state: State, terms: str, most: int) -> Mask:
    """The groups that are forced, and the best `most` others of those in the state's selection."""
    allowed = search.forced.copy()
    while (count := search.free_in(state.selection)) > most:
        allowed = _without_the_weakest(search, state, count - max(most, int(KEPT_SHARE * count)))
        groups, selection = search.predictors.groups, state.selection
        parts = allowed[groups[selection.part_columns]]
        parts[selection.line_parts :] &= np.array(
            [allowed[groups[block.columns[-1]]] for block in selection.blocks], dtype=bool
        )
        narrower = Search(search.catalogue, search.layout, allowed, search.forced)
        selection = selection.only(
            parts, absorbed=selection.absorbed is not None and allowed[groups[selection.absorbed.feature.axis.column]]
        )
        state = narrower.linked(family, selection, selection.index(search.predictors), state.working, search=True)
        if allowed.sum() - search.forced.sum() > most:
            state = narrower.climb(family, state, terms, rounds=2)
    allowed[search.predictors.groups[state.selection.columns]] = True
    return allowed


def _without_the_weakest(search: Search, state: State, dropped: int) -> Mask:
    """One at a time, the group whose terms the others can best make up for."""
    selection, groups = state.selection, search.predictors.groups
    information = normal_equations(search.predictors, selection, state.working).matrix[:-1, :-1]
    prior = selection.precisions.repeat(selection.sizes) + 1e-9 * information.diagonal() + 1e-12
    covariance, weights = np.linalg.inv(information + np.diag(prior)), selection.weights.copy()
    seconds = [*selection.part_columns[: selection.line_parts], *(block.columns[-1] for block in selection.blocks)]
    owners = groups[np.array([selection.part_columns, seconds], dtype=np.int64)].repeat(selection.sizes, axis=1)
    allowed, left = search.forced.copy(), np.ones(len(weights), dtype=bool)
    allowed[groups[selection.columns]] = True
    absorbed = selection.absorbed

    def loss(group: int) -> float:
        own = left & (owners == group).any(axis=0)
        value = weights[own] @ np.linalg.solve(covariance[own][:, own], weights[own])
        if absorbed and groups[absorbed.feature.axis.column] == group:
            value += state.working.information @ absorbed.effects[absorbed.feature.nearest] ** 2
        return float(value)

    for _ in range(dropped):
        weakest = min(np.flatnonzero(allowed & ~search.forced).tolist(), key=loss)
        own = left & (owners == weakest).any(axis=0)
        through = np.linalg.solve(covariance[own][:, own], covariance[own]).T
        weights, covariance = weights - through @ weights[own], covariance - through @ covariance[own]
        allowed[weakest], left = False, left & ~own
    return allowed
