"""Other published estimators of a single index. All need n > p + 1, and treat a factor's indicators one by one."""

from collections.abc import Sequence
from typing import Any, Self

from numpy.typing import ArrayLike

from rankdex.core.fits import Fit
from rankdex.core.rivals.mave import mave
from rankdex.core.rivals.separated_cv import separated_cv
from rankdex.core.rivals.sir import sir
from rankdex.core.rivals.sparse_mave import sparse_mave
from rankdex.estimators.base import IndexEstimator


class SIR(IndexEstimator):
    """Sliced inverse regression (Li 1991). It misses a link that is symmetric about the index's centre.

    `slices` is a number of slices of about equal size, or a list of their inclusive upper limits. After `fit`:
    `coef_` (in X's units, of length 1), `eigenvalues_` (largest first) and `slice_sizes_`.
    """

    def __init__(self, slices: int | Sequence[float] = 5) -> None:
        self.slices = slices

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        fit = sir(self._problem(X, y), self.slices)
        self._adopt(fit.coef)
        self.eigenvalues_ = fit.eigenvalues
        self.slice_sizes_ = fit.slice_sizes
        return self


class _Iterative(IndexEstimator):
    def _finish(self, fit: Fit) -> Self:
        self._adopt(fit.coef)
        self.converged_ = fit.converged
        return self


class MAVE(_Iterative):
    """Refined minimum average variance estimation (Xia, Tong, Li and Zhu 2002). It selects nothing out.

    After `fit`: `coef_` (in X's units, of length 1) and `converged_`.
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        return self._finish(mave(self._problem(X, y)))


class SparseMAVE(_Iterative):
    """MAVE with columns chosen along a lasso path, after Wang and Yin (2008). It selects at least one column.

    `keep` names columns that stay in. After `fit`: `coef_` (in X's units, of length 1), `support_` and `converged_`.
    """

    def __init__(self, keep: Any = None) -> None:
        self.keep = keep

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        return self._finish(sparse_mave(self._problem(X, y)))


class SeparatedCV(_Iterative):
    """MAVE with columns dropped by separated cross-validation, after Kong and Xia (2007). It selects at least one.

    `keep` names columns that stay in. After `fit`: `coef_` (in X's units, of length 1), `support_` and `converged_`.
    """

    def __init__(self, keep: Any = None) -> None:
        self.keep = keep

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        return self._finish(separated_cv(self._problem(X, y)))
