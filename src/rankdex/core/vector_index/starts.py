"""Starts for the indices that least squares on the scores cannot see: a link that rises and falls, or a spread."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from rankdex.core.problem import Floats, Ints
from rankdex.core.vector_index.candidate import Arena
from rankdex.core.vector_index.forms import CURVE, FAN, Rung
from rankdex.core.vector_index.pursuit import WIDTH, forward, pursue

SAMPLE = 3000  # observations
POOL = 120  # columns
MOST_COLUMNS = 25
FINALISTS = 6
TRIPLES = np.array(list(combinations(range(6), 3)))


def other_starts(arena: Arena, index: Floats, gain_to_beat: float) -> Iterator[tuple[Floats, Rung]]:
    """Standardised weights for all columns, each with the form to try, that promise to rival the fit in hand.

    That fit has the given `index`, and a score `gain_to_beat` above the empty model's.
    """
    response = arena.response
    rows, weights = response.sample(index if index.any() else arena.moments.combine(arena.moments.cross), SAMPLE)
    count = float(weights.sum())
    shares = weights / count
    scores = _standardised(response.scores[rows], shares)
    targets = [scores] if response.two_valued else [scores, _standardised(np.abs(scores), shares)]
    pool = _pool(arena, rows, np.array(targets) * shares, shares)
    columns = np.ascontiguousarray(_standardised(_cells(arena, rows, pool), shares).T)
    gram = (columns * shares) @ columns.T
    taper = np.exp(-0.5 * (np.arange(9) * WIDTH / np.clip(0.9 * count**-0.2, 0.2, 0.5)) ** 2)
    most = int(max(1, min(MOST_COLUMNS, count / 10, arena.most_columns + len(arena.forced))))
    column_cost = 1 + np.log(len(arena.free_groups) + 1.0)

    for target, rung in zip(targets, (CURVE, FAN), strict=False):
        betas = _seeds(columns, gram, target * shares, most, int(np.clip(count / 8, 8, 28)) if rung == CURVE else 5)
        if not len(betas):
            continue
        for steps, kept in ((4, FINALISTS), (20, 1)):
            gains = np.empty(len(betas))
            pursue(columns, gram, target, shares, count, taper, column_cost, most, steps, betas, gains)
            best = np.argsort(-gains.round(6), kind="stable")[:kept]
            betas, gain = betas[best], gains[best[0]]
        alike = abs(shares @ ((betas[0] @ columns) * index[rows])) > 0.95
        if gain > 10 + 0.4 * gain_to_beat * count / arena.count and not alike:
            weights = np.zeros(len(arena.problem.groups))
            weights[pool] = betas[0]
            yield weights, rung


def _cells(arena: Arena, rows: Ints, columns: Ints) -> Floats:
    x, moments = arena.problem.x, arena.moments
    cells = x[:, columns] if len(rows) == len(x) and (np.diff(rows) > 0).all() else x[np.ix_(rows, columns)]
    return (cells - moments.means[columns]) / moments.sds[columns]


def _standardised(values: Floats, shares: Floats) -> Floats:
    centred = values - shares @ values
    sds = np.sqrt(shares @ (centred * centred))
    return centred * (sds > 1e-9) / np.maximum(sds, 1e-9)


def _pool(arena: Arena, rows: Ints, weighted_targets: Floats, shares: Floats) -> Ints:
    """The forced columns, and those whose values or squares go most with a target."""
    free = arena.free_columns
    if len(free) > POOL:
        promise = []
        for block in np.array_split(free, 1 + len(free) * len(rows) // 100_000):
            cells = _cells(arena, rows, block).clip(-3, 3)
            promise.append(
                ((weighted_targets @ cells) ** 2 + (weighted_targets @ (cells * cells)) ** 2 / 2).max(axis=0)
            )
        free = free[np.sort(np.argpartition(-np.concatenate(promise), POOL)[:POOL])]
    return np.concatenate([arena.forced, free])


def _seeds(columns: Floats, gram: Floats, weighted_target: Floats, most: int, number: int) -> Floats:
    """Linear fits of several sizes; the `number` single columns and pairs whose products go most with the target;
    and as many triples of the columns that go with it themselves."""
    width = len(gram)
    clipped = columns.clip(-3, 3)
    cross = columns @ weighted_target
    products = (clipped * weighted_target) @ clipped.T
    strength = products**2 / (1 + gram**2)

    fits = np.zeros((4, width))
    for beta, size in zip(fits, (2, 4, 6, 11), strict=True):
        forward(gram, cross, min(size, most), 0.0, beta)

    promise = cross**2 + strength.diagonal() + 0.5 * np.sort(strength, axis=1)[:, -3:].sum(axis=1)
    singles = np.eye(width)[np.argsort(-promise)[:number]]

    upper = np.triu(strength, 1).ravel()
    top = np.argpartition(-upper, min(number, len(upper) - 1))[:number]
    one, other = np.divmod(top[upper[top] > 0], width)
    pairs, places = np.zeros((len(one), width)), np.arange(len(one))
    pairs[places, one] = 1.0
    pairs[places, other] = np.sign(products[one, other] * (products[one, one] + products[other, other]))

    leaders = np.argsort(-np.abs(fits[2]))[: np.count_nonzero(fits[2])]
    members = leaders[TRIPLES[TRIPLES[:, 2] < len(leaders)][:number]]
    triples = np.zeros((len(members), width))
    np.put_along_axis(triples, members, fits[2][members], axis=1)

    betas = np.concatenate([fits, singles, pairs, triples])
    variances = np.einsum("ij,ij->i", betas @ gram, betas)
    return betas[variances > 1e-6] / np.sqrt(variances[variances > 1e-6])[:, None]
