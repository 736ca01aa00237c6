"""A problem with names on its columns, and the file that carries one or many of them between stages.

The file has one column, `value`, in which all the arrays lie end to end; its header says where each begins. So a
thousand small designs, twenty thousand columns and a million rows all load at the speed of memory. A user's table is
an Arrow file, which is mapped rather than read, so that stages running side by side share one copy of its matrix.
"""

import json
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
    """A batch, as Parquet."""
    table, header = _packed(designs)
    write_parquet(path, table, header, _VALUES_PER_ROW_GROUP)


def write_design(path: Path | str, design: Design) -> None:
    """A user's table, as an Arrow file."""
    table, header = _packed([design])
    with open(path, "wb") as file:
        schema = table.schema.with_metadata({"rankdex": json.dumps(header, allow_nan=False)})
        with pa.ipc.new_file(file, schema) as writer:
            writer.write_table(table)


def read_designs(path: Path | str) -> list[Design]:
    """The designs in a file of either kind. An Arrow file's matrix is read-only."""
    source = pa.memory_map(str(path))
    if source.read_at(6, 0) == b"ARROW1":
        mapped = pa.ipc.open_file(source)
        (entry,) = json.loads(mapped.schema.metadata[b"rankdex"])["designs"]
        arrays = {name: to_floats(mapped.get_batch(number).column(0)) for number, name in enumerate(entry["spans"])}
        return [_design(entry, {name: array if name == "x" else array.copy() for name, array in arrays.items()})]
    file = open_parquet(path)
    values, end = np.empty(file.metadata.num_rows), 0
    for group in range(file.num_row_groups):
        part = to_floats(file.read_row_group(group, use_threads=False).column(0))
        values[end : end + len(part)] = part
        end += len(part)
    return [
        _design(entry, {name: values[start:stop] for name, (start, stop) in entry["spans"].items()})
        for entry in read_header(file)["designs"]
    ]


def _packed(designs: Iterable[Design]) -> tuple[pa.Table, dict[str, Any]]:
    """A table with one record batch for each array, and the header that names them."""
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
    return table, {"designs": entries}


def _arrays(design: Design) -> dict[str, NDArray[Any]]:
    arrays = {
        **vars(design.problem),
        "fold_groups": design.fold_groups,
        "gaps": np.concatenate(list(design.gaps.values())) if design.gaps else None,
    }
    return {name: array for name, array in arrays.items() if isinstance(array, np.ndarray)}


def _design(entry: dict[str, Any], arrays: dict[str, Floats]) -> Design:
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
