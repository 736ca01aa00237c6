"""Kernels are compiled once, and in any install."""

import os
import sys
import tempfile
from pathlib import Path

import pytest

from tests.pipeline.harness import ROOT, call

LATER_TABLES = """
import sys
import numpy as np, pandas as pd, rankdex
from numba.extending import is_jitted
from rankdex.core.first_use import compile_everything

def loaded():
    modules = [module for name, module in list(sys.modules.items()) if name.startswith("rankdex")]
    kernels = {value for module in modules for value in vars(module).values() if is_jitted(value)}
    return {(kernel.__name__, str(types)) for kernel in kernels for types in kernel.signatures}

def analyse(table, response="y", rivals=(), **roles):
    settings = {"validation.resamples": 2, "subsets.max_candidates": 8, "rivals": rivals}
    rankdex.analyse(table, response, settings=settings, **roles)

compile_everything()
before, rng = loaded(), np.random.default_rng(1)
wide = pd.DataFrame(rng.normal(size=(40, 400))).add_prefix("x")
table = pd.DataFrame(rng.normal(size=(300, 3))).add_prefix("x")
y, units = table.x0 + rng.normal(size=300), np.arange(300) // 5
analyse("data/example/cars93.csv", "Price", drop=["Min.Price", "Max.Price"])
analyse(wide.assign(y=wide.x0 + wide.x1))
analyse(table[["x0"]].assign(y=y > 0))
analyse(table.assign(y=y), rivals=["sir", "sparse_mave", "separated_cv", "naik_tsai"])
analyse(table.assign(y=y, lost=rng.random(300) < 0.3, w=rng.integers(1, 4, 300)), censored="lost", weights="w")
analyse(table.assign(y=y + rng.normal(size=60)[units], unit=units), fold_group="unit", keep=["unit"])
analyse(table.assign(y=y.cumsum(), day=pd.date_range("2020", periods=300)))
for x in (np.ascontiguousarray(table), np.asfortranarray(table), np.tile(table, 2)[:, ::2]):
    for estimator in (rankdex.SparseIndex(), rankdex.RankL1(), rankdex.BestSubset("press"), rankdex.MAVE()):
        estimator.fit(x, y)
print(sorted(loaded() - before))
"""

KERNEL = """
from rankdex.core.compiled import kernel

@kernel
def double(x):
    return 2 * x
"""


def python(code, folder, **variables):
    env = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"} | variables
    return call([sys.executable, "-c", code], folder, env=env)


def test_later_tables_need_no_kernel_that_first_use_left_out(tmp_path):
    """From an empty cache, since a kernel that is loaded does not show the kernels that it calls."""
    assert python(LATER_TABLES, ROOT, NUMBA_CACHE_DIR=str(tmp_path)).stdout.strip() == "[]"


def test_a_forked_process_compiles(tmp_path):
    (tmp_path / "mine.py").write_text(KERNEL + "\ndef work(x):\n    return double(x)\n")
    pool = (
        "import mine, multiprocessing as m; mine.work(1); print(m.get_context('fork').Pool(2).map(mine.work, [.5, 2]))"
    )
    assert python(pool, tmp_path).stdout == "[1.0, 4]\n"


def test_with_no_writable_install_or_home_a_kernel_is_still_compiled_once(tmp_path):
    (tmp_path / "mine.py").write_text(KERNEL)
    (tmp_path / "__pycache__").touch()  # a file in a folder's place stops root too
    nowhere = str(tmp_path / "__pycache__/home")
    variables = {"HOME": nowhere, "XDG_CACHE_HOME": nowhere, "TMPDIR": str(tmp_path)}
    runs = [python("import mine; print(mine.double(2))", tmp_path, **variables) for _ in range(2)]
    assert [(run.stdout, "compiling" in run.stderr) for run in runs] == [("4\n", True), ("4\n", False)]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as a second user")
def test_a_second_user_is_not_stopped_by_the_first_ones_cache():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "mine.py").write_text(KERNEL)
        (folder / "__pycache__").mkdir()
        for shared in (folder, folder / "__pycache__"):
            shared.chmod(0o1777)
        python("import os; os.umask(0o077); import mine; mine.double(2)", folder)
        # Imported beforehand, since the second user may not be able to read this environment.
        ready = "import os, numba, rankdex.core.compiled as c; c.prepare(); numba.njit(lambda x: x)(1)"
        second = python(f"{ready}; os.seteuid(65534); import mine; print(mine.double(2))", folder)
    assert second.stdout == "4\n"
