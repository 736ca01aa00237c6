"""One command's work in a workspace, before and after Snakemake: plan it, then publish and record it."""

import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from rankdex.config import Analysis, Config, Options
from rankdex.core.errors import InputError
from rankdex.pipeline.analysis import REPORT_FILES, plan_analysis
from rankdex.pipeline.jobs import Jobs
from rankdex.pipeline.outputs import discard
from rankdex.pipeline.plan import Decision, decide, explain, remember
from rankdex.pipeline.results import read_result
from rankdex.pipeline.step import Step
from rankdex.provenance import Provenance
from rankdex.settings import Settings
from rankdex.store import history, reports, versions
from rankdex.store.files import write_text
from rankdex.store.workspace import Workspace
from rankdex.studies.catalog import plan_study


@dataclass
class Target:
    """One report, and the steps that lead to it."""

    name: str
    last: Step
    decisions: list[Decision]
    record: dict[str, Any] = field(default_factory=dict)  # an analysis's provenance; a study has none


class Run:
    """Holds the workspace's lock from its first change until the process ends. A dry run changes nothing."""

    def __init__(self, workspace: Workspace, dry: bool = False) -> None:
        self.workspace, self.dry = workspace, dry
        self.lock = None if dry else workspace.lock()
        self.targets: list[Target] = []
        self.jobs = Jobs()
        self._start = time.time()

    @property
    def pending(self) -> list[Step]:
        steps = (each.step for target in self.targets for each in target.decisions if each.runs)
        return list({step.key: step for step in steps}.values())

    def add_analyses(self, config: Config) -> list[Target]:
        if not config.analyses:
            raise InputError(f"There is no analysis in {self.workspace.config}. Name a table and its --response.")
        return [self._add_configured(name, analysis) for name, analysis in config.analyses.items()]

    def add_table(self, name: str, table: Path, options: Options) -> Target:
        version = versions.identify(table)
        versions.stay_as_private_as(table)
        if not self.dry:
            versions.keep_version(self.workspace, table, version)
            history.note_version(self.workspace, name, version, table)
        return self._add_analysis(name, version, table, options)

    def add_version(self, name: str, version: str, options: Options) -> Target:
        stored = versions.stored_file(self.workspace, version)
        versions.stay_as_private_as(stored)
        return self._add_analysis(name, version, stored, options)

    def add_study(self, name: str, settings: Settings) -> Target:
        return self._add(f"study-{name}", plan_study(name, settings, self.workspace.root))

    def finish(self, target: Target) -> list[str]:
        """Publish and record a target whose last step is done. Returns what the user should know of its stages."""
        target.decisions = [self._as_it_went(decision) for decision in target.decisions]
        output = self.workspace.root / target.last.output
        if target.record:
            history.append_entry(self.workspace, target.name, "run", target.record | self._outcome(target, output))
        edited = reports.publish(output, self.workspace.reports / target.name)
        remember(self.workspace, target.name, target.last)
        return explain(target.decisions, done=True) + [f"kept your edited copy as {path}" for path in edited]

    def _add_configured(self, name: str, analysis: Analysis) -> Target:
        if analysis.table is not None:
            return self.add_table(name, self.workspace.root / Path(analysis.table).expanduser(), analysis)
        return self.add_version(name, history.resolve_version(self.workspace, name, str(analysis.version)), analysis)

    def _add_analysis(self, name: str, version: str, file: Path, options: Options) -> Target:
        target = self._add(name, plan_analysis(name, version, file, options))
        target.record = Provenance.of(name, version, options).model_dump()
        return target

    def _add(self, name: str, last: Step) -> Target:
        reports.check_free(self.workspace.reports / name, REPORT_FILES)
        target = Target(name, last, decide(self.workspace, name, last))
        for decision in target.decisions:
            self._schedule(decision)
        self.jobs.goals.append(str(last.output))
        self.targets.append(target)
        return target

    def _schedule(self, decision: Decision) -> None:
        root, step = self.workspace.root, decision.step
        inputs = [source.output for source in step.upstream]
        # Snakemake rebuilds an output whose input is newer or is rebuilt, so such inputs are hidden from it.
        # `ancient` is no substitute: with it, Snakemake can skip the jobs that follow a forced one.
        self.jobs.add(step, inputs if decision.runs or _all_older(root, inputs, step.output) else [])
        if self.dry:
            return
        if decision.runs:
            discard(root / step.output)
            (root / step.log).unlink(missing_ok=True)
        # A reused step needs its arguments too, since the user may force it.
        file, arguments = root / step.arguments_file, "\n".join(step.arguments())
        if not file.exists() or file.read_bytes() != arguments.encode():
            write_text(file, arguments)

    def _as_it_went(self, decision: Decision) -> Decision:
        log = self.workspace.root / decision.step.log
        if not decision.runs and log.exists() and log.stat().st_mtime > self._start:
            return replace(decision, runs=True, reason="Snakemake was told to")
        return decision

    def _outcome(self, target: Target, output: Path) -> dict[str, Any]:
        summary = read_result(output / "summary.json")
        return {
            "selected": summary["selected"],
            "direction": summary["direction"],
            "report": reports.keep_report(self.workspace, output).as_posix(),
            "stages": [
                {"stage": each.step.title, "key": each.step.key, "ran": each.runs, "reason": each.reason}
                for each in target.decisions
            ],
        }


def _all_older(root: Path, inputs: list[Path], output: Path) -> bool:
    try:
        return all(_time(root / path) <= _time(root / output) for path in inputs)
    except FileNotFoundError:
        return False


def _time(output: Path) -> float:
    """The time by which Snakemake knows an output; for a folder, that of the marker which it leaves inside."""
    marker = output / ".snakemake_timestamp"
    return (marker if marker.exists() else output).stat().st_mtime
