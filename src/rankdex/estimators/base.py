"""What the estimators share: checked input on the way in, and `coef_`, `support_` and `transform` on the way out."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags, assert_all_finite
from sklearn.utils.validation import check_is_fitted, validate_data

from rankdex.core.errors import InputError
from rankdex.core.linear_view import LinearView
from rankdex.core.problem import Floats, Ints, Mask, Problem
from rankdex.estimators import inputs

if TYPE_CHECKING:
    from rankdex.estimators.frames import FrameCoding


class IndexEstimator(TransformerMixin, BaseEstimator):
    """A subclass's `fit` gets a `Problem` from `_problem`, runs a method on it and hands the weights to `_adopt`.

    In a DataFrame, a text column is a factor and may have gaps, as may a number. `coef_` and `support_` then follow
    `column_names_`, and `selected_` names the DataFrame's own columns. New rows are matched by column name. The
    parameters `keep` and `groups` are honoured where the subclass has them.
    """

    _method_refuses_gaps = False  # set where the method's own pass over x finds NaN, to save a second pass
    _coding: "FrameCoding | None"
    _view: LinearView | None

    def transform(self, X: ArrayLike) -> Floats:
        """The index X·`coef_`, as one column."""
        return (self._matrix(X) @ self.coef_)[:, None]

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        check_is_fitted(self, "coef_")
        return np.array(["index"], dtype=object)

    @property
    def column_names_(self) -> list[str]:
        """A name for each entry of `coef_`."""
        if self._coding is None:
            return self._input_names()
        schema = self._coding.schema
        return schema.names if self._view is None else schema.linear_names(self._view)

    @property
    def selected_(self) -> list[str]:
        """The names of X's columns that have a weight."""
        names = self._input_names()
        return [names[position] for position in np.unique(self._sources()[self.support_])]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def _problem(
        self, X: Any, y: Any, sample_weight: ArrayLike | None = None, censored: ArrayLike | None = None
    ) -> Problem:
        """For a linear method: finite, with factors as indicators."""
        problem = self._coded_problem(X, y, sample_weight, censored)
        if self._coding is None and not np.ma.isMaskedArray(X):
            return problem
        self._view = LinearView.of(problem)
        self._entries = self._view.sources
        return self._view.problem(problem)

    def _coded_problem(self, X: Any, y: Any, sample_weight: ArrayLike | None, censored: ArrayLike | None) -> Problem:
        """Check the input and remember its columns. Rows of weight 0 are left out."""
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        self._coding = self._view = None
        framed, masked = _is_frame(X), isinstance(X, np.ma.MaskedArray)
        if framed:
            validate_data(self, X, skip_check_array=True)
        elif _is_matrix(X):
            self.n_features_in_ = X.shape[1]
            self.__dict__.pop("feature_names_in_", None)
        else:
            finite = "allow-nan" if masked else False
            X = validate_data(self, inputs.unmasked(X), dtype=np.float64, ensure_all_finite=finite)
        self._labels = inputs.ordered_labels(y)
        y = inputs.per_row(inputs.response_values(y, self._labels), len(X), "y")
        weights = None if sample_weight is None else inputs.frequencies(sample_weight, len(X))
        marks = None if censored is None else inputs.censoring_marks(censored, len(X))
        used = None
        if weights is not None and not weights.all():
            used = weights > 0
            y, weights, marks = y[used], weights[used], None if marks is None else marks[used]
        inputs.require_variation(y, weights)

        if framed:
            return self._frame_problem(X, used, y, weights, marks)
        X = X if used is None else X[used]
        if not (masked or self._method_refuses_gaps or np.isfinite(X.sum())):
            assert_all_finite(X, input_name="X")
        self._entries = np.arange(X.shape[1])  # for each entry of `coef_`, its column of the problem's x
        return Problem.of(X, y, self._groups(), self._keep(), weights, marks)

    def _frame_problem(
        self, frame: Any, used: Mask | None, y: Floats, weights: Floats | None, censored: Mask | None
    ) -> Problem:
        # Imported here because PyArrow is slow to load, and an array does not need it.
        from rankdex.estimators.frames import FrameCoding
        from rankdex.tables.observations import Observations

        if not self.n_features_in_:
            raise InputError("X has no columns.")
        self._coding, x = FrameCoding.fit(frame, self._input_names(), used, Observations(y, weights))
        schema, positions, groups, keep = self._coding.schema, self._coding.positions, self._groups(), self._keep()
        if keep is not None and (useless := np.setdiff1d(np.flatnonzero(keep), positions)).size:
            name = self._input_names()[useless[0]]
            raise InputError(f"keep names {name!r}, which is text with one level, or with no level that repeats.")
        groups, keep = None if groups is None else groups[positions], None if keep is None else keep[positions]
        return replace(Problem.of(x, y, groups, keep, weights, censored), levels=schema.levels, dates=schema.dates)

    def _adopt(self, coef: Floats) -> None:
        self.coef_ = coef
        self.support_ = coef != 0

    def _matrix(self, X: Any) -> Floats:
        """New rows in the columns of `coef_`, for a linear method."""
        x, _ = self._new_rows(X)
        return x if self._view is None else self._view.matrix(x)

    def _new_rows(self, X: Any) -> tuple[Floats, Mask]:
        """New rows in the columns of the coded problem, and those with a level or a gap that the fit never saw.

        A DataFrame needs only the selected columns, in any order.
        """
        check_is_fitted(self, "coef_")
        if self._coding is not None and _is_frame(X):
            rows = self._coding.apply(X, np.unique(self._entries[self.support_]).tolist())
            return rows.x, rows.any_unseen
        if self._coding is not None and self.column_names_ != self._input_names():
            raise InputError(f"{type(self).__name__} was fitted on text columns, so X must be a DataFrame.")
        finite = "allow-nan" if isinstance(X, np.ma.MaskedArray) and self._fills_gaps() else True
        x = validate_data(self, inputs.unmasked(X), dtype=np.float64, reset=False, ensure_all_finite=finite)
        return x, np.zeros(len(x), dtype=bool)

    def _fills_gaps(self) -> bool:
        return self._view is not None

    def _input_names(self) -> list[str]:
        if hasattr(self, "feature_names_in_"):
            return list(self.feature_names_in_)
        return [f"x{position}" for position in range(self.n_features_in_)]

    def _sources(self) -> Ints:
        """For each entry of `coef_`, the position of the column of X that it comes from."""
        return self._entries if self._coding is None else self._coding.positions[self._entries]

    def _groups(self) -> Ints | None:
        labels = getattr(self, "groups", None)
        if labels is None:
            return None
        if np.shape(labels) != (self.n_features_in_,):
            raise InputError(f"groups must hold one label for each of the {self.n_features_in_} columns of X.")
        numbers: dict[Any, int] = {}
        return np.array([numbers.setdefault(label, len(numbers)) for label in labels])

    def _keep(self) -> Mask | None:
        keep = getattr(self, "keep", None)
        return None if keep is None else inputs.kept_columns(keep, self._input_names())


def _is_frame(X: Any) -> bool:
    return hasattr(X, "columns") and hasattr(type(X), "dtypes")


def _is_matrix(X: Any) -> bool:
    """Whether X needs no conversion. On a small table scikit-learn's checks take longer than the fit."""
    return type(X) is np.ndarray and X.dtype == np.float64 and X.ndim == 2 and X.size > 0
