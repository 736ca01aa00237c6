"""What each of the user's columns is to the model: learnt from one table, saved, and applied to new rows."""

from collections.abc import Collection, Iterable
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field

from rankdex.core.arrays import Record
from rankdex.core.linear_view import LinearView
from rankdex.core.problem import Ints, Mask
from rankdex.tables.cell_format import CellFormat

GAP = ""  # a gap among a level's values; no real value is empty


class Number(Record):
    name: str
    kind: Literal["number", "date"] = "number"  # a date is days since 1970
    gaps: int | None = 0  # how many of the fitted rows had none, if that was recorded
    format: CellFormat | None = None  # how its cells were written


class Level(Record):
    label: str
    rows: int
    values: tuple[str, ...] = ()  # the cells that mean this level
    rare: tuple[str, ...] = ()  # more such cells, too rare to be shown to anyone


class Factor(Record):
    name: str
    kind: Literal["text"] = "text"
    levels: tuple[Level, ...]  # by code; the others are measured from the first
    other: int | None = None  # the code for a value that is not known, where the fit saw many rare ones
    format: CellFormat | None = None


Predictor = Annotated[Number | Factor, Field(discriminator="kind")]


class Response(Record):
    name: str
    kind: Literal["number", "date", "binary", "ordered"] = "number"
    labels: tuple[str, ...] = ()  # of a response in words, from low to high


class Schema(Record):
    columns: tuple[Predictor, ...]  # one for each column of x
    response: Response = Response(name="y")
    exposure: Number | None = None

    @property
    def column_names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def levels(self) -> Ints:
        return np.array([len(each.levels) if isinstance(each, Factor) else 0 for each in self.columns], dtype=np.int64)

    @property
    def dates(self) -> Mask:
        return np.array([column.kind == "date" for column in self.columns], dtype=bool)

    @property
    def names(self) -> list[str]:
        """One for each entry of `IndexModel.coef`, such as "Type[Van]"."""
        return self.shared_names(range(len(self.columns)))

    def shared_names(self, selected: Iterable[int]) -> list[str]:
        """`names` for a file that others will see: only the `selected` columns' levels are spelt out."""
        shown: Collection[int] = set(map(int, selected))
        names = []
        for position, column in enumerate(self.columns):
            if isinstance(column, Number):
                names.append(column.name)
                continue
            for code, level in enumerate(column.levels[1:], 1):
                names.append(f"{column.name}[{level.label if position in shown else f'level {code + 1}'}]")
        return names

    def linear_names(self, view: LinearView, selected: Iterable[int] | None = None) -> list[str]:
        """One for each linear column. Given the model's `selected` columns, no other's levels are spelt out."""
        names = self.names if selected is None else self.shared_names(selected)
        places, first, sharing = np.unique(view.places, return_index=True, return_counts=True)
        return [
            names[entry] if count == 1 else f"{self.columns[view.sources[place]].name}[(other)]"
            for place, entry, count in zip(places.tolist(), first.tolist(), sharing.tolist(), strict=True)
            if place >= 0
        ]

    def shared(self, selected: Iterable[int]) -> Self:
        """Only what a model of the `selected` columns needs, and no rare value."""
        columns = [self.columns[position] for position in selected]
        for position, column in enumerate(columns):
            if isinstance(column, Factor):
                levels = tuple(level.model_copy(update={"rare": ()}) for level in column.levels)
                columns[position] = column.model_copy(update={"levels": levels})
        return self.model_copy(update={"columns": tuple(columns)})
