"""A quick climb towards a sparse index on which some target depends smoothly, in any way."""

import math

import numpy as np

from rankdex.core.compiled import kernel
from rankdex.core.problem import Floats

BINS = 41
REACH = 3.0  # the smoother covers this many sds of the index on each side
WIDTH = 2 * REACH / (BINS - 1)
ENTRY = 5.0  # the squared t statistic with which a column enters a step; lenient, since the step is only a start
GROWTH = 3  # further columns in each step


@kernel(fastmath={"reassoc", "contract"})
def _smooth(index: Floats, target: Floats, weights: Floats, taper: Floats, score: Floats) -> tuple[float, float]:
    """Smooth the target over the index. Fills in weight·residual·slope; returns the mean squared residual and slope."""
    table = np.zeros((4, BINS + 1))
    mass, total, level, slope = table[0], table[1], table[2], table[3]
    cells, shares = np.empty(len(index), dtype=np.uint32), np.empty(len(index))
    for i in range(len(index)):
        place = (min(max(index[i], -REACH), REACH) + REACH) * (1 / WIDTH)
        cells[i] = np.int32(place)
        shares[i] = place - np.int32(place)
    sums = np.zeros((BINS + 1, 4))  # for each cell, what it keeps and what it gives the next
    for i in range(len(index)):
        cell, share = cells[i], shares[i] * weights[i]
        sums[cell, 0] += weights[i] - share
        sums[cell, 1] += share
        sums[cell, 2] += (weights[i] - share) * target[i]
        sums[cell, 3] += share * target[i]
    for cell in range(BINS + 1):
        mass[cell], total[cell] = sums[cell, 0] + sums[cell - 1, 1], sums[cell, 2] + sums[cell - 1, 3]
    for cell in range(BINS + 1):
        # A local line, held level where rows are too few to tilt it.
        s0, s1, s2, t0, t1 = 1e-3, 0.0, 4e-2, 0.0, 0.0
        for other in range(max(0, cell + 1 - len(taper)), min(BINS + 1, cell + len(taper))):
            gap, near = other - cell, taper[abs(other - cell)]
            s0, s1, s2 = s0 + near * mass[other], s1 + near * mass[other] * gap, s2 + near * mass[other] * gap * gap
            t0, t1 = t0 + near * total[other], t1 + near * total[other] * gap
        level[cell] = (s2 * t0 - s1 * t1) / (s0 * s2 - s1 * s1)
        slope[cell] = (s0 * t1 - s1 * t0) / (s0 * s2 - s1 * s1) / WIDTH
    residual_square = slope_square = 0.0
    next_level, next_slope = level[1:], slope[1:]
    for i in range(len(index)):
        at, share = cells[i], shares[i]
        residual = target[i] - level[at] - share * (next_level[at] - level[at])
        tilt = slope[at] + share * (next_slope[at] - slope[at])
        score[i] = weights[i] * residual * tilt
        residual_square += weights[i] * residual * residual
        slope_square += weights[i] * tilt * tilt
    return residual_square, slope_square


@kernel(fastmath={"reassoc", "contract"})
def forward(gram: Floats, cross: Floats, most: int, least_gain: float, beta: Floats) -> int:
    """Forward selection by least squares. Fills in β, scaled to give the index sd 1, and returns its columns' count."""
    width = len(cross)
    left, own, factors = cross.copy(), np.empty(width), np.empty((most, width))
    picks, parts = np.empty(most, dtype=np.int64), np.empty(most)
    for j in range(width):
        own[j], beta[j] = gram[j, j], 0.0
    size, square = 0, 0.0
    while size < most:
        pick, gain = -1, least_gain if size else 0.0
        for j in range(width):
            if own[j] > 1e-6 and left[j] * left[j] > gain * own[j] * (1 + 1e-9):
                pick, gain = j, left[j] * left[j] / own[j]
        if pick < 0:
            break
        inverse = 1 / math.sqrt(own[pick])
        picks[size], parts[size] = pick, left[pick] * inverse
        for j in range(width):
            factors[size, j] = gram[pick, j] * inverse
        for earlier in range(size):
            shared = factors[earlier, pick] * inverse
            for j in range(width):
                factors[size, j] -= shared * factors[earlier, j]
        for j in range(width):
            own[j] -= factors[size, j] * factors[size, j]
            left[j] -= factors[size, j] * parts[size]
        size, square = size + 1, square + gain
    for k in range(size - 1, -1, -1):
        part = parts[k] / math.sqrt(square)
        for later in range(k + 1, size):
            part -= factors[k, picks[later]] * beta[picks[later]]
        beta[picks[k]] = part / factors[k, picks[k]]
    return size


@kernel(fastmath={"reassoc", "contract"})
def pursue(
    columns: Floats,
    gram: Floats,
    target: Floats,
    weights: Floats,
    count: float,
    taper: Floats,
    column_cost: float,
    most: int,
    steps: int,
    betas: Floats,
    gains: Floats,
) -> None:
    """Take sparse Gauss-Newton steps from each row of `betas`, leaving there the best β met, and its gain.

    `columns` is (width, rows), `weights` add up to 1 and `target` has mean 0 and sd 1.
    """
    width, rows = columns.shape
    index, score, cross = np.empty(rows), np.empty(rows), np.empty(width)
    for start in range(len(betas)):
        beta = betas[start].copy()
        gains[start], idle = -np.inf, 0
        for step in range(steps + 1):
            size = 0
            for i in range(rows):
                index[i] = 0.0
            for j in range(width):
                cross[j] = 0.0
            for j in range(width):
                if beta[j] != 0:
                    size += 1
                    for i in range(rows):
                        index[i] += beta[j] * columns[j, i]
                    for other in range(width):
                        cross[other] += beta[j] * gram[j, other]
            residual_square, slope_square = _smooth(index, target, weights, taper, score)
            gain = -0.5 * count * math.log(residual_square + 1e-12) - column_cost * size
            idle = 0 if gain > gains[start] + 0.5 else idle + 1
            if gain > gains[start] + 1e-6:
                gains[start] = gain
                for j in range(width):
                    betas[start, j] = beta[j]
            if step == steps or idle > 2 or not slope_square > 1e-12:
                break
            for j in range(width):
                total = 0.0
                for i in range(rows):
                    total += columns[j, i] * score[i]
                cross[j] += total / slope_square
            forward(gram, cross, min(most, size + GROWTH), ENTRY * residual_square / (count * slope_square), beta)
