"""The matrices of a design, without the columns that follow from others."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from rankdex.core.linear_view import MOST_INDICATORS, LinearView
from rankdex.core.problem import Floats, Ints, Mask, Problem
from rankdex.core.wording import counted, listed
from rankdex.tables.account import Ledger
from rankdex.tables.limits import check_size
from rankdex.tables.observations import Observations
from rankdex.tables.redundancy import MOST_COLUMNS_COMBINED, find_redundant
from rankdex.tables.schema import Schema

COPY = "a copy, up to scale or labels, of"


class Stack(Protocol):
    """Makes a matrix of columns. It may reuse the room of `over`, from which they are taken, and of later matrices."""

    def __call__(self, columns: Iterable[Floats], rows: int, over: Floats | None = None) -> Floats: ...


def stack_in_memory(columns: Iterable[Floats], rows: int, over: Floats | None = None) -> Floats:
    return np.array(list(columns), dtype=np.float64).reshape(-1, rows).T


@dataclass(frozen=True)
class Coded:
    problem: Problem
    schema: Schema

    @classmethod
    def of(cls, rows: Problem, x: Floats, schema: Schema, keep: Mask) -> "Coded":
        """The problem with these columns in place of its own."""
        groups = np.arange(x.shape[1])
        return cls(replace(rows, x=x, groups=groups, keep=keep, levels=schema.levels, dates=schema.dates), schema)

    def only(self, staying: Mask, stack: Stack) -> "Coded":
        """With only some of the columns."""
        if staying.all():
            return self
        problem, positions = self.problem, np.flatnonzero(staying)
        schema = self.schema.model_copy(update={"columns": tuple(self.schema.columns[at] for at in positions)})
        x = stack((problem.x[:, at] for at in positions), len(problem.y), over=problem.x)
        return Coded.of(problem, x, schema, problem.keep[staying])


def independent(coded: Coded, seen: Observations, stack: Stack, ledger: Ledger) -> tuple[Coded, LinearView, Floats]:
    """The columns that stay, and their linear view and matrix, in which no indicator follows from others either."""
    coded = coded.only(~_told_by_wide_factors(coded, ledger), stack)
    view = LinearView.of(coded.problem)
    matrix, names = _linear_matrix(view, coded.problem.x, stack), coded.schema.column_names
    if MOST_COLUMNS_COMBINED < matrix.shape[1] < len(matrix):
        ledger.notes.append(f"With over {MOST_COLUMNS_COMBINED:,} columns, copies were sought but not combinations.")

    needed, staying = np.ones(matrix.shape[1], dtype=bool), np.ones(len(names), dtype=bool)
    for found in find_redundant(matrix, view.sources, names, set(np.flatnonzero(coded.problem.keep).tolist()), seen):
        column, sources = view.sources[found.columns[0]], listed(sorted(names[source] for source in found.sources))
        whole = len(found.columns) == np.count_nonzero(view.sources == column)
        if whole and view.levels[column] - 1 <= MOST_INDICATORS:
            staying[column] = False
            ledger.dropped[names[column]] = f"{COPY if found.copy else 'an exact linear combination of'} {sources}"
        else:  # the indicators of a wide factor do not tell all that its levels do, so it stays with at least one
            needed[found.columns[int(whole) :]] = False
            ledger.column_notes[names[column]].append(
                f"the linear methods do without {counted(len(found.columns) - whole, 'level')} that can be told from "
                + sources
            )
    if needed.all() and staying.all():
        return coded, view, matrix
    needed = needed[staying[view.sources]]
    coded = coded.only(staying, stack)
    view = LinearView.of(coded.problem).only(needed)
    return coded, view, _linear_matrix(view, coded.problem.x, stack, over=matrix if staying.all() else None)


def _linear_matrix(view: LinearView, x: Floats, stack: Stack, over: Floats | None = None) -> Floats:
    check_size(len(x), len(view.sources), "With an indicator for each level, the table")
    return x if view.leaves_alone(x) else stack(view.columns(x), len(x), over)


def _told_by_wide_factors(coded: Coded, ledger: Ledger) -> Mask:
    """The copies of factors that have more levels than indicators, and whatever a forced one of them determines."""
    x, keep, levels, names = coded.problem.x, coded.problem.keep, coded.schema.levels, coded.schema.column_names
    told = np.zeros(len(names), dtype=bool)
    wide = np.flatnonzero(levels - 1 > MOST_INDICATORS).tolist()
    for factor in sorted(wide, key=lambda at: (not keep[at], len(names[at]), names[at])):
        others = [
            at for at in np.flatnonzero(~told & ~keep & (keep[factor] | (levels == levels[factor]))) if at != factor
        ]
        if told[factor] or not others:
            continue
        codes = x[:, factor].astype(np.int64)
        for other in others:
            if constant_within(codes, x[:, other]):
                told[other] = True
                relation = COPY if levels[other] == levels[factor] else "the same throughout each level of"
                ledger.dropped[names[other]] = f"{relation} {names[factor]!r}"
    return told


def constant_within(codes: Ints, values: Floats) -> bool:
    last = np.empty(codes.max() + 1)
    last[codes] = values
    return np.array_equal(last[codes], values, equal_nan=True)
