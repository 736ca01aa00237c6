"""The recommended method as a scikit-learn regressor."""

from numbers import Integral
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from rankdex.core.errors import InputError
from rankdex.core.index.fit import fit_index
from rankdex.core.index.options import ModelOptions
from rankdex.core.problem import Floats, Mask
from rankdex.core.wording import joined
from rankdex.estimators.base import IndexEstimator
from rankdex.estimators.inputs import response_values

if TYPE_CHECKING:
    from pandas import DataFrame

_CHOICES = {"terms": ("pairs", "curves", "lines"), "link": ("auto", "rising")}


class SparseIndex(RegressorMixin, IndexEstimator):
    """The few columns whose sum of terms drives y, through any link and under any noise. It needs no settings.

    Parameters
    ----------
    keep : columns that must be in the index, by name, position or mask.
    groups : a label for each column; columns with one label are selected together.
    terms : the richest kind of term in the index: "pairs", "curves", or "lines" for the index X·`coef_`.
    link : "auto", or "rising" for a response that may only rise with the index.
    max_columns : at most so many of X's columns are selected.

    Attributes
    ----------
    coef_ : weights in the columns' own units, of length 1, or all zero when nothing is selected. A column that acts
        through a curve or a pair has its average slope.
    standardized_coef_ : weights for columns of unit sd, scaled by the strength of the relation.
    curved_ : the names of the columns that act through a curve.
    pairs_ : the two names of each pair of columns that act together.
    shape_ : "rising", "curved", "spread" or "none".
    model_ : the whole `IndexModel`.
    """

    def __init__(
        self,
        keep: Any = None,
        groups: ArrayLike | None = None,
        terms: Literal["pairs", "curves", "lines"] = "pairs",
        link: Literal["auto", "rising"] = "auto",
        max_columns: int | None = None,
    ) -> None:
        self.keep = keep
        self.groups = groups
        self.terms = terms
        self.link = link
        self.max_columns = max_columns

    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None, censored: ArrayLike | None = None
    ) -> Self:
        """`sample_weight` holds frequencies. `censored` marks the rows whose true response lies above y."""
        options = self._options()
        self.model_ = fit_index(self._coded_problem(X, y, sample_weight, censored), options)
        self._entries = self.model_.sources
        self.coef_ = self.model_.coef
        chosen = np.zeros(self.n_features_in_, dtype=bool)
        chosen[self.model_.selected] = True
        self.support_ = chosen[self._entries]  # an average slope can be exactly 0
        self.standardized_coef_ = self.model_.standardized_coef
        self.shape_ = self.model_.shape
        return self

    @property
    def curved_(self) -> list[str]:
        curved, names = self.model_.curved, self._coded_names()
        return [names[column] for column in sorted(set(curved))]

    @property
    def pairs_(self) -> list[tuple[str, str]]:
        pairs, names = self.model_.pairs, self._coded_names()
        return [(names[first], names[second]) for first, second in pairs]

    def transform(self, X: ArrayLike) -> Floats:
        """The index, as one column. With only lines in the model it is X·`coef_`."""
        x, _ = self._new_rows(X)
        return self.model_.index(x)[:, None]

    def contributions(self, X: ArrayLike) -> "DataFrame":
        """Each term's part of the index, under a name such as "age", "age (gap)" or "age × dose"."""
        from pandas import DataFrame

        x, _ = self._new_rows(X)
        names, parts = self._coded_names(), dict[str, Floats]()
        for term in self.model_.terms:
            name = " × ".join(names[column] for column in term.columns)
            if term.form not in ("line", "curve", "levels", "pair"):
                name += f" ({term.form})"
            parts[name] = parts.get(name, 0.0) + term.contribution(x)
        return DataFrame(parts, index=X.index if isinstance(X, DataFrame) else range(len(x)))

    def predict(self, X: ArrayLike) -> Floats:
        """The conditional median of y, or the probability of the higher value when y has only two."""
        x, _ = self._new_rows(X)
        return self.model_.predict(x)

    def predict_mean(self, X: ArrayLike) -> Floats:
        """The conditional mean of y, which unlike the median adds up over rows."""
        x, _ = self._new_rows(X)
        return self.model_.predict_mean(x)

    def predict_interval(self, X: ArrayLike, level: float = 0.9) -> Floats:
        """(n, 2): for each row, the central range that holds y with probability `level`."""
        x, _ = self._new_rows(X)
        return self.model_.interval(x, level)

    def outside(self, X: ArrayLike) -> Mask:
        """Rows beyond the fitted range, or with a level or a gap that the fit never saw."""
        x, unseen = self._new_rows(X)
        return self.model_.outside(x) | unseen

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """R² of `predict`. Two values of y count as 0 and 1, and ordered categories as 0, 1, 2, …"""
        from sklearn.metrics import r2_score

        predicted, values = self.predict(X), response_values(y, self._labels)
        if self.model_.outcomes is not None:
            low, high = self.model_.outcomes
            values = (values - low) / (high - low)
        return float(r2_score(values, predicted, sample_weight=sample_weight))

    def _fills_gaps(self) -> bool:
        return True

    def _coded_names(self) -> list[str]:
        return self._input_names() if self._coding is None else self._coding.schema.column_names

    def _options(self) -> ModelOptions:
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) not in choices:
                raise InputError(f"{name} must be {joined(list(map(repr, choices)), 'or')}, not {value!r}.")
        most = self.max_columns
        if most is not None and not (isinstance(most, Integral) and most >= 1):
            raise InputError(f"max_columns must be a whole number of at least 1, or None, not {most!r}.")
        return ModelOptions(self.terms, self.link, most)
