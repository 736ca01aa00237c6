"""Forward selection for least squares."""

import numpy as np

from rankdex.core.problem import Floats

ROWS_A_STEP = 5


def forward(features: Floats, target: Floats, cost: float, most: int) -> list[int]:
    """The first line of `features`, and at most so many others, added while each gains its cost in deviance."""
    count, sizes = len(target), np.einsum("ij,ij->i", features, features)
    left, residual, agreement = sizes.copy(), target.copy(), features @ target
    basis = np.zeros((1 + min(most, count // ROWS_A_STEP), count))
    chosen, best = [], 0
    for step in range(len(basis)):
        chosen.append(best)
        direction = features[best] - (basis[:step] @ features[best]) @ basis[:step]
        basis[step] = direction / np.linalg.norm(direction)
        overlap, weight = features @ basis[step], basis[step] @ residual
        left, agreement, residual = left - overlap**2, agreement - weight * overlap, residual - weight * basis[step]
        gains = np.where(left > 1e-8 * sizes, agreement**2 / np.maximum(left, 1e-300), 0.0)
        best = int(np.argmax(gains))
        if gains[best] <= -np.expm1(-cost / count) * (residual @ residual) + 1e-9:
            break
    return chosen
