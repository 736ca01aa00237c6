"""Checks of what `fit` takes beside X: the response, the weights, the censoring marks and the forced columns."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_array, column_or_1d

from rankdex.core.errors import InputError, suggestion
from rankdex.core.problem import Floats, Mask

LEAST_ROWS = 3


def ordered_labels(y: Any) -> list[Any] | None:
    """From low to high, the categories of an ordered pandas Categorical or of a polars Enum."""
    dtype: Any = getattr(y, "dtype", None)
    return list(dtype.categories) if getattr(dtype, "ordered", False) or type(dtype).__name__ == "Enum" else None


def response_values(y: Any, labels: list[Any] | None) -> Floats:
    """Finite numbers. With `labels`, each value's position among them."""
    if labels is not None:
        positions = {label: position for position, label in enumerate(labels)}
        y = np.array([positions.get(label, np.nan) for label in y], dtype=np.float64)
    elif not (type(y) is np.ndarray and y.dtype == np.float64 and y.ndim == 1):
        gaps = np.ma.getmask(y) if np.ma.isMaskedArray(y) else False
        y = column_or_1d(y, warn=True)
        gaps = np.ravel(gaps) | (np.isnat(y) if y.dtype.kind in "mM" else False)
        try:
            y = np.where(gaps, np.nan, y.astype(np.float64))
        except (TypeError, ValueError):
            raise InputError("y must be numbers, booleans or an ordered Categorical: words have no order.") from None
    if not np.isfinite(y).all():
        raise InputError("y contains NaN, infinity or another kind of gap. Leave those rows out.")
    return y


def per_row(values: NDArray[Any], rows: int, name: str) -> NDArray[Any]:
    if values.shape != (rows,):
        raise InputError(f"{name} must have one value for each of the {rows} rows of X, but has shape {values.shape}.")
    return values


def frequencies(sample_weight: ArrayLike, rows: int) -> Floats:
    weights = check_array(unmasked(sample_weight), ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if (per_row(weights, rows, "sample_weight") < 0).any() or not weights.any():
        raise InputError("sample_weight holds frequencies: no weight may be negative, and not all may be zero.")
    return weights


def censoring_marks(censored: ArrayLike, rows: int) -> Mask:
    marks = per_row(np.asarray(unmasked(censored)), rows, "censored")
    if not np.isin(marks, (0, 1)).all():
        raise InputError("censored must be true or 1 where the response lies above y, and false or 0 elsewhere.")
    return marks.astype(bool)


def unmasked(values: Any) -> Any:
    """With NaN for the masked entries of a masked array."""
    return np.ma.filled(values.astype(np.float64), np.nan) if isinstance(values, np.ma.MaskedArray) else values


def require_variation(y: Floats, weights: Floats | None) -> None:
    if weights is not None and weights.sum() < LEAST_ROWS <= len(y):
        raise InputError(
            f"sample_weight holds frequencies, and these add up to only {weights.sum():g} rows. "
            "Scale them to add up to the number of observations."
        )
    if len(y) < LEAST_ROWS and (weights is None or weights.sum() < LEAST_ROWS):
        raise InputError(f"A fit needs at least {LEAST_ROWS} rows, and got n_samples = {len(y)}.")
    if y.min() == y.max():
        raise InputError("y is constant (one class), so there is nothing to explain.")


def kept_columns(keep: Any, names: list[str]) -> Mask:
    """`keep` may be a name, a position, a list of those, or a mask."""
    wanted = list(keep) if isinstance(keep, Iterable) and not isinstance(keep, str) else [keep]
    if wanted and all(isinstance(entry, bool | np.bool_) for entry in wanted):
        if len(wanted) != len(names):
            raise InputError(f"As a mask, keep must have one entry for each of the {len(names)} columns of X.")
        return np.array(wanted)
    return np.isin(np.arange(len(names)), [_position(entry, names) for entry in wanted])


def _position(entry: Any, names: list[str]) -> int:
    if isinstance(entry, str):
        if entry not in names:
            raise InputError(f"keep names {entry!r}, which is not a column of X.{suggestion(entry, names)}")
        return names.index(entry)
    if not isinstance(entry, Integral) or not -len(names) <= int(entry) < len(names):
        raise InputError(f"keep takes column names, or positions from 0 to {len(names) - 1}, not {entry!r}.")
    return int(entry) % len(names)
