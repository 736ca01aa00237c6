"""A fitted index and what it says about the response. NumPy only, so that a saved model loads fast."""

from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from rankdex.core.errors import InputError
from rankdex.core.problem import Floats, Ints, Mask

FORMAT = 1


@dataclass(frozen=True)
class Link:
    """The response given the index, as three tables that are interpolated linearly and are flat past their ends.

    On the working scale, response = centre(index) + spread(index) · noise.
    """

    index: Floats
    centre: Floats
    spread: Floats
    noise_level: Floats  # the noise's distribution function at `noise`
    noise: Floats
    working: Floats  # the working scale at `response`
    response: Floats

    def __post_init__(self) -> None:
        for table in (
            (self.index, self.centre, self.spread),
            (self.noise_level, self.noise),
            (self.working, self.response),
        ):
            if any(column.shape != (max(len(table[0]), 1),) for column in table):
                raise ValueError("the columns of a table differ in length")

    def quantile(self, index: Floats, level: float) -> Floats:
        centre, spread = self._at(index)
        working = centre + spread * np.interp(level, self.noise_level, self.noise)
        return np.interp(working, self.working, self.response)

    def chance_above(self, index: Floats, response: float) -> Floats:
        centre, spread = self._at(index)
        cut = np.interp(response, self.response, self.working)
        return 1 - np.interp((cut - centre) / spread, self.noise, self.noise_level)

    def _at(self, index: Floats) -> tuple[Floats, Floats]:
        return np.interp(index, self.index, self.centre), np.interp(index, self.index, self.spread)


@dataclass(frozen=True)
class IndexModel:
    """`shape` says how the response follows the index: "rising", "curved" (it rises and falls), "spread" (only its
    scatter changes) or "none" (nothing is selected).

    `standardized_coef` weighs columns of unit sd so that the index's sd is `strength`, a correlation from 0 to 1 that
    is the usual multiple correlation when the response is linear in normal columns with normal noise.
    """

    coef: Floats  # in the columns' own units, of length 1 or all zero
    standardized_coef: Floats
    shape: str
    strength: float
    link: Link
    index_range: tuple[float, float]
    column_range: Floats  # (2, selected): the least and the greatest fitted value of each selected column
    outcomes: tuple[float, float] | None = None  # the two values of a two-valued response
    ties: list[list[int]] = field(default_factory=list)  # a selected column, then those that are exact copies of it
    form: dict[str, Any] = field(default_factory=dict)  # what the fit chose: scale, noise, knots, shrinkage

    @property
    def selected(self) -> Ints:
        return np.flatnonzero(self.coef)

    def index(self, x: Floats) -> Floats:
        """x·`coef`. Columns that are not selected may hold anything."""
        return x[:, self.selected] @ self.coef[self.selected]

    def predict(self, x: Floats) -> Floats:
        """The conditional median, or the probability of the higher value of a two-valued response."""
        return self.predict_at(self.index(x))

    def interval(self, x: Floats, level: float = 0.9) -> Floats:
        """(n, 2): the central range that holds a new response with probability `level`."""
        return self.interval_at(self.index(x), level)

    def predict_at(self, index: Floats) -> Floats:
        if self.outcomes is None:
            return self.link.quantile(index, 0.5)
        return self.link.chance_above(index, sum(self.outcomes) / 2)

    def interval_at(self, index: Floats, level: float = 0.9) -> Floats:
        if not 0 < level < 1:
            raise InputError(f"level must lie between 0 and 1, such as 0.9, and is {level}.")
        tail = (1 - level) / 2
        if self.outcomes is None:
            return np.column_stack([self.link.quantile(index, tail), self.link.quantile(index, 1 - tail)])
        low, high = self.outcomes
        return np.where(self.predict_at(index)[:, None] > [1 - tail, tail], high, low)

    def outside(self, x: Floats) -> Mask:
        """Rows whose index, or whose value in a selected column, lies beyond what the fit saw."""
        values, index = x[:, self.selected], self.index(x)
        beyond = (values < self.column_range[0]) | (values > self.column_range[1])
        return beyond.any(axis=1) | (index < self.index_range[0]) | (index > self.index_range[1])

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON, whose size depends on neither the rows nor the idle columns."""
        return {
            "format": FORMAT,
            "columns": len(self.coef),
            "selected": self.selected.tolist(),
            "coef": self.coef[self.selected].tolist(),
            "standardized_coef": self.standardized_coef[self.selected].tolist(),
            "shape": self.shape,
            "strength": self.strength,
            "link": {table.name: getattr(self.link, table.name).tolist() for table in fields(Link)},
            "index_range": list(self.index_range),
            "column_range": self.column_range.tolist(),
            "outcomes": None if self.outcomes is None else list(self.outcomes),
            "ties": self.ties,
            "form": self.form,
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "IndexModel":
        try:
            if stored["format"] > FORMAT:
                raise InputError(f"The model has format {stored['format']}, newer than {FORMAT}. Upgrade rankdex.")
            coef, standardized_coef = np.zeros((2, stored["columns"]))
            coef[stored["selected"]] = stored["coef"]
            standardized_coef[stored["selected"]] = stored["standardized_coef"]
            lowest, highest = map(float, stored["index_range"])
            return cls(
                coef,
                standardized_coef,
                stored["shape"],
                stored["strength"],
                Link(**{name: np.array(table, dtype=np.float64) for name, table in stored["link"].items()}),
                (lowest, highest),
                np.array(stored["column_range"], dtype=np.float64).reshape(2, len(stored["selected"])),
                None if stored["outcomes"] is None else tuple(stored["outcomes"]),
                stored["ties"],
                stored["form"],
            )
        except InputError:
            raise
        except (KeyError, TypeError, ValueError, IndexError, AttributeError) as error:
            raise InputError(f"The saved model is damaged ({error!r}). Fit it again.") from None
