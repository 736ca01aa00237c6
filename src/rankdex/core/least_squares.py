"""Least squares on all the standardised columns: by the Gram matrix where that is safe, and by QR where it is not."""

import numpy as np

from rankdex.core.moments import Moments
from rankdex.core.problem import Floats

SAFE_PIVOT = 1e-5  # the least share of a column's variance that the earlier ones may leave, on the Gram route
RANK_TOLERANCE = 1e-10


def least_squares(moments: Moments) -> tuple[Floats, float]:
    """The coefficients and the mean squared residual. Dependent columns share their weight (the least-norm fit)."""
    rss = _rss_by_cholesky(moments)
    if rss is None:
        return _by_qr(moments)
    return np.linalg.solve(moments.gram + np.diag(~moments.varies), moments.cross), rss


def least_rss(moments: Moments) -> float:
    """The mean squared residual alone, which costs less."""
    rss = _rss_by_cholesky(moments)
    return _by_qr(moments)[1] if rss is None else rss


def _rss_by_cholesky(moments: Moments) -> float | None:
    p = len(moments.cross)
    if p >= len(moments.x):
        return None
    bordered = np.empty((p + 1, p + 1))
    bordered[:p, :p] = moments.gram
    bordered[p, :p] = bordered[:p, p] = moments.cross
    bordered.flat[:: p + 2] = 1.0
    bordered[p, p] = 2 * moments.z_variance + 1  # keeps the matrix definite when the fit is perfect
    try:
        factor = np.linalg.cholesky(bordered.T)
    except np.linalg.LinAlgError:
        return None
    if factor.diagonal().min() ** 2 < SAFE_PIVOT:
        return None
    return max(moments.z_variance - float(factor[p, :p] @ factor[p, :p]), 0.0)


def _by_qr(moments: Moments) -> tuple[Floats, float]:
    n, p = moments.x.shape
    triangle = np.empty((0, p + 1))
    step = max(4 * p, 2048)
    for start in range(0, n, step):
        rows = slice(start, start + step)
        block = np.column_stack([moments.columns(slice(None), rows), moments.z[rows]])
        block *= np.sqrt(moments.shares[rows])[:, None]
        triangle = np.asarray(np.linalg.qr(np.vstack([triangle, block]), mode="r"))
    coef = np.linalg.lstsq(triangle[:, :p], triangle[:, p], rcond=RANK_TOLERANCE)[0] * moments.varies
    residual = triangle[:, p] - triangle[:, :p] @ coef
    return coef, float(residual @ residual)
