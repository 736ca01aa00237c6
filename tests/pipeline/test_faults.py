"""Kills, Ctrl-C, a full disk and two runs at once. RANKDEX_KILLS=200 makes it the long test."""

import os
import random
import shlex
import shutil
import signal
import subprocess
import time
from contextlib import suppress

import pytest

from tests.pipeline.harness import RANKDEX, RUN, call, frame, published, rankdex, summary

KILLS = int(os.environ.get("RANKDEX_KILLS", 4))
KILLS_A_RUN = 4


def start(folder, *arguments):
    return subprocess.Popen(
        [*RANKDEX, *arguments],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        process_group=0,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background test run ignores Ctrl-C
    )


def wait_for(folder, pattern, count, process):
    while len(list(folder.glob(pattern))) < count and process.poll() is None:
        time.sleep(0.002)


def clear(workspace):
    shutil.rmtree(workspace / "data/cache")
    shutil.rmtree(workspace / "data/logs")


@pytest.mark.parametrize("seed", range(KILLS // KILLS_A_RUN))
def test_a_killed_run_finishes_when_it_is_typed_again(folder, workspace, original, seed):
    """Kills fall at random delays after random milestones, so that every phase is hit whatever the machine's speed."""
    chance = random.Random(seed)
    (version,) = workspace.glob("data/store/versions/*")
    shutil.rmtree(workspace) if seed % 2 else clear(workspace)
    milestones = [("data/store/.lock", 1, 0.1), ("data/logs/snakemake.log", 1, 1.5)]
    milestones += [("data/cache/*/*.checksum", count, 0.5) for count in range(1, 10)]
    milestones += [("data/store/history/t/*.json", 2 if seed % 2 else 3, 0.003)]
    for milestone in sorted(chance.sample(range(len(milestones)), KILLS_A_RUN)):
        pattern, count, delay = milestones[milestone]
        process = start(folder, *RUN)
        wait_for(workspace, pattern, count, process)
        time.sleep(chance.uniform(0, delay))
        with suppress(ProcessLookupError):
            # Killing only the command leaves Snakemake and its jobs at work, which is the harder case.
            (os.kill if chance.random() < 0.25 else os.killpg)(process.pid, signal.SIGKILL)
        assert process.wait() in (0, -signal.SIGKILL), process.stderr.read()
    rankdex(folder, *RUN)
    assert published(workspace) == published(original / "rankdex-work")
    assert version.read_bytes() == (original / "t.csv").read_bytes()
    rankdex(folder, "verify")


def test_ctrl_c_leaves_no_traceback_and_no_lock(folder, workspace, original):
    clear(workspace)
    process = start(folder, *RUN)
    wait_for(workspace, "data/logs/refine/*.log", 1, process)
    os.killpg(process.pid, signal.SIGINT)
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 130
    rankdex(folder, *RUN)
    assert published(workspace) == published(original / "rankdex-work")


def test_a_second_run_waits_for_the_first(folder, workspace):
    frame(seed=1).to_csv(folder / "u.csv", index=False)
    first = start(folder, "run", "u.csv", *RUN[2:])
    wait_for(workspace, "data/store/versions/[!.]*", 2, first)
    assert "Waiting for another rankdex run" in rankdex(folder, *RUN).stderr
    assert first.wait() == 0
    assert sorted(summary(workspace, "u")["selected"]) == ["a", "b"]
    rankdex(folder, "verify")


def test_a_run_on_a_full_disk_says_so_and_finishes_when_there_is_room(folder, original):
    if not shutil.which("unshare") or subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode:
        pytest.skip("a small disk of our own needs the right to mount")
    run = shlex.join([*RANKDEX, *RUN, "--workspace", "disk/w"])
    script = f"""
        mkdir disk && mount -t tmpfs -o size=16k tmpfs disk
        for size in 16k 64k 112k; do mount -o remount,size=$size disk; {run} 2>&1 >/dev/null; echo "status $?"; done
        mount -o remount,size=50m disk && {run} >/dev/null && cp -r disk/w kept
    """
    lines = call(["unshare", "--mount", "bash", "-c", script], folder).stdout.splitlines()
    assert lines[1::2] == ["status 2"] * 3, lines
    assert all("space" in line for line in lines[::2]), lines
    assert published(folder / "kept") == published(original / "rankdex-work")
    rankdex(folder, "verify", "--workspace", "kept")
