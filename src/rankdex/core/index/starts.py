"""Starts for indices that no rising link finds: a link that rises and falls, or one that moves only the scatter."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from rankdex.core.index.forms import BENT, FAN, Complexity
from rankdex.core.index.predictors import Predictors, chunks
from rankdex.core.index.pursuit import WIDTH, forward, pursue
from rankdex.core.problem import Floats, Ints

SAMPLE = 1000  # observations; a link that fewer cannot find is weak enough for curves and pairs to stand in
POOL = 120  # columns
MOST_COLUMNS = 25
FINALISTS = 6
TRIPLES = np.array(list(combinations(range(6), 3)))


def turning_starts(predictors: Predictors, free: Ints, gain_to_beat: float) -> Iterator[tuple[Floats, Complexity]]:
    """Standardised weights for all columns, of which only the `free` ones may be used, each with the form to try.

    They promise to rival a fit that has gained `gain_to_beat` over the empty model.
    """
    response, rows = predictors.response, predictors.sample(SAMPLE)
    count = float(len(rows))
    shares = np.full(len(rows), 1 / count)
    scores = _standardised(response.scores[rows])
    targets = [scores] if response.two_valued else [scores, _standardised(np.abs(scores))]
    pool = _pool(predictors, rows, free, np.array(targets))
    columns = _standardised(predictors.lines(pool, rows))
    gram = columns @ columns.T / count
    taper = np.exp(-0.5 * (np.arange(9) * WIDTH / np.clip(0.9 * count**-0.2, 0.2, 0.5)) ** 2)
    most, column_cost = int(np.clip(count / 10, 1, MOST_COLUMNS)), 1 + np.log(len(free) + 1.0)

    for target, complexity in zip(targets, (BENT, FAN), strict=False):
        number = int(np.clip(count / 8, 8, 28)) if complexity == BENT else 5
        if not len(betas := _seeds(columns, gram, target * shares, most, number)):
            continue
        for steps, kept in ((4, FINALISTS), (20, 1)):
            gains = np.empty(len(betas))
            pursue(columns, gram, target, shares, count, taper, column_cost, most, steps, betas, gains)
            best = np.argsort(-gains, kind="stable")[:kept]
            betas, gain = betas[best], gains[best[0]]
        # What a straight line in the same index gains, the rising fit has had its chance at.
        straight = (
            -count / 2 * np.log1p(-min(((betas[0] @ columns) @ scores / count) ** 2, 0.999)) * (complexity == BENT)
        )
        if gain > 10 + max((0.4 if complexity == BENT else 1.5) * gain_to_beat * count / predictors.count, straight):
            weights = np.zeros(len(predictors.groups))
            weights[pool] = betas[0] * np.sign(betas[0, np.abs(betas[0]).argmax()])
            yield weights, complexity


def _standardised(values: Floats) -> Floats:
    centred = values - values.mean(axis=-1, keepdims=True)
    sds = np.sqrt((centred * centred).mean(axis=-1, keepdims=True))
    return centred * (sds > 1e-9) / np.maximum(sds, 1e-9)


def _pool(predictors: Predictors, rows: Ints, free: Ints, targets: Floats) -> Ints:
    """The columns whose values or squares go most with a target."""
    if len(free) <= POOL:
        return free
    promise = []
    for part in chunks(len(free), 4 * len(rows)):
        cells = predictors.lines(free[part], rows).clip(-3, 3)
        promise.append(((cells @ targets.T) ** 2 + ((cells * cells) @ targets.T) ** 2 / 2).max(axis=1))
    return free[np.sort(np.argpartition(-np.concatenate(promise), POOL)[:POOL])]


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
