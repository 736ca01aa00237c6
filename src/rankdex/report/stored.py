"""Reading a summary of any released format."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from rankdex.core.errors import InputError
from rankdex.core.index.model import Form
from rankdex.report.summary import FORMAT, Summary
from rankdex.store.formats import read_document
from rankdex.store.history import RunEntry
from rankdex.store.workspace import Workspace


def read_summary(path: Path) -> Summary:
    stored = read_document(path, "summary", FORMAT)
    try:
        return Summary.model_validate(_from_format_1(stored) if stored["format"] == 1 else stored)
    except (ValidationError, KeyError, TypeError):
        raise InputError(f"{path} is not a rankdex summary, or is damaged.") from None


def kept_summaries(workspace: Workspace, runs: list[RunEntry]) -> list[Summary]:
    """The runs' summaries, or none if one is lost: their records still tell most of what `diff` shows."""
    with suppress(OSError, InputError):
        return [read_summary(workspace.root / run.report / "summary.json") for run in runs]
    return []


def _from_format_1(old: Any) -> Any:
    """Its models held only lines and levels, its weights were counts, and it measured no ladder or confidence."""
    held_out, data = old["validation"]["held_out"], old["data"]
    roles = {
        "weights": None if data["total_weight"] is None else "counts",
        "unit": old["run"]["settings"]["columns"]["fold_group"],
    }
    return old | {
        "format": FORMAT,
        "data": data | roles,
        "headline": old["selected"],
        "ladder": [{"column": column, "share": None} for column in old["selected"]],
        "index": old["index"] | {"form": {k: v for k, v in old["index"]["form"].items() if k in Form.__annotations__}},
        "drivers": [
            driver | {"form": "levels" if driver["kind"] == "text" else "line", "confidence": None}
            for driver in old["drivers"]
        ],
        "pairs": [],
        "pair_effects": [],
        "validation": old["validation"] | {"held_out": held_out and held_out | {"forward": False}},
    }
