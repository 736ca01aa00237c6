"""A column's values as the user writes them, and as the design holds them."""

import calendar
import math
from contextlib import suppress

from rankdex.core.effects.results import Cycle
from rankdex.core.errors import InputError, suggestion
from rankdex.core.wording import listed
from rankdex.report.summary import MISSING, Value
from rankdex.report.words import date, position
from rankdex.tables.design import Design
from rankdex.tables.factors import codes_of
from rankdex.tables.schema import GAP, Factor, Predictor

_GAPS = ("None", "nan", "NaT", "<NA>", MISSING)  # as `str` writes them


def find_column(design: Design, name: object) -> int:
    names, name = design.schema.column_names, str(name)
    if name in names:
        return names.index(name)
    if len(alike := [place for place, each in enumerate(names) if each.casefold() == name.casefold()]) == 1:
        return alike[0]
    if name == design.schema.response.name:
        raise InputError(f"{name!r} is the response, so it has no effect to show.")
    if reason := design.account.dropped_columns.get(name):
        raise InputError(f"{name!r} has no effect to show, since it was set aside: {reason}.")
    raise InputError(f"The table has no column {name!r}.{suggestion(name, names)}")


def coded(column: Predictor, value: object) -> float:
    """A level's code, a date's days or the number itself. NaN is a gap."""
    text = str(value).strip()
    if isinstance(column, Factor):
        labels = [level.label for level in column.levels]
        code = labels.index(text) if text in labels else codes_of(column, [GAP if text in _GAPS else text])[0]
        if math.isnan(code):
            hint = suggestion(text, labels) or f" It has {listed(labels, 8)}."
            raise InputError(f"{column.name!r} has no level {text!r}.{hint}")
        return float(code)
    if text in _GAPS:
        return math.nan
    with suppress(ValueError):
        found = position(text) if column.kind == "date" else float({"True": 1, "False": 0}.get(text, text))
        if math.isfinite(found):
            return found
    kind = "dates, such as 2024-12-31" if column.kind == "date" else "numbers"
    raise InputError(f"{column.name!r} holds {kind}, so it cannot be set to {text!r}.")


def spelt(column: Predictor, value: float | None, cycle: Cycle | None = None) -> Value:
    if value is None or math.isnan(value):
        return MISSING
    if isinstance(column, Factor):
        return column.levels[int(value)].label
    match cycle:
        case "season":
            return calendar.month_name[int(value)]
        case "weekday":
            return calendar.day_name[int(value)]
        case "hour":
            return f"{int(value):02d}:00"
    return date(value) if column.kind == "date" else float(value)
