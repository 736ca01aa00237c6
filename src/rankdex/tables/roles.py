"""Which column the user gave which role, under the table's own spellings."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from rankdex.core.errors import InputError
from rankdex.tables.column_options import ColumnOptions
from rankdex.tables.table import Table

ON_REQUEST = "left out on request"
UNIT = "used as the unit that rows share"


@dataclass(frozen=True)
class Roles:
    response: str
    weights: str | None
    counts: str | None
    marker: str | None  # of the censored rows, or of the others
    marks_events: bool
    exposure: str | None
    unit: str | None
    time: str | None
    kept: frozenset[str]
    factors: frozenset[str]  # to be taken as levels whatever they hold
    described: dict[str, str]  # each column that is no predictor, and what it is instead

    @classmethod
    def of(cls, table: Table, response: str, drop: Sequence[str], keep: Sequence[str], options: ColumnOptions) -> Self:
        if options.censored and options.event:
            raise InputError("Give --censored or --event, not both: each is the reverse of the other.")
        described: dict[str, str] = {}

        def claim(name: str, role: str) -> str:
            own = table.find(name, role)
            if described.setdefault(own, role) != role:
                raise InputError(f"Column {own!r} cannot be both {described[own]} and {role}.")
            return own

        response = claim(response, "the response")
        weights, counts, marker, exposure, unit, time = (
            None if name is None else claim(name, role)
            for name, role in (
                (options.weights, "used as the weights"),
                (options.counts, "used as the counts"),
                (options.censored or options.event, "used to mark censored rows"),
                (options.exposure, "used as the exposure"),
                (options.fold_group, UNIT),
                (options.time, "used as the time"),
            )
        )
        kept = frozenset(table.find(name, "to keep") for name in keep)
        factors = {table.find(name, "in columns.factors") for name in options.factors}
        if time is not None:
            del described[time]  # it may show a trend or a season too
        if unit is not None and unit in kept:
            del described[unit]
            factors.add(unit)
        for name in (table.find(name, "to drop") for name in drop):
            if name == response:
                raise InputError(f"Column {name!r} is the response, so it cannot be dropped.")
            described.setdefault(name, ON_REQUEST)
        if clash := sorted(kept & described.keys()):
            raise InputError(f"Column {clash[0]!r} cannot be kept as a predictor: it is {described[clash[0]]}.")
        marks_events = not options.censored
        return cls(
            response, weights, counts, marker, marks_events, exposure, unit, time, kept, frozenset(factors), described
        )
