"""Each criterion's exact best subsets, with their runners-up, their ties and what to tell the user."""

import math
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import TypeVar

import numpy as np

from rankdex.core.arrays import FloatArray, Record
from rankdex.core.errors import InputError
from rankdex.core.problem import Problem
from rankdex.core.scores import rank_scores
from rankdex.core.subsets import finalists, notes
from rankdex.core.subsets.candidates import SubsetCandidates
from rankdex.core.subsets.criteria import (
    CRITERIA,
    MOST_DELTA_CANDIDATES,
    SEARCHES,
    MaxCandidates,
    check_criteria,
    requested_candidates,
)
from rankdex.core.subsets.delta import DeltaSearch
from rankdex.core.subsets.space import Space, TooMuchWork

BUDGET = 3e9  # operations for a default search, about a second
MOST_COLUMNS = 256  # a default search of more than a FEW factors takes only those that fit in this
FEW = 8

Found = TypeVar("Found")


class Subset(Record):
    groups: list[int]  # forced ones too
    columns: list[int]
    value: float


class CriterionResult(Record):
    """One criterion's answer. `ranking` is empty where the criterion is undefined, and a note says why."""

    ranking: list[Subset]  # the best first; for "rss", the best of each size from the largest down
    columns: list[int]  # of the best subset
    coef: FloatArray  # one for each of `columns`, in their own units
    intercept: float
    exact: bool  # whether every subset of the table was covered
    candidates: list[int]  # the groups searched
    ties: list[list[int]]  # the groups of other subsets that tie with the best
    notes: list[notes.Note]
    by_size: dict[int, list[Subset]]  # for "rss": the ranking at each number of columns


def on_scale(problem: Problem, response: str) -> Problem:
    """The problem with its response as `subsets.response` asks: "scores" of its ranks, or "raw"."""
    if response == "raw":
        return problem
    return replace(problem, y=rank_scores(problem.y, problem.weights, problem.censored), censored=None)


def best_subsets(
    problem: Problem,
    criteria: Iterable[str] = tuple(CRITERIA),
    top: int = 5,
    fit_intercept: bool = True,
    standardize: bool = True,
    max_candidates: MaxCandidates = None,
    threads: int = 1,
    delta_finalists: list[list[int]] | None = None,
) -> dict[str, CriterionResult]:
    """The `top` best subsets of a linear model for `problem.y`, under each criterion. Ties go to the smaller subset.

    `standardize` affects Δ* only. `delta_finalists` joins what `search_delta_part` gave, in place of the Δ* search.
    """
    names = list(criteria)
    table = _prepare(problem, names, top, fit_intercept, max_candidates, threads)
    if not table.can_judge:
        return {name: _unanswered([], [notes.too_many_forced()]) for name in names}

    def search(name: str, groups: list[int], space: Space) -> finalists.Finalists:
        if name == "delta":
            found = None if delta_finalists is None else np.array([np.isin(groups, each) for each in delta_finalists])
            return finalists.delta_finalists(space, top, standardize, threads, found)
        return finalists.press_finalists(space, top) if name == "press" else finalists.rss_finalists(space, name, top)

    def select(name: str) -> CriterionResult:
        return _describe(table, name, top, *_within_budget(table, name, max_candidates, partial(search, name)))

    if threads == 1 or len(names) == 1:
        return {name: select(name) for name in names}
    with ThreadPoolExecutor(threads) as pool:
        return dict(zip(names, pool.map(select, names), strict=True))


def search_delta_part(
    problem: Problem,
    part: tuple[int, int],
    top: int = 5,
    fit_intercept: bool = True,
    standardize: bool = True,
    max_candidates: MaxCandidates = None,
    threads: int = 1,
) -> list[list[int]]:
    """The groups of the finalists in part i of `part[1]`, counted from 0. Each subset is in exactly one part."""
    table = _prepare(problem, ["delta"], top, fit_intercept, max_candidates, threads)

    def search(groups: list[int], space: Space) -> list[list[int]]:
        if not groups:
            return []
        subsets = DeltaSearch(space, standardize).finalists(top, threads, part)
        return [np.compress(subset, groups).tolist() for subset in subsets]

    return _within_budget(table, "delta", max_candidates, search)[0] if table.can_judge else []


def _prepare(
    problem: Problem, names: list[str], top: int, intercept: bool, max_candidates: MaxCandidates, threads: int
) -> SubsetCandidates:
    check_criteria(names)
    for name, value in {"top": top, "threads": threads}.items():
        if not (isinstance(value, Integral) and value >= 1):
            raise InputError(f"{name} must be a whole number of at least 1, not {value!r}.")
    # The most is taken over all criteria, so that no answer depends on which others were asked for.
    most = max(requested_candidates(name, max_candidates) or SEARCHES[name].max_candidates for name in SEARCHES)
    table = SubsetCandidates(problem, bool(intercept), most)
    for_delta = min(requested_candidates("delta", max_candidates) or 0, len(table.searchable))
    if "delta" in names and for_delta > MOST_DELTA_CANDIDATES:
        raise InputError(
            f"Δ* may visit every subset, and {for_delta} candidates could take weeks. Set max_candidates to at most "
            f"{MOST_DELTA_CANDIDATES}, or for other criteria alone, as in {{bic: 80}}."
        )
    return table


def _within_budget(
    table: SubsetCandidates, name: str, max_candidates: MaxCandidates, search: Callable[[list[int], Space], Found]
) -> tuple[Found, list[int], list[notes.Note]]:
    """Search the user's number of candidates whatever it takes, or else as many as fit a fixed budget."""
    requested = requested_candidates(name, max_candidates)
    limit = requested or SEARCHES[name].max_candidates
    offered, budget = table.first(limit), BUDGET if requested is None else math.inf
    if requested is None and len(offered) > FEW:
        offered = max(table.first(limit, MOST_COLUMNS), table.first(FEW), key=len)
    while True:
        groups = table.independent(offered) if name == "delta" else offered
        with suppress(TooMuchWork):
            found = search(groups, table.space(groups, budget if len(groups) > 2 else math.inf))
            return found, groups, notes.left_out(table, len(offered), len(groups), limit)
        if name == "delta":  # its work is known beforehand, so a refusal costs little
            offered = table.first(len(offered) - 2)
        else:
            offered, budget = table.first(len(offered) * 3 // 4), BUDGET / 4


def _describe(
    table: SubsetCandidates,
    name: str,
    top: int,
    found: finalists.Finalists,
    groups: list[int],
    left_out: list[notes.Note],
) -> CriterionResult:
    space, triangle = found.space, table.triangle
    defined = np.flatnonzero(np.isfinite(found.scores))
    if not len(defined):
        return _unanswered(groups, [*left_out, notes.undefined(name)])

    def subset(row: int) -> Subset:
        columns = triangle.columns[space.columns_of(found.subsets[row])].tolist()
        members = sorted(table.forced + np.compress(found.subsets[row], groups).tolist())
        return Subset(groups=members, columns=columns, value=float(found.values[row]) + 0.0)

    def best_of(runs: list[list[int]]) -> list[Subset]:
        return [subset(row) for row in [row for run in runs for row in run][:top]]

    by_size = {}
    if name == "rss":
        sizes = space.sizes(found.subsets)[defined]
        runs_by_size = {size: found.runs(defined[sizes == size]) for size in np.unique(sizes).tolist()}
        by_size = {size: best_of(runs) for size, runs in runs_by_size.items()}
        runs = [runs[0][:1] for runs in reversed(runs_by_size.values())]
    else:
        runs = found.runs(defined)

    ties, remarks = [subset(row).groups for row in runs[0][1:]], list(left_out)
    if found.indifferent:
        remarks.append(notes.no_preference())
    if ties:
        remarks.append(notes.tied(len(ties)))
    if triangle.least_rss <= triangle.floor:
        remarks.append(notes.exact_fit())
    ranking, best = best_of(runs), space.columns_of(found.subsets[runs[0][0]])
    if len(related := triangle.entangled(best)):
        remarks.append(notes.collinear(np.unique(table.problem.groups[triangle.columns[related]]).tolist()))
    coef, intercept = triangle.in_own_units(best)
    return CriterionResult(
        ranking=ranking,
        columns=ranking[0].columns,
        coef=coef,
        intercept=intercept,
        exact=not left_out,
        candidates=sorted(groups),
        ties=ties,
        notes=remarks,
        by_size=by_size,
    )


def _unanswered(groups: list[int], remarks: list[notes.Note]) -> CriterionResult:
    return CriterionResult(
        ranking=[],
        columns=[],
        coef=np.empty(0),
        intercept=0.0,
        exact=False,
        candidates=sorted(groups),
        ties=[],
        notes=remarks,
        by_size={},
    )
