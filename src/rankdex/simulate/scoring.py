"""How well a fitted direction recovers the true one."""

import numpy as np

from rankdex.core.problem import Floats, Mask


def index_correlation(x: Floats, beta: Floats, coef: Floats) -> float:
    """|Corr(βᵀx, β̂ᵀx)| over the rows of x; 0 for an empty selection."""
    return correlation(x @ beta, x @ coef)


def correlation(true: Floats, fitted: Floats) -> float:
    """Without its sign; 0 if either is constant."""
    true, fitted = true - true.mean(), fitted - fitted.mean()
    lengths = np.linalg.norm(true) * np.linalg.norm(fitted)
    return min(float(abs(true @ fitted) / lengths), 1.0) if lengths else 0.0


def selection_rates(beta: Floats, selected: Mask) -> dict[str, float]:
    """The shares of the true columns (`tpr`) and of the idle ones (`fpr`) that are selected, where there are any."""
    kinds = {"tpr": beta != 0, "fpr": beta == 0}
    return {
        name: np.count_nonzero(selected & kind) / np.count_nonzero(kind) for name, kind in kinds.items() if kind.any()
    }


def recovery(x: Floats, beta: Floats, coef: Floats) -> dict[str, float]:
    """`corr`, `error` (1 − corr), `tpr`, `fpr`, `exact` and `empty`. With no true column there is no `corr`."""
    scores = selection_rates(beta, coef != 0) | {"empty": float(not coef.any())}
    scores["exact"] = float(np.array_equal(beta != 0, coef != 0))
    if not beta.any():
        return scores
    corr = index_correlation(x, beta, coef)
    return {"corr": corr, "error": 1 - corr, **scores}
