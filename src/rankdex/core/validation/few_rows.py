"""A few rows that decide the answer: they make a column look important, or hide one that is.

Any borderline choice can be tipped by removing the right rows, so that alone is no warning. A cheap screen looks for
rows that carry most of a column's evidence or most of its variance, and a refit without them has the last word.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from rankdex.core.problem import Floats, Ints, Problem
from rankdex.core.validation.pool import Pool
from rankdex.core.validation.resample import refit
from rankdex.core.validation.tangent import Tangent
from rankdex.core.validation.vector_findings import Finding
from rankdex.core.vector_index.model import IndexModel

MOST_EXTREME, MOST_INFLUENTIAL = 10, 5  # rows, and never more than a twentieth of the table
REFITS = 3
LEAST_SHIFT = 2.5  # in standard errors


@dataclass(frozen=True)
class _Suspect:
    shift: float
    column: int
    rows: Ints
    extreme: bool


def few_rows(tangent: Tangent, pool: Pool) -> list[Finding]:
    """`tangent` and `pool` are of the whole table."""
    by_rows: dict[tuple[int, ...], list[_Suspect]] = {}
    for suspect in sorted(_suspects(tangent, pool), key=lambda suspect: -suspect.shift):
        by_rows.setdefault(tuple(sorted(suspect.rows)), []).append(suspect)
    for rows, suspects in list(by_rows.items())[:REFITS]:
        pieces = pool.pieces.copy()
        pieces[list(rows)] = 0
        rest = pool.take(pieces).problem()
        fit = refit(rest)
        for suspect in suspects:
            group = int(rest.groups[suspect.column])
            if change := _change(rest, tangent.model, fit, group):
                figures = _whereabouts(pool.table, pool.rows[suspect.rows], suspect.column if suspect.extreme else None)
                count = float(pool.weights[suspect.rows].sum())
                return [Finding("few_rows", [group], {"change": change, **figures, "count": count})]
    return []


def left_out_rows(problem: Problem, model: IndexModel) -> Finding:
    """The fit has itself left out some rows, because wild cells there hid a column."""
    columns = [column for column in model.form["wild_columns"] if model.coef[column]]
    groups, rows = np.unique(problem.groups[columns]).tolist(), np.flatnonzero(model.outside(problem.x))
    figures = _whereabouts(problem, rows, columns[0] if len(columns) == 1 else None)
    return Finding("few_rows", groups, {"change": "left_out", **figures, "count": model.form["wild_rows"]})


def _whereabouts(problem: Problem, rows: Ints, extreme_in: int | None) -> dict[str, Any]:
    """The rows' positions, and their range in the column where they are extreme, unless that is a factor's."""
    ends = None
    if extreme_in is not None and (problem.groups == problem.groups[extreme_in]).sum() == 1:
        ends = [float(problem.x[rows, extreme_in].min()), float(problem.x[rows, extreme_in].max())]
    return {"rows": sorted(rows.tolist()), "range": ends}


def _suspects(tangent: Tangent, pool: Pool) -> Iterator[_Suspect]:
    plain, model, weights = tangent.plain, tangent.model, pool.weights
    slope, residual = tangent.slope[pool.rows], tangent.residual[pool.rows]
    x, few = tangent.problem.x, int(np.clip(plain.count // 20, 1, MOST_EXTREME))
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
            support = np.sign(model.coef[column]) * slope * values * partial
            trials.append((_leading(support, weights, min(few, MOST_INFLUENTIAL)), False))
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


def _change(rest: Problem, model: IndexModel, fit: IndexModel | None, group: int) -> str | None:
    """What becomes of a group between the whole table's `model` and the `fit` to the rest of its rows."""
    members = rest.groups == group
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
