"""A model's index for some of the table's rows, had one column held another value."""

from dataclasses import dataclass
from typing import get_args

import numpy as np

from rankdex.core.effects.results import Cycle
from rankdex.core.index.model import IndexModel
from rankdex.core.problem import Floats, Ints

CYCLES: tuple[Cycle, ...] = get_args(Cycle)


@dataclass(frozen=True)
class Change:
    """Which `column` is set, which of its terms follow, and which other column is held at a `given` value."""

    column: int
    cycle: Cycle | None = None  # only this cycle of a date follows
    trend: bool = False  # none of them does
    given: tuple[int, float] | None = None

    def moves(self, form: str) -> bool:
        return form == self.cycle if self.cycle else not (self.trend and form in CYCLES)


class Counterfactual:
    def __init__(self, model: IndexModel, columns: Ints, x: Floats, weights: Floats) -> None:
        """`model` is narrowed to these `columns` of x."""
        self.model, self.x, self.weights = model, np.asfortranarray(x[:, columns]), weights / weights.sum()
        self._place = {int(column): place for place, column in enumerate(columns)}
        self._terms: dict[int, list[int]] = {}
        for number, term in enumerate(model.terms):
            for place in term.columns:
                self._terms.setdefault(int(columns[place]), []).append(number)
        self._contributions = model.contributions(self.x)
        self._index = self._contributions.sum(axis=1)

    def moved_terms(self, change: Change) -> list[int]:
        return [number for number in self._terms_of(change.column) if change.moves(self.model.terms[number].form)]

    def index(self, change: Change, values: Floats) -> Floats:
        """(values, rows)."""
        moved, x = self.moved_terms(change), self._held(change)
        held = [] if change.given is None else [each for each in self._terms_of(change.given[0]) if each not in moved]
        rest = self._index - self._contributions[:, moved + held].sum(axis=1)
        rest = rest + sum(self.model.terms[number].contribution(x) for number in held)
        index = np.tile(rest, (len(values), 1))
        for term in (self.model.terms[number] for number in moved):
            place = self._place[change.column]
            if len(term.columns) == 1:
                index += term.contribution(self._alone(place, values))[:, None]
                continue
            for row, value in zip(index, values, strict=True):
                x[:, place] = value
                row += term.contribution(x)
        return index

    def contrast(self, change: Change, start: float, end: float) -> list[tuple[int, Floats, Floats]]:
        """The index's mean change as weighted contributions, which is how `linearise` takes it."""
        place, sums = self._place[change.column], []
        for number in self.moved_terms(change):
            if len(self.model.terms[number].columns) == 1:
                sums.append((number, self._alone(place, np.array([start, end])), np.array([-1.0, 1.0])))
                continue
            x = np.tile(self._held(change), (2, 1))
            x[:, place] = np.repeat([start, end], len(self.x))
            sums.append((number, x, np.concatenate([-self.weights, self.weights])))
        return sums

    def _terms_of(self, column: int) -> list[int]:
        return self._terms.get(column, [])

    def _held(self, change: Change) -> Floats:
        x = self.x.copy(order="F")
        if change.given is not None and change.given[0] in self._place:
            x[:, self._place[change.given[0]]] = change.given[1]
        return x

    def _alone(self, place: int, values: Floats) -> Floats:
        x = np.zeros((len(values), self.x.shape[1]))
        x[:, place] = values
        return x
