"""Each criterion's exact best subsets, with their runners-up, their ties and what to tell the user."""

import math
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import TypeVar

import numpy as np

from rankdex.core.errors import InputError
from rankdex.core.problem import Floats, Ints, Mask, Problem
from rankdex.core.subsets import notes
from rankdex.core.subsets.candidates import Candidates
from rankdex.core.subsets.criteria import (
    CRITERIA,
    MOST_DELTA_CANDIDATES,
    SEARCHES,
    MaxCandidates,
    check_criteria,
    requested_candidates,
)
from rankdex.core.subsets.delta import DeltaSearch
from rankdex.core.subsets.formulas import RssCriterion
from rankdex.core.subsets.press import press_values, search_press
from rankdex.core.subsets.rss_tree import search_rss
from rankdex.core.subsets.space import Space, TooMuchWork

TIED = 1e-10  # scores this close, relatively, are equal
BUDGET = 3e9  # operations for a default search, about a second
COLUMNS_PER_CANDIDATE = 4  # past this on average, a default search of more than a FEW candidates takes fewer
FEW = 8

Found = TypeVar("Found")


@dataclass(frozen=True)
class Subset:
    groups: list[int]  # forced ones too
    columns: list[int]
    value: float


@dataclass(frozen=True)
class Selection:
    """One criterion's answer. `ranking` is empty where the criterion is undefined, and a note says why."""

    ranking: list[Subset]  # the best first
    columns: list[int]  # of the best subset
    coef: Floats  # one for each of `columns`, in their own units
    intercept: float
    exact: bool  # whether every subset of the table was covered
    candidates: list[int]  # the groups searched
    ties: list[list[int]]  # the groups of other subsets that tie with the best
    notes: list[notes.Note]
    by_size: dict[int, list[Subset]] = field(default_factory=dict)  # for "rss": the ranking at each number of columns


@dataclass(frozen=True)
class _Options:
    top: int
    standardize: bool
    max_candidates: MaxCandidates
    threads: int
    delta_finalists: list[list[int]] | None = None


@dataclass(frozen=True)
class _Shortlist:
    subsets: Mask
    scores: Floats  # the least is best
    values: Floats  # in the user's units
    tied: float = 0.0  # an absolute difference in scores that is rounding
    indifferent: bool = False


def best_subsets(
    problem: Problem,
    criteria: Iterable[str] = tuple(CRITERIA),
    top: int = 5,
    fit_intercept: bool = True,
    standardize: bool = True,
    max_candidates: MaxCandidates = None,
    threads: int = 1,
    delta_finalists: list[list[int]] | None = None,
) -> dict[str, Selection]:
    """The `top` best subsets of a linear model for `problem.y`, under each criterion. Ties go to the smaller subset.

    `standardize` affects Δ* only. `delta_finalists` joins what `search_delta_part` gave, in place of the Δ* search.
    """
    names, options = list(criteria), _Options(top, standardize, max_candidates, threads, delta_finalists)
    table = _prepare(problem, names, fit_intercept, options)
    if not table.enough_rows and table.rows - problem.keep.sum() - fit_intercept < 1:
        return {name: _unanswered([], [notes.too_many_forced()]) for name in names}
    if threads == 1 or len(names) < 2:
        return {name: _select(table, name, options) for name in names}
    with ThreadPoolExecutor(threads) as pool:
        return dict(zip(names, pool.map(lambda name: _select(table, name, options), names), strict=True))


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
    options = _Options(top, standardize, max_candidates, threads)
    table = _prepare(problem, ["delta"], fit_intercept, options)

    def search(groups: list[int], space: Space) -> list[list[int]]:
        if not groups:
            return []
        finalists = _delta_search(table, space, options).finalists(top, threads, part)
        return [np.compress(subset, groups).tolist() for subset in finalists]

    return _within_budget(table, "delta", options, search)[0]


def _prepare(problem: Problem, names: list[str], intercept: bool, options: _Options) -> Candidates:
    check_criteria(names)
    if not (isinstance(options.top, Integral) and options.top >= 1):
        raise InputError(f"top must be a whole number of at least 1, not {options.top!r}.")
    # The most is taken over all criteria, so that no answer depends on which others were asked for.
    most = max(requested_candidates(name, options.max_candidates) or SEARCHES[name].max_candidates for name in SEARCHES)
    return Candidates(problem, bool(intercept), most)


def _within_budget(
    table: Candidates, name: str, options: _Options, search: Callable[[list[int], Space], Found]
) -> tuple[Found, list[int], list[notes.Note]]:
    """Search the user's number of candidates whatever it takes, or else the most that fit a fixed budget."""
    requested = requested_candidates(name, options.max_candidates)
    limit = requested or SEARCHES[name].max_candidates
    for offered, budget in _attempts(table, limit) if requested is None else [(table.first(limit), math.inf)]:
        groups = table.independent(offered) if name == "delta" else offered
        try:
            found = search(groups, table.space(groups, budget))
        except TooMuchWork:
            continue
        reasons = notes.screening(table, len(offered), limit)
        return found, groups, reasons + [notes.dependent(len(offered) - len(groups))] * (len(groups) < len(offered))
    raise AssertionError("the last attempt has no budget")


def _attempts(table: Candidates, limit: int) -> Iterator[tuple[list[int], float]]:
    groups, budget = table.first(limit), BUDGET
    if len(groups) > FEW:
        groups = max(table.first(limit, COLUMNS_PER_CANDIDATE * limit), table.first(FEW), key=len)
    while len(groups) > 2:
        yield groups, budget
        groups, budget = table.first(len(groups) * 2 // 3), max(budget / 2, BUDGET / 4)
    yield groups, math.inf


def _select(table: Candidates, name: str, options: _Options) -> Selection:
    def search(groups: list[int], space: Space) -> tuple[_Shortlist, Space]:
        if name == "delta":
            return _shortlist_delta(table, groups, space, options), space
        return (
            _shortlist_press(space, options.top) if name == "press" else _shortlist_rss(space, name, options.top)
        ), space

    (found, space), groups, remarks = _within_budget(table, name, options, search)
    exact, sizes, triangle = not remarks, space.sizes(found.subsets), table.triangle
    defined = np.flatnonzero(np.isfinite(found.scores))
    if not len(defined):
        return _unanswered(groups, [*remarks, notes.undefined(name)])

    def describe(row: int) -> Subset:
        columns = triangle.columns[space.columns_of(found.subsets[row])].tolist()
        members = sorted(table.forced + np.compress(found.subsets[row], groups).tolist())
        return Subset(members, columns, float(found.values[row]) + 0.0)

    ranked = _rank(found, defined, sizes, groups)
    best = [row for tied in ranked for row in tied][: options.top]
    columns = space.columns_of(found.subsets[best[0]])
    ties = [describe(row).groups for row in ranked[0][1:]]
    remarks += [notes.no_preference()] * found.indifferent + [notes.tied(len(ties))] * bool(ties)
    remarks += [notes.exact_fit()] * (triangle.least_rss <= triangle.floor)
    coef, intercept = triangle.in_own_units(columns)
    ranking = [describe(row) for row in best]
    selection = Selection(ranking, ranking[0].columns, coef, intercept, exact, sorted(groups), ties, remarks)
    if name != "rss":
        return selection
    by_size = {}
    for size in np.unique(sizes[defined]).tolist():
        rows = [row for tied in _rank(found, defined[sizes[defined] == size], sizes, groups) for row in tied]
        by_size[size] = [describe(row) for row in rows[: options.top]]
    return replace(selection, by_size=by_size)


def _unanswered(groups: list[int], remarks: list[notes.Note]) -> Selection:
    return Selection([], [], np.empty(0), 0.0, False, sorted(groups), [], remarks)


def _rank(found: _Shortlist, rows: Ints, sizes: Ints, groups: list[int]) -> list[list[int]]:
    """Runs of tied subsets, the best run first, and within a run the smallest subset first."""
    runs: list[list[int]] = []
    reach = -np.inf
    for row in rows[np.argsort(found.scores[rows], kind="stable")].tolist():
        if found.scores[row] > reach:
            runs.append([])
            reach = found.scores[row] + TIED * abs(found.scores[row]) + found.tied
        runs[-1].append(row)
    for run in runs:
        if len(run) > 1:
            run.sort(key=lambda row: (sizes[row], sorted(np.compress(found.subsets[row], groups))))
    return runs


def _nothing_to_choose() -> Mask:
    return np.zeros((1, 0), dtype=bool)


def _shortlist_rss(space: Space, name: str, top: int) -> _Shortlist:
    triangle = space.triangle
    criterion = RssCriterion(name, triangle.moments.count, triangle.intercept, space.variance, 1.0)
    subsets = _nothing_to_choose()
    if space.candidates:
        line = criterion.line(len(space.forced) + np.arange(space.starts[-1] + 1))
        subsets = search_rss(space, *line, top, by_size=name == "rss")[1]
    rss, sizes = np.array([triangle.rss(space.columns_of(subset)) for subset in subsets]), space.sizes(subsets)
    in_own_units = replace(criterion, variance=space.variance * triangle.total, total=triangle.total)
    with np.errstate(divide="ignore"):
        return _Shortlist(subsets, criterion.score(rss, sizes), in_own_units.value(rss * triangle.total, sizes))


def _shortlist_press(space: Space, top: int) -> _Shortlist:
    subsets = _nothing_to_choose()
    scores, subsets = search_press(space, top) if space.candidates else (press_values(space, subsets), subsets)
    return _Shortlist(subsets, scores, scores * space.triangle.total)


def _delta_search(table: Candidates, space: Space, options: _Options) -> DeltaSearch:
    if len(space.candidates) > MOST_DELTA_CANDIDATES:
        raise InputError(
            f"Δ* visits every subset, and {len(space.candidates)} candidates would take weeks. Set max_candidates to "
            f"at most {MOST_DELTA_CANDIDATES}, or set it for the other criteria alone, as in {{bic: 80}}."
        )
    search = DeltaSearch(space, [table.positions[group] for group in table.forced], options.standardize)
    search.check_budget()
    return search


def _shortlist_delta(table: Candidates, groups: list[int], space: Space, options: _Options) -> _Shortlist:
    everything = np.ones((1, len(groups)), dtype=bool)
    if not groups:
        return _Shortlist(everything, np.full(1, 0.0 if len(space.forced) else np.inf), np.zeros(1))
    search = _delta_search(table, space, options)
    if search.indifferent:
        return _Shortlist(everything, np.zeros(1), np.zeros(1), indifferent=len(space.columns) > space.widths[0])
    if options.delta_finalists is None:
        subsets = search.finalists(options.top, options.threads)
    else:
        subsets = np.array([np.isin(groups, finalist) for finalist in options.delta_finalists])
    values = search.values(subsets)
    return _Shortlist(subsets, -values, values * search.unit, tied=1e-20 * search.least_variance)
