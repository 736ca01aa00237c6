"""From a typed table to a design."""

from collections.abc import Sequence

import numpy as np

from rankdex.core.problem import Problem
from rankdex.tables.design import Design
from rankdex.tables.encoding import Encoding
from rankdex.tables.options import ColumnOptions
from rankdex.tables.table import Table


def standardise(
    table: Table,
    response: str,
    drop: Sequence[str] = (),
    keep: Sequence[str] = (),
    options: ColumnOptions | None = None,
) -> Design:
    y = table.columns[table.find(response)].values
    rows = ~np.isnan(y)
    dropped = {table.find(name): "left out on request" for name in drop}
    used = Table({n: c.rows(rows) for n, c in table.columns.items() if n != response and n not in dropped}, rows.sum())
    coders = Encoding.fit(used, y[rows]).coders
    dropped |= {coder.column: "a different value in every row" for coder in coders if not coder.names}
    encoding = Encoding([coder for coder in coders if coder.names])
    forced = np.isin(encoding.group_names, list(keep))[encoding.groups]
    info = {
        "response": {"name": response, "kind": "number", "labels": []},
        "rows_read": table.rows,
        "rows_used": int(rows.sum()),
        "dropped_columns": dropped,
        "notes": table.notes,
        "encoding": encoding.to_dict(),
    }
    problem = Problem.of(encoding.apply(used), y[rows], encoding.groups, forced)
    return Design(problem, encoding.names, encoding.group_names, info=info)
