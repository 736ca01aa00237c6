"""The adapter between the Snakefile and the plan: given the key in an output's path, what its job reads and needs.

`rankdex run` hands Snakemake a finished plan. Under plain `snakemake`, a report is planned when it is first asked for.
"""

import atexit
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rankdex.core.errors import InputError
from rankdex.pipeline.jobs import JOBS_FILE, JOBS_VARIABLE, SERVER_VARIABLE, Job, Jobs
from rankdex.pipeline.stages import PACKAGE, WORKFLOW_ROOT

if TYPE_CHECKING:
    from rankdex.planning import Planner

Wildcards = Any


class Plan:
    def __init__(self, workflow: Any, config: dict[str, Any]) -> None:
        self._workflow, self._config = workflow, config
        self._is_module = not workflow.modifier.is_main_snakefile()
        # Taken out of the environment, so that a rankdex which a user's method starts makes a plan of its own.
        given, self._server = os.environ.pop(JOBS_VARIABLE, None), os.environ.pop(SERVER_VARIABLE, None)
        self._given = given if workflow.is_main_process else JOBS_FILE
        if (
            given
            and workflow.is_main_process
            and (workflow.config_settings.config or workflow.config_settings.configfiles)
        ):
            with _refusing():
                raise InputError("rankdex does not pass --config or --configfile to Snakemake. Use --set.")

    def reports(self, study: str | None = None) -> Callable[[Wildcards], list[str]]:
        """The input of a target rule. `rankdex run` publishes by itself, so it asks only for the cached reports."""

        def paths(_: Wildcards) -> list[str]:
            self._prepare()
            if self._given:
                return [path for job in self._jobs.by_report.values() for path in _all(job)]
            with _refusing():
                return self._planner.ask_for(study)

        return paths

    def output_of(self, *stages: str) -> Callable[[Wildcards], list[str]]:
        """The outputs of these stages that a job reads."""
        return lambda wildcards: [path for stage in stages for path in self._job(wildcards).inputs.get(stage, [])]

    def stored_table(self, wildcards: Wildcards) -> list[str]:
        """A dry run names the user's own file, unless Snakemake would take a part of its path for a wildcard."""
        return [path for path in self._job(wildcards).inputs[""] if "{" not in path]

    def script(self, path: str) -> Callable[[Wildcards], list[str]]:
        """The command that runs one of the workflow's scripts."""
        return lambda _: [*self._python, str(WORKFLOW_ROOT / path)]

    def settings(self, wildcards: Wildcards) -> str:
        return self._job(wildcards).settings_file

    def threads(self, wildcards: Wildcards) -> int:
        return self._job(wildcards).needs.threads

    def memory(self, wildcards: Wildcards, attempt: int) -> int:
        return self._job(wildcards).needs.memory(attempt)

    def minutes(self, wildcards: Wildcards, attempt: int) -> int:
        return self._job(wildcards).needs.minutes(attempt)

    def group(self, wildcards: Wildcards) -> str | None:
        return self._job(wildcards).needs.group

    def explain_failure(self) -> None:
        if not self._given:
            with _refusing():
                self._planner.raise_refusal()

    def _job(self, wildcards: Wildcards) -> Job:
        self._prepare()
        key, name = wildcards.get("key"), wildcards.get("name")
        with _refusing():
            if key and key not in self._jobs.by_key and not self._given:
                self._planner.find(key)
            elif name and not self._given:
                self._planner.plan(name)
            if key in self._jobs.by_key:
                return self._jobs.by_key[key]
            if name in self._jobs.by_report:
                return self._jobs.by_report[name]
            raise InputError(f"No analysis or study, as it is now set, leads to a file named by {key or name!r}.")

    @cached_property
    def _python(self) -> list[str]:
        # Where Snakemake records commands, a socket's new name would pass for a change, and rerun every job.
        may_serve = not self._given and self._local and not self._workflow.execution_settings.keep_metadata
        if may_serve and not self._planner.run.dry and self._planner.run.pending:
            from rankdex.pipeline.background import fork_server

            stack = ExitStack()
            atexit.register(stack.close)
            self._server = stack.enter_context(fork_server(self._planner.run))
        client = ["-I", "-S", str(PACKAGE / "pipeline" / "fork_client.py"), self._server] if self._server else []
        return [sys.executable, *client]

    @cached_property
    def _jobs(self) -> Jobs:
        return Jobs.load(Path(self._given)) if self._given else self._planner.run.jobs

    @cached_property
    def _planner(self) -> "Planner":
        # Imported here because a job that follows a given plan needs neither the config nor the store.
        from rankdex.config import Config
        from rankdex.config_file import checked_config, load_config
        from rankdex.planning import Planner

        workflow, options, default = self._workflow, self._workflow.config_settings, Path("config.yaml")
        if self._is_module:
            # The other workflow's config may hold anything, so only rankdex's own sections are taken from it.
            given = {key: self._config[key] for key in Config.model_fields if key in self._config}
            config, changes = checked_config(given, "The module's config") if given else load_config(default), {}
        else:
            config, changes = load_config(*options.configfiles or [default]), dict(options.config)
        moved = any(word.startswith(("-d", "--dir")) for word in sys.argv)
        return Planner(
            config,
            changes,
            dry=workflow.executor_plugin is None or workflow.dryrun,
            cores=(workflow.resource_settings.cores or 1) if self._local else 1,
            named=Path.cwd() if moved else Path(),
            force=lambda file: workflow.dag.forcefiles.add(file),
        )

    @property
    def _local(self) -> bool:
        return self._workflow.executor_plugin is not None and bool(self._workflow.local_exec)

    def _prepare(self) -> None:
        """Snakemake has not chosen its executor while it reads the Snakefile, so this waits for the first question."""
        self._prepare = lambda: None  # type: ignore[method-assign]
        plugin = self._workflow.executor_plugin
        if self._local:
            # The limit protects a cluster's scheduler. Here its timer would only hold the exit for a second.
            self._workflow.scheduling_settings.max_jobs_per_timespan = None
        elif plugin is not None and plugin.name == "slurm" and self._workflow.is_main_process:
            from rankdex.pipeline.slurm import follow_jobs_without_accounting

            follow_jobs_without_accounting(self._workflow.executor_settings)


def _all(job: Job) -> list[str]:
    return [path for paths in job.inputs.values() for path in paths]


@contextmanager
def _refusing() -> Iterator[None]:
    """End with one message and status 2. Snakemake would wrap any other exception in a traceback."""
    try:
        yield
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr, flush=True)
        raise SystemExit(2) from None
