"""A few rows that decide the answer: they make a column look important, or hide one that is.

Any borderline choice can be tipped by removing the right rows, so that alone is no warning. A cheap screen looks for
rows that carry most of a column's evidence or most of its variance, and a refit without them has the last word.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from rankdex.core.index.model import IndexModel
from rankdex.core.index.options import ModelOptions
from rankdex.core.problem import Floats, Ints, Problem
from rankdex.core.validation.columns import Columns, column_parts
from rankdex.core.validation.findings import FewRows
from rankdex.core.validation.refits import fit_part
from rankdex.core.validation.working import score_and_information

MOST_ROWS, MOST_SHARE = 10, 0.05  # what a person will check by hand, and what is still "a few" in a small table
MOST_SUPPORTING = 5  # rows that are not extreme; any weak column rests on its best ten
STANDS_OUT = 0.1  # of the most helpful row's support; a row with less is not named with it
EXTREME = 3.0  # sds from the mean
LEAST_SHIFT = 2.5  # in a column's z; taking away its most helpful ordinary rows moves it by about 1.5
LEAST_PART = 0.1  # of the index's sd; a smaller part, or move, does not change the answer
REFITS = 2  # each costs a whole fit, and the first suspect is nearly always the one


@dataclass(frozen=True)
class _Suspect:
    shift: float
    column: int
    rows: Ints


def few_rows(columns: Columns, positions: Ints, options: ModelOptions) -> list[FewRows]:
    """`columns` must hold every distinct row, and `positions` says where each is in the table."""
    problem = columns.problem
    for suspect in sorted(_suspects(columns), key=lambda suspect: -suspect.shift)[:REFITS]:
        rest = columns.weights.copy()
        rest[suspect.rows] = 0.0
        if change := _change(problem, rest, columns.model, fit_part(problem, rest, options), suspect.column):
            cells = problem.x[suspect.rows, suspect.column]
            far = np.abs(columns.values[suspect.rows, suspect.column]) > EXTREME
            far |= np.isin(cells, columns.model.codes.get(suspect.column, ()))
            return [
                FewRows(
                    columns=(suspect.column,),
                    change=change,
                    rows=np.sort(positions[suspect.rows]).tolist(),
                    count=len(cells) if problem.sampled else columns.weights[suspect.rows].sum(),
                    range=(cells.min(), cells.max())
                    if far.all() and not problem.level_counts[suspect.column]
                    else None,
                )
            ]
    return []


def _suspects(columns: Columns) -> Iterator[_Suspect]:
    problem, weights, values = columns.problem, columns.weights, columns.values
    score, information = score_and_information(problem, columns.model)
    few = int(np.clip(MOST_SHARE * problem.count, 1, MOST_ROWS))
    parts = dict(zip(columns.model.selected.tolist(), columns.parts.T, strict=True))

    def trial(column: int, regressor: Floats, partial: Floats, rows: Ints) -> Iterator[_Suspect]:
        rest = np.ones(len(weights))
        rest[rows] = 0.0
        whole, without = (_z(regressor, partial * used, information * used) for used in (1.0, rest))
        if abs(whole - without) > max(LEAST_SHIFT, abs(whole) / 2, abs(without) / 2):
            yield _Suspect(abs(whole - without), column, rows)

    extreme = np.abs(values) > EXTREME
    lopsided = (weights @ (extreme * values**2) > problem.count / 2) & (problem.level_counts == 0)
    minor = [column for column, size in columns.model.importance.items() if size < LEAST_PART * columns.model.strength]
    lopsided[minor] = False
    for column in np.flatnonzero(lopsided).tolist():
        rows = _leading(values[:, column] ** 2 * extreme[:, column], weights, few)
        if weights[rows] @ values[rows, column] ** 2 > problem.count / 2:
            yield from trial(column, values[:, column], score + information * parts.get(column, 0.0), rows)
    for column, part in parts.items():
        if not problem.keep[column] and column not in [*minor, *columns.model.adjusters]:
            part = part - np.average(part, weights=information)
            partial = score + information * part
            support = part * partial / weights
            support[support < STANDS_OUT * support.max()] = 0.0
            yield from trial(column, part, partial, _leading(support, weights, min(few, MOST_SUPPORTING)))


def _leading(values: Floats, weights: Floats, few: int) -> Ints:
    """The rows with the largest positive values, as far as they add up to `few` observations."""
    top = np.argsort(-values, kind="stable")[:few]
    return top[(np.cumsum(weights[top]) <= few) & (values[top] > 0)]


def _z(regressor: Floats, partial: Floats, information: Floats) -> float:
    """A regressor's evidence, from the scores that the rows would have without its column."""
    centred = regressor - information @ regressor / (information.sum() or 1.0)
    variance = information @ centred**2
    return float(centred @ partial / np.sqrt(variance)) if variance > 1e-18 * (information @ regressor**2) else 0.0


def _change(
    problem: Problem, rest: Floats, model: IndexModel, fit: IndexModel | None, column: int
) -> Literal["dropped", "added", "moved"] | None:
    """What becomes of a column between the whole table's `model` and the `fit` to the `rest` of its rows."""
    was_in, is_in = column in model.selected, fit is not None and column in fit.selected
    if was_in != is_in:
        return "dropped" if was_in else "added"
    if fit is None or not is_in:
        return None

    def share_of_index(each: IndexModel) -> float:
        parts = column_parts(each, problem.x)
        own, whole = np.cov(parts[:, each.selected == column].T, parts.sum(axis=1), aweights=rest, ddof=0).diagonal()
        return float(np.sqrt(own / (whole or 1.0)))

    before, after = share_of_index(model), share_of_index(fit)
    return "moved" if abs(before - after) > max(before / 2, after / 2, LEAST_PART) else None
