"""Columns that were left out, but could stand in for a chosen one."""

from collections.abc import Sequence

import numpy as np

from rankdex.core.validation.columns import Columns
from rankdex.core.validation.findings import Substitutes

NEAR_COPY = 0.95  # nine tenths of the variance is shared. Columns less alike are reported only if they take turns
MOST_FINDINGS = 5  # for the strongest columns; more would bury the other warnings


def substitutes(columns: Columns, order: Sequence[int]) -> list[Substitutes]:
    findings: list[Substitutes] = []
    for column in order:
        if columns.problem.keep[column] or len(findings) == MOST_FINDINGS:
            continue
        closeness = columns.correlations(column)
        closeness[columns.model.selected] = 0.0
        others = np.argsort(-closeness, kind="stable")[: np.count_nonzero(closeness >= NEAR_COPY)]
        if len(others):
            findings.append(Substitutes(columns=(column, *others.tolist()), correlation=closeness[others[0]]))
    return findings
