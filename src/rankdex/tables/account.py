"""The account of what was done to a table, for the terminal, the report and the summary.

It goes into files that are shared, so it names columns and counts rows, and quotes no cell.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Literal

from rankdex.core.arrays import Record
from rankdex.core.wording import counted, listed
from rankdex.tables.schema import Number, Schema

_MOST_SENTENCES = 30


class Account(Record):
    rows_read: int
    rows_used: int
    dropped_columns: dict[str, str]  # with the reason for each
    notes: list[str]  # short enough to read at any width
    column_notes: dict[str, list[str]]  # complete
    filled: dict[str, int]  # gaps in each numeric column
    weights: Literal["sampling", "counts"] | None = None
    total_weight: float | None = None  # the sum of the counts, or the effective sample size of sampling weights
    unit: str | None = None  # the column whose rows share part of their noise
    time: str | None = None  # the column that orders the rows


@dataclass
class Ledger:
    """An account while it is being kept."""

    notes: list[str]  # about the table as a whole
    dropped: dict[str, str] = field(default_factory=dict)
    column_notes: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def close(self, schema: Schema, rows_read: int, rows_used: int) -> Account:
        column_notes = {name: notes for name, notes in self.column_notes.items() if notes and name not in self.dropped}
        filled = {column.name: column.gaps for column in schema.columns if isinstance(column, Number) and column.gaps}
        columns_by_note = defaultdict(list)
        for name, notes in column_notes.items():
            for note in notes:
                columns_by_note[note].append(name)
        sentences = [f"{listed(names, 8)}: {note}." for note, names in columns_by_note.items()]
        if len(sentences) > _MOST_SENTENCES:
            sentences[_MOST_SENTENCES:] = [f"summary.json has {len(sentences) - _MOST_SENTENCES:,} more such notes."]
        if filled:
            worst = sorted(filled, key=lambda name: (-filled[name], name))
            parts = [f"{name!r} ({counted(filled[name], 'row')})" for name in worst[:10]]
            parts += [counted(len(worst) - 10, "more column")] * (len(worst) > 10)
            sentences.append(
                f"There are gaps in {', '.join(parts)}. A gap counts as a typical value, unless having one matters."
            )
        return Account(
            rows_read=rows_read,
            rows_used=rows_used,
            dropped_columns=self.dropped,
            notes=self.notes + sentences,
            column_notes=column_notes,
            filled=filled,
        )
