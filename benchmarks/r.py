"""The peers that live in R (Debian's r-cran-leaps and r-cran-glmnet), timed inside R on the same numbers."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.harness import Timing

_MISSING = 3
_SCRIPT = """
if (!suppressMessages(require({package}, quietly = TRUE))) quit(status = {missing})
x <- matrix(readBin("x", "double", {n} * {p}), {n})
y <- readBin("y", "double", {n})
times <- c()
while (sum(times) < 1) {{
  start <- Sys.time()
  fit <- {call}
  times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
}}
writeBin(c(min(times), as.double({answer})), "answer")
"""


def time_in_r(package: str, call: str, answer: str, x: np.ndarray, y: np.ndarray) -> Timing | None:
    """Time `call` on `x` and `y` with one thread. The result is `answer`, an expression in `fit`, as a flat array.

    Returns None where R or the package is not installed.
    """
    if shutil.which("Rscript") is None:
        return None
    script = _SCRIPT.format(package=package, missing=_MISSING, n=len(x), p=x.shape[1], call=call, answer=answer)
    with tempfile.TemporaryDirectory() as folder:
        np.asarray(x, dtype=np.float64).T.tofile(Path(folder, "x"))
        np.asarray(y, dtype=np.float64).tofile(Path(folder, "y"))
        Path(folder, "peer.R").write_text(script)
        one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        run = subprocess.run(["Rscript", "peer.R"], cwd=folder, env=one_thread)
        if run.returncode == _MISSING:
            return None
        run.check_returncode()
        values = np.fromfile(Path(folder, "answer"))
    return Timing(float(values[0]), values[1:])
