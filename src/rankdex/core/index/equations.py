"""The normal equations of a selection, with the link's level and bends, and any absorbed factor, eliminated."""

from dataclasses import dataclass

import numpy as np

from rankdex.core.compiled import kernel
from rankdex.core.index.predictors import Predictors, chunks
from rankdex.core.index.selection import Selection
from rankdex.core.index.working import Working
from rankdex.core.problem import Floats, Ints


@dataclass(frozen=True)
class Equations:
    matrix: Floats  # the information, bordered by the gradient at the selection's weights and the RSS there
    nuisance: Floats  # the nuisance parameters' regression on each weight's function, and on the residual
    level_means: Floats | None  # (nuisance + weights + 1, levels): the mean of each function in an absorbed factor's

    def absorbed_effects(self, change: Floats, kept: Floats) -> Floats:
        """The posterior means, after the weights have changed. Shrinkage leaves each level the share `kept`."""
        assert self.level_means is not None
        residual = np.append(-change, 1.0)
        return kept * (np.concatenate([-self.nuisance @ residual, residual]) @ self.level_means)


@kernel
def _add_by_level(values: Floats, weights: Floats, levels: Ints, sums: Floats) -> None:
    for k in range(len(values)):
        for i in range(len(levels)):
            sums[k, levels[i]] += weights[i] * values[k, i]


class Basis:
    """The functions of the nuisance parameters, those of the weights, and last the working residual."""

    def __init__(self, predictors: Predictors, selection: Selection, working: Working) -> None:
        self.predictors, self.selection, self.working = predictors, selection, working
        self.nuisance = 1 + len(working.bends)
        self.size = self.nuisance + len(selection.weights) + 1
        self._straight = np.zeros((len(working.bends), 2))
        if len(working.bends):  # a bend must not change the index's scale, which is the weights' job
            index, information = working.index, working.information
            moments = [information.sum(), information @ index, information @ index**2]
            hinges = (information * np.maximum(index - knot, 0.0) for knot in working.bends)
            sums = np.array([[hinge.sum(), hinge @ index] for hinge in hinges])
            self._straight = sums @ np.linalg.inv(np.array([moments[:2], moments[1:]]) + 1e-12 * moments[0] * np.eye(2))

    def on(self, rows: slice) -> Floats:
        selection, working, first = self.selection, self.working, self.nuisance
        index = working.index[rows]
        values = np.empty((self.size, len(index)))
        values[0] = 1.0
        if first > 1:
            values[1:first] = np.maximum(index - working.bends[:, None], 0.0)
            values[1:first] -= self._straight[:, :1] + self._straight[:, 1:] * index
        self.predictors.lines(selection.lines, rows, values[first : first + len(selection.lines)])
        first += len(selection.lines)
        for block in selection.blocks:
            block.fill(rows, values[first : first + len(block)])
            first += len(block)
        np.divide(working.score[rows], working.information[rows], out=values[-1])
        if absorbed := selection.absorbed:
            values[-1] += absorbed.effects[absorbed.feature.nearest[rows]]
        return values

    def level_means(self) -> tuple[Floats, Floats] | None:
        """Each function's mean in each of the absorbed factor's levels, and the share of it that the factor takes
        from a row: all if it is not shrunk, and otherwise less, as in a random-effects model."""
        if (absorbed := self.selection.absorbed) is None:
            return None
        levels, information = absorbed.feature.nearest, self.working.information
        sums, mass = (
            np.zeros((self.size, len(absorbed.effects))),
            np.bincount(levels, information, len(absorbed.effects)),
        )
        for rows in chunks(len(levels), self.size):
            _add_by_level(self.on(rows), information[rows], levels[rows], sums)
        return sums / (mass + 1e-300), 1 - np.sqrt(absorbed.precision / (mass + absorbed.precision + 1e-300))

    def whitened(self, rows: slice, level_means: tuple[Floats, Floats] | None) -> Floats:
        """So that ordinary least squares applies. Dependent rows must all come at once."""
        values, absorbed = self.on(rows), self.selection.absorbed
        if absorbed and level_means:
            values -= (level_means[0] * level_means[1]).take(absorbed.feature.nearest[rows], axis=1)
        values *= np.sqrt(self.working.information[rows])
        return values if self.working.correlation is None else self.working.correlation.whiten(values)


def normal_equations(predictors: Predictors, selection: Selection, working: Working) -> Equations:
    basis = Basis(predictors, selection, working)
    level_means, first = basis.level_means(), basis.nuisance
    matrix = np.zeros((basis.size, basis.size))
    for rows in [slice(None)] if working.correlation else chunks(predictors.length, basis.size):
        values = basis.whitened(rows, level_means)
        matrix += values @ values.T
    ridge = 1e-9 * working.information.sum()  # a bend with no rows beyond it, or a level that a factor absorbs
    if first == 1:
        nuisance = matrix[:1, 1:] / (matrix[0, 0] + ridge * (level_means is not None))
    else:
        nuisance = np.linalg.solve(matrix[:first, :first] + ridge * np.eye(first), matrix[:first, first:])
    before, matrix = matrix.diagonal()[first:], matrix[first:, first:] - matrix[first:, :first] @ nuisance
    spanned = matrix.diagonal()[:-1] < 1e-9 * np.maximum(before[:-1], ridge * (level_means is not None))
    if spanned.any():  # what is left of them is rounding
        matrix[:-1][spanned], matrix[:, :-1][:, spanned] = 0.0, 0.0
    # The link's spread is at its maximum, where the RSS is the count, unless a floor or an interval makes it smaller.
    matrix[-1, -1] = max(matrix[-1, -1], working.count)
    if working.gain > 0 and working.correlation is None and selection.absorbed is None:
        _match_the_gain(matrix, selection.weights, working.gain, working.count)
    return Equations(matrix, nuisance, None if level_means is None else level_means[0])


def _match_the_gain(matrix: Floats, weights: Floats, gain: float, count: float) -> None:
    """With a tied response, the curvature at the maximum understates how much worse no index is (the effect of Hauck
    and Donner), and true columns would look idle. The shortfall is made up along the weights."""
    along = matrix[:-1, :-1] @ weights
    known, wanted = weights @ along, count * np.expm1(min(2 * gain / count, 5.0))
    if wanted > known > 0:
        matrix[:-1, :-1] += np.outer(along, along * ((wanted - known) / known**2))
