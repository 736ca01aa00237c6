"""A finished analysis, and the change between two, as the terminal shows them."""

from collections.abc import Sequence
from pathlib import Path

from rankdex.cli.terminal import aligned, say
from rankdex.core.wording import counted, joined
from rankdex.report.changes import Change, Move
from rankdex.report.stored import read_summary
from rankdex.report.summary import Summary
from rankdex.report.terminal import answer_text
from rankdex.report.wording.effects import EffectWording
from rankdex.report.words import plain, short

MOST_ROWS = 25  # of a table in `diff`; a factor may have thousands of levels


def show_answer(folder: Path) -> None:
    say("\n" + answer_text(read_summary(folder / "summary.json")))


def describe_change(change: Change, summaries: list[Summary]) -> list[str]:
    moved = {"Newly selected": change.entered, "No longer selected": change.left}
    lines = [f"{label}: {joined(names, most=MOST_ROWS)}" for label, names in moved.items() if names]
    lines = lines or ["The same columns are selected."]
    for key, each in change.other_changes.items():
        old, new = ("unset" if value is None else value for value in (each.old, each.new))
        lines.append(f"The runs also differ in {key}: {old} to {new}")
    if not summaries:
        lines.append("The effects cannot be compared, since a kept report is missing or damaged. See rankdex verify.")
    elif change.effects is None:
        lines.append(
            "The effects cannot be compared, since the runs measure different things or at different horizons."
        )
    else:
        lines += _effects(change.effects, EffectWording(summaries[1]))
    rows = [(short(term, 48), f"{each.old:+.4g}", f"{each.new:+.4g}") for term, each in change.weights.items()]
    return lines + (_table(("weight", "old", "new"), rows) if rows else ["No weight moved."])


def _effects(moves: list[Move], wording: EffectWording) -> list[str]:
    if not any(move.moved for move in moves):
        return ["No effect moved."]
    beyond = list(dict.fromkeys(move.effect.column for move in moves if move.exceeds))
    if beyond:
        verdict = f"Effects that moved beyond their 95% intervals (*): {joined(beyond, most=MOST_ROWS)}."
    elif any(move.exceeds is not None for move in moves):
        verdict = "No effect moved beyond its 95% interval."
    else:
        verdict = "Neither run has intervals to judge the moves by."
    rows = []
    for move in sorted(moves, key=lambda each: not each.exceeds):
        effect, change = move.effect, wording.units.change
        name = f"{short(effect.column, 30)}, {short(plain(wording.comparison(effect)), 40)}" + " *" * bool(move.exceeds)
        rows.append(
            (name, change(move.old)[0], change(move.new)[0], change(effect.estimate, effect.lower, effect.upper)[1])
        )
    return [verdict, *_table((f"effect on {short(plain(wording.units.moved()), 60)}", "old", "new", "interval"), rows)]


def _table(header: tuple[str, ...], rows: Sequence[tuple[str, ...]]) -> list[str]:
    rest = len(rows[MOST_ROWS:])
    return aligned([header, *rows[:MOST_ROWS]]) + [f"--json has {counted(rest, 'more row')}."] * bool(rest)
