"""Models in the formats that earlier releases wrote."""

from typing import Any

import numpy as np

from rankdex.core.index.model import IndexModel, coef_sources
from rankdex.tables.cell_format import CellFormat
from rankdex.tables.schema import GAP, Factor, Level, Number, Response, Schema


def from_format_1(stored: dict[str, Any]) -> tuple[Schema, IndexModel]:
    """Format 1 holds a vector of weights for numbers and indicators, and every column's median or levels."""
    # A factor with no indicators has no weights either.
    entries = [entry for entry in stored["encoding"]["columns"] if entry["kind"] != "text" or entry["indicators"]]
    missing = stored["run"]["settings"]["read"]["missing"]
    columns = [
        _factor(entry, missing)
        if entry["kind"] == "text"
        else Number(name=entry["column"], kind=entry["kind"], gaps=None)
        for entry in entries
    ]
    schema, index = Schema(columns=tuple(columns), response=Response(**stored["response"])), stored["index"]
    coef, standardized_coef = np.zeros((2, index["columns"]))
    coef[index["selected"]], standardized_coef[index["selected"]] = index["coef"], index["standardized_coef"]
    levels = schema.levels
    selected = coef_sources(levels)[index["selected"]].tolist()
    extremes = zip(selected, *index["column_range"], strict=True)
    return schema, IndexModel.of_lines(
        coef,
        standardized_coef,
        levels.tolist(),
        [entry.get("fill", 0.0) for entry in entries],
        {column: (low, high) for column, low, high in extremes if not levels[column]},
        **{name: index[name] for name in ("shape", "strength", "link", "index_range", "outcomes")},
    )


def _factor(entry: dict[str, Any], missing: tuple[str, ...]) -> Factor:
    """Where gaps had no level of their own, they counted as the reference. The levels' rows were not recorded."""
    reference, indicators = entry["reference"], entry["indicators"]
    if not any(GAP in values for values in (reference, *indicators.values())):
        reference = [*reference, GAP]
    labelled = [(reference[0] or "(missing)", reference), *indicators.items()]
    levels = tuple(Level(label=label, rows=0, values=values) for label, values in labelled)
    return Factor(name=entry["column"], levels=levels, format=CellFormat(kind="text", missing=missing))
