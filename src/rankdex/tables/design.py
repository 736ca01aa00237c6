"""A problem with names on its columns, and the Parquet file that carries one or many of them between stages.

The file has one column, `value`, in which all the arrays lie end to end; its header says where each begins. So a
thousand small designs, twenty thousand columns and a million rows all load at the speed of memory.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rankdex.core.problem import Floats, Ints, Problem
from rankdex.tables.parquet import open_parquet, read_header, to_arrow, to_floats, write_parquet

_VALUES_PER_ROW_GROUP = 1 << 18


@dataclass(frozen=True)
class Design:
    problem: Problem
    names: list[str]  # one for each matrix column, such as "Type[Midsize]"
    group_names: list[str]  # the user's columns; group g is group_names[g]
    gaps: dict[int, Ints] = field(default_factory=dict)  # matrix column -> rows that were filled with its median
    fold_groups: Ints | None = None  # a label 0..K-1 for each row
    info: dict[str, Any] = field(default_factory=dict)  # strict JSON


def write_designs(path: Path | str, designs: Iterable[Design]) -> None:
    chunks, entries, end = [], [], 0
    for design in designs:
        order = "F" if design.problem.x.flags.f_contiguous else "C"
        spans = {}
        for name, array in _arrays(design).items():
            chunks.append(to_arrow(np.asarray(array, dtype=np.float64).ravel("F" if order == "F" else "C")))
            spans[name] = (end, end + array.size)
            end += array.size
        entries.append(
            {
                "names": design.names,
                "group_names": design.group_names,
                "info": design.info,
                "order": order,
                "spans": spans,
                "gaps": [(int(column), len(rows)) for column, rows in design.gaps.items()],
            }
        )
    schema = pa.schema([pa.field("value", pa.float64(), nullable=False)])
    table = pa.Table.from_batches([pa.RecordBatch.from_arrays([chunk], schema=schema) for chunk in chunks], schema)
    write_parquet(path, table, {"designs": entries}, _VALUES_PER_ROW_GROUP)


def read_designs(path: Path | str) -> list[Design]:
    file = open_parquet(path)
    entries = read_header(file)["designs"]
    values, end = np.empty(file.metadata.num_rows), 0
    for group in range(file.num_row_groups):
        part = to_floats(file.read_row_group(group, use_threads=False).column(0))
        values[end : end + len(part)] = part
        end += len(part)
    return [_design(entry, values) for entry in entries]


def read_info(path: Path | str) -> list[dict[str, Any]]:
    """Each design's `info`, with its `names` and `group_names` added, without reading a matrix."""
    entries = read_header(open_parquet(path))["designs"]
    return [{**entry["info"], "names": entry["names"], "group_names": entry["group_names"]} for entry in entries]


def _arrays(design: Design) -> dict[str, NDArray[Any]]:
    arrays = {
        **vars(design.problem),
        "fold_groups": design.fold_groups,
        "gaps": np.concatenate(list(design.gaps.values())) if design.gaps else None,
    }
    return {name: array for name, array in arrays.items() if array is not None}


def _design(entry: dict[str, Any], values: Floats) -> Design:
    arrays = {name: values[start:stop] for name, (start, stop) in entry["spans"].items()}
    problem = Problem(
        x=arrays["x"].reshape(len(arrays["y"]), len(arrays["groups"]), order=entry["order"]),
        y=arrays["y"],
        groups=arrays["groups"].astype(np.int64),
        keep=arrays["keep"].astype(bool),
        weights=arrays.get("weights"),
        censored=arrays["censored"].astype(bool) if "censored" in arrays else None,
    )
    gaps, end = {}, 0
    for column, count in entry["gaps"]:
        gaps[column] = arrays["gaps"][end : end + count].astype(np.int64)
        end += count
    fold_groups = arrays["fold_groups"].astype(np.int64) if "fold_groups" in arrays else None
    return Design(problem, entry["names"], entry["group_names"], gaps, fold_groups, entry["info"])
