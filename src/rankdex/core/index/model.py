"""A fitted index and its link. It needs no compiled code, so that a saved model loads fast."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator
from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from rankdex.core.arrays import FloatArray, IntArray, Record
from rankdex.core.dependence.record import Dependence
from rankdex.core.errors import InputError
from rankdex.core.index.distributions import Link, RateLink
from rankdex.core.index.terms import Axis, Kind, Term
from rankdex.core.problem import Floats, Ints, Mask

Shape = Literal["rising", "curved", "spread", "none"]

NEAR_FUTURE = 0.25  # of the fitted span of dates; the coming months are what a model with a date is for


class Form(TypedDict, total=False):
    """What the fit chose. It is empty where nothing was selected."""

    scale: str
    noise: str
    centre_knots: int
    spread_knots: int
    freedom: float  # the effective number of weights
    shrunk: bool  # weak lines were averaged over, not chosen among
    rows: int  # how many were fitted, only where the table had more than a fit takes


class Prior(Record):
    """The prior variance that the fit gave to one band of a term's basis, in the index's units. None is unshrunk."""

    columns: tuple[int, ...]
    kind: Kind | Literal["line", "pair"]
    band: int
    variance: float | None
    absorbed: bool = False  # a factor of very many levels


class Column(Record):
    """A selected column."""

    position: int
    importance: float  # the sd of its part of the standardised index
    range: tuple[float, float] | None = None  # of a number's fitted values, without its codes
    date: bool = False
    adjuster: bool = False  # it is in because it predicts a forced column


class IndexModel(Record):
    """`shape` says how the response follows the index: "rising", "curved" (it rises and falls), "spread" (only its
    scatter changes) or "none" (nothing is selected).

    `coef` has an entry for each number, and for each level of a factor but the first. It is in the columns' own units
    and of length 1, with the average slope for a curve or a pair. `standardized_coef` is the same for columns of unit
    sd, in an index whose sd is `strength`: a correlation from 0 to 1, which is the usual multiple correlation when
    the response is linear in normal columns with normal noise.
    """

    terms: tuple[Term, ...]
    columns: tuple[Column, ...]
    coef: FloatArray
    standardized_coef: FloatArray
    sources: IntArray  # the column behind each entry of `coef`
    shape: Shape
    strength: float
    link: Link | RateLink
    index_range: tuple[float, float]
    outcomes: tuple[float, float] | None = None  # the two values of a two-valued response
    ties: list[list[int]] = Field(default_factory=list)  # a selected column, then its exact copies
    form: Form = Field(default_factory=Form)
    priors: tuple[Prior, ...] = ()
    dependence: Dependence | None = None

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        used = {column for term in self.terms for column in term.columns}
        if used != {column.position for column in self.columns} or len(self.coef) != len(self.sources):
            raise ValueError("the terms, the columns and the weights do not match")
        return self

    @cached_property
    def selected(self) -> Ints:
        return np.array([column.position for column in self.columns], dtype=np.int64)

    @property
    def curved(self) -> list[int]:
        return [term.columns[0] for term in self.terms if term.form == "curve"]

    @property
    def pairs(self) -> list[tuple[int, ...]]:
        return [term.columns for term in self.terms if term.form == "pair"]

    @property
    def adjusters(self) -> list[int]:
        return [column.position for column in self.columns if column.adjuster]

    @property
    def ranges(self) -> dict[int, tuple[float, float]]:
        return {column.position: column.range for column in self.columns if column.range}

    @property
    def importance(self) -> dict[int, float]:
        return {column.position: column.importance for column in self.columns}

    @property
    def codes(self) -> dict[int, list[float]]:
        return {axis.column: axis.codes.tolist() for term in self.terms for axis in term.axes if len(axis.codes)}

    def form_of(self, column: int) -> Literal["line", "curve", "levels"]:
        """A number that acts only through its gaps, or a date only through its season, has levels."""
        forms = {term.form for term in self.terms if column in term.columns}
        if "levels" in forms or column not in self.ranges or not forms & {"line", "curve", "pair"}:
            return "levels"
        return "curve" if "curve" in forms else "line"

    def contributions(self, x: Floats) -> Floats:
        """(n, terms): each term's part of the index."""
        return np.array([term.contribution(x) for term in self.terms]).reshape(len(self.terms), len(x)).T

    def index(self, x: Floats) -> Floats:
        """The sum of the terms. Columns that are not selected may hold anything."""
        return self._index(x, {})

    def predict(self, x: Floats) -> Floats:
        """The conditional median; the chance of the higher of two values; or a count for each unit of exposure."""
        return self.predict_at(self.index(x))

    def predict_mean(self, x: Floats) -> Floats:
        return self.mean_at(self.index(x))

    def interval(self, x: Floats, level: float = 0.9, exposure: Floats | None = None) -> Floats:
        """(n, 2): the central range that holds a new response with probability `level`, in the units of `predict`."""
        return self.interval_at(self.index(x), level, exposure)

    def chance_above(self, x: Floats, value: float) -> Floats:
        return self.chance_above_at(self.index(x), value)

    def predict_at(self, index: Floats) -> Floats:
        if self.outcomes is not None:
            return self.link.chance_above(index, sum(self.outcomes) / 2)
        return self.link.mean(index) if isinstance(self.link, RateLink) else self.link.quantile(index, 0.5)

    def mean_at(self, index: Floats) -> Floats:
        if self.outcomes is None:
            return self.link.mean(index)
        low, high = self.outcomes
        return low + (high - low) * self.predict_at(index)

    def chance_above_at(self, index: Floats, value: Floats | float) -> Floats:
        return self.link.chance_above(index, value)

    def interval_at(self, index: Floats, level: float = 0.9, exposure: Floats | None = None) -> Floats:
        if not 0 < level < 1:
            raise InputError(f"level must lie between 0 and 1, such as 0.9, and is {level}.")
        tail = (1 - level) / 2
        if self.outcomes is not None:
            low, high = self.outcomes
            return np.where(self.predict_at(index)[:, None] > [1 - tail, tail], high, low)
        if isinstance(self.link, RateLink) and exposure is not None:
            return np.column_stack([self.link.quantile(index, each, exposure) for each in (tail, 1 - tail)])
        return np.column_stack([self.link.quantile(index, each) for each in (tail, 1 - tail)])

    def outside(self, x: Floats) -> Mask:
        """Rows whose index, or whose value in a selected column, lies beyond what the fit saw."""
        beyond, held, codes = np.zeros(len(x), dtype=bool), {}, self.codes
        for column in self.columns:
            if column.range:
                values, (low, high) = x[:, column.position], column.range
                margin = NEAR_FUTURE * (high - low) * column.date
                beyond |= ((values < low) | (values > high + margin)) & ~np.isin(values, codes.get(column.position, []))
                if column.date:
                    held[column.position] = values.clip(low, high)
        index = self._index(x, held)
        return beyond | (index < self.index_range[0]) | (index > self.index_range[1])

    def narrowed(self) -> "IndexModel":
        """The same model, for a matrix that holds only the selected columns."""
        new = {int(old): position for position, old in enumerate(self.selected)}
        used = np.isin(self.sources, self.selected)

        def moved(term: Term) -> Term:
            axes = tuple(axis.model_copy(update={"column": new[axis.column]}) for axis in term.axes)
            return term.model_copy(update={"axes": axes})

        return IndexModel.model_validate(
            {name: getattr(self, name) for name in IndexModel.model_fields}
            | {
                "terms": tuple(map(moved, self.terms)),
                "columns": tuple(each.model_copy(update={"position": new[each.position]}) for each in self.columns),
                "coef": self.coef[used],
                "standardized_coef": self.standardized_coef[used],
                "sources": np.searchsorted(self.selected, self.sources[used]),
                "ties": [],
                "priors": (),
            }
        )

    def _index(self, x: Floats, replaced: Mapping[int, Floats]) -> Floats:
        columns = {column: np.ascontiguousarray(x[:, column]) for column in self.selected.tolist()} | dict(replaced)
        total = np.zeros(len(x))
        for term in self.terms:
            total += term.at(*(columns[column] for column in term.columns))
        return total

    @classmethod
    def of_lines(
        cls,
        coef: Floats,
        standardized_coef: Floats,
        levels: Sequence[int],
        fills: Sequence[float],
        ranges: Mapping[int, tuple[float, float]],
        **fields: object,
    ) -> "IndexModel":
        """The model whose index is indicators @ `coef`. A level that it has not seen counts as the reference.

        `levels` and `fills` have an entry for each column, and `ranges` one for each selected number.
        """
        sources = coef_sources(np.array(levels, dtype=np.int64))
        terms, columns = [], []
        for column in np.unique(sources[coef != 0]).tolist():
            own = sources == column
            if levels[column]:
                axis = Axis(column=column, kind="levels", levels=levels[column])
                terms.append(Term(form="levels", axes=(axis,), values=np.r_[0.0, coef[own], 0.0]))
            else:
                terms.append(Term(form="line", axes=(Axis(column=column, fill=fills[column]),), values=coef[own]))
            importance = float(np.linalg.norm(standardized_coef[own]))
            columns.append(Column(position=column, importance=importance, range=ranges.get(column)))
        weights = {"coef": coef, "standardized_coef": standardized_coef, "sources": sources}
        return cls.model_validate({"terms": terms, "columns": columns, **weights, **fields})


def coef_sources(levels: Ints) -> Ints:
    """The column behind each entry of `coef`."""
    return np.repeat(np.arange(len(levels)), np.where(levels > 0, levels - 1, 1))
