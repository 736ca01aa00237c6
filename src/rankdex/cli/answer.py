"""A finished analysis, as the terminal shows it."""

from pathlib import Path

from rankdex.cli.terminal import say_list
from rankdex.pipeline.results import read_result


def show_answer(folder: Path) -> None:
    summary = read_result(folder / "summary.json")
    say_list("Data", summary["data"]["notes"])
    say_list("Selected", [f"{term} {weight:.3g}" for term, weight in summary["direction"].items()])
    say_list("Warnings", [warning["message"] for warning in summary["warnings"]])
