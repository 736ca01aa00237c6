import os
import shlex
import shutil
import subprocess

import pytest

from tests.pipeline.harness import RANKDEX, ROOT, RUN, call, published, rankdex

WITH_SLURM = ROOT / "tools/with-slurm"
STUDY = ["study", "stress", "--set", "replications=4", "--set", "batch_size=2", "--set", "only=linear,rank_l1"]


@pytest.fixture(autouse=True)
def slurm():
    pytest.importorskip("snakemake_executor_plugin_slurm")
    if not all(map(shutil.which, ["slurmctld", "slurmd", "sbatch", "munged", "ip", "unshare"])):
        pytest.skip("Slurm is not installed")
    if os.geteuid() or subprocess.run(["unshare", "--net", "--mount", "true"], capture_output=True).returncode:
        pytest.skip("a private Slurm needs root and namespaces")


def on_slurm(folder, arguments, meanwhile="true"):
    """Run a command on the cluster, and give the final state of each job that it queued."""
    command = shlex.join([*RANKDEX, *arguments, "--slurm", "--cores", "2", "--workspace", "cluster"])
    script = f"({meanwhile}) & {command} >&2 && squeue --noheader --states=all --sort=i --format='%T %m %l'"
    return [line.split() for line in call([WITH_SLURM, "bash", "-c", script], folder).stdout.splitlines()]


def test_an_analysis_survives_a_cancelled_job_and_gives_the_local_numbers(folder, original):
    cancel = (
        "for _ in $(seq 600); do ls cluster/data/logs/refine/*.log &>/dev/null && break; sleep 0.1; done; scancel 1"
    )
    (first, memory, limit), (second, more_memory, _) = on_slurm(folder, RUN, cancel)
    assert (first, second) == ("CANCELLED", "COMPLETED")
    assert limit.count(":") == 1 and int(limit.partition(":")[0]) <= 15  # minutes
    assert int(more_memory.removesuffix("M")) > int(memory.removesuffix("M"))
    assert published(folder / "cluster") == published(original / "rankdex-work")


def test_a_study_is_split_into_jobs_and_gives_the_local_numbers(folder, workspace):
    assert [state for state, *_ in on_slurm(folder, STUDY)] == ["COMPLETED"] * 3  # two batches, then the report
    rankdex(folder, *STUDY)
    assert published(folder / "cluster", "study-stress") == published(workspace, "study-stress")


def test_a_cluster_that_forgets_jobs_quickly_is_followed_to_the_end(folder, monkeypatch):
    (folder / "rankdex-work").rename(folder / "cluster")
    shutil.rmtree(folder / "cluster/data/cache/report")
    shutil.rmtree(folder / "cluster/reports")
    monkeypatch.setenv("MIN_JOB_AGE", "4")  # at which the plugin alone would ask sacct, and wait for ever
    on_slurm(folder, RUN)
    assert "report.html" in published(folder / "cluster")
