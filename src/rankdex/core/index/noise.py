"""What one row adds to the likelihood. `tail` is 0 for normal noise, or Student's degrees of freedom: 8, 4, 2 or 1."""

import math

import numpy as np

from rankdex.core.compiled import kernel
from rankdex.core.problem import Floats

TAILS = (0, 8, 4, 2, 1)
OPEN = 1e60  # the end of an interval that has none
LARGE_PRODUCT = 1e150  # its square is still a float
LEAST_CHANCE = 1e-250  # a ratio to a smaller one could overflow
LOG_ROOT_TWO_PI = 0.5 * math.log(2 * math.pi)


@kernel
def log_peak(tail: int) -> float:
    """The log of the density at 0."""
    if tail == 0:
        return -LOG_ROOT_TWO_PI
    return math.lgamma((tail + 1) / 2) - math.lgamma(tail / 2) - 0.5 * math.log(tail * math.pi)


@kernel
def pull_at(r: float, tail: int) -> float:
    """Minus the derivative of the log density."""
    return r if tail == 0 else (tail + 1) * r / (tail + r * r)


@kernel(forceinline=True)
def shape_at(r: float, tail: int) -> float:
    """The density as a share of its peak."""
    if tail == 0:
        return math.exp(-0.5 * r * r)
    q = tail / (tail + r * r)
    return q if tail == 1 else math.sqrt(q) * (q if tail == 2 else q * q if tail == 4 else q * q * q * q)


@kernel(fastmath={"reassoc", "contract"})
def log_shapes(r: Floats, weights: Floats, tail: int) -> float:
    """The weighted sum of the logarithms of `shape_at`."""
    total, product = 0.0, 1.0
    if tail == 0:
        for i in range(len(r)):
            total += weights[i] * r[i] * r[i]
        return -0.5 * total
    inverse = 1 / tail
    for i in range(len(r)):
        factor = 1 + r[i] * r[i] * inverse
        if weights[i] == 1 and factor < LARGE_PRODUCT:  # one logarithm serves for many rows
            product *= factor
            if product > LARGE_PRODUCT:
                total, product = total + math.log(product), 1.0
        else:
            total += weights[i] * math.log(factor)
    return -0.5 * (tail + 1) * (total + math.log(product))


@kernel(forceinline=True)
def chance_below(r: float, tail: int) -> float:
    """The distribution function, accurate far into the lower tail."""
    if tail == 0:
        return 0.5 * math.erfc(-r / math.sqrt(2.0))
    if tail == 1:
        return math.atan2(1.0, -r) / math.pi
    root = math.sqrt(tail + r * r)
    q = tail / (2 * root * (root + abs(r)))
    q = q if r < 0 else 1 - q
    if tail == 2:
        return q
    return q * q * (3 - 2 * q) if tail == 4 else q * q * q * q * (35 + q * (-84 + q * (70 - 20 * q)))


@kernel
def _at_bounds(bounds: Floats, tail: int, chances: Floats, shapes: Floats) -> None:
    if tail > 1:  # these need no function but the square root, so the processor takes several at a time
        for i in range(len(bounds)):
            chances[i], shapes[i] = chance_below(bounds[i], tail), shape_at(bounds[i], tail)
        return
    for i in range(len(bounds)):
        is_open = abs(bounds[i]) > 1e30
        chances[i] = bounds[i] > 0 if is_open else chance_below(bounds[i], tail)
        shapes[i] = 0.0 if is_open else shape_at(bounds[i], tail)


@kernel(fastmath={"contract"})
def interval_terms(lows: Floats, highs: Floats, tail: int) -> Floats:
    """For noise between two bounds, six rows: the log chance, its derivatives by the centre and by the log spread,
    and a positive semi-definite information matrix for those two (centre, mixed, spread). Overwrites the bounds."""
    length, peak = len(lows), math.exp(log_peak(tail))
    terms, signs, ends = np.zeros((6, length)), np.empty(length), np.empty((2, 2, length))
    chances, by_centre, by_spread, centre, mixed, spread = terms[0], terms[1], terms[2], terms[3], terms[4], terms[5]
    for i in range(length):  # into the lower tail, where small chances keep their digits
        sign = signs[i] = -1.0 if lows[i] + highs[i] > 0 else 1.0
        lows[i], highs[i] = min(sign * lows[i], sign * highs[i]), max(sign * lows[i], sign * highs[i])
    _at_bounds(lows, tail, ends[0, 0], ends[0, 1])
    _at_bounds(highs, tail, ends[1, 0], ends[1, 1])
    for i in range(length):
        chances[i] = max(ends[1, 0, i] - ends[0, 0, i], LEAST_CHANCE)
    for end in range(2):
        bounds, ratios, pulls = highs if end else lows, ends[end, 1], ends[end, 0]
        for i in range(length):
            ratios[i] *= (2 * end - 1) * peak / chances[i] if abs(bounds[i]) < 1e30 else 0.0
            pulls[i] = ratios[i] * pull_at(bounds[i], tail)
        for i in range(length):
            by_centre[i] -= ratios[i]
            by_spread[i] -= ratios[i] * bounds[i]
        for i in range(length):
            centre[i] += pulls[i]
            mixed[i] += pulls[i] * bounds[i]
            spread[i] += pulls[i] * bounds[i] * bounds[i]
    for i in range(length):
        pull, push = by_centre[i], by_spread[i]
        of_centre, of_both, of_spread = centre[i] + pull * pull, mixed[i] + pull * push, spread[i] + push * push
        # Student's likelihood is not concave in its tails.
        bent = (tail != 0) & ((of_centre < 0.25 * pull * pull) | (of_centre * of_spread < 0.99 * of_both * of_both))
        centre[i] = max(of_centre, 0.25 * pull * pull) if bent else of_centre
        spread[i] = max(of_spread, 0.25 * push * push) if bent else of_spread
        by_centre[i], mixed[i] = signs[i] * pull, 0.0 if bent else signs[i] * of_both
    for i in range(length):
        if chances[i] > LEAST_CHANCE:
            chances[i] = math.log(chances[i])
        else:  # so far out that all the mass lies at the nearer bound
            pull = pull_at(highs[i], tail)
            chances[i], by_centre[i] = min(-0.5 * highs[i] * pull, math.log(LEAST_CHANCE)), signs[i] * pull
            by_spread[i], centre[i], mixed[i], spread[i] = pull * highs[i], 1.0, 0.0, 2.0 + pull * highs[i]
    return terms
