"""A typed column as a column of x: when a schema is learnt, and when it is applied to new rows."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from rankdex.core.errors import InputError
from rankdex.core.problem import Floats, Mask
from rankdex.core.wording import counted
from rankdex.tables.factors import codes_of, fit_factor
from rankdex.tables.observations import Observations
from rankdex.tables.schema import GAP, Factor, Number, Schema
from rankdex.tables.table import Column, Table, look_up

_PLAIN_NUMBER = re.compile(r"-?\d+(\.\d+)?")


@dataclass(frozen=True)
class CodedRows:
    x: Floats
    unseen: dict[str, Mask]  # by column, where it has any: the rows with a level or a gap that the fit never saw

    @property
    def any_unseen(self) -> Mask:
        return np.logical_or.reduce([np.zeros(len(self.x), dtype=bool), *self.unseen.values()])


def usable(name: str, column: Column) -> Column:
    if column.doubt:
        raise InputError(f"Column {name!r} {column.doubt}")
    if (infinite := np.isinf(column.values)).any():
        raise InputError(
            f"Column {name!r} holds infinity in {counted(int(infinite.sum()), 'row')}. Correct the infinite values, "
            "or read them as gaps with --set read.missing=inf,-inf."
        )
    return column


def fit_column(
    name: str, column: Column, seen: Observations, every_level: bool = False
) -> tuple[Number | Factor, Floats]:
    """What the column is, and its values in x."""
    if usable(name, column).kind == "text":
        return fit_factor(name, column, seen, every_level)
    return describe_number(name, column), column.values


def describe_number(name: str, column: Column) -> Number:
    gaps = int(np.count_nonzero(np.isnan(column.values)))
    return Number(name=name, kind="date" if column.kind == "date" else "number", gaps=gaps, format=column.format)


def code_rows(schema: Schema, table: Table, needed: Collection[int] | None = None) -> CodedRows:
    """One row of x for each of the table's. Columns whose position is not `needed` may be absent, and are 0."""
    x, unseen = np.zeros((table.rows, len(schema.columns)), order="F"), {}
    for position in range(len(schema.columns)) if needed is None else needed:
        fitted = schema.columns[position]
        x[:, position], new = code_column(fitted, table.columns[fitted.name])
        if new.any():
            unseen[fitted.name] = new
    return CodedRows(x, unseen)


def code_column(fitted: Number | Factor, column: Column) -> tuple[Floats, Mask]:
    """The values in x, and which of them are unlike any in the fit."""
    if isinstance(fitted, Number):
        values = _numbers(fitted, usable(fitted.name, column))
        return values, np.isnan(values) & (fitted.gaps == 0)
    text = column.as_text()
    *by_level, gap = codes_of(fitted, [*text.levels, GAP])
    codes = look_up(by_level, text.values, gap)
    unseen = np.isnan(codes)
    if fitted.other is not None:
        codes[unseen & ~np.isnan(text.values)] = fitted.other
    return codes, unseen


def _numbers(fitted: Number, column: Column) -> Floats:
    """The reader has checked the cells, except for a model of format 1, in which a stray word is a gap."""
    if column.kind == fitted.kind or np.isnan(column.values).all():
        return column.values
    if column.kind == "text" and fitted.kind == "number":
        values = look_up(
            [float(word) if _PLAIN_NUMBER.fullmatch(word) else np.nan for word in column.levels], column.values
        )
        if np.isnan(values).mean() < 0.5:
            return values
    example = column.label(np.nanmax(column.values))
    raise InputError(f"Column {fitted.name!r} must hold {fitted.kind}s, but has {example!r}.")
