"""The settings under `effects`, checked against the table."""

from dataclasses import dataclass

from rankdex.analysis.values import coded, find_column
from rankdex.config import EffectOptions
from rankdex.core.effects.measure import check_horizon
from rankdex.core.errors import InputError
from rankdex.report.words import position
from rankdex.tables.design import Design
from rankdex.tables.schema import Factor


@dataclass(frozen=True)
class Requests:
    horizon: float | None
    references: dict[int, float]  # for a factor, the level that the others are compared with
    comparisons: dict[int, tuple[float, float]]  # for a number or a date, the start and the end


def read_requests(design: Design, settings: EffectOptions) -> Requests:
    references, comparisons = {}, {}
    for name, text in settings.compare.items():
        try:
            place = find_column(design, name)
            column = design.schema.columns[place]
            if isinstance(column, Factor):
                references[place] = coded(column, text)
                continue
            if len(ends := text.split(",")) != 2:
                raise InputError(f"It takes a start and an end with one comma between them, not {text!r}.")
            comparisons[place] = start, end = coded(column, ends[0]), coded(column, ends[1])
            if start == end:
                raise InputError("Its start and its end are the same.")
        except InputError as error:
            raise InputError(f"The setting effects.compare.{name} cannot be used. {error}") from None
    return Requests(_horizon(design, settings.horizon), references, comparisons)


def _horizon(design: Design, given: float | str | None) -> float | None:
    if given is None:
        return None
    response = design.schema.response
    if design.problem.censored is not None and isinstance(given, str) != (response.kind == "date"):
        kind = "a date, such as 2024-12-31" if response.kind == "date" else "a number"
        raise InputError(f"effects.horizon is a value of {response.name!r}, so it must be {kind}.")
    check_horizon(design.problem, position(given))
    return position(given)
