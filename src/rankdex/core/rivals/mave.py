"""Refined minimum average variance estimation of one direction (Xia, Tong, Li and Zhu 2002).

It minimises Σ_j Σ_i w_ij (y_i − a_j − g_j bᵀ(x_i − x_j))², with kernel weights w on the index bᵀx itself.
"""

from dataclasses import dataclass

import numpy as np

from rankdex.core.fits import Fit
from rankdex.core.problem import Floats, Problem, unit_length
from rankdex.core.rivals.scaled import check_size, scale, whitener
from rankdex.core.rivals.smoother import Smooth, smooth
from rankdex.core.rivals.starts import gradient_start, moment_starts

TOLERANCE = 1e-8
MAX_ITERATIONS = 50
TRIAL_ITERATIONS = 3
POOR_FIT = 0.15  # share of the variance left unexplained


@dataclass(frozen=True)
class Refined:
    direction: Floats
    smooth: Smooth
    converged: bool


def mave(problem: Problem) -> Fit:
    check_size(problem, "MAVE")
    scaled = scale(problem, "MAVE")
    found = search(scaled.x, scaled.y)
    return scaled.fit(found.direction, converged=found.converged)


def search(x: Floats, y: Floats) -> Refined:
    """Refine the most promising of several starts."""
    white = whitener(x.T @ x / len(y))
    z = x @ white

    def best_trial(starts: list[Floats]) -> Refined:
        trials = [refine(x, y, white @ start, TRIAL_ITERATIONS) for start in starts if start.any()]
        return min(trials, key=lambda trial: trial.smooth.error(y))

    found = refine(x, y, best_trial(moment_starts(z, y)).direction)
    if found.smooth.error(y) > POOR_FIT:  # the gradient start costs more than all the rest
        other = refine(x, y, white @ gradient_start(z, y))
        return min(found, other, key=lambda refined: refined.smooth.error(y))
    return found


def refine(x: Floats, y: Floats, start: Floats, iterations: int = MAX_ITERATIONS) -> Refined:
    """Alternate between the local lines and the direction until the direction stops turning."""
    direction = start / np.sqrt(start @ start)
    lines = smooth(x @ direction, y)
    for _ in range(iterations):
        moved = unit_length(np.asarray(np.linalg.solve(*normal_equations(x, y, lines))))
        if not moved.any():  # every local line is flat
            return Refined(direction, lines, True)
        turn = 1 - (moved @ direction) ** 2
        direction, lines = moved, smooth(x @ moved, y)
        if turn < TOLERANCE:
            return Refined(direction, lines, True)
    return Refined(direction, lines, False)


def normal_equations(x: Floats, y: Floats, lines: Smooth) -> tuple[Floats, Floats]:
    """A and u such that, with the weights and slopes held, the objective is bᵀAb − 2uᵀb plus a constant.

    The levels a_j are solved for along with b, which centres each neighbourhood on its own mean. The fixed point is
    that of holding them too, and it is reached in far fewer steps.
    """
    pull = lines.mass * lines.slope
    stiffness = pull * lines.slope
    means = lines.weights @ x
    rows, centres = x * np.sqrt(stiffness @ lines.weights)[:, None], means * np.sqrt(stiffness)[:, None]
    gram = rows.T @ rows - centres.T @ centres
    gram.flat[:: len(gram) + 1] += len(y) ** -2.0 + 1e-12 * gram.trace()
    return gram, ((pull @ lines.weights) * y) @ x - (pull * (lines.weights @ y)) @ means
