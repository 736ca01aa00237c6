"""From a typed table to a design: the rows that can be used, the response, and the matrix of predictors."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rankdex.core.errors import InputError
from rankdex.core.problem import Floats, Mask, Problem
from rankdex.core.wording import counted, listed
from rankdex.tables.account import Account
from rankdex.tables.coders import Number, Sample
from rankdex.tables.column_options import ColumnOptions
from rankdex.tables.design import Design
from rankdex.tables.predictors import independent_matrix, screen
from rankdex.tables.roles import Response, read_censoring, read_fold_groups, read_response, read_weights
from rankdex.tables.table import Table

FEWEST_ROWS = 8


def standardise(
    table: Table,
    response: str,
    drop: Sequence[str] = (),
    keep: Sequence[str] = (),
    options: ColumnOptions | None = None,
) -> Design:
    """The matrix is in the columns' own units and the response is raw: methods scale and rank them as they need."""
    options = options or ColumnOptions()
    account = Account(list(table.notes))
    roles = _roles(table, response, drop, options)
    response = next(iter(roles))
    account.dropped |= {name: role for name, role in roles.items() if name != response}
    kept = {table.find(name, "to keep") for name in keep}
    if clash := sorted(kept & roles.keys()):
        raise InputError(f"Column {clash[0]!r} cannot be kept as a predictor: it is {roles[clash[0]]}.")

    outcome = read_response(response, table.columns[response], options.order)
    account.column_notes[response] = list(outcome.notes)
    rows = _leave_out(np.ones(table.rows, dtype=bool), np.isnan(outcome.values), f"no {response!r}", account)
    weights = censored = None
    if options.weights is not None:
        weights = read_weights(options.weights, table.columns[table.find(options.weights, "the weights")])
        rows = _leave_out(rows, ~(weights > 0), "no weight, or a weight of 0", account)
    if (marker := options.censored or options.event) is not None:
        censored = read_censoring(marker, table.columns[table.find(marker, "the censoring")], not options.censored)
        rows = _leave_out(rows, np.isnan(censored), f"no {marker!r}", account)

    labels = {table.find(name, "in columns.factors") for name in options.factors}
    candidates = table.with_text(labels)
    names = [name for name in table.columns if name not in roles]
    while True:  # twice at most: the second time no gap is left
        sample = Sample(int(rows.sum()), outcome.values[rows], None if weights is None else weights[rows])
        _check_sample(sample, outcome, rows, response, account)
        coders, gaps = screen(candidates.part(names, rows), sample, kept, account)
        names = [coder.column for coder in coders]
        if options.gaps == "impute" or not gaps:
            break
        incomplete = np.zeros(table.rows, dtype=bool)
        incomplete[np.flatnonzero(rows)[np.concatenate(list(gaps.values()))]] = True
        worst = sorted(gaps, key=lambda name: (-len(gaps[name]), name))
        rows = _leave_out(rows, incomplete, f"a gap (complete cases only; the gaps are in {listed(worst)})", account)
    if not coders:
        reasons = "; ".join(f"{name!r}: {reason}" for name, reason in list(account.dropped.items())[:8])
        raise InputError(f"No column is left to explain {response!r}" + (f" ({reasons})." if reasons else "."))
    if censored is not None:
        _check_censoring(censored[rows], options, account)

    x, encoding = independent_matrix(candidates.part(names, rows), coders, sample, kept, account)
    forced = np.array([name in kept for name in encoding.group_names])[encoding.groups]
    problem = Problem.of(
        x, outcome.values[rows], encoding.groups, forced, sample.weights, None if censored is None else censored[rows]
    )
    filled = {
        int(np.searchsorted(encoding.groups, group)): gaps[coder.column]
        for group, coder in enumerate(encoding.coders)
        if isinstance(coder, Number) and coder.column in gaps
    }
    account.filled = {encoding.names[column]: len(absent) for column, absent in filled.items()}
    fold_groups = None
    if options.fold_group is not None:
        column = table.columns[table.find(options.fold_group, "the fold group")]
        fold_groups = read_fold_groups(options.fold_group, column.rows(rows))
    outcome = _with_two_values(outcome, problem.y, table, response)
    info = {
        "response": {"name": response, "kind": outcome.kind, "labels": outcome.labels},
        "rows_read": table.rows,
        "rows_used": sample.rows,
        **account.to_dict(),
        "encoding": encoding.to_dict(),
    }
    return Design(problem, encoding.names, encoding.group_names, filled, fold_groups, info)


def _check_censoring(censored: Floats, options: ColumnOptions, account: Account) -> None:
    """Survival tables code their status both ways, and the wrong way round gives a plausible but wrong answer."""
    if options.censored:
        advice = f"If 1 or yes in {options.censored!r} means that the event was seen, use --event instead."
    else:
        advice = f"If 1 or yes in {options.event!r} means censored, use --censored instead."
    if censored.all():
        raise InputError(f"Every row is censored. {advice}")
    if censored.mean() > 0.5:
        account.notes.append(f"Most rows are censored. {advice}")


def _roles(table: Table, response: str, drop: Sequence[str], options: ColumnOptions) -> dict[str, str]:
    """What each column that is no predictor is instead, the response first."""
    if options.censored and options.event:
        raise InputError("Give --censored or --event, not both: each is the reverse of the other.")
    asked = {
        "the response": response,
        "used as the weights": options.weights,
        "used to mark censored rows": options.censored or options.event,
        "used to group the folds": options.fold_group,
    }
    found = {role: table.find(name, role) for role, name in asked.items() if name is not None}
    for name, count in Counter(found.values()).items():
        if count > 1:
            raise InputError(f"Column {name!r} cannot be both {' and '.join(r for r in found if found[r] == name)}.")
    roles = {name: role for role, name in found.items()}
    for name in (table.find(name, "to drop") for name in drop):
        if name == found["the response"]:
            raise InputError(f"Column {name!r} is the response, so it cannot be dropped.")
        roles.setdefault(name, "left out on request")
    return roles


def _leave_out(rows: Mask, unusable: Mask, lack: str, account: Account) -> Mask:
    if count := int((rows & unusable).sum()):
        account.notes.append(f"Left out {counted(count, 'row')} with {lack}.")
    return rows & ~unusable


def _check_sample(sample: Sample, outcome: Response, rows: Mask, name: str, account: Account) -> None:
    count = sample.frequencies.sum()
    if count < FEWEST_ROWS or sample.rows < FEWEST_ROWS / 2:
        message = f"Too few rows: {sample.rows} can be used, and at least {FEWEST_ROWS} are needed."
        if sample.rows >= FEWEST_ROWS:
            message = f"Too few rows: a weight says how many times a row counts, and these add up to {count:.3g}."
        raise InputError(" ".join([message, *account.notes]))
    if np.ptp(outcome.values[rows]) == 0:
        raise InputError(f"The response {name!r} is constant: it has one value in every row, so nothing can drive it.")


def _with_two_values(outcome: Response, y: Floats, table: Table, name: str) -> Response:
    """Any response with two values in the rows used is a yes/no response."""
    ends = y.min(), y.max()
    if not np.isin(y, ends).all():
        return outcome
    if outcome.labels:
        return replace(outcome, kind="binary", labels=[outcome.labels[int(end)] for end in ends])
    column = table.columns[name]
    text = column.as_text()
    labels = [text.label(text.values[np.argmax(column.values == end)]) for end in ends]
    return replace(outcome, kind="binary", labels=labels)
