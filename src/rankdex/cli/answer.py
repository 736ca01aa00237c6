"""A finished analysis, as the terminal shows it."""

from pathlib import Path

from rankdex.cli.terminal import aligned, say, say_list
from rankdex.pipeline.results import read_result

_MOST_LINES = 40


def show_answer(folder: Path) -> None:
    summary = read_result(folder / "summary.json")
    data = summary["data"]
    dropped = [f"{name} was set aside: {reason}" for name, reason in data["dropped_columns"].items()]
    say_list(
        f"Data: {data['rows_used']:,} of {data['rows_read']:,} rows, version {data['version'][:12]}",
        _cut(dropped + data["notes"]),
    )
    say("\n" + summary["headline"])
