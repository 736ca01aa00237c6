"""What the Snakefile calls. It plans a run itself under plain `snakemake`, and follows a given plan otherwise."""

import os
import sys
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rankdex.core.errors import InputError
from rankdex.pipeline.code import WORKFLOW_ROOT
from rankdex.pipeline.jobs import JOBS_FILE, Job, Jobs
from rankdex.store.workspace import Workspace

if TYPE_CHECKING:
    from rankdex.pipeline.run import Run


class Driver:
    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow
        self._given = workflow.config.get("jobs") if workflow.is_main_process else JOBS_FILE

    def goals(self, study: str | None = None) -> Callable[[Any], list[str]]:
        """The input function of a target rule. Only the targets that are asked for get planned."""

        @cache
        def planned() -> list[str]:
            if self._workflow.executor_plugin is not None and self._workflow.local_exec:
                # The limit protects a cluster's scheduler. Here its timer would only hold the exit for a second.
                self._workflow.scheduling_settings.max_jobs_per_timespan = None
            return self._jobs.goals if self._given else _or_exit(lambda: self._plan(study))

        return lambda _wildcards: planned()

    def job(self, wildcards: Any) -> Job:
        return self._jobs.by_key[wildcards.key]

    def command(self, wildcards: Any) -> list[str]:
        job = self.job(wildcards)
        return [sys.executable, str(WORKFLOW_ROOT / "scripts" / f"{job.stage}.py"), f"@{job.arguments_file}"]

    def start(self) -> None:
        if not self._given:
            _or_exit(lambda: self._jobs.save(JOBS_FILE))

    def succeed(self) -> None:
        for target in [] if self._given else self._run.targets:
            if not target.last.output.exists():
                continue  # an option such as --until ended the run early
            _tell(target.name, _or_exit(lambda target=target: self._run.finish(target)))  # type: ignore[misc]
            print(f"Report: {(self._run.workspace.reports / target.name / 'report.html').absolute()}")

    def fail(self) -> None:
        from rankdex.pipeline.failures import raise_refusal

        if not self._given:
            _or_exit(lambda: raise_refusal(self._run.workspace, self._run.pending))

    @cached_property
    def _jobs(self) -> Jobs:
        return Jobs.load(Path(self._given)) if self._given else self._run.jobs

    @cached_property
    def _run(self) -> "Run":
        # Imported here because a job that follows a given plan needs neither the config nor the store.
        from rankdex.pipeline.run import Run

        return Run(Workspace(Path()), dry=self._workflow.executor_plugin is None or self._workflow.dryrun)

    def _plan(self, study: str | None) -> list[str]:
        from rankdex.config import load_config
        from rankdex.pipeline.plan import explain
        from rankdex.studies.catalog import study_settings

        files = self._workflow.config_settings.configfiles
        path = Path(files[-1]) if files else self._run.workspace.config
        config = load_config(path)
        assignments = [f"{key}={value}" for key, value in self._workflow.config_settings.config.items()]
        if study:
            targets = [self._run.add_study(study, study_settings(path, study, assignments))]
        elif assignments:
            raise InputError(f"--config changes only a study's settings. Put {assignments[0]!r} in {path}.")
        else:
            targets = self._run.add_analyses(config)
        for target in targets if self._run.dry else []:
            _tell(target.name, explain(target.decisions, done=False))
        return [str(target.last.output) for target in targets]


def _tell(name: str, lines: list[str]) -> None:
    for line in lines:
        print(f"{name}: {line}", file=sys.stderr)


def _or_exit(work: Callable[[], Any]) -> Any:
    try:
        return work()
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr, flush=True)
        os._exit(2)  # Snakemake would wrap any exception, SystemExit too, in a traceback
