"""The one rule that selects, shrinks and smooths: sparse Bayesian learning by blocks (Tipping and Faul 2003).

A block's weights have the prior N(0, I/α), in units of the noise. Given the rest of the model, let s be the
eigenvalues of the block's information and χ the χ² statistics along its eigenvectors. Its gain in marginal likelihood
is then about ½ Σ [χ·s/(s + α) − log(1 + s/α)]. Each block takes the α with the most gain, enters when that gain
passes its cost, and leaves when it falls below.

The work is done on the lower triangle of the normal equations, bordered by the working response, with the blocks
that are in the model swept (Goodnight 1979).
"""

import math
from typing import NamedTuple

import numpy as np

from rankdex.core.compiled import kernel
from rankdex.core.problem import Floats, Ints, Mask

COLUMN, CURVE, PAIR = 0, 1, 2  # the families of costs
LEAST_COST = 1.5  # of a line, levels or gaps, in a column that is in for another reason
LEAST_GAIN = 0.05  # a change in α that gains less is not worth an update
STIRRING = 2.0  # one that gains more calls for another look at every block
SPANNED = 1e-11  # of a block's information: a direction that has less left lies in the span of the others
MOST_PASSES = 8


class Offer(NamedTuple):
    """Blocks to choose among. Block b has the unknowns from bounds[b] up to bounds[b + 1]."""

    bounds: Ints
    needs: Ints  # (blocks, 3): the two columns and the curve or pair that it belongs to, as items; −1 for none
    extra: Floats  # its own cost
    unshrunk: Mask  # it stays in, with a flat prior
    families: Ints  # for each item; −1 for a forced column


class Costs(NamedTuple):
    """In log-likelihood. With m of a family's N in, the next costs log((N + 1)/(m + 1)) + `each`, and the first
    `first` more. That is a prior under which any number of them is about as likely as the next smaller one."""

    each: Floats
    first: Floats
    columns: float  # how many there are to choose from
    forced: float
    most_columns: float
    observations: float


@kernel
def family_cost(costs: Costs, family: int, members: float, columns: float) -> float:
    """The cost of one more of a family that has so many `members`, in a model of so many free `columns`."""
    used = columns + costs.forced
    if family == COLUMN:
        if members >= costs.most_columns:
            return np.inf
        crowding = 2 * (used + 2) / max(costs.observations - used - 3, 0.5)  # the step in AICc's correction
        return (
            math.log((costs.columns + 1) / (members + 1)) + costs.each[0] + costs.first[0] * (members == 0) + crowding
        )
    among = max(used if family == CURVE else used * (used - 1) / 2, members + 1)
    return math.log((among + 1) / (members + 1)) + costs.each[family] + costs.first[family] * (members == 0)


@kernel
def best_precision(s: Floats, chi: Floats, least: float, count: float) -> tuple[float, float]:
    """The α with the most gain, by MacKay's fixed point, and that gain. `least` is the RSS if α were 0."""
    strongest, total, information = 0, 0.0, 0.0
    for k in range(len(s)):
        strongest, total, information = k if chi[k] > chi[strongest] else strongest, total + chi[k], information + s[k]
    if chi[strongest] * (count - 1) <= least + total - chi[strongest]:
        return np.inf, 0.0
    if len(s) == 1:
        alpha = s[0] / (chi[0] * (count - 1) / least - 1)
        return alpha, gain_at(s, chi, least, count, alpha)
    alpha = min(s[strongest] * len(s), information) * least / (count * total) * 2
    for _ in range(25):
        rss, freedom, square = least, 0.0, 0.0
        for k in range(len(s)):
            kept = s[k] / (s[k] + alpha)
            rss, freedom, square = rss + chi[k] * (1 - kept), freedom + kept, square + chi[k] * kept / (s[k] + alpha)
        last, alpha = alpha, max(freedom * rss / (count * square), SPANNED * information / len(s))
        if abs(alpha - last) < 0.01 * last or freedom < 0.02:
            break
    return alpha, gain_at(s, chi, least, count, alpha)


@kernel
def gain_at(s: Floats, chi: Floats, least: float, count: float, alpha: float) -> float:
    """With the noise's variance unknown, as it is unless `count` is huge."""
    rss, saved, occam = least, 0.0, 0.0
    for k in range(len(s)):
        rss, saved = rss + chi[k] * alpha / (s[k] + alpha), saved + chi[k] * s[k] / (s[k] + alpha)
        occam += math.log1p(s[k] / alpha)
    return 0.5 * (count * math.log1p(saved / rss) - occam)


@kernel
def _spectrum(matrix: Floats, first: int, alpha: float, floor: float, s: Floats, chi: Floats, vectors: Floats) -> float:
    """Fill in s, χ and the eigenvectors of a block that is in with this α, or out if α is infinite.

    Returns by how much the RSS would fall if α were 0.
    """
    size, end, saved = len(s), len(matrix) - 1, 0.0
    if size == 1:
        s[0], vectors[0, 0] = matrix[first, first], 1.0
    else:
        block = np.empty((size, size))
        for i in range(size):
            for j in range(i + 1):
                block[i, j] = block[j, i] = matrix[first + i, first + j]
        values, found = np.linalg.eigh(block)
        for k in range(size):
            s[k] = values[k]
            for i in range(size):
                vectors[k, i] = found[i, k]
    for k in range(size):
        along = 0.0
        for i in range(size):
            along += vectors[k, i] * matrix[end, first + i]
        if alpha < np.inf:  # then the matrix holds minus the posterior variance, and the posterior mean
            precision = 1 / max(-s[k], 1e-300)
            s[k], along = precision - alpha, along * precision
        if s[k] > floor + (1e-9 * alpha if alpha < np.inf else 0.0):
            chi[k] = along * along / s[k]
            saved += chi[k] * (alpha / (s[k] + alpha) if alpha < np.inf else 1.0)
        else:
            s[k], chi[k] = max(s[k], 0.0), 0.0
    return saved


@kernel(fastmath={"contract"})
def _change(matrix: Floats, first: int, s: Floats, vectors: Floats, old: float, new: float) -> float:
    """Take a block from one α to another. Returns the change in half the log determinant of I + information/α."""
    size, length, change = len(s), len(matrix), 0.0
    turned, factors = np.zeros((size, length)), np.empty(size)
    for i in range(size):
        row = matrix[first + i].copy()
        for j in range(first + i + 1, length):
            row[j] = matrix[j, first + i]
        for k in range(size):
            share, target = vectors[k, i], turned[k]
            for j in range(length):
                target[j] += share * row[j]
    for k in range(size):
        change += 0.5 * (math.log1p(s[k] / new) - math.log1p(s[k] / old))
        if old == np.inf:
            factors[k] = 1 / (s[k] + new)
        else:
            factors[k] = -(s[k] + old) * (1.0 if new == np.inf else (new - old) / (s[k] + new))
    for i in range(length):
        target = matrix[i, : i + 1]
        for k in range(0, size - 2, 3):  # three at a time cuts the traffic to memory
            by_first, by_second = factors[k] * turned[k, i], factors[k + 1] * turned[k + 1, i]
            by_third = factors[k + 2] * turned[k + 2, i]
            for j in range(i + 1):
                target[j] -= by_first * turned[k, j] + by_second * turned[k + 1, j] + by_third * turned[k + 2, j]
        for k in range(size - size % 3, size):
            by_one = factors[k] * turned[k, i]
            for j in range(i + 1):
                target[j] -= by_one * turned[k, j]
    if old < np.inf and new < np.inf:
        return change
    for i in range(size):
        row = np.zeros(length)
        for k in range(size):
            share, source = vectors[k, i] * abs(factors[k]), turned[k]
            for j in range(length):
                row[j] += share * source[j]
        for j in range(size):
            row[first + j] = 0.0
            for k in range(size):
                row[first + j] += vectors[k, i] * vectors[k, j] * (s[k] if new == np.inf else -factors[k])
        for j in range(length):
            matrix[max(j, first + i), min(j, first + i)] = row[j]
    return change


@kernel
def _block_cost(offer: Offer, costs: Costs, b: int, inside: int, users: Ints, members: Floats) -> float:
    """What the block costs beside the others. `inside` is 1 if the counts include it."""
    cost, columns = offer.extra[b], members[COLUMN]
    for item in offer.needs[b, :2]:
        columns -= inside and item >= 0 and offer.families[item] == COLUMN and users[item] == 1
    for item in offer.needs[b]:
        if item >= 0 and offer.families[item] >= 0 and users[item] == inside:
            family = offer.families[item]
            cost += family_cost(costs, family, columns if family == COLUMN else members[family] - inside, columns)
            columns += family == COLUMN
    return max(cost, LEAST_COST) if offer.needs[b, 2] < 0 else cost


@kernel
def _count(offer: Offer, b: int, step: int, users: Ints, members: Floats) -> None:
    for item in offer.needs[b]:
        if item >= 0 and offer.families[item] >= 0:
            members[offer.families[item]] += step * (users[item] == (step < 0))
            users[item] += step


@kernel
def select(
    matrix: Floats, offer: Offer, costs: Costs, count: float, start: Floats, alphas: Floats, strictness: Floats
) -> tuple[float, float]:
    """Improve `alphas` in place, with the costs multiplied by each `strictness` in turn, and leave `matrix` swept.

    At first its border holds the gradient at the weights `start`, and the RSS there. In the end it holds the weights
    and the penalised RSS. `count` is how many observations tell of the noise's variance.
    Returns half the log determinant, and the costs of what is in.
    """
    blocks, end = len(alphas), len(matrix) - 1
    floors, corners = np.zeros(blocks), np.zeros(blocks + 1, dtype=np.int64)
    for b in range(blocks):
        corners[b + 1] = corners[b] + (offer.bounds[b + 1] - offer.bounds[b]) ** 2
        for j in range(offer.bounds[b], offer.bounds[b + 1]):
            floors[b] += SPANNED * matrix[j, j] / (offer.bounds[b + 1] - offer.bounds[b]) + 1e-290
    least_rss = 1e-10 * matrix[end, end]
    # Each block's spectrum is kept until the matrix changes.
    all_s, all_chi, all_vectors, saved = np.empty(end), np.empty(end), np.empty(corners[-1]), np.empty(blocks)
    version, versions = 1, np.zeros(blocks, dtype=np.int64)
    users, members = np.zeros(len(offer.families), dtype=np.int64), np.zeros(3)
    gains, now, wanted, benefits = np.zeros(blocks), np.zeros(blocks), np.zeros(blocks), np.zeros(blocks)
    # Numba would compile a kernel anew for a literal argument.
    occam, out, one, none = (
        0.0,
        np.inf + blocks,
        int(np.int64(blocks > -1)),
        int(np.int64(blocks < 0)),
    )

    for b in range(blocks):
        alphas[b] = 100 * floors[b] if offer.unshrunk[b] else max(alphas[b], floors[b] * 1e-9)
        for j in range(offer.bounds[b], offer.bounds[b + 1] if alphas[b] < np.inf and not offer.unshrunk[b] else 0):
            matrix[end, j] -= alphas[b] * start[j]
            matrix[end, end] += alphas[b] * start[j] ** 2
    for b in range(blocks):
        if alphas[b] < np.inf:
            first, size = offer.bounds[b], offer.bounds[b + 1] - offer.bounds[b]
            vectors = all_vectors[corners[b] : corners[b + 1]].reshape((size, size))
            _spectrum(matrix, first, out, floors[b], all_s[:size], all_chi[:size], vectors)
            occam += _change(matrix, first, all_s[:size], vectors, out, alphas[b]) * (not offer.unshrunk[b])
            _count(offer, b, one, users, members)
    for j in range(end):
        matrix[end, j] += start[j]

    for factor in strictness:
        for _ in range(MOST_PASSES):
            # A block's gain is costly to find, so it is looked at again only when its last one would be the best.
            changes, fresh = 0, np.zeros(blocks, dtype=np.bool_)
            for step in range(-blocks, 8 * blocks):
                b = step + blocks if step < 0 else int(np.argmax(benefits))
                if step >= 0 and not benefits[b] > LEAST_GAIN:
                    break
                if offer.unshrunk[b]:
                    continue
                first, size, inside = offer.bounds[b], offer.bounds[b + 1] - offer.bounds[b], alphas[b] < np.inf
                s, chi = all_s[first : first + size], all_chi[first : first + size]
                vectors = all_vectors[corners[b] : corners[b + 1]].reshape((size, size))
                if versions[b] < version:
                    saved[b], versions[b] = _spectrum(matrix, first, alphas[b], floors[b], s, chi, vectors), version
                least = max(matrix[end, end] - saved[b], least_rss)
                wanted[b], gains[b] = best_precision(s, chi, least, count)
                now[b] = gain_at(s, chi, least, count, alphas[b]) if inside else 0.0
                cost = factor * _block_cost(offer, costs, b, int(np.int64(inside)), users, members)
                if not gains[b] > cost:
                    wanted[b], gains[b] = np.inf, cost if inside else 0.0
                promised, benefits[b] = benefits[b], gains[b] - (now[b] if inside else cost)
                if step < 0 or not benefits[b] > LEAST_GAIN or (benefits[b] < 0.9 * promised and not fresh[b]):
                    fresh[b] = True
                    continue
                occam += _change(matrix, first, s, vectors, alphas[b], wanted[b])
                if inside != (wanted[b] < np.inf):
                    _count(offer, b, -one if inside else one, users, members)
                changes += inside != (wanted[b] < np.inf) or benefits[b] > STIRRING
                alphas[b], benefits[b], version = wanted[b], 0.0, version + 1
                for other in range(blocks):
                    fresh[other] = False
            if not changes:
                break

    paid = 0.0
    for b in range(blocks):
        if alphas[b] < np.inf and not offer.unshrunk[b]:
            paid += min(_block_cost(offer, costs, b, one, users, members), 1e6)
            _count(offer, b, none - one, users, members)
    return occam, paid
