"""Starting directions for MAVE, whose objective has many local minima. Both work on whitened columns."""

import numpy as np

from rankdex.core.problem import Floats
from rankdex.core.rivals.smoother import BANDWIDTH
from rankdex.core.scores import normal_scores

GRADIENT_ANCHORS = 100
GRADIENT_ROWS = 2000


def moment_starts(z: Floats, y: Floats) -> list[Floats]:
    """Least squares on y and on its normal scores, then the two ends of the principal Hessian directions."""
    scores = normal_scores(y)
    slope = z.T @ scores / len(y)
    bends = np.linalg.eigh((z.T * (scores - z @ slope)) @ z).eigenvectors
    return [z.T @ y, slope, bends[:, 0], bends[:, -1]]


def gradient_start(z: Floats, y: Floats) -> Floats:
    """The outer product of local gradients, with the kernel's dimension halved at each pass down to 1."""
    # Thinning in order of distance from the centre covers the cloud and ignores the order of rows.
    order = np.lexsort((y, np.einsum("ij,ij->i", z, z).round(8)))
    rows = order[:: -(-len(y) // max(GRADIENT_ROWS, 10 * z.shape[1]))]
    z, y = z[rows], y[rows]
    n, p = z.shape
    anchors = np.arange(0, n, -(-n // GRADIENT_ANCHORS))
    basis, d = np.eye(p), p
    while d:
        v = z @ basis[:, :d]
        lengths = np.einsum("ij,ij->i", v, v)
        distances = np.maximum(lengths[anchors, None] + lengths - 2 * v[anchors] @ v.T, 0)
        near = min(2 * d, n) - 1
        widths = np.maximum(2 * BANDWIDTH**2 * n ** (-2 / (d + 4)), np.partition(distances, near)[:, near])
        gradients = np.array([_gradient(z, y, kernel) for kernel in np.exp(-distances / widths[:, None])])
        basis = np.linalg.eigh(gradients.T @ gradients).eigenvectors[:, ::-1]
        d //= 2
    return basis[:, 0]


def _gradient(z: Floats, y: Floats, kernel: Floats) -> Floats:
    weights = kernel / kernel.sum()
    root = np.sqrt(weights)
    local = (z - weights @ z) * root[:, None]
    gram = local.T @ local
    gram.flat[:: len(gram) + 1] += len(y) ** -2.0
    return np.linalg.solve(gram, (y * root) @ local)
