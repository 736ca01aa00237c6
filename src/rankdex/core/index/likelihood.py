"""The likelihood of a link, and its maximiser.

    working response = centre(u) + exp(log_spread(u)) · noise

Both functions of the index u are splines. The parameters lie in one vector: the centre's values at its knots, and
then the log spread's.
"""

import math
from typing import NamedTuple

import numpy as np

from rankdex.core.compiled import kernel
from rankdex.core.index.noise import interval_terms, log_peak, log_shapes, pull_at
from rankdex.core.problem import Floats

SPREAD_CHANGE = 2.0  # the prior sd of the change in log spread from the first knot to the last, as a random walk
MOST_STEPS = 60
RUN = 256  # rows of intervals at a time, whose many partial results then stay in the cache
HELD = 1e6  # times the usual information, which keeps a combination of the parameters where it is


class Rows(NamedTuple):
    """The working response lies between `low` and `high`, which are equal where it is known exactly."""

    low: Floats
    high: Floats
    weights: Floats
    least_spread: float  # one more row is imagined this far from the centre, so that no fit is perfect
    centre_precision: float  # of a Student prior on the centre, so that a perfect separation has a maximum
    fixed_spread: bool  # a two-valued response cannot tell the spread from the slope


@kernel(fastmath={"reassoc", "contract"})
def row_terms(rows: Rows, tail: int, centre: Floats, log_spread: Floats, terms: Floats) -> float:
    """The log-likelihood. Fills in five rows of `terms`: its derivatives by each row's centre and log spread, and
    the information about the centre, about both, and about the log spread.

    The loops are short and have no branches, so that the processor takes several rows at a time.
    """
    low, high, weights, length = rows.low, rows.high, rows.weights, len(centre)
    by_centre, by_spread, on_centre, mixed, on_spread = terms[0], terms[1], terms[2], terms[3], terms[4]
    inverses, residuals = np.empty(length), np.empty(length)
    last, inverse = np.inf, 0.0
    for i in range(length):
        if log_spread[i] != last:
            last, inverse = log_spread[i], math.exp(-log_spread[i])
        inverses[i] = inverse
    peak, count, total, squares, intervals = log_peak(tail), 0.0, 0.0, 0.0, 0
    for i in range(length):
        exact, residual = low[i] == high[i], (low[i] - centre[i]) * inverses[i]
        residuals[i] = residual if exact else 0.0
        count, intervals = count + weights[i], intervals + (not exact)
        total += weights[i] * exact * (peak - log_spread[i])
        squares += weights[i] * inverses[i] * inverses[i]
    imagined = rows.least_spread**2 / count
    total += log_shapes(residuals, weights, tail) - 0.5 * imagined * squares

    exact_centre, exact_spread = (1.0, 2.0) if tail == 0 else ((tail + 1) / (tail + 3), 2 * tail / (tail + 3))
    for i in range(length):
        pull, floor = pull_at(residuals[i], tail), imagined * inverses[i] * inverses[i]
        by_centre[i], by_spread[i] = weights[i] * pull * inverses[i], weights[i] * (pull * residuals[i] - 1 + floor)
    for i in range(length):
        precision = weights[i] * inverses[i] * inverses[i]
        on_centre[i], mixed[i] = exact_centre * precision, 0.0
        on_spread[i] = weights[i] * exact_spread + imagined * precision
    for start in range(0, length if intervals else 0, RUN):
        places, found = np.empty(min(RUN, length) + 1, dtype=np.uint64), 0
        for i in range(start, min(start + RUN, length)):
            places[found] = i
            found += low[i] != high[i]
        below, above = np.empty(found), np.empty(found)
        for k in range(found):
            at = places[k]
            below[k], above[k] = (low[at] - centre[at]) * inverses[at], (high[at] - centre[at]) * inverses[at]
        own = interval_terms(below, above, tail)
        for k in range(found):
            at = places[k]
            weight, inverse = weights[at], inverses[at]
            floor = imagined * inverse * inverse
            total += weight * own[0, k]
            by_centre[at], by_spread[at] = weight * own[1, k] * inverse, weight * (own[2, k] + floor)
            on_centre[at], mixed[at] = weight * max(own[3, k], 1e-12) * inverse * inverse, weight * own[4, k] * inverse
            on_spread[at] = weight * (own[5, k] + floor)
    return total


@kernel(fastmath={"reassoc", "contract"})
def _dots(vector: Floats, rows: Floats, products: Floats) -> None:
    """Three rows at a time, since loading the numbers takes longer than multiplying them."""
    last = len(rows) - 1
    for j in range(0, last + 1, 3):
        k, m = min(j + 1, last), min(j + 2, last)
        first = second = third = 0.0
        for i in range(len(vector)):
            first += vector[i] * rows[j, i]
            second += vector[i] * rows[k, i]
            third += vector[i] * rows[m, i]
        products[j], products[k], products[m] = first, second, third


@kernel(fastmath={"reassoc", "contract"})
def evaluate(
    basis: Floats, first_spread: int, rows: Rows, tail: int, theta: Floats, gradient: Floats, information: Floats
) -> float:
    """The log-likelihood with its priors. Fills in its gradient, and the lower triangle of the information.

    Row j of `basis` is the derivative of the centre, or from `first_spread` on of the log spread, by theta[j].
    """
    size, length = basis.shape
    curves, terms, weighted = np.zeros((2, length)), np.empty((5, length)), np.empty((2, length))
    for j in range(size):
        curve = curves[int(j >= first_spread)]
        for i in range(length):
            curve[i] += theta[j] * basis[j, i]
    total = row_terms(rows, tail, curves[0], curves[1], terms)
    for j in range(size):
        kind, derivative = int(j >= first_spread), 0.0
        for i in range(length):
            derivative += basis[j, i] * terms[kind, i]
            weighted[0, i] = basis[j, i] * terms[2 + kind, i]
        for i in range(length * kind):
            weighted[1, i] = basis[j, i] * terms[4, i]
        gradient[j] = derivative
        _dots(weighted[0], basis[: min(j + 1, first_spread)], information[j])
        _dots(weighted[1], basis[first_spread : j + 1], information[j, first_spread:])

    if rows.fixed_spread:
        information[first_spread, first_spread] *= 1e15
    for j in range(first_spread):
        stretch = 1 + rows.centre_precision * theta[j] ** 2 / 4
        total -= 2 * math.log(stretch)
        gradient[j] -= rows.centre_precision * theta[j] / stretch
        information[j, j] += rows.centre_precision / stretch
    for j in range(first_spread + 1, size):
        precision = (size - first_spread - 1) / SPREAD_CHANGE**2
        change = theta[j] - theta[j - 1]
        total -= 0.5 * precision * change * change
        gradient[j], gradient[j - 1] = gradient[j] - precision * change, gradient[j - 1] + precision * change
        information[j, j] += precision
        information[j - 1, j - 1] += precision
        information[j, j - 1] -= precision
    return total


@kernel(fastmath={"reassoc", "contract"})
def newton_step(information: Floats, gradient: Floats, step: Floats) -> float:
    """Solve for the step by Cholesky's method, in place, holding redundant parameters. Returns the expected gain."""
    size = len(gradient)
    gain = 0.0
    for j in range(size):
        diagonal = information[j, j]
        for other in range(j + 1):
            left = information[j, other]
            for i in range(other):
                left -= information[j, i] * information[other, i]
            if other < j:
                information[j, other] = left * information[other, other]
            else:
                information[j, j] = 1 / math.sqrt(left) if left > 1e-13 * diagonal else 0.0
        left = gradient[j]
        for i in range(j):
            left -= information[j, i] * step[i]
        step[j] = left * information[j, j]
        gain += 0.5 * step[j] * step[j]
    for j in range(size - 1, -1, -1):
        step[j] *= information[j, j]
        for i in range(j):
            step[i] -= information[j, i] * step[j]
    return gain


@kernel
def maximise(
    basis: Floats, rows: Rows, tail: int, theta: Floats, held: Floats, tolerance: float, needed: float
) -> float:
    """Fisher scoring on theta, in place, until a step would gain under `tolerance` or `needed` is out of reach.

    `held` has an entry for each of the centre's values. Their sum with those weights does not change.
    """
    size, first_spread = len(theta), len(held)
    gradient, step, trial, information = np.empty(size), np.zeros(size), np.empty(size), np.empty((size, size))
    best, length, promised = -np.inf, 1.0, 0.0
    for _ in range(MOST_STEPS):
        for j in range(size):
            trial[j] = theta[j] + length * step[j]
        value = evaluate(basis, first_spread, rows, tail, trial, gradient, information)
        if not value > best:
            length *= 0.3
            if length < 1e-3:
                break
            continue
        gained, best = value - best, value
        # Where the model is wrong, steps are too long or short by a steady factor, which the last one reveals.
        shortfall = promised * length - gained
        length = min(max(0.5 * promised * length * length / shortfall, 0.2), 1.5) if shortfall > 0 else 1.0
        length = 1.0 if length > 0.8 and promised > 20 else length
        for j in range(size):
            theta[j] = trial[j]
        stiffness = HELD * information[0, 0]
        for j in range(first_spread):
            for other in range(j + 1):
                information[j, other] += stiffness * held[j] * held[other]
        gain = newton_step(information, gradient, step)
        if min(gain, 4 * gained) < tolerance or (gain < 2 and best + 3 * gain < needed):
            break
        # Scoring overshoots a spread that must grow. For one spread and normal noise, this step is the exact one.
        largest = 1e-6
        for j in range(first_spread, size):
            largest = step[j] if abs(step[j]) > abs(largest) else largest
        if largest < 0 and first_spread < size - 1:
            largest = max(-1.0 - largest, 1e-3)
        for j in range(first_spread, size):
            step[j] *= 0.5 * math.log(max(1 + 2 * largest, 0.02)) / largest
        promised = 0.0
        for j in range(size):
            promised += step[j] * gradient[j]
    return best
