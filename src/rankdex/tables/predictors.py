"""Which columns could tell something by themselves."""

from collections.abc import Iterator

import numpy as np

from rankdex.core.errors import InputError
from rankdex.core.problem import Floats
from rankdex.core.progress import progress
from rankdex.core.wording import counted
from rankdex.tables.account import Ledger
from rankdex.tables.coding import fit_column
from rankdex.tables.factors import enough_rows
from rankdex.tables.identifiers import identifies_rows, named_as_identifier
from rankdex.tables.observations import Observations
from rankdex.tables.roles import Roles
from rankdex.tables.schema import GAP, Factor, Number
from rankdex.tables.table import Column, Table


def screen(table: Table, seen: Observations, roles: Roles, ledger: Ledger) -> Iterator[tuple[Number | Factor, Floats]]:
    """Each useful column with its values in x, one at a time. The others are named in the ledger."""
    for done, (name, column) in enumerate(table.columns.items()):
        progress("columns", done, len(table.columns))
        if _ticked_or_blank(column):
            column = column.as_text()
        fitted, values = fit_column(name, column, seen, every_level=name == roles.unit)
        if name in roles.kept and isinstance(fitted, Factor) and len(fitted.levels) == 1 and _repeats(column):
            fitted, values = fit_column(name, column, seen, every_level=True)  # such as matched pairs
        gaps = int(np.count_nonzero(np.isnan(column.values)))
        if reason := _useless(fitted, column, gaps, asked_for=name in roles.kept or name == roles.time):
            if name in roles.kept:
                raise InputError(f"Column {name!r} cannot be kept in the model: {reason}.")
            ledger.dropped[name] = reason
            continue
        ledger.column_notes[name] = [*column.notes, *_remarks(fitted, column, gaps)]
        yield fitted, values


def _ticked_or_blank(column: Column) -> bool:
    """Whether a numeric column has one value and enough gaps, so that only having it can matter."""
    if column.kind != "number" or column.doubt or not (gaps := np.isnan(column.values)).any():
        return False
    enough = enough_rows(len(column))
    return enough <= gaps.sum() <= len(column) - enough and np.nanmin(column.values) == np.nanmax(column.values)


def _repeats(column: Column) -> bool:
    """Whether the values come twice on average."""
    return 2 * len(np.unique(column.values)) <= len(column)


def _useless(fitted: Number | Factor, column: Column, gaps: int, asked_for: bool) -> str | None:
    if gaps == len(column):
        return "; ".join(["no values", *column.notes])
    values = column.values[~np.isnan(column.values)] if gaps else column.values
    low, high = values.min(), values.max()
    if isinstance(fitted, Factor):
        if len(fitted.levels) > 1:
            return None
        if low != high:
            levels = len(np.unique(values))
            if levels == len(values):
                return "a different value in every row"
            return f"too few rows for each of its {levels:,} different values"
    elif high - low > 4 * np.spacing(max(-low, high)):  # more than rounding
        is_identifier = not asked_for and fitted.kind == "number" and identifies_rows(fitted.name, values)
        return "an identifier: it only numbers the rows (--keep uses it all the same)" if is_identifier else None
    return "the same value in every row" + " that has one" * bool(gaps)


def _remarks(fitted: Number | Factor, column: Column, gaps: int) -> list[str]:
    if isinstance(fitted, Number):
        if fitted.kind == "number" and named_as_identifier(fitted.name) and not (column.values % 1 > 0).any():
            return ["used as a quantity; if the numbers are only labels, use --drop or columns.factors"]
        return []
    reference, last = fitted.levels[0], fitted.levels[-1]
    remarks = []
    if len(last.rare) > 1:
        remarks.append(f"{counted(len(last.rare), 'rare level')} were pooled as {last.label!r}")
    if reference.rare and reference.values:
        remarks.append("a level with one row was counted as the commonest level")
    if gaps and GAP in reference.values[1:]:
        remarks.append(f"gaps ({counted(gaps, 'row')}) were counted as the commonest level")
    elif gaps:
        remarks.append(f"gaps ({counted(gaps, 'row')}) are a level of their own")
    return remarks
