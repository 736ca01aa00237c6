"""The unit and the order of a table's rows, sought among its predictors and the columns that were set aside."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from rankdex.core.dependence.columns import Column
from rankdex.core.dependence.order import is_sorted
from rankdex.core.dependence.record import Structure
from rankdex.core.dependence.structure import find_structure
from rankdex.core.problem import Ints
from rankdex.tables.account import Ledger
from rankdex.tables.identifiers import identifies_rows, names_a_unit
from rankdex.tables.independent import COPY, Coded, Stack, constant_within
from rankdex.tables.roles import ON_REQUEST, UNIT
from rankdex.tables.rows import Rows
from rankdex.tables.schema import Factor
from rankdex.tables.table import Table

_MOST_CELLS_ASIDE = 40_000_000  # unlike x, these columns are held in memory


def with_structure(coded: Coded, table: Table, rows: Rows, stack: Stack, ledger: Ledger) -> tuple[Coded, Structure]:
    """The problem with its units and times, and without a column that only names the unit."""
    problem, roles, columns = coded.problem, rows.roles, []
    for position, fitted in enumerate(coded.schema.columns):
        values, labels = problem.x[:, position], None
        if isinstance(fitted, Factor):
            labels = [level.label for level in fitted.levels]
            if any(level.rare for level in fitted.levels):  # rare levels are units of their own, though pooled in x
                text = table.columns[fitted.name].rows(rows.used).as_text()
                values, labels = text.values, list(text.levels)
        columns.append(Column(fitted.name, values, labels, fitted.kind == "date", names_a_unit(fitted.name)))
    aside = islice(_set_aside(table, rows, ledger), _MOST_CELLS_ASIDE // len(problem.y))
    structure, units, times = find_structure(problem, columns, aside, roles.unit, roles.time)

    staying = np.ones(len(columns), dtype=bool)
    if (
        units is not None
        and structure.unit is not None
        and (structure.unit_set_aside or structure.unit in ledger.dropped)
    ):
        free = (each for each in columns if each.name not in roles.kept)
        going = [each.name for each in free if each.name == structure.unit or _names_the_units(each, units)]
        if len(going) < len(columns):
            ledger.dropped |= {name: UNIT if name == structure.unit else f"{COPY} {structure.unit!r}" for name in going}
            staying = np.array([column.name not in going for column in columns])
        else:  # with no other column, how the units differ can only be the question
            structure = structure.model_copy(update={"unit_set_aside": False})
    ledger.notes += structure.sentences()
    return Coded(replace(problem, units=units, times=times), coded.schema).only(staying, stack), structure


def _names_the_units(column: Column, units: Ints) -> bool:
    """A measurement of the unit, such as its weight at birth, may differ in each unit too, but is no label."""
    values = column.values
    if (column.labels is None and (values[:100] % 1 > 0).any()) or not constant_within(units, values):
        return False
    distinct = np.unique(values)
    is_label = column.labels is not None or column.identifier or identifies_rows(column.name, distinct)
    return is_label and len(distinct) == units.max() + 1


def _set_aside(table: Table, rows: Rows, ledger: Ledger) -> Iterator[Column]:
    """Those that could name a unit, tell the time, or be what the table is sorted by."""
    for name in ledger.dropped:
        if rows.roles.described.get(name, ON_REQUEST) != ON_REQUEST:
            continue
        column = table.columns[name].rows(rows.used)
        values = column.values
        if column.doubt or np.isinf(values).any() or np.isnan(values).all() or np.nanmin(values) == np.nanmax(values):
            continue
        if column.kind != "number" or not (values % 1 > 0).any() or is_sorted(np.diff(values)):
            labels = column.levels if column.kind == "text" else None
            yield Column(name, values, labels, column.kind == "date", names_a_unit(name))
