"""Drive rankdex as a user does: in a new process, on files."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

ROOT = Path(__file__).parents[2]
RANKDEX = [sys.executable, "-m", "rankdex"]
RUN = ["run", "t.csv", "--response", "y", "--set", "validation.resamples=0"]  # refits would double most tests' time
STAGES = ["ingest", "standardise", "rank_ols", "rank_l1", "refine", "criteria", "validate", "aggregate", "report"]


def frame(seed=0, rows=120):
    """y rises with a and falls with b; c, d and kind are idle."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(rows, 4)).round(3), columns=list("abcd"))
    table["kind"] = rng.choice(["red", "green", "blue"], rows)
    table["y"] = np.exp(table.a - 0.7 * table.b + 0.2 * rng.normal(size=rows)).round(4)
    return table


def call(command, cwd, status=0, env=None):
    result = subprocess.run(list(map(str, command)), cwd=cwd, env=env, capture_output=True, text=True, timeout=400)
    assert result.returncode == status, result.stdout + result.stderr
    return result


def rankdex(cwd, *arguments, **options):
    return call([*RANKDEX, *arguments], cwd, **options)


def snakemake(workspace, *arguments, root=ROOT, **options):
    command = [sys.executable, "-m", "snakemake", *arguments, "--cores", "2", "--snakefile", root / "Snakefile"]
    return call(command, workspace, **options)


def summary(workspace, name="t"):
    return json.loads((workspace / "reports" / name / "summary.json").read_text())


def published(workspace, name="t"):
    """The report's files, but for the workspace's own name in their command."""
    files = (workspace / "reports" / name).glob("[!.]*")
    return {file.name: re.sub(rb" --workspace [\w./-]+", b"", file.read_bytes()) for file in files}


class Watch:
    """Tells from the logs on disk, not from what rankdex says, which stages have run since it was made."""

    def __init__(self, workspace):
        self.workspace = workspace
        self.before = self._logs()

    def _logs(self):
        return {(log, log.stat().st_mtime_ns) for log in self.workspace.glob("data/logs/*/*.log")}

    def ran(self):
        before, self.before = self.before, self._logs()
        return {log.parent.name for log, _ in self.before - before}
