"""Where effects are weak or many, or columns take turns, a hard choice loses much of the signal. Average instead.

The lines and the narrow factors get their posterior mean under a prior that is learnt from the table, with the other
terms' priors as they were. That mean is then summarised by as few columns as keep its fit.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from rankdex.core.index.equations import normal_equations
from rankdex.core.index.posterior import Regression, posterior
from rankdex.core.index.screening import line_tests
from rankdex.core.index.search import Search, State
from rankdex.core.index.selection import Selection
from rankdex.core.index.working import KNOWN, Working
from rankdex.core.problem import Floats, Mask

WORTHWHILE = 0.025  # of the noise's variance: the expected loss from a hard choice that is worth more columns
AFFORDABLE = 0.2  # of the posterior mean's own squared error: what the summary may add to it
NEGLIGIBLE = 0.02  # of the noise's variance: it may add this much in any case
EVIDENCE = 1.6  # the log Bayes factor for selecting anything when no column stands out; noise passes 3 times in 100
DOUBTFUL = 0.3  # of the chosen lines. One weak line among strong ones is likelier luck than the first of many
CLEAR = 30.0  # the χ² of a column that no prior would doubt
HINT, LEFTOVER = 0.0, 4.0  # log-likelihood ratios for signal in the columns left out: of none chosen, and of clear ones
LEAST_RSS = 0.4  # of the count. Weights that would explain more of the noise lie beyond the quadratic approximation
_SHARES, _WIDTHS = (grid.reshape(-1, 1) for grid in np.meshgrid([0.03, 0.1, 0.3, 1.0], [0.1, 0.3, 1.0, 3.0, 9.0]))


@dataclass(frozen=True)
class _Split:
    """The normal equations for the weights that are averaged, with the others eliminated."""

    regression: Regression
    base: Floats  # the others, if the averaged ones were 0
    through: Floats  # and how they fall as those rise
    freedom: float  # the others'


def in_doubt(search: Search, state: State) -> bool:
    """A quick look, which spares most tables the work. Each column can add about one row's variance to the loss."""
    predictors, selection = search.predictors, state.selection
    if search.candidates.free_groups < WORTHWHILE * predictors.count * state.working.share:
        return False
    if len(selection.tests) and np.mean(selection.tests < CLEAR) > DOUBTFUL:
        return True
    outside = predictors.is_line.copy()
    outside[selection.columns] = False
    tests = np.minimum(
        line_tests(predictors, state.working.decorrelated_score, state.working.information)[outside], 100
    )
    ratios = np.exp(tests * (_WIDTHS / (2 + 2 * _WIDTHS))) / np.sqrt(1 + _WIDTHS)
    return bool(np.log1p(_SHARES * (ratios - 1)).sum(axis=1).max() > (LEFTOVER if selection else HINT))


def averaged(search: Search, state: State) -> Selection | None:
    """None where the hard choice is about as good."""
    predictors, working = search.predictors, state.working
    offered = search.candidates.every_column(state.selection, working)
    if offered.absorbed or not len(offered.sizes):
        return None
    plain = np.array(
        [True] * offered.line_parts + [block.kind == "levels" and not block.band for block in offered.blocks]
    )
    flat = plain & search.forced[predictors.groups[offered.part_columns]]
    parts, matrix = plain & ~flat, normal_equations(predictors, offered, working).matrix
    free, precisions = parts.repeat(offered.sizes), np.where(flat, 0.0, offered.precisions)
    cross = matrix[-1, :-1] + matrix[:-1, :-1] @ offered.weights
    split = _split(search, offered, matrix, cross, parts, precisions, working.count)
    regression, start = split.regression, offered.weights[free]
    if not regression.information.trace() > 0:
        return None

    result = posterior(regression, start)
    metric, error = regression.information / result.dispersion, result.freedom + split.freedom
    lead = result.evidence - _evidence(regression, precisions[parts], search.candidates.free_groups)
    loss = expit(lead) * (start - result.mean) @ metric @ (start - result.mean)
    if not loss > WORTHWHILE * predictors.count or (not state.selection and lead < EVIDENCE):
        return None

    owners = np.arange(len(regression.sizes)).repeat(regression.sizes)
    directions = (owners == np.arange(len(regression.sizes))[:, None]) * result.mean
    shares = _projection(directions @ metric @ directions.T, max(AFFORDABLE * error, NEGLIGIBLE * predictors.count))
    weights, kept, precisions = np.zeros(len(free)), ~parts, offered.precisions.copy()
    weights[free] = shares @ directions
    weights[~free] = split.base - split.through @ weights[free]
    kept[parts], precisions[parts] = (
        shares != 0,
        regression.sizes / np.bincount(owners, weights[free] ** 2 + result.variance),
    )
    fitted, seen = float(weights @ matrix[:-1, :-1] @ weights), float(weights @ cross)
    summary = replace(offered, weights=weights, precisions=precisions, freedom=error, averaged=True).only(kept)
    return replace(summary, reliability=min(1.0, fitted / seen)) if seen > 0 else None


def was_cut_short(before: Working, after: Working) -> bool:
    """Whether an average went over half of the way to `LEAST_RSS`, which then held it back from the rest."""
    return bool(after.log_likelihood - before.log_likelihood > -after.count / 4 * np.log(LEAST_RSS))


def _split(
    search: Search, offered: Selection, matrix: Floats, cross: Floats, parts: Mask, precisions: Floats, count: float
) -> _Split:
    free, information = parts.repeat(offered.sizes), matrix[:-1, :-1]
    alphas, held, shared = (
        precisions.repeat(offered.sizes)[~free],
        information[~free][:, ~free],
        information[~free][:, free],
    )
    inverse = np.linalg.inv(held + np.diag(alphas + 1e-9 * held.diagonal() + 1e-12))
    through, base, sizes = inverse @ shared, inverse @ cross[~free], offered.sizes[parts]
    regression = Regression(
        information[free][:, free] - shared.T @ through,
        cross[free] - shared.T @ base,
        matrix[-1, -1] + offered.weights @ (matrix[-1, :-1] + cross) - base @ cross[~free],
        count,
        sizes,
        max(search.candidates.free_groups - len(sizes), 0),
        LEAST_RSS * count if count < KNOWN else 0.0,
    )
    return _Split(regression, base, through, len(alphas) - float(alphas @ inverse.diagonal()))


def _evidence(regression: Regression, precisions: Floats, candidates: int) -> float:
    """The hard choice's log Bayes factor against no weights, with every set of its size equally likely."""
    alphas = precisions.repeat(regression.sizes)
    inside = alphas < np.inf
    matrix, cross = regression.information[inside][:, inside] + np.diag(alphas[inside]), regression.cross[inside]
    explained = min(float(cross @ np.linalg.solve(matrix, cross)) / regression.square, 1 - 1e-12)
    occam = (np.linalg.slogdet(matrix)[1] - np.log(alphas[inside]).sum()) / 2
    choice = np.log((candidates + 1) / np.arange(1, np.count_nonzero(precisions < np.inf) + 1)).sum()
    return float(-regression.count / 2 * np.log1p(-explained) - occam - choice)


def _projection(gram: Floats, affordable: float) -> Floats:
    """Weights for as few of some vectors as come within `affordable` of the sum of them all, by forward selection."""
    cross, own, left = gram.sum(axis=1), gram.diagonal().copy(), gram.sum()
    factors, remaining = np.zeros_like(gram), cross.copy()
    chosen: list[int] = []
    while left > affordable or not chosen:
        gains = remaining**2 / np.maximum(own, 1e-300) * (own > 1e-6 * gram.diagonal())
        if not gains[best := int(gains.argmax())] > 0:
            break
        factor = (gram[best] - factors[: len(chosen), best] @ factors[: len(chosen)]) / np.sqrt(own[best])
        remaining, left = remaining - factor * remaining[best] / np.sqrt(own[best]), left - gains[best]
        factors[len(chosen)], own = factor, own - factor**2
        chosen.append(best)
    shares = np.zeros(len(gram))
    shares[chosen] = np.linalg.solve(gram[np.ix_(chosen, chosen)], cross[chosen])
    return shares
