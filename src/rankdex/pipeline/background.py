"""Processes that work beside a local run and make it faster. The run depends on none of them."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rankdex.pipeline.run import Run

# Libraries read these when they are imported, which is before a job knows its threads.
_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


@contextmanager
def fork_server(run: Run) -> Iterator[str | None]:
    """Start the server that jobs are forked from, and give its socket."""
    if sys.platform != "linux":  # elsewhere, system libraries do not survive a fork
        yield None
        return
    scripts = {str(step.script): step.preload for step in run.pending}
    with tempfile.TemporaryDirectory(prefix="rankdex-") as private:
        address = os.path.join(private, "jobs")
        with start_beside("pipeline.fork_server", address, json.dumps(scripts), held=held_lock(run)) as server:
            try:
                yield address
            finally:
                server.terminate()


def held_lock(run: Run) -> list[int]:
    """For a process to inherit: if its parent is killed, the next run then waits for it."""
    return [run.lock.fileno()] if run.lock else []


def start_beside(module: str, *arguments: str, held: Sequence[int] = ()) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", f"rankdex.{module}", *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=os.environ | dict.fromkeys(_THREAD_LIMITS, "1"),
        pass_fds=held,
    )
