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
from rankdex.core.validation.findings import Finding
from rankdex.core.validation.tangent import Tangent, projection, spline_basis, spline_knots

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


def second_direction(tangent: Tangent) -> list[Finding]:
    weights, problem = tangent.weights, tangent.problem
    known = _known_terms(tangent)
    if problem.count < 3 * known.shape[1] + 10:
        return []
    residual = tangent.scores - known @ projection(known, tangent.scores, weights)
    size = np.abs(residual) - known @ projection(known, np.abs(residual), weights)
    x = np.clip(tangent.plain.columns(slice(None)), -CLIP, CLIP)
    p = x.shape[1]

    searches = [
        (residual, _own_terms(tangent, x, residual), 2 * len(tangent.model.selected), LEAST_SHARE),
        (residual, _single_terms("curve", x * x - 1, residual, weights), p, LEAST_SHARE),
        (residual, _pair_terms(tangent, x, residual), p * (p + 1) // 2, LEAST_SHARE),
        (size, _single_terms("scatter", x, size, weights), p, LEAST_SHARE / 3),
    ]
    if tangent.model.shape == "spread":
        searches.append((residual, _single_terms("level", x, residual, weights), p, LEAST_SHARE))
    found = []
    for response, terms, screened, least_share in searches:
        for term in terms:
            # A product is judged beside its own factors, so that a column which was merely left out is no interaction.
            factors = x[:, term.columns if term.pattern in ("curve", "interaction") else []]
            z, explained = _test(response, term.values, np.column_stack([known, factors]), weights)
            share = explained / tangent.plain.z_variance
            if z > -ndtri(FALSE_ALARMS / 2 / len(searches) / screened) and share >= least_share:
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
    curve = spline_basis(index, knots if len(knots) > 1 else np.array([-1.0, 1.0]))
    changes = tangent.plain.columns(tangent.model.selected) * tangent.slope[:, None]
    return np.column_stack([curve, tangent.index, changes])


def _own_terms(tangent: Tangent, x: Floats, residual: Floats) -> list[_Term]:
    """The selected columns are the likeliest to bend or to interact with the index, so they get a test to themselves."""
    chosen = tangent.model.selected
    own = x[:, chosen]
    terms = _single_terms("curve", own * own - 1, residual, tangent.weights)
    terms += _single_terms("interaction", own * _clipped_index(tangent)[:, None], residual, tangent.weights)
    return [_Term(term.pattern, chosen[term.columns].tolist(), term.values) for term in terms]


def _single_terms(pattern: str, values: Floats, response: Floats, weights: Floats) -> list[_Term]:
    best = _best(_screen(values, response, weights), TESTED_TERMS)
    return [_Term(pattern, [int(column)], values[:, column]) for column in best]


def _pair_terms(tangent: Tangent, x: Floats, residual: Floats) -> list[_Term]:
    """Products of two columns, or of a column and the index."""
    weights = tangent.weights
    # A column that is part of a product changes the residual's size, which picks the columns to pair.
    promise = _screen(x * x - 1, residual**2 - tangent.plain.shares @ residual**2, weights)
    promise[tangent.model.selected] = np.inf
    columns = _best(promise, PAIRED_COLUMNS)
    block = x[:, columns]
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


def _test(response: Floats, term: Floats, known: Floats, weights: Floats) -> tuple[float, float]:
    """The term's z statistic beside the known ones, and the variance that it explains."""
    both = np.column_stack([response, term])
    response, new = (both - known @ projection(known, both, weights)).T
    count, length = weights.sum(), weights @ new**2
    if length < 1e-6 * (weights @ term**2) + 1e-12:
        return 0.0, 0.0
    product = (weights * new) @ response
    variance = weights @ (new * response) ** 2 * count / (count - known.shape[1])
    return float(abs(product) / np.sqrt(variance + 1e-300)), float(product**2 / length / count)
