"""What one index leaves unexplained: curves, interactions, and scatter that follows other columns.

Under a single index, neither the residual nor its size is related to anything but the index. Each candidate term gets
a score test with a sandwich variance, so ties and uneven noise raise no alarm, at a Bonferroni level for all the terms
that were screened. A term must also be large enough to matter, or any big table would show one.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from rankdex.core.problem import Floats, Ints
from rankdex.core.scores import normal_scores
from rankdex.core.validation.tangent import Tangent, projection, spline_columns, spline_knots
from rankdex.core.validation.vector_findings import Finding

FALSE_ALARMS = 0.02
LEAST_SHARE = 0.01  # of the scores' variance; scatter needs a third of it
PAIRED_COLUMNS = 100
TESTED_TERMS = 8
CLIP = 3.0  # in sds, so that no outlier makes a term of its own


@dataclass(frozen=True)
class _Term:
    pattern: str
    columns: list[int]
    values: Floats
    inflation: float = 1.0  # the most by which its z statistic's sd can exceed 1


def second_direction(tangent: Tangent, clusters: Ints | None) -> list[Finding]:
    """The rows must be in a `Pool`'s order, for the answer not to depend on theirs."""
    weights, problem = tangent.weights, tangent.problem
    known = _known_terms(tangent)
    if problem.count < 3 * known.shape[1] + 12:
        return []
    residual = tangent.scores - known @ projection(known, tangent.scores, weights)
    size = np.abs(residual) - known @ projection(known, np.abs(residual), weights)
    x = np.clip(tangent.plain.columns(slice(None)), -CLIP, CLIP)
    p, paired = x.shape[1], _worth_pairing(tangent, x, residual)

    searches = [
        (residual, _own_terms(tangent, x, residual), 2 * len(tangent.model.selected), LEAST_SHARE),
        (residual, _single_terms("curve", x * x - 1, residual, weights), p, LEAST_SHARE),
        (residual, _pair_terms(tangent, x, paired, residual), p * (p + 1) // 2, LEAST_SHARE),
        (residual, [_direction_term(x, paired, residual, weights)], 1, LEAST_SHARE),
        (size, _single_terms("scatter", x, size, weights), p, LEAST_SHARE / 3),
    ]
    if tangent.model.shape in ("curved", "spread"):
        searches.append((residual, _single_terms("level", x, residual, weights), p, LEAST_SHARE))
    found = []
    for response, terms, screened, least_share in searches:
        for term in terms:
            beside = np.column_stack([known, *_left_out(tangent, x, term)])
            z, explained = _test(response, term.values, beside, weights, clusters)
            share = explained / tangent.plain.z_variance
            if z / term.inflation > -ndtri(FALSE_ALARMS / 2 / len(searches) / screened) and share >= least_share:
                found.append((z, share, term))
    if not found:
        return []
    z, share, term = max(found, key=lambda each: each[0])
    groups = np.unique(problem.groups[term.columns]).tolist()
    return [Finding("second_direction", groups, {"pattern": term.pattern, "z": z, "share": share})]


def _known_terms(tangent: Tangent) -> Floats:
    """Any smooth function of the index, and any small change in its weights."""
    if not len(tangent.model.selected):
        return np.ones((len(tangent.index), 1))
    index = normal_scores(tangent.index.round(9), tangent.weights)
    knots = spline_knots(index, tangent.weights, int(np.clip(tangent.problem.count ** (1 / 3) + 1, 3, 14)))
    curve = spline_columns(index, knots)
    changes = tangent.plain.columns(tangent.model.selected) * tangent.slope[:, None]
    return np.column_stack([curve, tangent.index, changes])


def _left_out(tangent: Tangent, x: Floats, term: _Term) -> list[Floats]:
    """What the term's columns would add if they had merely been left out of the index."""
    own = x[:, term.columns]
    if term.pattern == "scatter":
        return []
    inside = own * tangent.slope[:, None]
    return [inside] if term.pattern == "level" else [inside, own]


def _own_terms(tangent: Tangent, x: Floats, residual: Floats) -> list[_Term]:
    """The selected columns are the likeliest to bend or interact with the index, so they get their own test."""
    chosen = tangent.model.selected
    own = x[:, chosen]
    terms = _single_terms("curve", own * own - 1, residual, tangent.weights)
    terms += _single_terms("interaction", own * _clipped_index(tangent)[:, None], residual, tangent.weights)
    return [_Term(term.pattern, chosen[term.columns].tolist(), term.values) for term in terms]


def _single_terms(pattern: str, values: Floats, response: Floats, weights: Floats) -> list[_Term]:
    best = _best(_screen(values, response, weights), TESTED_TERMS)
    return [_Term(pattern, [int(column)], values[:, column]) for column in best]


def _worth_pairing(tangent: Tangent, x: Floats, residual: Floats) -> Ints:
    """A column that is part of a product changes the residual's size."""
    promise = _screen(x * x - 1, residual**2 - tangent.plain.shares @ residual**2, tangent.weights)
    promise[tangent.model.selected] += 1e6
    return _best(promise, PAIRED_COLUMNS)


def _direction_term(x: Floats, columns: Ints, residual: Floats, weights: Floats) -> _Term:
    """The square of the direction in which the residual bends most (a principal Hessian direction, Li 1992).

    Each half of the rows gets the direction that the other half gives, so no row helps to choose its own term.
    """
    block, values, loadings = x[:, columns], np.empty(len(x)), np.zeros(len(columns))
    half = np.random.default_rng(0).permutation(len(x)) % 2 == 0
    for rows in (half, ~half):
        centred = residual[~rows] - np.average(residual[~rows], weights=weights[~rows])
        bends, directions = np.linalg.eigh((block[~rows].T * (weights[~rows] * centred)) @ block[~rows])
        most = np.abs(bends).argmax()
        along = (block[rows] @ directions[:, most]) ** 2
        along = np.minimum(along / (np.average(along, weights=weights[rows]) + 1e-300), CLIP**2)
        values[rows] = np.sign(bends[most]) * (along - 1)
        loadings += directions[:, most] ** 2
    main = _best(loadings, 5)
    main = main[loadings[main] >= loadings.max() / 3]
    return _Term("curve", columns[main].tolist(), values, inflation=np.sqrt(2))


def _pair_terms(tangent: Tangent, x: Floats, columns: Ints, residual: Floats) -> list[_Term]:
    """Products of two columns, or of a column and the index."""
    weights, block = tangent.weights, x[:, columns]
    squares = block * block
    z = np.abs((block.T * (weights * residual)) @ block) / np.sqrt(
        (squares.T * (weights * residual**2)) @ squares + 1e-300
    )
    z[tangent.problem.groups[columns][:, None] == tangent.problem.groups[columns]] = 0.0
    first, second = np.triu_indices(len(columns), 1)
    pairs = [columns[[first[place], second[place]]] for place in _best(z[first, second], TESTED_TERMS)]
    terms = [_Term("interaction", pair.tolist(), x[:, pair].prod(axis=1)) for pair in pairs]
    return terms + _single_terms("interaction", x * _clipped_index(tangent)[:, None], residual, weights)


def _clipped_index(tangent: Tangent) -> Floats:
    return np.clip(tangent.index / (np.sqrt(tangent.plain.shares @ tangent.index**2) + 1e-300), -CLIP, CLIP)


def _screen(values: Floats, response: Floats, weights: Floats) -> Floats:
    return np.abs((weights * response) @ values) / np.sqrt((weights * response**2) @ values**2 + 1e-300)


def _best(values: Floats, count: int) -> Ints:
    return np.argsort(-values, kind="stable")[:count]


def _test(response: Floats, term: Floats, known: Floats, weights: Floats, clusters: Ints | None) -> tuple[float, float]:
    """The term's z statistic beside the known ones, and the variance that it explains."""
    both = np.column_stack([response, term])
    response, new = (both - known @ projection(known, both, weights)).T
    count, length = weights.sum(), weights @ new**2
    if length < 1e-6 * (weights @ term**2) + 1e-12:
        return 0.0, 0.0
    product = (weights * new) @ response
    parts = new * response
    variance = weights @ parts**2 if clusters is None else (np.bincount(clusters, weights * parts) ** 2).sum()
    variance *= count / (count - known.shape[1])
    return float(abs(product) / np.sqrt(variance + 1e-300)), float(product**2 / length / count)
