"""Each of the user's columns as one number a row, for the checks that compare columns."""

from functools import cached_property

import numpy as np

from rankdex.core.index.model import IndexModel
from rankdex.core.problem import Floats, Problem


def column_parts(model: IndexModel, x: Floats, with_pairs: bool = True) -> Floats:
    """(n, selected): each column's part of the index. The two columns of a pair share it equally."""
    parts = np.zeros((len(model.selected), len(x)))
    for term in model.terms:
        if with_pairs or len(term.columns) == 1:
            parts[np.searchsorted(model.selected, term.columns)] += term.contribution(x) / len(term.columns)
    return parts.T


def standardised(values: Floats, weights: Floats) -> Floats:
    """Columns at mean 0 and sd 1. Gaps and constant columns are 0."""
    known = ~np.isnan(values)
    values = np.where(known, values, 0.0)
    values /= np.maximum(np.abs(values).max(axis=0), np.finfo(float).tiny)  # so that no square overflows
    mass = np.maximum(weights @ known, np.finfo(float).tiny)
    values -= known * (weights @ values / mass)
    sds = np.sqrt(weights @ values**2 / mass)
    return values / np.where(sds > 1e-14, sds, np.inf)


class Columns:
    def __init__(self, problem: Problem, model: IndexModel) -> None:
        self.problem, self.model, self.weights = problem, model, problem.row_weights
        self.factors = np.flatnonzero(problem.level_counts)

    @cached_property
    def parts(self) -> Floats:
        return column_parts(self.model, self.problem.x)

    @cached_property
    def values(self) -> Floats:
        """(n, p), standardised: a number without its far codes, a selected factor's part, and 0 for other factors."""
        x, selected = self.problem.x.copy(), self.model.selected
        for column, codes in self.model.codes.items():
            x[np.isin(x[:, column], codes), column] = np.nan
        x[:, self.factors] = 0.0
        is_factor = np.isin(selected, self.factors)
        x[:, selected[is_factor]] = self.parts[:, is_factor]
        return standardised(x, self.weights)

    def correlations(self, column: int) -> Floats:
        """Of a selected column with each other one, in size. For a factor it is the correlation ratio."""
        shares = self.weights / self.weights.sum()
        target = shares * self.values[:, column]
        result = np.abs(target @ self.values)
        for factor in self.factors:
            codes = np.nan_to_num(self.problem.x[:, factor] + 1).astype(np.int64)
            mass = np.bincount(codes, shares)
            explained = float(np.bincount(codes, target)[mass > 0] ** 2 @ (1 / mass[mass > 0]))
            by_chance = int(np.count_nonzero(mass) - 1) / self.problem.count  # many levels fit anything in part
            result[factor] = np.sqrt(max(explained - by_chance, 0.0) / (1 - by_chance)) if by_chance < 1 else 0.0
        result[column] = 0.0
        return np.minimum(result, 1.0)
