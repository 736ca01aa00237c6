"""Run a plan's jobs with Snakemake, and turn a failure into one message."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from shutil import which

from rankdex.cli.progress import StageProgress
from rankdex.core.errors import InputError
from rankdex.pipeline.background import fork_server, held_lock, start_beside
from rankdex.pipeline.failures import failed_logs, last_line, raise_refusal
from rankdex.pipeline.jobs import JOBS_FILE, JOBS_VARIABLE, SERVER_VARIABLE
from rankdex.pipeline.run import Run
from rankdex.pipeline.stages import WORKFLOW_ROOT
from rankdex.store.workspace import SNAKEMAKE_LOG, Workspace


class StageError(Exception):
    """A job failed, and not because of its input."""


@dataclass(frozen=True)
class Launch:
    cores: int | None
    slurm: bool
    verbose: bool
    dry_run: bool
    snakemake_options: list[str]

    def __post_init__(self) -> None:
        if self.slurm and not find_spec("snakemake_executor_plugin_slurm"):
            raise InputError("--slurm needs Snakemake's Slurm plugin. Install rankdex with its [slurm] extra.")
        if self.slurm and not which("sbatch"):
            raise InputError("--slurm needs Slurm's sbatch command, which is not on the PATH. Run on a login node.")

    @property
    def dry(self) -> bool:
        return self.dry_run or not {"-n", "-np", "-pn", "--dry-run", "--dryrun"}.isdisjoint(self.snakemake_options)

    def begin(self, workspace: Workspace) -> Run:
        cores = 1 if self.slurm else self.cores or _usable_cores()
        return Run(workspace, self.dry, cores, thorough=bool(self.snakemake_options))

    def execute(self, run: Run) -> None:
        if not run.dry and (run.pending or self.snakemake_options):
            self._run_jobs(run)
        elif self.snakemake_options:
            self._preview(run)

    def _run_jobs(self, run: Run) -> None:
        root = run.workspace.root
        run.jobs.save(root / JOBS_FILE)
        log = root / SNAKEMAKE_LOG
        compilers: list[subprocess.Popen[bytes]] = []

        def compile_the_rest() -> None:
            if not self.slurm:  # a cluster's nodes compile for their own processors
                compilers.append(start_beside("core.first_use"))

        progress = StageProgress(root, run.pending, compile_the_rest)
        with (
            log.open("wb") as file,
            nullcontext() if self.slurm else fork_server(run) as server,
            nullcontext() if self.verbose else progress.shown(),
        ):
            process = subprocess.Popen(
                self._command(root),
                stdin=subprocess.DEVNULL,
                stdout=None if self.verbose else file,
                stderr=None if self.verbose else file,
                env=_environment(JOBS_FILE) | ({SERVER_VARIABLE: server} if server else {}),
                pass_fds=held_lock(run),
            )
            try:
                _follow(process, progress)
                for compiler in compilers if not process.returncode else ():
                    compiler.wait()
            finally:
                for compiler in compilers:
                    compiler.terminate()
        if process.returncode:
            raise_refusal(run.workspace, run.pending)
            raise _failure(run, log, process.returncode)

    def _preview(self, run: Run) -> None:
        # Snakemake writes to its working folder even in a dry run, and the workspace may not exist yet.
        with tempfile.TemporaryDirectory() as scratch:
            run.jobs.save(jobs := Path(scratch, "jobs.json"))
            root = run.workspace.root if run.workspace.root.is_dir() else Path(scratch)
            command = [*self._command(root), "--dry-run"]
            result = subprocess.run(command, capture_output=not self.verbose, text=True, env=_environment(jobs))
        if result.returncode:
            raise _refused(result.stderr or "")

    def _command(self, root: Path) -> list[str]:
        if self.slurm:
            where = [
                "--profile",
                str(WORKFLOW_ROOT / "profiles" / "slurm"),
                *([f"--cores={self.cores}"] if self.cores else []),
            ]
        else:
            where = [f"--cores={self.cores or _usable_cores()}"]
        return [
            *(sys.executable, "-P", "-m", "snakemake"),  # -P: a file in the user's folder must not shadow a library
            *("--snakefile", str(WORKFLOW_ROOT / "Snakefile")),
            *("--workflow-profile", str(WORKFLOW_ROOT / "profiles" / "default")),
            *("--directory", str(root.absolute())),
            *where,
            *self.snakemake_options,
        ]


def _environment(jobs: Path) -> dict[str, str]:
    """A profile that the user keeps for other workflows must not send these jobs to a cluster."""
    inherited = {name: value for name, value in os.environ.items() if name != "SNAKEMAKE_PROFILE"}
    return inherited | {JOBS_VARIABLE: str(jobs)}


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _follow(process: subprocess.Popen[bytes], progress: StageProgress) -> None:
    try:
        pause = 0.0
        while process.returncode is None:
            with suppress(subprocess.TimeoutExpired):
                process.wait(max(0.1, pause))
            start = time.monotonic()
            progress.update()
            pause = 50 * (time.monotonic() - start)  # watching thousands of jobs must not slow them
    finally:
        # A terminal's Ctrl-C reaches Snakemake too; give it time to cancel its jobs before telling it again.
        with suppress(subprocess.TimeoutExpired):
            process.wait(3)
        process.send_signal(signal.SIGINT)
        process.wait()


def _failure(run: Run, log: Path, status: int) -> Exception:
    for step, stage_log in failed_logs(run.workspace, run.pending).items():
        cause = last_line(stage_log.read_text(errors="replace")) or "It was stopped, perhaps for want of memory."
        return StageError(f"The {step.title} stage failed. {cause} (log: {stage_log})")
    text = log.read_text(errors="replace")
    if status == 2:
        return _refused(text)
    return StageError(f"Snakemake stopped with status {status}. {last_line(text)} (log: {log})")


def _refused(output: str) -> InputError:
    ours = [line.removeprefix("Error: ") for line in output.splitlines() if line.startswith("Error: ")]
    return InputError(ours[0] if ours else f"Snakemake did not accept its options. {last_line(output)}")
