"""The recommended method as a scikit-learn regressor."""

from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from rankdex.core.problem import Floats, Mask
from rankdex.core.vector_index.fit import fit_index
from rankdex.estimators.base import IndexEstimator


class SparseIndex(RegressorMixin, IndexEstimator):
    """The few columns whose weighted sum drives y, through any link and under any noise. It needs no settings.

    Parameters
    ----------
    keep : columns that must be in the index, by name, position or mask.
    groups : a label for each column; columns with one label are selected together.

    Attributes
    ----------
    coef_ : weights in the columns' own units, of length 1, or all zero when nothing is selected.
    standardized_coef_ : weights for columns of unit sd, scaled by the strength of the relation.
    shape_ : "rising", "curved", "spread" or "none".
    model_ : the whole `IndexModel`, which `to_dict` turns into JSON.
    """

    _method_refuses_gaps = True

    def __init__(self, keep: Any = None, groups: ArrayLike | None = None) -> None:
        self.keep = keep
        self.groups = groups

    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None, censored: ArrayLike | None = None
    ) -> Self:
        """`sample_weight` holds frequencies. `censored` marks the rows whose true response lies above y."""
        self.model_ = fit_index(self._problem(X, y, sample_weight, censored))
        self._adopt(self.model_.coef)
        self.standardized_coef_ = self.model_.standardized_coef
        self.shape_ = self.model_.shape
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """The conditional median of y, or the probability of the higher value when y has only two."""
        x = self._matrix(X)
        return self.model_.predict(x)

    def predict_interval(self, X: ArrayLike, level: float = 0.9) -> Floats:
        """(n, 2): for each row, the central range that holds y with probability `level`."""
        x = self._matrix(X)
        return self.model_.interval(x, level)

    def outside(self, X: ArrayLike) -> Mask:
        """Rows beyond the fitted range, where a prediction is an extrapolation."""
        x = self._matrix(X)
        return self.model_.outside(x)
