"""Each study from an empty workspace on two cores, short and ten times as long."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import Row, measure

SHORT = {"paper": 5, "stress": 5, "subsets": 1_000}  # replications


def rows(quick: bool) -> Iterator[Row]:
    for study, short in () if quick else SHORT.items():
        for replications in (short, 10 * short):
            timing = measure(partial(_run, study, replications), memory=False)
            yield Row(f"`rankdex study {study}`, two cores", f"{replications:,} replications", timing)


def _run(study: str, replications: int) -> None:
    with TemporaryDirectory() as workspace:
        options = [f"--set=replications={replications}", "--cores=2", f"--workspace={workspace}"]
        subprocess.run(
            [Path(sys.executable).with_name("rankdex"), "study", study, *options], check=True, capture_output=True
        )
