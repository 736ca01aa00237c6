"""A user's table, ready to be fitted."""

from collections.abc import Iterable
from dataclasses import dataclass

from rankdex.core.dependence.record import Structure
from rankdex.core.linear_view import LinearView
from rankdex.core.problem import Ints, Problem
from rankdex.tables.account import Account
from rankdex.tables.schema import Schema


@dataclass(frozen=True)
class Design:
    problem: Problem  # one column of x for each of the schema's, with NaN for gaps and factors as codes
    schema: Schema
    account: Account
    structure: Structure  # the unit and the order of the rows
    lines: Ints  # each row's line in the file
    view: LinearView
    linear: Problem  # for the linear methods: `view` of the problem, with a count as a rate. Group g is column g

    def linear_names(self, selected: Iterable[int] | None = None) -> list[str]:
        """One for each column of `linear`. Given the model's `selected` columns, no other's levels are spelt out."""
        return self.schema.linear_names(self.view, selected)
