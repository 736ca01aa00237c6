"""The end of a run: show its report in `reports/NAME/`, keep it, and record the run."""

import hashlib
import html
import json
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from pydantic_core import to_json

from rankdex.pipeline.plan import explain, last_run_file
from rankdex.pipeline.results import read_result
from rankdex.pipeline.step import Recipe
from rankdex.provenance import Provenance
from rankdex.store import history, reports
from rankdex.store.documents import Document
from rankdex.store.files import scratch_beside, visible_files, write_text
from rankdex.store.history import StageRun
from rankdex.store.workspace import CACHE, DEFAULT_WORKSPACE, LOGS, Workspace


class Publication(Document):
    """What the plan knows of one report. Under plain `snakemake` it reaches the `publish` rule as a file."""

    name: str
    run: Provenance | None  # a study has none
    stages: list[StageRun]
    recipes: dict[str, Recipe]  # by the steps' titles
    planned_at: float
    workspace: Path  # as the user would name it

    @property
    def file(self) -> Path:
        return CACHE / "publish" / f"{hashlib.sha256(self.name.encode()).hexdigest()[:24]}.json"

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls.model_validate_json(path.read_bytes())


class _Answer(Document):
    selected: list[str]
    direction: dict[str, float]


def workspace_option(root: Path) -> str:
    """What must follow a command for it to find this workspace."""
    return "" if root == DEFAULT_WORKSPACE else f" --workspace {shlex.quote(str(root))}"


def with_room_for_workspace(run: Provenance) -> Provenance:
    """A cached report must stay right when its workspace moves, so its command ends in a mark that `publish` fills."""
    return run.model_copy(update={"command": run.command + _mark(run)})


def publish(workspace: Workspace, publication: Publication, report: Path) -> list[str]:
    """Publish the cached folder `report`. Returns what the user should know of the run's stages."""
    stages = [_as_it_went(workspace, each, publication.planned_at) for each in publication.stages]
    with scratch_beside(report) as finished:
        if run := publication.run:
            finished.mkdir()
            for name, content in _filled(report, publication):
                (finished / name).write_bytes(content)
            answer, kept = read_result(finished / "summary.json", _Answer), reports.keep_report(workspace, finished)
            history.note_run(workspace, run, answer.selected, answer.direction, kept, stages)
        edited = reports.publish(finished if run else report, workspace.reports / publication.name)
    write_text(last_run_file(workspace, publication.name), to_json(publication.recipes).decode())
    return explain(stages, done=True) + [f"kept your edited copy as {path}" for path in edited]


def is_published(workspace: Workspace, publication: Publication, report: Path) -> bool:
    shown = workspace.reports / publication.name
    return all((shown / n).is_file() and (shown / n).read_bytes() == text for n, text in _filled(report, publication))


def _mark(run: Provenance) -> str:
    return f"_workspace_of_{run.version}"  # no table holds its own hash


def _filled(report: Path, publication: Publication) -> Iterator[tuple[str, bytes]]:
    option = workspace_option(publication.workspace)
    for file in visible_files(report):
        content, escaped = (
            file.read_bytes(),
            html.escape(option) if file.suffix == ".html" else json.dumps(option)[1:-1],
        )
        if publication.run:
            content = content.replace(_mark(publication.run).encode(), escaped.encode())
        yield file.name, content


def _as_it_went(workspace: Workspace, stage: StageRun, planned_at: float) -> StageRun:
    log = workspace.root / LOGS / stage.rule / f"{stage.key}.log"
    if not stage.ran and log.exists() and log.stat().st_mtime > planned_at:
        return stage.model_copy(update={"ran": True, "reason": "Snakemake was told to"})
    return stage
