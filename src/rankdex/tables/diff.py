"""What changed between two versions of a table. The order of rows and columns is no change."""

from typing import TypedDict

import numpy as np

from rankdex.core.problem import Floats, Ints, Mask
from rankdex.core.wording import counted, listed
from rankdex.tables.cell_format import unit_key
from rankdex.tables.matching import comparable, match_by_content, match_by_id
from rankdex.tables.table import Table

_EXAMPLES = 10

Change = TypedDict("Change", {"row": int | str, "column": str, "from": str, "to": str})


class ColumnChanges(TypedDict):
    added: list[str]
    removed: list[str]
    retyped: dict[str, dict[str, str]]  # "from" and "to"; another unit is another type


class RowChanges(TypedDict):
    matched_by: str | None
    before: int
    after: int
    added: int
    removed: int
    changed: int
    changed_by_column: dict[str, int]
    first_added: list[int | str]
    first_removed: list[int | str]
    first_changes: list[Change]


class Difference(TypedDict):
    same_table: bool
    columns: ColumnChanges
    rows: RowChanges


def diff_tables(old: Table, new: Table, id_column: str | None = None) -> Difference:
    """Compare rows on the columns that both tables have. Rows are numbered from 1, not counting the names."""
    shared = [name for name in new.columns if name in old.columns]
    if id_column is None:
        before, after = match_by_content(old, new, shared)
    else:
        id_column = new.find(old.find(id_column, "the id, in the first version"), "the id, in the second version")
        before, after = match_by_id(old.columns[id_column], new.columns[id_column], id_column)
    order = np.argsort(after)
    before, after = before[order], after[order]

    changed = np.zeros(len(after), dtype=bool)
    retyped, changed_by_column, cells = {}, {}, []
    for name in shared:
        first, second = old.columns[name], new.columns[name]
        units = {unit_key(each.format.unit) for each in (first, second)} - {""}  # most formats cannot hold one
        if first.kind != second.kind or len(units) > 1:
            retyped[name] = {"from": first.format.described(), "to": second.format.described()}
        if first.bounds is not None or second.bounds is not None:
            first, second = first.as_text(), second.as_text()
        was, now = comparable(first, second)
        differing = np.flatnonzero(_differ(was[before], now[after]))
        if len(differing):
            changed[differing] = True
            changed_by_column[name] = len(differing)
            for pair in differing[:_EXAMPLES]:
                labels = first.label(first.values[before[pair]]), second.label(second.values[after[pair]])
                cells.append((int(after[pair]), name, *labels))

    def row_names(table: Table, rows: Ints | list[int]) -> list[int | str]:
        if id_column is None:
            return [int(row) + 1 for row in rows]
        ids = table.columns[id_column]
        return [ids.label(ids.values[row]) for row in rows]

    cells = sorted(cells, key=lambda cell: cell[0])[:_EXAMPLES]
    added = np.flatnonzero(np.bincount(after, minlength=new.rows) == 0)
    removed = np.flatnonzero(np.bincount(before, minlength=old.rows) == 0)
    columns: ColumnChanges = {
        "added": [name for name in new.columns if name not in old.columns],
        "removed": [name for name in old.columns if name not in new.columns],
        "retyped": retyped,
    }
    return {
        "same_table": not (any(columns.values()) or len(added) or len(removed) or changed.any()),
        "columns": columns,
        "rows": {
            "matched_by": id_column,
            "before": old.rows,
            "after": new.rows,
            "added": len(added),
            "removed": len(removed),
            "changed": int(changed.sum()),
            "changed_by_column": changed_by_column,
            "first_added": row_names(new, added[:_EXAMPLES]),
            "first_removed": row_names(old, removed[:_EXAMPLES]),
            "first_changes": [
                {"row": row, "column": name, "from": was, "to": now}
                for row, (_, name, was, now) in zip(row_names(new, [cell[0] for cell in cells]), cells, strict=True)
            ],
        },
    }


def describe(difference: Difference) -> list[str]:
    """The result of `diff_tables` as lines for a person."""
    if difference["same_table"]:
        return ["The two files hold the same table."]
    columns, rows = difference["columns"], difference["rows"]
    moved = {"added": columns["added"], "removed": columns["removed"]}
    lines = [f"Columns {what}: {listed(names, 20)}." for what, names in moved.items() if names]
    lines += [f"Column {name!r} was retyped from {k['from']} to {k['to']}." for name, k in columns["retyped"].items()]
    label = rows["matched_by"] or "row"
    for what, count, names in (
        ("added", rows["added"], rows["first_added"]),
        ("removed", rows["removed"], rows["first_removed"]),
    ):
        if count:
            first = ", ".join(map(str, names)) + ", ..." * (count > _EXAMPLES)
            lines.append(f"{counted(count, 'row')} {what} ({label} {first}).")
    if rows["changed"]:
        counts = sorted(rows["changed_by_column"].items(), key=lambda item: -item[1])
        parts = [f"{name!r} ({count:,})" for name, count in counts[:20]] + ["..."] * (len(counts) > 20)
        lines.append(f"{counted(rows['changed'], 'row')} changed, in {', '.join(parts)}.")
        lines += [f"  {label} {c['row']}, {c['column']!r}: {c['from']!r} -> {c['to']!r}" for c in rows["first_changes"]]
    return lines


def _differ(was: Floats, now: Floats) -> Mask:
    """A spreadsheet keeps 15 digits, so a fraction that differs only beyond them is unchanged."""
    differ = (was != now) & ~(np.isnan(was) & np.isnan(now))
    was, now = was[differ], now[differ]
    differ[differ] = ~np.isclose(was, now, rtol=1e-14, atol=0) | (was == np.trunc(was)) & (now == np.trunc(now))
    return differ
