"""The time and the private memory of a whole command, on Linux. Tables are called t, and their response y."""

import json
import re
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.harness import Timing

RANKDEX = [sys.executable, "-m", "rankdex"]
NO_RESAMPLING = ("--set", "validation.resamples=0")


def time_run(folder: Path, file: str, *options: str, repeats: int = 2) -> Timing:
    command = [*RANKDEX, "run", file, "--response", "y", "--cores", "2", *options]
    return best_of(command, folder, folder / "rankdex-work", repeats)


def time_predict(folder: Path, file: str, repeats: int = 3) -> Timing:
    command = [*RANKDEX, "predict", "rankdex-work/reports/t/model.json", file, "--output", "out.csv", "--force"]
    return best_of(command, folder, repeats=repeats)


def found_five(folder: Path) -> bool:
    return len(json.loads((folder / "rankdex-work/reports/t/summary.json").read_text())["selected"]) == 5


def best_of(command: list[str], folder: Path, clear: Path | None = None, repeats: int = 3) -> Timing:
    timings = []
    for _ in range(repeats):
        if clear:
            shutil.rmtree(clear, ignore_errors=True)
        timings.append(_once(command, folder))
    return min(timings, key=lambda timing: timing.seconds)


def _once(command: list[str], folder: Path) -> Timing:
    """Wall time, and the peak private memory of all the command's processes together."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(map(_private_bytes, (process, *process.children(recursive=True)))))
        with suppress(psutil.TimeoutExpired):
            process.wait(0.2)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Timing(time.perf_counter() - start, megabytes=peak / 1e6)


def _private_bytes(process: psutil.Process) -> int:
    """Mapped files do not count, and a page that forked processes share is divided among them."""
    with suppress(OSError):  # it has ended
        if found := re.search(r"Pss_Anon: +(\d+) kB", Path(f"/proc/{process.pid}/smaps_rollup").read_text()):
            return 1024 * int(found[1])
    return 0
