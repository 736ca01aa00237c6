"""One command's plan for a workspace: store its tables, decide which steps run, and lay them out for Snakemake."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

from rankdex.config import AnalysisEntry, Config, Options
from rankdex.core.errors import InputError
from rankdex.pipeline.analysis import plan_analysis
from rankdex.pipeline.jobs import Job, Jobs
from rankdex.pipeline.outputs import discard
from rankdex.pipeline.plan import decide
from rankdex.pipeline.publishing import Publication, with_room_for_workspace
from rankdex.pipeline.stages import REPORT_FILES, STUDY_FILES
from rankdex.pipeline.step import Step
from rankdex.provenance import Provenance
from rankdex.store import history, reports, versions
from rankdex.store.files import write_text
from rankdex.store.workspace import Workspace


@dataclass(frozen=True)
class Target:
    """One report, and the steps that lead to it."""

    last: Step
    pending: list[Step]
    publication: Publication


class Run:
    """Holds the workspace's lock from its first change until the process ends. A dry run changes no file's content.

    `cores` is how many this machine may use, and 1 for a cluster. `thorough` is for a user who may give Snakemake
    options of their own. `named` is the workspace as the user would name it, if that is not its root.
    """

    def __init__(
        self, workspace: Workspace, dry: bool = False, cores: int = 1, thorough: bool = False, named: Path | None = None
    ) -> None:
        self.workspace, self.dry = workspace, dry
        self.lock = None if dry else workspace.lock()
        self.targets: list[Target] = []
        self.jobs = Jobs()
        self._cores, self._thorough, self._named = cores, thorough, named or workspace.root
        self._unstored: dict[Path, Path] = {}  # in a dry run, the user's files stand in for their stored copies
        self._start = time.time()

    @property
    def pending(self) -> list[Step]:
        return list({step.key: step for target in self.targets for step in target.pending}.values())

    def add_analyses(self, config: Config) -> list[Target]:
        if not config.analyses:
            raise InputError(f"There is no analysis in {self.workspace.config}. Name a table and its --response.")
        return [self.add_configured(name, analysis) for name, analysis in config.analyses.items()]

    def add_configured(self, name: str, analysis: AnalysisEntry) -> Target:
        if analysis.table is not None:
            return self.add_table(name, self.workspace.root / Path(analysis.table).expanduser(), analysis)
        return self.add_version(name, history.resolve_version(self.workspace, name, str(analysis.version)), analysis)

    def add_table(self, name: str, table: Path, options: Options) -> Target:
        versions.check_table(table)
        versions.stay_as_private_as(table)
        if self.dry:
            version = versions.identify(table)
            if not (self.workspace.root / versions.VERSIONS / version).exists():
                self._unstored[versions.VERSIONS / version] = table.absolute()
            return self._add_analysis(name, version, table, options)
        history.begin(self.workspace, name)
        stored = versions.keep_version(self.workspace, table)
        history.note_version(self.workspace, name, stored, table.absolute().name)
        return self._add_analysis(name, stored.name, stored, options)

    def add_version(self, name: str, version: str, options: Options) -> Target:
        stored = versions.stored_file(self.workspace, version)
        versions.stay_as_private_as(stored)
        return self._add_analysis(name, version, stored, options)

    def add_study(self, name: str, last: Step) -> Target:
        return self._add(f"study-{name}", last, None)

    def _add_analysis(self, name: str, version: str, file: Path, options: Options) -> Target:
        run = Provenance.of(name, version, options)
        return self._add(name, plan_analysis(with_room_for_workspace(run), file, options, self._cores), run)

    def _add(self, name: str, last: Step, run: Provenance | None) -> Target:
        reports.check_free(self.workspace.reports / name, REPORT_FILES if run else STUDY_FILES)
        decisions = decide(self.workspace, name, last, self._thorough)
        pending = [step for step, decision in decisions.items() if decision.ran]
        if pending or self._thorough:
            for step, decision in decisions.items():
                self._lay_out(step, decision.ran)
        if self._thorough or (pending and not self.dry):
            self._match_times([step for step, decision in decisions.items() if not decision.ran])
        publication = Publication(
            name=name,
            run=run,
            stages=list(decisions.values()),
            recipes={step.title: step.recipe for step in decisions},
            planned_at=self._start,
            workspace=self._named,
        )
        self.jobs.by_report[name] = Job({last.stage: [str(last.output)]}, str(publication.file))
        self.targets.append(Target(last, pending, publication))
        return self.targets[-1]

    def _lay_out(self, step: Step, runs: bool) -> None:
        inputs: dict[str, list[str]] = {}
        for source in step.sources:
            if isinstance(source, Step):
                inputs.setdefault(source.stage, []).append(str(source.output))
            else:
                inputs[""] = [str(self._unstored.get(source, source))]
        self.jobs.by_key[step.key] = Job(inputs, str(step.settings_file), step.needs)
        if self.dry:
            return
        root = self.workspace.root
        if runs:
            discard(root / step.output)
            (root / step.log).unlink(missing_ok=True)
        # A reused step needs its settings too, since the user may force it.
        file, arguments = root / step.settings_file, "\n".join(step.arguments())
        if not file.exists() or file.read_bytes() != arguments.encode():
            write_text(file, arguments, durable=False)

    def _match_times(self, reused: list[Step]) -> None:
        """Snakemake remakes an output that is older than its inputs, as after a copy. Keys show that it need not."""
        times: dict[Path, int] = {}
        for step in reused:
            for source in step.sources:
                if isinstance(source, Path):
                    times[source] = _not_older(self.workspace.root / source, 0)
            inputs = (times[source if isinstance(source, Path) else source.output] for source in step.sources)
            times[step.output] = _not_older(self.workspace.root / step.output, max(inputs, default=0))


def _not_older(output: Path, nanoseconds: int) -> int:
    """Bring an output's time up to `nanoseconds`, and give its time. A missing output passes the time on."""
    marker = output / ".snakemake_timestamp"  # Snakemake reads a folder's time from this
    stamped = marker if marker.exists() else output
    if not stamped.exists():
        return nanoseconds
    if stamped.stat().st_mtime_ns < nanoseconds:
        os.utime(stamped, ns=(nanoseconds, nanoseconds))
    return stamped.stat().st_mtime_ns
