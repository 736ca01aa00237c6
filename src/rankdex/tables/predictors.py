"""Which columns can serve as predictors, and their matrix."""

import numpy as np

from rankdex.core.errors import InputError
from rankdex.core.problem import Floats, Ints
from rankdex.core.wording import counted, listed
from rankdex.tables.account import Account
from rankdex.tables.coders import GAP, Coder, Factor, Sample, fit_coder
from rankdex.tables.encoding import Encoding
from rankdex.tables.identifiers import counts_rows, identifies_rows, named_as_identifier
from rankdex.tables.limits import MOST_LEVELS, check_size
from rankdex.tables.redundancy import MOST_COLUMNS_COMBINED, find_redundant
from rankdex.tables.table import Column, Table

Gaps = dict[str, Ints]  # a column's name -> the rows in which it has none


def screen(table: Table, sample: Sample, keep: set[str], account: Account) -> tuple[list[Coder], Gaps]:
    """A coder for each column that could tell something by itself. The others are named in the account."""
    coders, gaps = [], {}
    for name, column in table.columns.items():
        coder = fit_coder(name, column, sample)
        absent = np.flatnonzero(np.isnan(column.values))
        if reason := _useless(coder, column, len(absent), name in keep):
            if name in keep:
                raise InputError(f"Column {name!r} cannot be kept in the model: {reason}.")
            account.dropped[name] = reason
            continue
        coders.append(coder)
        account.column_notes[name] = [*column.notes, *_remarks(coder, column, len(absent))]
        if len(absent):
            gaps[name] = absent
    return coders, gaps


def _useless(coder: Coder, column: Column, gaps: int, kept: bool) -> str | None:
    if gaps == len(column):
        return "; ".join(["no values", *column.notes])
    values = column.values[~np.isnan(column.values)] if gaps else column.values
    low, high = values.min(), values.max()
    if isinstance(coder, Factor):
        if coder.names:
            return None
        if low != high:
            levels = len(np.unique(values))
            if levels == len(values):
                return "a different value in every row"
            if levels > MOST_LEVELS and len(values) > 3 * levels:
                return f"too many levels ({levels:,}; the limit is {MOST_LEVELS})"
            return f"too few rows for each of its {levels:,} different values"
    elif high - low > 4 * np.spacing(max(-low, high)):  # more than rounding
        is_identifier = not kept and column.kind == "number" and identifies_rows(coder.column, values)
        return "an identifier: it only numbers the rows" if is_identifier else None
    return "the same value in every row" + " that has one" * bool(gaps)


def _remarks(coder: Coder, column: Column, gaps: int) -> list[str]:
    if not isinstance(coder, Factor):
        if coder.kind == "date":
            return ["dates were counted in days"]
        if counts_rows(column.values) or (named_as_identifier(coder.column) and not (column.values % 1 > 0).any()):
            return ["used as a quantity; if the numbers are only labels, use --drop or columns.factors"]
        return []
    remarks = [
        f"{counted(len(levels), 'rare level')} ({listed(levels, 3)}) were pooled as {label!r}"
        for label, levels in coder.indicators.items()
        if len(levels) > 1
    ]
    first, *joined = coder.reference
    if joined:
        remarks.append(f"the one row with {joined[0]!r} was counted as {first or '(missing)'!r}")
    if gaps and (first == GAP or [GAP] in coder.indicators.values()):
        remarks.append(f"gaps ({counted(gaps, 'row')}) are a level of their own")
    elif gaps:
        remarks.append(f"gaps ({counted(gaps, 'row')}) were counted as the commonest level, {first!r}")
    return remarks


def independent_matrix(
    table: Table, coders: list[Coder], sample: Sample, keep: set[str], account: Account
) -> tuple[Floats, Encoding]:
    """The matrix without copies and exact combinations, and the encoding that gives it."""
    encoding = Encoding(coders)
    check_size(table.rows, len(encoding.names), "With an indicator for each level, the table")
    x, names = encoding.apply(table), encoding.group_names
    if MOST_COLUMNS_COMBINED < x.shape[1] < table.rows:
        account.notes.append(f"With over {MOST_COLUMNS_COMBINED:,} columns, copies were sought but not combinations.")

    left, staying = dict(enumerate(coders)), np.ones(x.shape[1], dtype=bool)
    for found in find_redundant(x, encoding.groups, names, {g for g, name in enumerate(names) if name in keep}, sample):
        staying[found.columns] = False
        group = int(encoding.groups[found.columns[0]])
        coder, sources = left.pop(group), listed(sorted(names[source] for source in found.sources))
        if isinstance(coder, Factor) and len(found.columns) < len(coder.indicators):
            start = int(np.searchsorted(encoding.groups, group))
            labels = sorted(list(coder.indicators)[column - start] for column in found.columns)
            left[group] = coder.without(labels)
            note = f"no indicator is needed for {listed(labels)}, which can be told from {sources}"
            account.column_notes[coder.column].append(note)
        else:
            relation = "a copy, up to scale or labels," if found.copy else "an exact linear combination"
            account.dropped[coder.column] = f"{relation} of {sources}"

    for target, source in enumerate(np.flatnonzero(staying)):  # in place: there may be no room for a second matrix
        if target != source:
            x[:, target] = x[:, source]
    return x[:, : staying.sum()], Encoding([left[group] for group in sorted(left)])
