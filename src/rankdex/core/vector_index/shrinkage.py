"""Where effects are weak or many, a hard choice of columns loses much of the signal. Shrink them instead."""

from dataclasses import dataclass

import numpy as np

from rankdex.core.problem import Floats, Ints
from rankdex.core.vector_index.candidate import Arena, Candidate
from rankdex.core.vector_index.forms import FormSearch, rung_of
from rankdex.core.vector_index.posterior import Equations, Posterior, posterior
from rankdex.core.vector_index.selection import (
    Quadratic,
    approximate,
    bordered,
    derivatives,
    outsiders,
    score_tests,
    unit_index,
)

POOL, LARGEST_POOL = 250, 1500  # groups; between these, a third of the rows
CLEAR = 12.0  # a column that earns this much log-likelihood above its cost is beyond doubt
FEW_ROWS = 100  # with fewer, each effect too weak to be chosen holds much of the noise, so doubt begins sooner
STRAY = 1.5  # and a lone doubtful one must earn this much above its cost
LEFTOVER, HINT = 4.0, 1.2  # log-likelihood ratios at which the unchosen columns show signal, and hint at it
RELATED, ALIKE = 0.08, 0.25  # values of `_likeness`: as in most real tables, and as in spectra or gene expression
EVIDENCE = 2.0  # the log Bayes factor needed to select anything when no column stands out alone
EXACT = 1e11  # past this χ² for the index, what looks like noise is mostly rounding
WARY = 3.0  # how many times its usual cost a bend or a tail must earn before weights are shrunk to suit it
_SHARES, _GAINS = (grid.reshape(-1, 1) for grid in np.meshgrid([0.03, 0.1, 0.3, 1.0], [0.1, 0.3, 1.0, 3.0, 9.0]))


@dataclass(frozen=True)
class Answer:
    groups: Ints
    beta: Floats
    freedom: float  # the effective number of weights
    slope: float = 1.0  # of new responses on the index, as a share of the slope that the fitted rows show
    shrunk: bool = False


def settle(arena: Arena, best: Candidate) -> Answer:
    """`best` itself where it is clear-cut; otherwise a sparse summary of the posterior mean near it."""
    plain = Answer(best.groups, best.beta, len(best.beta))
    if not len(arena.free_groups) or not arena.most_columns:
        return plain
    ratio, likeness = _leftover(arena, best), _likeness(arena, best)
    alike = likeness > ALIKE and len(arena.free_columns) >= arena.count
    needed = CLEAR * (max(1.0, FEW_ROWS / arena.count) ** 2 if ratio > HINT else 1.0) * (3 if alike else 1)
    clear = len(_earning(arena, best, needed)[0])
    doubtful = len(best.groups) - clear
    if not doubtful and ratio <= (LEFTOVER if len(best.beta) else HINT):
        return plain
    if doubtful == 1 and ratio <= HINT and len(_earning(arena, best, 2 * CLEAR)[0]) >= 3:
        # One weak group beside several strong ones, with only noise below it, is likelier the top of that noise.
        groups, beta = _earning(arena, best, STRAY)
        if len(groups) == len(best.groups):
            return plain
        return Answer(groups, arena.fit(groups, unit_index(arena, groups, beta), best.curves).beta, len(beta))

    if best.curves.parameters > 1 and len(best.beta):
        forms = FormSearch(arena, best.index, len(best.beta), WARY)
        best = arena.fit(best.groups, best.beta, forms.best(arena.response.scales, rung_of(best.curves))[0])
    pool = np.concatenate([best.groups, outsiders(arena, best, int(np.clip(arena.count / 3, POOL, LARGEST_POOL)))])
    equations, shortfall = _equations(arena, best, pool)
    untrusted = shortfall > 1.5 and arena.response.has_blocks and ratio <= LEFTOVER
    if untrusted or not equations.information.any() or equations.start @ equations.cross > EXACT:
        return plain
    result = posterior(equations)
    if not len(best.beta) and result.evidence < EVIDENCE:
        return plain

    # The squared error that zeros may add to the fit, in units of the noise's variance.
    if alike and doubtful:
        affordable = 0.05 * result.freedom
    elif ratio > HINT or likeness > RELATED:
        affordable = max(0.2 * result.freedom, (0.04 if clear and not doubtful else 0.01) * arena.count)
    else:
        affordable = np.inf
    return _summary(arena, equations, result, pool, len(best.groups), affordable) or plain


def _summary(
    arena: Arena, equations: Equations, result: Posterior, pool: Ints, start: int, affordable: float
) -> Answer | None:
    """The posterior mean's projection on as few groups as keep its fit within `affordable`."""
    information, columns = equations.information / result.dispersion, arena.columns_of(pool)
    cross = information @ result.mean
    projection = Quadratic(bordered(information, cross, arena.count + float(result.mean @ cross)), pool)
    for least_gain in (2.0, 1.0, 0.5, 0.2):
        groups, beta = projection.search(arena, start, least_gain / arena.column_cost)
        weights = arena.weights_of(groups, beta)[columns]
        if (weights - result.mean) @ information @ (weights - result.mean) <= affordable and beta.any():
            break
    fitted, seen = weights @ equations.information @ weights, weights @ equations.cross
    return Answer(groups, beta, result.freedom, min(1.0, float(fitted / seen)), shrunk=True) if seen > 0 else None


def _equations(arena: Arena, at: Candidate, pool: Ints) -> tuple[Equations, float]:
    """The normal equations for β alone, when each curve may only move up or down.

    With a tied response, the curvature at the maximum understates how much worse β = 0 is (the effect of Hauck and
    Donner). The shortfall is made up along β and returned: if it is large, the equations are not to be trusted.
    """
    curves = at.curves
    information, cross = derivatives(arena, at, pool, 0.0)
    width, cuts = len(cross) - len(curves.centre) - len(curves.log_spread), [0, len(curves.centre)]
    shared = np.add.reduceat(information[:, width:], cuts, axis=1)
    solved = shared[:width] @ np.linalg.inv(np.add.reduceat(shared[width:], cuts))
    information = information[:width, :width] - solved @ shared[:width].T
    cross = cross[:width] - solved @ np.add.reduceat(cross[width:], cuts)

    start = np.append(at.beta, np.zeros(width - len(at.beta)))
    along = information @ start
    known = float(start @ along)
    shortfall = arena.count * np.expm1(min(2 * _gain(arena, at) / arena.count, 5.0)) / known - 1 if known > 0 else 0.0
    if shortfall > 0:
        information, cross = information + np.outer(along, along) * (shortfall / known), cross + along * shortfall
    flat, exact = len(arena.forced), curves.form.tail == 0 and len(curves.log_spread) == 1
    unseen, least_rss = len(arena.free_columns) + flat - width, arena.count * (1e-3 if exact else 0.4)
    return Equations(information, cross, start, arena.count, flat, unseen, least_rss), shortfall


def _gain(arena: Arena, best: Candidate) -> float:
    """The log-likelihood that the index adds."""
    scale = best.curves.scale
    return best.log_likelihood - scale.log_jacobian * arena.count - arena.without_index(scale, best.curves.form.tail)


def _leftover(arena: Arena, best: Candidate) -> float:
    """How much more the unchosen columns' tests look like a mixture with some real effects than like noise."""
    tests = score_tests(arena, best)[arena.free_columns]
    ratios = np.exp(np.minimum(tests[tests > 0], 100) * (_GAINS / (2 + 2 * _GAINS))) / np.sqrt(1 + _GAINS)
    return float(np.log1p(_SHARES * (ratios - 1)).sum(axis=1).max())


def _likeness(arena: Arena, best: Candidate) -> float:
    """The mean squared correlation of chosen with unchosen columns, beyond chance. Where it is high, the winners owe
    much to luck, and what they miss is too thinly spread for `_leftover` to see."""
    chosen = arena.columns_of(best.groups)
    squares = np.delete(arena.moments.gram_columns(chosen), chosen, axis=0) ** 2
    return float(squares.mean()) - 1 / arena.count if squares.size else 0.0


def _earning(arena: Arena, best: Candidate, extra: float) -> tuple[Ints, Floats]:
    """The chosen groups that would stay if each cost `extra` more, and their β."""
    needed = arena.column_cost + extra
    if not len(best.groups) or (len(best.groups) == 1 and not len(arena.forced)):
        stays = len(best.groups) and _gain(arena, best) >= needed
        return (best.groups, best.beta) if stays else (best.groups[:0], best.beta[:0])
    return approximate(arena, best, best.groups).search(arena, len(best.groups), needed / arena.column_cost)
