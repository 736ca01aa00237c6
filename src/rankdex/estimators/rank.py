"""The two rank estimators of Zhu and Zhu (2010), and the lasso path of any response."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from rankdex.core.l1.path import Path, lasso_path
from rankdex.core.moments import Moments
from rankdex.core.problem import Floats, Ints
from rankdex.core.rank_l1 import rank_l1
from rankdex.core.rank_ols import rank_ols
from rankdex.estimators.base import IndexEstimator


class RankOLS(IndexEstimator):
    """β_n0: least squares of the centred F_n(y) on X. It needs n > p + 1, and selects nothing out.

    `ties` is "average" (mid-ranks) or "max". After `fit`: `coef_` (in X's units, of length 1), `standardized_coef_`
    (the fit itself, for columns of unit sd) and `r2_`.
    """

    _method_refuses_gaps = True

    def __init__(self, ties: str = "average") -> None:
        self.ties = ties

    def fit(self, X: ArrayLike, y: ArrayLike, censored: ArrayLike | None = None) -> Self:
        fit = rank_ols(self._problem(X, y, censored=censored), self.ties)
        self._adopt(fit.coef)
        self.standardized_coef_ = fit.standardized_coef
        self.r2_ = fit.r2
        return self


class RankL1(IndexEstimator):
    """β_n: minimise ‖β‖₁ subject to ‖F_n(y) − Xβ‖₂ ≤ C·‖F_n(y) − Xβ_n0‖₂, on standardised columns.

    `c` is "auto" (an extended BIC chooses) or, where n > p + 1, a number of at least 1. `keep` names columns that are
    left out of the norm. `solver` is "homotopy" (exact) or "cvxpy" (a slow reference).

    After `fit`: `coef_` (in X's units, of length 1 or all zero), `standardized_coef_` (the solution itself), `c_`
    (None when p ≥ n − 1) and `ties_` (pairs of a selected column and a copy of it that would do as well).
    """

    _method_refuses_gaps = True

    def __init__(
        self, c: float | str = "auto", ties: str = "average", keep: Any = None, solver: str = "homotopy"
    ) -> None:
        self.c = c
        self.ties = ties
        self.keep = keep
        self.solver = solver

    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None, censored: ArrayLike | None = None
    ) -> Self:
        fit = rank_l1(self._problem(X, y, sample_weight, censored), self.c, self.ties, self.solver)
        self._adopt(fit.coef)
        self.standardized_coef_ = fit.standardized_coef
        self.c_ = fit.c
        self.ties_ = fit.ties
        return self


@dataclass(frozen=True)
class LassoPath:
    """Every knot of min ½·mean((y − a − X̃β)²) + λ‖β‖₁, with X̃ the standardised columns. Between knots β is linear."""

    _path: Path
    _reader: IndexEstimator
    _means: Floats
    _sds: Floats
    _y_mean: float

    @property
    def penalties(self) -> Floats:
        """λ at each knot, falling to 0."""
        return self._path.penalties

    @property
    def mean_squared_residuals(self) -> Floats:
        return self._path.rss

    @property
    def names(self) -> list[str]:
        return self._reader.column_names_

    @property
    def entry_order(self) -> Ints:
        """The columns that are ever in use, as they first enter."""
        return self._path.columns

    @cached_property
    def standardized_coef(self) -> Floats:
        """β, with one row for each knot."""
        coef = np.zeros((len(self.penalties), self._path.width))
        coef[:, self._path.columns] = self._path.coefs
        return coef

    @cached_property
    def coef(self) -> Floats:
        """The same in the columns' own units."""
        return self.standardized_coef / self._sds

    @property
    def intercept(self) -> Floats:
        return self._y_mean - self.coef @ self._means

    @cached_property
    def events(self) -> list[tuple[int, str, str]]:
        """(knot, column name, "enters" or "leaves"), in order. Columns that tie share a knot."""
        signs, names = np.sign(self._path.coefs), self.names
        changed = signs[:-1] != signs[1:]
        events = [
            (int(knot) + offset, names[self._path.columns[place]], what)
            for what, offset, side in (("leaves", 1, signs[:-1]), ("enters", 0, signs[1:]))
            for knot, place in np.argwhere(changed & (side != 0))
        ]
        return sorted(events, key=lambda event: event[0])

    def __repr__(self) -> str:
        return f"LassoPath({len(self.penalties)} knots, {self._path.width} columns)"


def l1_path(X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None, keep: Any = None) -> LassoPath:
    """The exact lasso path of y as it is given. Pass `scipy.stats.rankdata(y) / len(y)` for `RankL1`'s path."""
    reader = RankL1(keep=keep)
    problem = reader._problem(X, y, sample_weight)
    moments = Moments(problem.x, problem.y, problem.weights)
    return LassoPath(lasso_path(moments, problem.keep), reader, moments.means, moments.sds, moments.z_mean)
