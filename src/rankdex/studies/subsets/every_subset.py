"""Every non-empty subset of many small tables at once, from the paper's T and B.

The study needs Δ and Δ* of all subsets, where a search gives only the best.
"""

from collections import defaultdict

import numpy as np

from rankdex.core.problem import Floats, Ints, Mask
from rankdex.core.subsets.formulas import RssCriterion, delta_star

RULES = ("delta", "oracle_delta", "cp", "sp", "press", "bic", "full")


def all_subsets(t: int) -> Mask:
    """The full set is the last."""
    return (np.arange(1, 2**t)[:, None] >> np.arange(t)) % 2 == 1


def tabulate(x: Floats, y: Floats, beta: Floats, sigmas: Floats) -> dict[str, Floats]:
    """Each criterion, and each squared error with its value by Theorem 1, as (draw, σ, subset)."""
    n, t = x.shape[1:]
    gram, cross = x.mT @ x, x.mT @ y
    inverse = np.linalg.inv(gram)
    full = inverse @ cross
    variance = _squares(y - x @ full) / (n - t)
    found = defaultdict(list)
    for kept in all_subsets(t):
        p, r = np.flatnonzero(kept), np.flatnonzero(~kept)
        d_inverse = np.linalg.inv(gram[:, p[:, None], p])
        transfer = d_inverse @ gram[:, p[:, None], r]  # T; B⁻¹ is the removed columns' block of (XᵀX)⁻¹
        s = np.einsum("dij,dij->d", transfer @ inverse[:, r[:, None], r], transfer)[:, None]
        bias, trace = _squares(transfer @ beta[r, None]), np.einsum("dii->d", d_inverse)[:, None]
        coef, x_kept = d_inverse @ cross[:, p], x[:, :, p]
        residuals = y - x_kept @ coef
        leverage = np.einsum("dik,dik->di", x_kept @ d_inverse, x_kept)
        error = _squares(coef - beta[p, None])
        for name, value in {
            "delta": delta_star(variance * s, _squares(transfer @ full[:, r])),
            "oracle_delta": sigmas**2 * s - bias,
            "rss": _squares(residuals),
            "press": _squares(residuals / (1 - leverage[..., None])),
            "kept_error": error,
            "whole_error": error + beta[r] @ beta[r],
            "full_fit_error": _squares(full[:, p] - beta[p, None]),
            "kept_theory": sigmas**2 * trace + bias,
            "full_fit_theory": sigmas**2 * (trace + s),
        }.items():
            found[name].append(value)
    table = {name: np.stack(values, axis=-1) for name, values in found.items()}
    for name in ("cp", "sp", "bic"):
        criterion = RssCriterion(name, n, False, variance[..., None], total=np.nan)
        table[name] = criterion.value(table["rss"], all_subsets(t).sum(axis=1))
    return table


def choices(table: dict[str, Floats], rule: str) -> Ints:
    """The number of the subset that a rule picks, as (draw, σ)."""
    if rule == "full":
        return np.full(table["rss"].shape[:-1], table["rss"].shape[-1] - 1)
    return table[rule].argmax(axis=-1) if rule.endswith("delta") else table[rule].argmin(axis=-1)


def _squares(columns: Floats) -> Floats:
    return np.einsum("dij,dij->dj", columns, columns)
