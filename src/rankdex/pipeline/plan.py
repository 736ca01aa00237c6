"""Which of a report's steps must run, which are reused, and why."""

import json
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rankdex.pipeline.outputs import is_whole
from rankdex.pipeline.step import Step, in_order
from rankdex.settings import flatten
from rankdex.store.files import write_text
from rankdex.store.workspace import CACHE, Workspace

Recipe = dict[str, Any]


@dataclass(frozen=True)
class Decision:
    step: Step
    runs: bool
    reason: str


def decide(workspace: Workspace, name: str, last: Step) -> list[Decision]:
    """A step runs if something needs its output and no whole one is cached."""
    steps = in_order(last)
    needed, running = {last.key}, set()
    for step in reversed(steps):
        if step.key in needed and not is_whole(workspace.root / step.output):
            running.add(step.key)
            needed.update(source.key for source in step.upstream)
    earlier = _remembered(workspace, name)
    return [
        Decision(step, True, _why(workspace, step, earlier.get(step.title), running))
        if step.key in running
        else Decision(step, False, "same data, settings and code as an earlier run")
        for step in steps
    ]


def remember(workspace: Workspace, name: str, last: Step) -> None:
    """Keep this run's recipes, so that the next run can say what has changed."""
    write_text(_memory(workspace, name), json.dumps({step.title: step.recipe for step in in_order(last)}))


def explain(decisions: list[Decision], done: bool) -> list[str]:
    """A line for each reason, with the stages that run, or are reused, for it."""
    verbs = {True: "ran", False: "reused"} if done else {True: "will run", False: "will reuse"}
    stages: defaultdict[tuple[bool, str], Counter[str]] = defaultdict(Counter)
    for each in decisions:
        stages[each.runs, each.reason][each.step.stage] += 1
    return [
        f"{verbs[runs]} {', '.join(_counted(*item) for item in jobs.items())}: {reason}"
        for (runs, reason), jobs in stages.items()
    ]


def _counted(stage: str, jobs: int) -> str:
    return stage if jobs == 1 else f"{stage} ({jobs} jobs)"


def _memory(workspace: Workspace, name: str) -> Path:
    return workspace.root / CACHE / "last-run" / f"{name}.json"


def _remembered(workspace: Workspace, name: str) -> dict[str, Recipe]:
    with suppress(FileNotFoundError, ValueError):
        return json.loads(_memory(workspace, name).read_bytes())
    return {}


def _why(workspace: Workspace, step: Step, earlier: Recipe | None, running: set[str]) -> str:
    if (workspace.root / step.output).exists():
        return "its cached output is damaged"
    if earlier is None or earlier == step.recipe:
        return "no cached result"
    causes = [
        f"{kind} changed ({_some(names)})"
        for part, kind in (("settings", "settings"), ("code", "code"), ("libraries", "a library"))
        if (names := _differing(flatten(earlier[part]), flatten(step.recipe[part])))
    ]
    if earlier["inputs"] != step.recipe["inputs"]:
        fresh = list(dict.fromkeys(source.stage for source in step.upstream if source.key in running))
        causes.append(f"follows {_some(fresh)}" if fresh else "its inputs changed" if step.upstream else "data changed")
    return "; ".join(causes)


def _differing(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    return [name for name in old | new if old.get(name) != new.get(name)]


def _some(names: list[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
