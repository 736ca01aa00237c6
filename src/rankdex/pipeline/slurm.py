"""Following jobs on a Slurm cluster that keeps no accounts."""

import subprocess
from shutil import which
from typing import Any

_USUAL_JOB_AGE = 300  # Slurm's default MinJobAge
_LONGEST_PAUSE = 20


def follow_jobs_without_accounting(settings: Any) -> None:
    """Change the Slurm plugin's `settings`, unless `sacct` works.

    `squeue` forgets a job MinJobAge seconds after its end, and the plugin waits for ever for a job that it did not see
    end. It has no setting for its longest pause between checks, which grows to three minutes, so the pause is fixed
    here. pyproject.toml bounds the plugin's version for this.
    """
    from snakemake_executor_plugin_slurm import Executor
    from snakemake_executor_plugin_slurm.job_status_query import get_min_job_age

    if which("sacct") and not subprocess.run(["sacct", "--allocations"], capture_output=True).returncode:
        return
    # With checks further apart than a third of MinJobAge, the plugin turns to sacct whether or not it works.
    pause = min(settings.init_seconds_before_status_checks, (get_min_job_age() or _USUAL_JOB_AGE) / 4, _LONGEST_PAUSE)
    settings.status_command, settings.init_seconds_before_status_checks = "squeue", pause
    Executor.next_seconds_between_status_checks = property(lambda _: pause, lambda _, _longer: None)
