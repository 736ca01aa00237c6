"""Which of a report's steps must run, which are reused, and why."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from rankdex.pipeline.outputs import is_whole
from rankdex.pipeline.results import read_result
from rankdex.pipeline.step import Recipe, Step, in_order
from rankdex.settings import flatten
from rankdex.store.history import StageRun
from rankdex.store.workspace import CACHE, Workspace

LAST_RUNS = CACHE / "last-run"  # each analysis's recipes, from which the next run says what has changed


def decide(workspace: Workspace, name: str, last: Step, thorough: bool) -> dict[Step, StageRun]:
    """A step runs if something needs its output and no whole one is cached, or if one of its inputs is made anew.

    That is also Snakemake's rule. Only needed outputs are checked, unless a `thorough` plan checks all that exist,
    for a user who may have Snakemake run any step.
    """
    steps = in_order(last)
    whole = cache(lambda output: is_whole(workspace.root / output))
    running = {s.key for s in steps if thorough and (workspace.root / s.output).exists() and not whole(s.output)}
    while True:
        before = len(running)
        needed = {last.key}
        for step in reversed(steps):
            if step.key in running or (step.key in needed and not whole(step.output)):
                running.add(step.key)
                needed.update(source.key for source in step.upstream)
        for step in steps:
            if any(source.key in running for source in step.upstream):
                running.add(step.key)
        if len(running) == before:
            break
    earlier = _remembered(workspace, name)

    def reason(step: Step) -> str:
        if step.key not in running:
            return "same data, settings and code as an earlier run"
        if (workspace.root / step.output).exists():
            return _follows(step, running) if whole(step.output) else "its cached output is damaged"
        return _what_changed(step, earlier.get(step.title), running)

    return {s: StageRun(stage=s.title, key=s.key, ran=s.key in running, reason=reason(s)) for s in steps}


def explain(stages: Iterable[StageRun], done: bool) -> list[str]:
    """A line for each reason, with the stages that run, or are reused, for it."""
    verbs = {True: "ran", False: "reused"} if done else {True: "will run", False: "will reuse"}
    grouped: defaultdict[tuple[bool, str], Counter[str]] = defaultdict(Counter)
    for each in stages:
        grouped[each.ran, each.reason][each.rule] += 1
    return [
        f"{verbs[ran]} {', '.join(_counted(*item) for item in jobs.items())}: {reason}"
        for (ran, reason), jobs in grouped.items()
    ]


def last_run_file(workspace: Workspace, name: str) -> Path:
    return workspace.root / LAST_RUNS / f"{name}.json"


def _counted(stage: str, jobs: int) -> str:
    return stage if jobs == 1 else f"{stage} ({jobs} jobs)"


def _remembered(workspace: Workspace, name: str) -> dict[str, Recipe]:
    with suppress(FileNotFoundError, ValueError):
        return read_result(last_run_file(workspace, name), dict[str, Recipe])
    return {}


def _what_changed(step: Step, earlier: Recipe | None, running: set[str]) -> str:
    recipe = step.recipe
    if earlier is None or earlier == recipe:
        return "no cached result"
    causes = [
        f"{kind} changed ({_some(names)})"
        for kind, names in (
            ("settings", _differing(flatten(earlier.settings), flatten(recipe.settings))),
            ("code", _differing(earlier.code, recipe.code)),
            ("a library", _differing(earlier.libraries, recipe.libraries)),
        )
        if names
    ]
    if earlier.inputs != recipe.inputs:
        causes.append(_follows(step, running) if step.upstream else "data changed")
    return "; ".join(causes)


def _follows(step: Step, running: set[str]) -> str:
    fresh = dict.fromkeys(source.stage for source in step.upstream if source.key in running)
    fresh.pop(step.stage, None)
    return f"follows {_some(list(fresh))}" if fresh else "its inputs changed"


def _differing(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    return [name for name in old | new if old.get(name) != new.get(name)]


def _some(names: list[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
