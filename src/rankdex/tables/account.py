"""The account of what was done to a table, for the terminal, the report and the summary."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from rankdex.core.wording import counted, listed

_MOST_SENTENCES = 30


@dataclass
class Account:
    notes: list[str]  # about the table as a whole
    dropped: dict[str, str] = field(default_factory=dict)
    column_notes: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    filled: dict[str, int] = field(default_factory=dict)  # gaps in each numeric column

    def to_dict(self) -> dict[str, Any]:
        """`notes` is short enough to read at any width; `column_notes` and `filled` are complete."""
        column_notes = {name: notes for name, notes in self.column_notes.items() if notes and name not in self.dropped}
        filled = {name: count for name, count in self.filled.items() if name not in self.dropped}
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
            sentences.append(f"Gaps were filled with the column's median in {', '.join(parts)}.")
        return {
            "dropped_columns": self.dropped,
            "notes": self.notes + sentences,
            "column_notes": column_notes,
            "filled": filled,
        }
