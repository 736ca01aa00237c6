"""What the estimators share: checked input on the way in, and `coef_`, `support_` and `transform` on the way out."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags, assert_all_finite
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from rankdex.core.errors import InputError, suggestion
from rankdex.core.problem import Floats, Ints, Mask, Problem

LEAST_ROWS = 3


class IndexEstimator(TransformerMixin, BaseEstimator):
    """A subclass's `fit` gets a `Problem` from `_problem`, runs a method on it and hands the weights to `_adopt`.

    In a DataFrame, a text column becomes a group of indicators and a gap becomes its column's median. `coef_` and
    `support_` then follow `column_names_`, and `selected_` names the DataFrame's own columns. New rows are matched by
    column name. The parameters `keep` and `groups` are honoured where the subclass has them.
    """

    _method_refuses_gaps = False  # set where the method's own pass over x finds NaN, to save a second pass

    def transform(self, X: ArrayLike) -> Floats:
        """The index X·`coef_`, as one column."""
        return (self._matrix(X) @ self.coef_)[:, None]

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        check_is_fitted(self, "coef_")
        return np.array(["index"], dtype=object)

    @property
    def column_names_(self) -> list[str]:
        """A name for each entry of `coef_`."""
        return self._input_names() if self._encoding is None else self._encoding.names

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
        """Check the input and remember its columns. Rows of weight 0 are left out."""
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        encode = _is_frame(X) and not _is_plain(X)
        self._encoding: Any = None
        if encode:
            validate_data(self, X, skip_check_array=True)
        elif _is_matrix(X):
            self.n_features_in_ = X.shape[1]
            self.__dict__.pop("feature_names_in_", None)
        else:
            X = validate_data(self, X, dtype=np.float64, ensure_all_finite=False)
        y = _per_row(_response(y), len(X), "y")
        weights = None if sample_weight is None else _weights(sample_weight, len(X))
        marks = None if censored is None else _marks(censored, len(X))
        if weights is not None and not weights.all():
            used = weights > 0
            X, y, weights, marks = X[used], y[used], weights[used], None if marks is None else marks[used]
        _require_variation(y, weights)

        if encode:
            X = self._encode(X, y, weights)
        elif not self._method_refuses_gaps:
            assert_all_finite(X, input_name="X")
        return Problem.of(X, y, self._groups(), self._keep(), weights, marks)

    def _adopt(self, coef: Floats) -> None:
        self.coef_ = coef
        self.support_ = coef != 0

    def _matrix(self, X: Any) -> Floats:
        """New rows in the columns of `coef_`. A DataFrame needs only the selected columns, in any order."""
        check_is_fitted(self, "coef_")
        if not _is_frame(X):
            if self._encoding is not None and self.column_names_ != self._input_names():
                raise InputError(f"{type(self).__name__} was fitted on text columns, so X must be a DataFrame.")
        elif self._encoding is not None:
            from rankdex.tables.frames import from_frame

            needed = self.selected_
            named = X if hasattr(self, "feature_names_in_") else X.set_axis(self._input_names(), axis=1)
            return self._encoding.apply(from_frame(named.loc[:, named.columns.isin(needed)]), needed)
        elif hasattr(self, "feature_names_in_") and list(X.columns) != self._input_names():
            for name in self.selected_:
                if name not in X.columns:
                    raise InputError(f"X lacks the column {name!r}.{suggestion(name, map(str, X.columns))}")
            X = X[self.selected_].reindex(columns=self.feature_names_in_, fill_value=0.0)
        return validate_data(self, X, dtype=np.float64, reset=False)

    def _encode(self, frame: Any, y: Floats, weights: Floats | None) -> Floats:
        # Imported here because pandas and PyArrow are slow to load, and an array needs neither.
        from rankdex.tables.encoding import Encoding
        from rankdex.tables.frames import from_frame

        table = from_frame(frame.set_axis(self._input_names(), axis=1))
        self._encoding = Encoding.fit(table, y, weights)
        if not self._encoding.names:
            raise InputError("X has no usable column: each is text with one level, or with no level that repeats.")
        return self._encoding.apply(table)

    def _input_names(self) -> list[str]:
        if hasattr(self, "feature_names_in_"):
            return list(self.feature_names_in_)
        return [f"x{position}" for position in range(self.n_features_in_)]

    def _sources(self) -> Ints:
        """For each entry of `coef_`, the position of the column of X that it comes from."""
        return np.arange(self.n_features_in_) if self._encoding is None else self._encoding.groups

    def _groups(self) -> NDArray[Any] | None:
        labels = getattr(self, "groups", None)
        if labels is None:
            return None if self._encoding is None else self._sources()
        if np.shape(labels) != (self.n_features_in_,):
            raise InputError(f"groups must hold one label for each of the {self.n_features_in_} columns of X.")
        numbers: dict[Any, int] = {}
        return np.array([numbers.setdefault(label, len(numbers)) for label in labels])[self._sources()]

    def _keep(self) -> Mask | None:
        """`keep` may be a name, a position, a list of those, or a mask."""
        keep = getattr(self, "keep", None)
        if keep is None:
            return None
        names = self._input_names()
        wanted = list(keep) if isinstance(keep, Iterable) and not isinstance(keep, str) else [keep]
        if wanted and all(isinstance(entry, bool | np.bool_) for entry in wanted):
            if len(wanted) != len(names):
                raise InputError(f"As a mask, keep must have one entry for each of the {len(names)} columns of X.")
            return np.array(wanted)[self._sources()]
        return np.isin(self._sources(), [_position(entry, names) for entry in wanted])


def _is_frame(X: Any) -> bool:
    return hasattr(X, "iloc") and X.ndim == 2


def _is_plain(frame: Any) -> bool:
    return all(dtype.kind in "biufc" for dtype in frame.dtypes) and not frame.isna().to_numpy().any()


def _is_matrix(X: Any) -> bool:
    """Whether X needs no conversion. On a small table scikit-learn's checks take longer than the fit."""
    return type(X) is np.ndarray and X.dtype == np.float64 and X.ndim == 2 and X.size > 0


def _position(entry: Any, names: list[str]) -> int:
    if isinstance(entry, str):
        if entry not in names:
            raise InputError(f"keep names {entry!r}, which is not a column of X.{suggestion(entry, names)}")
        return names.index(entry)
    if not isinstance(entry, Integral) or not -len(names) <= int(entry) < len(names):
        raise InputError(f"keep takes column names, or positions from 0 to {len(names) - 1}, not {entry!r}.")
    return int(entry) % len(names)


def _response(y: Any) -> Floats:
    if getattr(getattr(y, "dtype", None), "ordered", False):  # an ordered pandas Categorical
        codes = np.asarray(getattr(y, "cat", y).codes)
        y = np.where(codes < 0, np.nan, codes)
    if not (type(y) is np.ndarray and y.dtype == np.float64 and y.ndim == 1):
        y = column_or_1d(y, warn=True)
        try:
            y = y.astype(np.float64)
        except (TypeError, ValueError):
            raise InputError("y must be numbers, booleans or an ordered Categorical: words have no order.") from None
    if not np.isfinite(y).all():
        raise InputError("y contains NaN or infinity. Leave those rows out.")
    return y


def _per_row(values: NDArray[Any], rows: int, name: str) -> NDArray[Any]:
    if values.shape != (rows,):
        raise InputError(f"{name} must have one value for each of the {rows} rows of X, but has shape {values.shape}.")
    return values


def _weights(sample_weight: ArrayLike, rows: int) -> Floats:
    weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if (_per_row(weights, rows, "sample_weight") < 0).any() or not weights.any():
        raise InputError("sample_weight holds frequencies: no weight may be negative, and not all may be zero.")
    return weights


def _marks(censored: ArrayLike, rows: int) -> Mask:
    marks = _per_row(np.asarray(censored), rows, "censored")
    if not np.isin(marks, (0, 1)).all():
        raise InputError("censored must be true or 1 where the response lies above y, and false or 0 elsewhere.")
    return marks.astype(bool)


def _require_variation(y: Floats, weights: Floats | None) -> None:
    if weights is not None and weights.sum() < LEAST_ROWS <= len(y):
        raise InputError(
            f"sample_weight holds frequencies, and these add up to only {weights.sum():g} rows. "
            "Scale them to add up to the number of observations."
        )
    if len(y) < LEAST_ROWS and (weights is None or weights.sum() < LEAST_ROWS):
        raise InputError(f"A fit needs at least {LEAST_ROWS} rows, and got n_samples = {len(y)}.")
    if y.min() == y.max():
        raise InputError("y is constant (one class), so there is nothing to explain.")
