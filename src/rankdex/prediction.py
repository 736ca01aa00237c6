"""A saved model applied to new rows, with the answers in the response's own terms."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rankdex.core.problem import Floats
from rankdex.store.models import SavedModel
from rankdex.tables.table import Column, Table


@dataclass(frozen=True)
class Predictions:
    columns: dict[str, list[Any]]
    warnings: list[str]


def predict_rows(saved: SavedModel, rows: Table) -> Predictions:
    rows = rows.respelt(saved.encoding.group_names)
    x = saved.encoding.apply(rows, needed=saved.selected)
    index, outside = saved.index.index(x), saved.index.outside(x)
    lower, upper = saved.index.interval_at(index).T
    answers = {"prediction": saved.index.predict_at(index), "lower": lower, "upper": upper}
    columns = {
        "index": index.tolist(),
        **{name: _in_own_terms(values, saved) for name, values in answers.items()},
        "outside_range": outside.astype(int).tolist(),
    }
    warnings = list(rows.notes)
    for name in saved.selected:
        warnings += [f"{name}: {note}" for note in rows.columns[name].notes]
        if gaps := int(np.isnan(rows.columns[name].values).sum()):
            warnings.append(f"{name} has a gap in {gaps:,} of the rows, treated as gaps were in the fit.")
    if outside.any():
        warnings.append(f"Outside the fitted range: {outside.sum():,} of the rows, marked in outside_range.")
    return Predictions(columns, warnings)


def _in_own_terms(values: Floats, saved: SavedModel) -> list[Any]:
    kind = saved.response["kind"]
    if kind == "date":
        return list(map(Column(values, "date").label, values))
    if kind == "ordered" and saved.index.outcomes is None:
        return [saved.response["labels"][round(value)] for value in values]
    return values.tolist()
