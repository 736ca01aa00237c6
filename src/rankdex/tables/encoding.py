"""How the user's columns become matrix columns: learnt from one table, applied to any rows."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rankdex.core.errors import InputError, suggestion
from rankdex.core.problem import Floats, Ints
from rankdex.core.wording import listed
from rankdex.tables.coders import Coder, Factor, Number, Sample, fit_coder
from rankdex.tables.table import Table

FORMAT = 1


@dataclass(frozen=True)
class Encoding:
    coders: list[Coder]  # one for each of the user's columns; a factor that tells nothing has no matrix columns

    @classmethod
    def fit(cls, table: Table, y: Floats | None = None, weights: Floats | None = None) -> "Encoding":
        """Encode every column. `y` only breaks ties between equally frequent reference levels."""
        sample = Sample(table.rows, y, weights)
        return cls([fit_coder(name, column, sample) for name, column in table.columns.items()])

    @cached_property
    def names(self) -> list[str]:
        return [name for coder in self.coders for name in coder.names]

    @cached_property
    def group_names(self) -> list[str]:
        return [coder.column for coder in self.coders]

    @cached_property
    def groups(self) -> Ints:
        """For each matrix column, its position in `group_names`."""
        return np.repeat(np.arange(len(self.coders)), [len(coder.names) for coder in self.coders])

    def apply(self, table: Table, needed: Collection[str] | None = None) -> Floats:
        """The matrix, with one row for each of the table's. Columns that are not `needed` may be absent, and are 0."""
        wanted = set(self.group_names if needed is None else needed) & {c.column for c in self.coders if c.names}
        if absent := [name for name in self.group_names if name in wanted and name not in table.columns]:
            others = set(table.columns) - set(self.group_names)
            raise InputError(
                f"The new rows lack {listed(absent, 20)}, which the model needs.{suggestion(absent[0], sorted(others))}"
            )
        x, start = np.zeros((table.rows, len(self.names)), order="F"), 0
        for coder in self.coders:
            stop = start + len(coder.names)
            if coder.column in wanted:
                coder.encode(table.columns[coder.column], x[:, start:stop])
            start = stop
        return x

    def to_dict(self) -> dict[str, Any]:
        return {"format": FORMAT, "columns": [dict(vars(coder)) for coder in self.coders]}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Encoding":
        return cls([(Factor if entry["kind"] == "text" else Number)(**entry) for entry in stored["columns"]])
