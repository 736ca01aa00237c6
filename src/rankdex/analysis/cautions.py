"""The summary's warnings: validation's findings with names and lines, and those that only the whole can show."""

from collections.abc import Iterator

import numpy as np

from rankdex.analysis.results import Results
from rankdex.core.fits import Failure
from rankdex.core.validation.findings import MOST_NAMED, FewRows, Finding
from rankdex.core.wording import joined
from rankdex.report.summary import Caution
from rankdex.report.words import METHODS, number
from rankdex.tables.schema import Factor

MOST_LINES = 12


def cautions(results: Results) -> Iterator[Caution]:
    names = results.column_names
    for finding in results.validation.warnings:
        yield _finding(results, finding, finding.code)

    l1_ties = [results.design.view.sources[list(pair)].tolist() for pair in results.rank_l1.ties]
    for tie in dict.fromkeys(tuple(dict.fromkeys(each)) for each in results.model.ties + l1_ties):
        if len(tied := [names[column] for column in tie]) > 1:
            message = f"{joined(tied[1:], 'or')} would fit exactly as well as {tied[0]}. The choice is arbitrary."
            yield Caution(code="exact_tie", message=message, columns=tied, figures={})

    for column in sorted({*results.requests.references, *results.requests.comparisons} - set(results.order)):
        message = (
            f"effects.compare.{names[column]} was not used, since {names[column]} is not in the model. To measure its "
            "effect all the same, keep it (--keep)."
        )
        yield Caution(code="not_compared", message=message, columns=[names[column]], figures={})

    yield from _past_a_limit(results)
    yield from _l1_empty(results)
    for name, fit in results.rivals.items():
        if isinstance(fit, Failure):
            message = f"The cross-check with {METHODS[name]} gave no answer. {fit.failure}"
            yield Caution(code="rival_failed", message=message, columns=[], figures={"method": name})


def _finding(results: Results, finding: Finding, code: str) -> Caution:
    figures, where = finding.figures, ""
    if isinstance(finding, FewRows):
        lines = sorted(results.design.lines[list(finding.rows)].tolist())
        del figures["rows"]
        figures["lines"] = [*lines]
        noun, of = ("line", " of the file") if results.from_file else ("row", ", counting from 1")
        where = f"{noun}{'s' * (len(lines) > 1)} {joined(list(map(str, lines)), most=MOST_LINES)}{of}"
    message = finding.describe(results.column_names, results.design.schema.response.name, where)
    columns = [results.column_names[column] for column in finding.columns]
    return Caution(code=code, message=message, columns=columns, figures=figures)


def _past_a_limit(results: Results) -> Iterator[Caution]:
    problem, schema = results.design.problem, results.design.schema
    seen = ~problem.past_a_limit
    for column in results.order if not seen.all() else ():
        if not isinstance(factor := schema.columns[column], Factor):
            continue
        hidden = np.setdiff1d(problem.x[~seen, column], problem.x[seen, column])
        if levels := [factor.levels[int(code)].label for code in hidden[~np.isnan(hidden)]]:
            message = (
                f"Where {factor.name} is {joined(levels, 'or', most=MOST_NAMED)}, {schema.response.name} is past a "
                "limit in every row. The table shows which way the effect goes there, but it may be far larger than "
                "its interval says."
            )
            yield Caution(code="past_limit", message=message, columns=[factor.name], figures={})


def _l1_empty(results: Results) -> Iterator[Caution]:
    keep, c, fit = results.design.linear.keep, results.options.l1.c, results.rank_l1
    if c == "auto" or keep.all() or fit.coef[~keep].any():
        return
    message = f"The ℓ1 cross-check selects nothing{' but the forced columns' * bool(keep.any())} at C = {c:g}."
    if fit.empty_from is not None:
        message += (
            f" C allows an error {c:g} times that of the fit with every column, and selecting nothing makes it "
            f"only {number(fit.empty_from, 4)} times as large."
        )
    message += " Lower l1.c, or leave it at auto. The main answer does not depend on C."
    yield Caution(code="l1_empty", message=message, columns=[], figures={"c": c, "empty_from": fit.empty_from})
