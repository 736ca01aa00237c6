"""Compile the kernels that the first table after an install did not need, so that no later table waits for one."""

from dataclasses import replace

import numpy as np

from rankdex.core import compiled
from rankdex.core.dependence.correlation import Layout
from rankdex.core.index.fit import fit_index
from rankdex.core.problem import Problem
from rankdex.core.rank_l1 import rank_l1
from rankdex.core.rivals.mave import mave
from rankdex.core.subsets.select import best_subsets

_ROWS, _UNITS = 240, 24


def finish_first_use() -> None:
    """Does nothing unless this process has had to compile a kernel."""
    if compiled.notice.given:
        compile_everything()


def compile_everything() -> None:
    """Fit small tables that between them reach every kernel. A run's jobs start with the model, so it is last."""
    rng = np.random.default_rng(0)
    x, units = rng.normal(size=(_ROWS, 4)), np.arange(_ROWS) % _UNITS
    noise, drift = rng.normal(size=_ROWS) / 10, np.cumsum(rng.normal(size=_ROWS)) / 3
    bowl = Problem.of(x, (x[:, 0] + x[:, 1]) ** 2 + noise)
    best_subsets(bowl)
    rank_l1(bowl)
    mave(bowl)

    times = np.arange(_ROWS, dtype=np.float64)
    layout = Layout.of(units, times)
    assert layout is not None
    layout.estimate(drift + noise, np.ones(_ROWS)).solve(noise)

    fit_index(bowl)
    mixed = Problem.of(np.column_stack([x, units]), np.sin(2 * x[:, 0]) + x[:, 1] * x[:, 2] + x[units, 3] + noise)
    mixed = replace(mixed, levels=np.array([0, 0, 0, 0, _UNITS]))
    fit_index(mixed).predict(mixed.x)
    fit_index(replace(mixed, keep=np.arange(5) == 4, units=units, times=times))


if __name__ == "__main__":
    compile_everything()
