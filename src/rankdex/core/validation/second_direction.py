"""What the model of terms still misses: bends and products that it has no term for, and scatter that follows a column.

If the model is right, neither a row's quantile residual nor its size is related to any column. Each candidate gets a
score test with a sandwich variance, so ties and uneven noise raise no alarm, at a Bonferroni level for all that were
screened. It must also be large enough to matter, or any big table would show one.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from math import comb

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy.special import ndtri

from rankdex.core.index.model import IndexModel
from rankdex.core.problem import Floats, Ints, Problem
from rankdex.core.scores import normal_means, rank_scores
from rankdex.core.validation.columns import Columns, standardised
from rankdex.core.validation.findings import Pattern, SecondDirection

FALSE_ALARMS = 0.02
KINDS = 6  # that share it: squares, products with the index, products of two and of three, a direction, and scatter
LEAST_SHARE = 0.01  # of the normal scores' variance
SIZE_VARIANCE = 1 - 2 / np.pi  # of a standard normal's size, which scales that share for scatter
PAIRED_COLUMNS = 100  # their products are a matrix product that costs less than a fit
TRIPLED_COLUMNS = 8  # these give 56 products of three
TESTED = 4  # of each kind, the best in the screen
CLIP = 3.0  # in sds, so that no outlier makes a pattern of its own
INDEX_DEGREE = 5  # of the polynomial that takes out any misfit along the index, which is no second direction
ROWS_A_REGRESSOR = 4  # with fewer, the sandwich variance is too rough for so small a level
MOST_NAMED = 5  # columns of a direction


@dataclass(frozen=True)
class _Candidate:
    pattern: Pattern
    columns: list[int]
    values: Floats
    screened: int  # how many it was the best of
    inflation: float = 1.0  # the most by which its z statistic's sd can exceed 1


def second_direction(columns: Columns, clusters: Ints | None) -> list[SecondDirection]:
    """The rows must be in an order that the data decide, for the answer not to depend on the file's."""
    problem, model, weights = columns.problem, columns.model, columns.weights
    index = model.index(problem.x)
    known = np.column_stack(
        [legvander(2 * rank_scores(index, weights), INDEX_DEGREE * bool(model.terms)), columns.parts]
    )
    if problem.count < ROWS_A_REGRESSOR * (known.shape[1] + 1):
        return []
    x, raw = columns.values.clip(-CLIP, CLIP), quantile_residuals(problem, model, index)
    residual, size = _beside(np.column_stack([raw, np.abs(raw)]), known, weights).T
    candidates = list(
        _in_the_centre(model, x, standardised(index[:, None], weights).clip(-CLIP, CLIP), residual, weights)
    )
    if model.outcomes is None and problem.exposure is None:  # otherwise the centre sets the scatter
        candidates += _best_columns("scatter", x, size, weights)

    found = []
    for candidate in candidates:
        if candidate.pattern == "curve" and problem.level_counts[candidate.columns].all():
            continue  # levels have no order to bend along
        scatter = candidate.pattern == "scatter"
        # A column that was merely left out of the index is no pattern.
        beside = known if scatter else np.column_stack([known, x[:, candidate.columns]])
        z, explained = _score_test(size if scatter else residual, candidate.values, beside, weights, clusters)
        share = explained * (1 - model.strength**2)
        clear = z / candidate.inflation > -ndtri(FALSE_ALARMS / 2 / KINDS / candidate.screened)
        if clear and share >= LEAST_SHARE * (SIZE_VARIANCE if scatter else 1):
            found.append(
                SecondDirection(columns=tuple(sorted(candidate.columns)), pattern=candidate.pattern, z=z, share=share)
            )
    return [max(found, key=lambda finding: finding.z)] if found else []


def quantile_residuals(problem: Problem, model: IndexModel, index: Floats) -> Floats:
    """The mean normal score of each response under the model's own distribution for its row (Dunn and Smyth 1996)."""
    if problem.exposure is not None:  # Pearson's, scaled to the counts' own dispersion
        expected = model.predict_at(index) * problem.exposure
        return standardised(((problem.y - expected) / np.sqrt(expected))[:, None], problem.row_weights)[:, 0]
    values, level = np.unique(problem.y, return_inverse=True)
    cuts = np.concatenate([values[:1], values[:-1] / 2 + values[1:] / 2, values[-1:]])
    lower, upper = (1 - model.chance_above_at(index, cuts[level + side]) for side in (0, 1))
    lower[level == 0], upper[level == len(values) - 1] = 0.0, 1.0
    if problem.censored is not None:
        upper[problem.censored] = 1.0
    return normal_means(lower.clip(0, 1), upper.clip(0, 1)).clip(-CLIP, CLIP)


def _in_the_centre(
    model: IndexModel, x: Floats, index: Floats, residual: Floats, weights: Floats
) -> Iterator[_Candidate]:
    squares = x * x - weights @ x**2 / weights.sum()
    yield from (
        each for each in _best_columns("curve", squares, residual, weights) if each.columns[0] not in model.curved
    )
    yield from _best_columns("interaction", x * index, residual, weights)

    # A column that is part of a product changes the residual's size.
    promise = _screen(squares, residual**2 - np.average(residual**2, weights=weights), weights)
    tripled = _best(promise, TRIPLED_COLUMNS)
    promise[model.selected] += promise.max()
    paired = _best(promise, PAIRED_COLUMNS)
    block, (first, second) = x[:, paired], np.triu_indices(len(paired), 1)
    variances = ((block**2).T * (weights * residual**2)) @ block**2
    z = np.abs((block.T * (weights * residual)) @ block) / np.sqrt(np.where(variances > 0, variances, np.inf))
    for place in _best(z[first, second], TESTED):
        pair = sorted(paired[[first[place], second[place]]].tolist())
        if pair not in map(sorted, model.pairs):
            yield _Candidate("interaction", pair, x[:, pair].prod(axis=1), comb(x.shape[1], 2))
    triples = [list(each) for each in combinations(tripled.tolist(), 3)]
    if triples:
        products = np.column_stack([x[:, triple].prod(axis=1) for triple in triples])
        place = _screen(products, residual, weights).argmax()
        yield _Candidate("interaction", triples[place], products[:, place], comb(x.shape[1], 3))
    yield _bent_direction(block, paired, residual, weights)


def _bent_direction(block: Floats, columns: Ints, residual: Floats, weights: Floats) -> _Candidate:
    """The square of the direction in which the residual bends most (a principal Hessian direction, Li 1992).

    Each half of the rows gets the direction that the other half gives, so no row helps to choose its own values.
    Rows alike in their columns share a half. Each may stand for many, and would be parted by their responses.
    """
    values, loadings, rng = np.zeros(len(block)), np.zeros(len(columns)), np.random.default_rng(0)
    kinds, kind = np.unique((block * rng.random(len(columns))).sum(axis=1), return_inverse=True)
    half = rng.permutation(len(kinds))[kind] % 2 == 0
    for rows in (half, ~half) if len(kinds) > 1 else ():
        centred = residual[~rows] - np.average(residual[~rows], weights=weights[~rows])
        bends, directions = np.linalg.eigh((block[~rows].T * (weights[~rows] * centred)) @ block[~rows])
        most = np.abs(bends).argmax()
        along = (block[rows] @ directions[:, most]) ** 2
        along = np.minimum(along / (np.average(along, weights=weights[rows]) or 1.0), CLIP**2)
        values[rows] = np.sign(bends[most]) * (along - 1)
        loadings += directions[:, most] ** 2
    main = _best(loadings, MOST_NAMED)
    return _Candidate("curve", columns[main[loadings[main] >= loadings.mean()]].tolist(), values, 1, np.sqrt(2))


def _best_columns(pattern: Pattern, values: Floats, response: Floats, weights: Floats) -> list[_Candidate]:
    best = _best(_screen(values, response, weights), TESTED)
    return [_Candidate(pattern, [column], values[:, column], values.shape[1]) for column in best.tolist()]


def _screen(values: Floats, response: Floats, weights: Floats) -> Floats:
    variances = (weights * response**2) @ values**2
    return np.abs((weights * response) @ values) / np.sqrt(np.where(variances > 0, variances, np.inf))


def _best(values: Floats, count: int) -> Ints:
    return np.argsort(-values, kind="stable")[:count]


def _beside(values: Floats, known: Floats, weights: Floats) -> Floats:
    """What a weighted least-squares fit on the known columns leaves."""
    known = np.column_stack([np.ones(len(known)), standardised(known, weights)])
    weighted = known.T * weights
    return values - known @ np.linalg.lstsq(weighted @ known, weighted @ values, rcond=1e-11)[0]


def _score_test(
    response: Floats, values: Floats, known: Floats, weights: Floats, clusters: Ints | None
) -> tuple[float, float]:
    """The z statistic of `values` beside the known columns, and the variance that they explain."""
    response, new = _beside(np.column_stack([response, values]), known, weights).T
    count, length, parts = weights.sum(), weights @ new**2, new * response
    variance = weights @ parts**2 if clusters is None else (np.bincount(clusters, weights * parts) ** 2).sum()
    if length <= 1e-6 * (weights @ values**2) or not variance:  # the known columns hold it already
        return 0.0, 0.0
    product = weights @ parts
    return float(abs(product) / np.sqrt(variance * count / (count - known.shape[1]))), float(
        product**2 / length / count
    )
