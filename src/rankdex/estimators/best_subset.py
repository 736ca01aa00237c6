"""`BestSubset`, the exact best linear model under one criterion."""

from typing import Any, NamedTuple, Self

import numba
import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_is_fitted

from rankdex.core.errors import InputError
from rankdex.core.problem import Floats
from rankdex.core.subsets.select import Subset, best_subsets
from rankdex.estimators.base import IndexEstimator
from rankdex.estimators.inputs import response_values


class RankedSubset(NamedTuple):
    columns: tuple[int, ...]  # positions in `coef_`
    value: float
    variables: tuple[str, ...]  # the names of X's columns


class BestSubset(RegressorMixin, IndexEstimator):
    """Least squares on the subset of columns that is best under a criterion, found by exact search.

    Parameters
    ----------
    criterion : "bic", "aic", "aicc", "cp", "sp", "press", "adj_r2", "delta" or "rss"
        "rss" finds the closest fit of every size, and `coef_` is then the full fit.
    top : how many subsets to rank.
    fit_intercept : whether the model has a constant.
    standardize : whether Δ* weighs coefficients per standard deviation. No other criterion depends on units.
    keep : columns that are in every subset, by name, by position or as a mask.
    groups : a label for each column. Columns with one label enter and leave together.
    max_candidates : with more columns (or groups) than this, only those that enter the ℓ1 path first are searched.
        None takes the criterion's default, and fewer on a table where that many would take long.
    threads : for the Δ* search. None takes every core that Numba may use.

    Attributes
    ----------
    coef_, intercept_ : the fit in the columns' own units, with exact zeros.
    criterion_ : the best subset's value.
    ranking_ : the `top` best as (columns, value, variables), the best first.
    best_by_size_ : with "rss", the best of each number of columns, in the same form.
    exact_ : whether every subset was covered.
    ties_ : the variables of other subsets that tie with the best.
    notes_ : sentences on screening, ties and exact fits.
    """

    def __init__(
        self,
        criterion: str = "bic",
        top: int = 1,
        fit_intercept: bool = True,
        standardize: bool = True,
        keep: Any = None,
        groups: ArrayLike | None = None,
        max_candidates: int | None = None,
        threads: int | None = None,
    ) -> None:
        self.criterion = criterion
        self.top = top
        self.fit_intercept = fit_intercept
        self.standardize = standardize
        self.keep = keep
        self.groups = groups
        self.max_candidates = max_candidates
        self.threads = threads

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """`sample_weight` holds frequencies: a weight of 2 is the row twice."""
        problem = self._problem(X, y, sample_weight)
        threads = numba.config.NUMBA_NUM_THREADS if self.threads is None else self.threads  # type: ignore[attr-defined]
        found = best_subsets(
            problem, [self.criterion], self.top, self.fit_intercept, self.standardize, self.max_candidates, threads
        )[self.criterion]
        if not found.ranking:
            raise InputError(found.notes[-1].message)

        coef = np.zeros(problem.x.shape[1])
        coef[found.columns] = found.coef
        self._adopt(coef)
        self.support_[found.columns] = True  # a kept column's weight can be exactly 0
        self.intercept_, self.criterion_, self.exact_ = found.intercept, found.ranking[0].value, found.exact
        names, sources = self._input_names(), self._sources()

        def variables(columns: Any) -> tuple[str, ...]:
            return tuple(names[source] for source in dict.fromkeys(sources[columns].tolist()))

        def ranked(subset: Subset) -> RankedSubset:
            return RankedSubset(tuple(subset.columns), subset.value, variables(subset.columns))

        self.notes_ = [note.naming(variables(np.isin(problem.groups, note.groups))) for note in found.notes]
        self.ranking_ = [ranked(subset) for subset in found.ranking]
        self.ties_ = [variables(np.isin(problem.groups, groups)) for groups in found.ties]
        self.__dict__.pop("best_by_size_", None)
        if self.criterion == "rss":
            self.best_by_size_ = {size: ranked(subsets[0]) for size, subsets in found.by_size.items() if size}
        return self

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """R² of `predict`. Ordered categories count as 0, 1, 2, …"""
        check_is_fitted(self, "coef_")
        return super().score(X, response_values(y, self._labels), sample_weight)

    def predict(self, X: ArrayLike) -> Floats:
        return self._matrix(X) @ self.coef_ + self.intercept_
