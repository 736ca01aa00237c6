"""A few rows that decide the answer: they make a column look important, or hide one that is.

Any borderline choice can be tipped by removing the right rows, so that alone is no warning. A cheap screen looks for
rows that carry most of a column's evidence or most of its variance, and a refit without them has the last word.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rankdex.core.problem import Floats, Ints
from rankdex.core.validation.findings import Finding
from rankdex.core.validation.pool import Pool
from rankdex.core.validation.resample import refit
from rankdex.core.validation.tangent import Tangent

MOST_ROWS = 5
REFITS = 2
LEAST_SHIFT = 2.5  # in standard errors


@dataclass(frozen=True)
class _Suspect:
    shift: float
    column: int
    rows: Ints
    extreme: bool


def few_rows(tangent: Tangent, pool: Pool) -> list[Finding]:
    """`tangent` and `pool` are of the whole table."""
    few = int(np.clip(tangent.problem.count // 20, 1, MOST_ROWS))
    suspects = sorted(_suspects(tangent, pool, few), key=lambda suspect: -suspect.shift)
    for suspect in suspects[:REFITS]:
        change = _change_without(tangent, pool, suspect)
        if change:
            figures = {"rows": sorted(pool.rows[suspect.rows].tolist()), "change": change, "extreme": suspect.extreme}
            return [Finding("few_rows", [int(tangent.problem.groups[suspect.column])], figures)]
    return []


def _suspects(tangent: Tangent, pool: Pool, few: int) -> Iterator[_Suspect]:
    plain, model, weights = tangent.plain, tangent.model, pool.weights
    slope, residual = tangent.slope[pool.rows], tangent.residual[pool.rows]
    x = tangent.problem.x
    reach = np.maximum(x.max(axis=0) - plain.means, plain.means - x.min(axis=0)) / plain.sds * plain.varies
    lopsided = (reach > 3) & (few * reach**2 > plain.count / 2)
    for column in np.flatnonzero(lopsided | (model.coef != 0)):
        values = plain.columns(np.array([column]))[pool.rows, 0]
        trials = []
        if lopsided[column]:
            rows = _leading(values**2, weights, few)
            rows = rows[np.abs(values[rows]) > 3]
            if weights[rows] @ values[rows] ** 2 > plain.count / 2:
                trials.append((rows, True))
        partial = residual + model.standardized_coef[column] * slope * values
        if model.coef[column] and not tangent.problem.keep[column]:
            trials.append((_leading(np.sign(model.coef[column]) * slope * values * partial, weights, few), False))
        for rows, extreme in trials:
            rest = weights.copy()
            rest[rows] = 0.0
            shift = _shift(_simple_fit(values, slope, partial, weights), _simple_fit(values, slope, partial, rest))
            if shift > LEAST_SHIFT:
                yield _Suspect(shift, int(column), rows, extreme)


def _leading(values: Floats, weights: Floats, few: int) -> Ints:
    """The rows with the largest values, as far as they add up to `few` observations."""
    top = np.flatnonzero(values >= np.partition(values, -min(few, len(values)))[-min(few, len(values))] - 1e-9)
    top = top[np.argsort(-values[top].round(9), kind="stable")]
    return top[np.cumsum(weights[top]) <= few + 1e-9]


def _simple_fit(values: Floats, slope: Floats, partial: Floats, weights: Floats) -> tuple[float, float]:
    """One column's weight and its z statistic, with the other weights held."""
    information = weights * slope**2
    term = slope * (values - information @ values / information.sum())
    length = weights @ term**2
    if length < 1e-24 * information.sum():
        return 0.0, 0.0
    weight = (weights * term) @ partial / length
    left = partial - weight * term
    left -= slope * ((weights * slope) @ left) / information.sum()
    return float(weight), float(weight * np.sqrt(length * information.sum() / (information @ left**2 + 1e-300)))


def _shift(whole: tuple[float, float], without: tuple[float, float]) -> float:
    """How far the evidence moves, if the weight or the evidence changes by more than half; otherwise 0."""
    weight_moves, evidence_moves = (abs(a - b) > max(abs(a), abs(b)) / 2 for a, b in zip(whole, without, strict=True))
    return abs(whole[1] - without[1]) if weight_moves or evidence_moves else 0.0


def _change_without(tangent: Tangent, pool: Pool, suspect: _Suspect) -> str | None:
    pieces = pool.pieces.copy()
    pieces[suspect.rows] = 0
    rest, model = pool.take(pieces).problem(), tangent.model
    fit = refit(rest)
    members = rest.groups == rest.groups[suspect.column]
    was_in, is_in = bool(model.coef[members].any()), fit is not None and bool(fit.coef[members].any())
    if was_in != is_in:
        return "dropped" if was_in else "added"
    if fit is None or not is_in:
        return None
    # The group's part in each index, on the rows that both fits saw.
    before, after = (
        np.sqrt(
            np.cov(rest.x[:, members] @ each.coef[members], aweights=rest.weights, ddof=0)
            / (np.cov(each.index(rest.x), aweights=rest.weights, ddof=0) + 1e-300)
        )
        for each in (model, fit)
    )
    return "moved" if abs(before - after) > np.max([before, after, 0.2]) / 2 else None
