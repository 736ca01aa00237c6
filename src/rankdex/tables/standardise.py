"""From a typed table to a design: the rows that can be used, the response, and the matrix of predictors."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from rankdex.core.dependence import copies
from rankdex.core.errors import InputError
from rankdex.core.problem import Floats
from rankdex.core.progress import progress
from rankdex.core.wording import listed
from rankdex.tables.account import Ledger
from rankdex.tables.coding import describe_number
from rankdex.tables.column_options import ColumnOptions
from rankdex.tables.design import Design
from rankdex.tables.independent import Coded, Stack, independent, stack_in_memory
from rankdex.tables.predictors import screen
from rankdex.tables.roles import Roles
from rankdex.tables.rows import Rows
from rankdex.tables.schema import Factor, Number, Response, Schema
from rankdex.tables.shared_noise import with_structure
from rankdex.tables.table import Table

_CHECKS = "checks for copies, dependence and redundancy"


def standardise(
    table: Table,
    response: str,
    drop: Sequence[str] = (),
    keep: Sequence[str] = (),
    options: ColumnOptions | None = None,
    stack: Stack = stack_in_memory,
) -> Design:
    """The matrix is in the columns' own units and the response is raw: methods scale and rank them as they need.

    Columns are taken from the table one at a time and handed to `stack`, so that neither need fit in memory.
    """
    options = options or ColumnOptions()
    roles = Roles.of(table, response, drop, keep, options)
    ledger = Ledger(list(table.notes), {name: role for name, role in roles.described.items() if name != roles.response})
    rows = Rows.of(table, roles, options.order, ledger)
    if options.gaps == "complete":
        rows = _complete(table, rows, ledger)
    notes = list(ledger.notes)
    coded = _code(table, rows, stack, ledger)
    progress(_CHECKS, 0, 3)
    if roles.counts is None and (surplus := copies.find_copies(coded.problem)) is not None:
        ledger.notes = [*notes, copies.describe(len(surplus))]
        rows = replace(rows, used=rows.used & ~rows.marked(surplus))
        coded = _code(table, rows, stack, ledger, over=coded.problem.x)
    if options.far_responses == "ask":
        rows.refuse_codes(table)
    progress(_CHECKS, 1, 3)
    coded, structure = with_structure(coded, table, rows, stack, ledger)
    progress(_CHECKS, 2, 3)
    coded, view, matrix = independent(coded, rows.seen, stack, ledger)

    problem, linear = coded.problem, view.problem(coded.problem, matrix)
    if problem.exposure is not None:
        linear = replace(linear, y=problem.y / problem.exposure, exposure=None)
    account = ledger.close(coded.schema, table.rows, len(problem.y)).model_copy(
        update={
            "weights": None if problem.weights is None else "sampling" if problem.sampled else "counts",
            "total_weight": None if problem.weights is None else problem.count,
            "unit": structure.unit,
            "time": structure.order,
        }
    )
    return Design(problem, coded.schema, account, structure, rows.pick(table.lines), view, linear)


def _candidates(table: Table, rows: Rows, ledger: Ledger) -> Table:
    rows.check(ledger)
    names = [name for name in table.columns if name != rows.roles.response and name not in ledger.dropped]
    return table.with_text(rows.roles.factors).part(names, rows.used)


def _complete(table: Table, rows: Rows, ledger: Ledger) -> Rows:
    """Without the rows that have a gap in a useful column."""
    candidates, incomplete, gaps = _candidates(table, rows, ledger), np.zeros(len(rows.seen.y), dtype=bool), {}
    for fitted, _ in screen(candidates, rows.seen, rows.roles, ledger):
        if (absent := np.isnan(candidates.columns[fitted.name].values)).any():
            gaps[fitted.name] = int(absent.sum())
            incomplete |= absent
    worst = listed(sorted(gaps, key=lambda name: (-gaps[name], name)))
    return rows.without(rows.marked(incomplete), f"with a gap (complete cases only; the gaps are in {worst})", ledger)


def _code(table: Table, rows: Rows, stack: Stack, ledger: Ledger, over: Floats | None = None) -> Coded:
    roles, candidates = rows.roles, _candidates(table, rows, ledger)
    problem = rows.problem(table, ledger)
    columns: list[Number | Factor] = []

    def useful() -> Iterator[Floats]:
        for fitted, values in screen(candidates, rows.seen, roles, ledger):
            columns.append(fitted)
            yield values

    x = stack(useful(), candidates.rows, over)
    if not columns:
        reasons = "; ".join(f"{name!r}: {reason}" for name, reason in list(ledger.dropped.items())[:8])
        raise InputError(f"No column is left to explain {roles.response!r}" + (f" ({reasons})." if reasons else "."))
    exposure = roles.exposure and describe_number(roles.exposure, table.columns[roles.exposure].rows(rows.used))
    schema = Schema(columns=tuple(columns), response=_response(table, rows), exposure=exposure or None)
    return Coded.of(problem, x, schema, np.array([column.name in roles.kept for column in columns]))


def _response(table: Table, rows: Rows) -> Response:
    """Any response with two values in the rows used is a yes/no response, unless it is a count with exposure."""
    name, outcome, y = rows.roles.response, rows.outcome, rows.seen.y
    ends = y.min(), y.max()
    if rows.exposure is not None:
        return Response(name=name)
    if not ((y == ends[0]) | (y == ends[1])).all():
        return Response(name=name, kind=outcome.kind, labels=tuple(outcome.labels))
    if outcome.labels:
        return Response(name=name, kind="binary", labels=tuple(outcome.labels[int(end)] for end in ends))
    column = table.columns[name]
    text = column.as_text()
    labels = tuple(text.label(text.values[np.argmax(column.values == end)]) for end in ends)
    return Response(name=name, kind="binary", labels=labels)
