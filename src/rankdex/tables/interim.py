"""A design in the shape that the first engine and report read. It goes when they do."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from rankdex.core.problem import Ints, Problem
from rankdex.tables.design_file import read_design
from rankdex.tables.schema import Number


@dataclass(frozen=True)
class Design:
    problem: Problem
    names: list[str]
    group_names: list[str]
    gaps: dict[int, Ints]
    fold_groups: Ints | None
    info: dict[str, Any]


def read_designs(path: Path | str) -> list[Design]:
    design = read_design(path)
    view, names, gaps = design.view, design.linear_names(), {}
    coders: list[dict[str, Any]] = []
    entries = iter(view.places.tolist())
    for position, column in enumerate(design.schema.columns):
        if isinstance(column, Number):
            place = next(entries)
            coders.append({"column": column.name, "kind": column.kind, "fill": float(view.fills[place])})
            if column.gaps:
                gaps[place] = np.flatnonzero(np.isnan(design.problem.x[:, position]))
            continue
        cells: dict[int, list[str]] = {}
        for code, level in enumerate(column.levels):
            cells.setdefault(next(entries) if code else -1, []).extend([*level.values, *level.rare])
        indicators = {names[at][len(column.name) + 1 : -1]: cells[at] for at in sorted(cells) if at >= 0}
        coders.append({"column": column.name, "kind": "text", "reference": cells[-1], "indicators": indicators})
    info = {
        "response": design.schema.response.model_dump(mode="json"),
        **design.account.model_dump(),
        "encoding": {"format": 1, "columns": coders},
    }
    return [Design(design.linear, names, design.schema.column_names, gaps, design.problem.units, info)]
