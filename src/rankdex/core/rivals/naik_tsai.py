"""Columns and bandwidth chosen together by a corrected AIC, after Naik and Tsai (2001)."""

import numpy as np

from rankdex.core.fits import Fit
from rankdex.core.problem import Floats, Problem
from rankdex.core.rivals.scaled import check_size, scale
from rankdex.core.rivals.sir import slice_labels, slice_means
from rankdex.core.rivals.smoother import Smooth, smooth

BANDWIDTHS = (0.6, 1.2, 2.4)


class NaikTsaiFit(Fit):
    bandwidth: float


def naik_tsai(problem: Problem) -> NaikTsaiFit:
    """The least AICc over three bandwidths and the nested subsets of SIR's columns, largest weight first."""
    check_size(problem, "The Naik-Tsai selector")
    scaled = scale(problem, "The Naik-Tsai selector")
    x, y = scaled.x, scaled.y
    n, p = x.shape
    covariance, means = x.T @ x / n + 1e-10 * np.eye(p), slice_means(x, slice_labels(y))
    full = _nested_directions(covariance, means)[-1]
    order = np.lexsort((-np.abs(full), ~scaled.keep))
    x, directions = x[:, order], _nested_directions(covariance[np.ix_(order, order)], means[:, order])

    fewest = max(int(scaled.keep.sum()), 1)
    sizes = [(k, bandwidth) for k in range(fewest, p + 1) for bandwidth in BANDWIDTHS]
    # A model has at least k parameters, which bounds its AICc from below and spares most of the traces.
    bounds = [_aicc(smooth(x @ directions[k - 1], y, bandwidth).error(y), k, n) for k, bandwidth in sizes]
    best, (size, width) = np.inf, sizes[0]
    for bound, (k, bandwidth) in sorted(zip(bounds, sizes, strict=True)):
        if bound >= best:
            break
        lines = smooth(x @ directions[k - 1], y, bandwidth)
        value = _aicc(lines.error(y), max(parameters(x[:, :k], lines), k), n)
        if value < best:
            best, size, width = value, k, bandwidth
    direction = np.zeros(p)
    direction[order] = directions[size - 1]
    return NaikTsaiFit(**dict(scaled.fit(direction)), bandwidth=width)


def parameters(x: Floats, lines: Smooth) -> float:
    """trace(P + L − PL), for the smoother matrix L and the projection P on the columns times the link's slope."""
    tangents = x * lines.at_rows(lines.slope)[:, None]
    smoothed = lines.at_rows(lines.lines(tangents)[0])
    overlap = np.linalg.lstsq(tangents.T @ tangents, tangents.T @ smoothed)[0].trace()
    return float(x.shape[1] + lines.leverage().sum() - overlap)


def _aicc(error: float, parameters: float, n: int) -> float:
    return np.inf if parameters + 2 >= n else float(np.log(error) + (n + parameters) / (n - parameters - 2))


def _nested_directions(covariance: Floats, means: Floats) -> Floats:
    """Row k − 1 is SIR's direction for the first k columns: a triangular whitening serves all k at once."""
    unmix = np.tril(np.linalg.inv(np.linalg.cholesky(covariance)))
    white = unmix @ means.T
    leading = np.linalg.eigh(np.cumsum(white[:, :, None] * white[:, None, :], axis=0)).eigenvectors[:, :, -1]
    directions = np.tril(leading @ white.T)
    flat = np.flatnonzero(~directions.any(axis=1))  # equal slice means favour no direction
    directions[flat, flat] = 1.0
    return directions @ unmix
