"""Choose columns: first by least squares on the scores, then by the likelihood of the chosen form."""

from dataclasses import dataclass

import numpy as np

from rankdex.core.l1.path import lasso_path
from rankdex.core.moments import SMALL_GRAM
from rankdex.core.problem import Floats, Ints
from rankdex.core.vector_index.candidate import Arena, Candidate
from rankdex.core.vector_index.likelihood import STIFF, evaluate
from rankdex.core.vector_index.stepwise import stepwise

LONGEST_PATH = 80
OUTSIDERS = 10  # groups that are looked at closely in each round, besides as many as are already in
MOST_ROUNDS = 20


@dataclass(frozen=True)
class Quadratic:
    """A least-squares problem in some fixed parameters, the forced columns and the columns of `pool`, in that order."""

    matrix: Floats  # cross-products, with the response last
    pool: Ints
    fixed: int = 0
    rss: float = 0.0  # of the starting set, where the matrix does not say

    def search(self, arena: Arena, start: int, strictness: float = 1.0) -> tuple[Ints, Floats]:
        """From the first `start` groups of the pool: the best groups, and their β."""
        forced, sizes = self.fixed + len(arena.forced), arena.sizes[self.pool]
        bounds = np.concatenate([[0], np.cumsum(sizes)]) + forced
        chosen, coef = np.arange(len(sizes)) < start, np.zeros(len(self.matrix) - 1)
        limits = arena.count, len(arena.free_groups), arena.most_columns, strictness
        stepwise(self.matrix.copy(), bounds, chosen, forced, self.rss, *limits, coef)
        beta = np.concatenate([coef[self.fixed : forced], coef[forced:][chosen.repeat(sizes)]])
        return self.pool[chosen], beta


def bordered(gram: Floats, cross: Floats, square: float) -> Floats:
    matrix = np.empty((len(cross) + 1, len(cross) + 1))
    matrix[:-1, :-1], matrix[-1, :-1], matrix[:-1, -1], matrix[-1, -1] = gram, cross, cross, square
    return matrix


def linear_start(arena: Arena) -> tuple[Ints, Floats]:
    """Prune the ℓ1 path of the scores, and add what it missed."""
    moments, problem = arena.moments, arena.problem
    length = min(arena.most_columns, int(arena.count / 3), LONGEST_PATH)
    path = lasso_path(moments, problem.keep, length + int(problem.keep.sum()), 1e-9)
    entered = [g for g in dict.fromkeys(problem.groups[path.columns].tolist()) if arena.sizes[g]]
    pool = np.array(entered, dtype=np.int64)
    start = int(np.searchsorted(np.cumsum(arena.sizes[pool]), length, side="right"))
    if len(problem.groups) <= max(SMALL_GRAM, arena.most_columns):
        rest = arena.sizes > 0
        rest[pool] = False
        pool = np.concatenate([pool, np.flatnonzero(rest)])
    columns = arena.columns_of(pool)
    matrix = bordered(moments.gram_block(columns), moments.cross[columns], moments.z_variance)
    return Quadratic(matrix, pool).search(arena, start)


def improve(arena: Arena, best: Candidate) -> Candidate:
    """Let a quadratic model of the likelihood propose other groups, until the likelihood itself accepts none."""
    refused = {frozenset(best.groups.tolist())}
    for _ in range(MOST_ROUNDS):
        local = approximate(
            arena, best, np.concatenate([best.groups, outsiders(arena, best, OUTSIDERS + len(best.groups))])
        )
        # The model errs near the threshold, so it also proposes as if columns were cheaper, and dearer.
        for strictness in (1.0, 0.75, 1.5):
            groups, beta = local.search(arena, len(best.groups), strictness)
            if frozenset(groups.tolist()) in refused or not beta.any():
                continue
            refused.add(frozenset(groups.tolist()))
            trial = arena.fit(groups, unit_index(arena, groups, beta), best.curves, best.score)
            if trial.score > best.score + 1e-6:
                best = trial
                break
        else:
            break
    return best


def unit_index(arena: Arena, groups: Ints, beta: Floats) -> Floats:
    """β scaled so that the index has sd 1."""
    return beta / np.sqrt(beta @ arena.moments.gram_block(arena.columns_of(groups)) @ beta)


def derivatives(arena: Arena, at: Candidate, pool: Ints, stiff: float) -> tuple[Floats, Floats]:
    """The normal equations that match the likelihood near `at`, whose groups must lead the pool.

    The unknowns are β for the pool's columns, and then the changes in the two curves.
    """
    columns, curves = arena.columns_of(pool), at.curves
    theta = np.concatenate([at.beta, np.zeros(len(columns) - len(at.beta)), curves.centre, curves.log_spread])
    gradient, information = np.empty(len(theta)), np.empty((len(theta), len(theta)))
    by_row = np.empty((2, len(at.index)))
    evaluate(arena.view(columns), curves.scale.rows, curves.form, theta, stiff, gradient, information, by_row)
    return information, gradient + information[:, : len(at.beta)] @ at.beta


def approximate(arena: Arena, at: Candidate, pool: Ints) -> Quadratic:
    information, cross = derivatives(arena, at, pool, STIFF)
    fixed = len(at.curves.centre) + len(at.curves.log_spread)
    order = np.arange(-fixed, len(cross) - fixed)
    return Quadratic(bordered(information[order][:, order], cross[order], 0.0), pool, fixed, arena.count)


def outsiders(arena: Arena, best: Candidate, wanted: int) -> Ints:
    """The unchosen groups that the likelihood pulls on most, allowing for what the chosen columns already span."""
    outside = arena.sizes > 0
    outside[best.groups] = False
    groups = np.flatnonzero(outside)
    if len(groups) <= wanted:
        return groups
    promise = np.bincount(arena.problem.groups, score_tests(arena, best))[groups] / np.sqrt(arena.sizes[groups])
    return groups[np.sort(np.argpartition(-promise, wanted)[:wanted])]


def score_tests(arena: Arena, at: Candidate) -> Floats:
    """For each column, roughly the χ² statistic for adding it; 0 for those that the chosen columns span."""
    if "tests" not in at.memo:
        moments, columns = arena.moments, arena.columns_of(at.groups)
        shared = moments.gram_columns(columns)
        solved = np.linalg.inv(shared[columns] + 1e-9 * np.eye(len(columns)))
        own = 1 - np.einsum("ij,ij->i", shared @ solved, shared)
        pull = at.pull / arena.response.weights
        variance = max(moments.shares @ (pull * pull), 1e-300) / max(arena.count - len(columns) - 1, 1)
        at.memo["tests"] = moments.correlate(pull) ** 2 * (own > 1e-6) / (variance * np.maximum(own, 1e-6))
    return at.memo["tests"]
