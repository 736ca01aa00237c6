"""The one likelihood that compares all candidates, and its maximiser.

    working response = centre(u) + exp(log_spread(u)) · noise,    u = Σ β_j · standardised column j

Both functions of u are splines. The parameters lie in one vector: β, the centre's values, the log spread's values.
"""

import math
from typing import NamedTuple

import numpy as np

from rankdex.core.compiled import kernel
from rankdex.core.problem import Floats, Ints
from rankdex.core.vector_index.noise import interval_terms, log_peak, shape_at
from rankdex.core.vector_index.spline import spline_basis

CHUNK = 256  # rows at a time, so that their derivatives stay in the cache
STIFF = 1e3  # how much harder it is to change the index's sd than its direction
SPREAD_CHANGE = 2.0  # the prior sd of the change in log spread from the first knot to the last, as a random walk
MOST_STEPS = 60


class Columns(NamedTuple):
    """Some columns of a matrix, read in place: cell (i, j) is (cells[i·stride + offsets[j]] − means[j]) · scales[j]."""

    cells: Floats
    stride: int
    offsets: Ints
    means: Floats
    scales: Floats


class Rows(NamedTuple):
    """The working response lies between `low` and `high`, which are equal where it is known exactly."""

    low: Floats
    high: Floats
    weights: Floats
    least_spread: float  # one more row is imagined this far from the centre, so that no fit is perfect
    centre_precision: float  # of a Student prior on the centre, so that a perfect separation has a maximum
    fixed_spread: bool  # a two-valued response cannot tell the spread from the slope


class Form(NamedTuple):
    centre_knots: Floats
    spread_knots: Floats
    tail: int
    lowest: float = -np.inf  # the spread is constant outside these values of u
    highest: float = np.inf


@kernel(fastmath={"reassoc", "contract"})
def evaluate(
    columns: Columns,
    rows: Rows,
    form: Form,
    theta: Floats,
    stiff: float,
    gradient: Floats,
    information: Floats,
    by_row: Floats,
) -> float:
    """The log-likelihood. Fills in its gradient, the information and, in by_row, each row's u and derivative by u.

    The curves could undo any change in the sd of u, so `stiff` adds information that holds it.
    """
    cells, stride, offsets, means, scales = columns
    low, high, weights, least_spread, centre_precision, fixed_spread = rows
    centre_knots, spread_knots, tail, lowest, highest = form
    size, width = len(theta), len(offsets)
    first_spread = width + len(centre_knots)
    sloped = len(spread_knots) > 1
    chunk = min(CHUNK, len(low))
    # Each row's 2 × 2 information about (centre, log spread) is split into two columns of `roots`.
    basis, roots = np.zeros((size, chunk)), np.zeros((size, 2 * chunk if sloped else chunk))
    centre, centre_slope, log_spread, spread_slope = np.empty(chunk), np.empty(chunk), np.empty(chunk), np.empty(chunk)
    terms = np.zeros((3, 3, chunk))  # for β, centre and spread: the derivative and the two roots
    scratch, gauge = np.zeros(chunk), np.zeros(width)  # the gauge is half the gradient of the variance of u
    count = total = rest = 0.0
    for i in range(len(low)):
        count += weights[i]
    for j in range(size):
        gradient[j] = 0.0
        for other in range(size):
            information[j, other] = 0.0
    peak, inverse = log_peak(tail), math.exp(-theta[first_spread])
    exact_centre, exact_spread = (1.0, 2.0) if tail == 0 else ((tail + 1) / (tail + 3), 2 * tail / (tail + 3))

    for start in range(0, len(low), chunk):
        length = min(chunk, len(low) - start)
        u = by_row[0, start : start + length]
        for i in range(length):
            u[i] = 0.0
        for j in range(width):
            first, mean, scale, beta = start * stride + offsets[j], means[j], scales[j], theta[j]
            for i in range(length):
                basis[j, i] = (cells[first + i * stride] - mean) * scale
                u[i] += beta * basis[j, i]
        spline_basis(centre_knots, theta[width:first_spread], u, basis[width:first_spread], centre, centre_slope)
        for i in range(length):
            scratch[i] = min(max(u[i], lowest), highest)
        spline_basis(
            spread_knots, theta[first_spread:], scratch[:length], basis[first_spread:], log_spread, spread_slope
        )

        for i in range(length):
            weight = weights[start + i]
            if sloped:
                inverse = math.exp(-log_spread[i])
                spread_slope[i] *= scratch[i] == u[i]
            below = (low[start + i] - centre[i]) * inverse
            if low[start + i] == high[start + i]:
                value, by_centre = shape_at(below, tail)
                value += peak - log_spread[i]
                by_spread, on_centre, mixed, on_spread = by_centre * below - 1, exact_centre, 0.0, exact_spread
            else:
                above = (high[start + i] - centre[i]) * inverse
                value, by_centre, by_spread, on_centre, mixed, on_spread = interval_terms(below, above, tail, peak)
            imagined = (least_spread * inverse) ** 2 / count
            total += weight * (value - 0.5 * imagined)
            by_centre, by_spread = weight * by_centre * inverse, weight * (by_spread + imagined)
            root = math.sqrt(weight * max(on_centre, 1e-12))
            shared = weight * mixed / root
            own = max(weight * (on_spread + imagined) - shared * shared, 0.0)
            root *= inverse
            by_row[1, start + i] = by_centre * centre_slope[i] + by_spread * spread_slope[i]
            terms[0, 0, i], terms[1, 0, i], terms[2, 0, i] = by_row[1, start + i], by_centre, by_spread
            terms[0, 1, i], terms[1, 1, i] = root * centre_slope[i] + shared * spread_slope[i], root
            terms[2, 1, i] = shared
            if sloped:
                terms[2, 2, i] = math.sqrt(own)
                terms[0, 2, i] = terms[2, 2, i] * spread_slope[i]
            else:
                rest += own
            scratch[i] = weight * u[i] / count

        for i in range(length, chunk):
            for j in range(size):
                basis[j, i] = 0.0
        for j in range(size):
            kind = (j >= width) + (j >= first_spread)
            derivative = along = 0.0
            for i in range(chunk):
                derivative += basis[j, i] * terms[kind, 0, i]
                along += basis[j, i] * scratch[i]
                roots[j, i] = basis[j, i] * terms[kind, 1, i]
            for i in range(chunk if sloped else 0):
                roots[j, chunk + i] = basis[j, i] * terms[kind, 2, i]
            gradient[j] += derivative
            if kind == 0:
                gauge[j] += along
        products = np.dot(roots, roots.T)
        for j in range(size):
            for other in range(size):
                information[j, other] += products[j, other]

    information[first_spread, first_spread] += rest + (1e12 * count if fixed_spread else 0.0)
    stiffness = stiff
    for j in range(width):
        stiffness = max(stiffness, stiff * information[j, j])
    for j in range(width):
        for other in range(width):
            information[j, other] += stiffness * gauge[j] * gauge[other]
    for j in range(width, first_spread):
        stretch = 1 + centre_precision * theta[j] ** 2 / 4
        total -= 2 * math.log(stretch)
        gradient[j] -= centre_precision * theta[j] / stretch
        information[j, j] += centre_precision / stretch
    for j in range(first_spread + 1, size):
        precision = (size - first_spread - 1) / SPREAD_CHANGE**2
        change = theta[j] - theta[j - 1]
        total -= 0.5 * precision * change * change
        for one, sign in ((j, 1.0), (j - 1, -1.0)):
            gradient[one] -= sign * precision * change
            information[one, j] += sign * precision
            information[one, j - 1] -= sign * precision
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
    columns: Columns, rows: Rows, form: Form, theta: Floats, by_row: Floats, tolerance: float, needed: float
) -> float:
    """Fisher scoring on theta, in place, until a step would gain under `tolerance` or `needed` is out of reach."""
    size = len(theta)
    first_spread = size - len(form.spread_knots)
    gradient, step, trial, information = np.empty(size), np.zeros(size), np.empty(size), np.empty((size, size))
    best, length, promised = -np.inf, 1.0, 0.0
    for _ in range(MOST_STEPS):
        for j in range(size):
            trial[j] = theta[j] + length * step[j]
        value = evaluate(columns, rows, form, trial, STIFF, gradient, information, by_row)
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
        gain = newton_step(information, gradient, step)
        if min(gain, 4 * gained) < tolerance or (gain < 2 and best + 3 * gain < needed):
            return best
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
    return evaluate(columns, rows, form, theta, STIFF, gradient, information, by_row)
