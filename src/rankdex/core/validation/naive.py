"""The guess that a forecast must beat: the same unit's last value, or its value a season before."""

import numpy as np

from rankdex.core.problem import Floats, Problem

# Time steps in a season: the last value; quarters; working days; days of a week; months; hours; weeks; a week's hours;
# and a year of days, in whole weeks.
LAGS = (1, 4, 5, 7, 12, 24, 52, 168, 364)


class NaiveGuess:
    """A row is guessed from rows of earlier times, held out or not: they would be known when it was made."""

    def __init__(self, problem: Problem) -> None:
        assert problem.times is not None
        self._y = problem.y if problem.exposure is None else problem.y / problem.exposure
        self._periods = np.unique(problem.times, return_inverse=True)[1]
        self._span = self._periods.max() + 1
        self._keys = self._periods + (0 if problem.units is None else problem.units * self._span)
        self._cells, cell = np.unique(self._keys, return_inverse=True)
        self._means = np.bincount(cell, problem.row_weights * self._y) / np.bincount(cell, problem.row_weights)

    def at(self, lag: int, otherwise: float) -> Floats:
        """The unit's latest value at least `lag` steps before; failing that, its last; failing that, `otherwise`."""
        guess = np.full(len(self._y), otherwise)
        for back in (1, lag):
            cell = np.searchsorted(self._cells, self._keys - back, side="right") - 1
            found = (cell >= 0) & (self._cells[cell] // self._span == self._keys // self._span)
            guess[found] = self._means[cell[found]]
        return guess

    def best_lag(self, weights: Floats, otherwise: float) -> int:
        """The one with the least absolute error on the rows of positive weight."""
        return min(LAGS, key=lambda lag: weights @ np.abs(self._y - self.at(lag, otherwise)))
