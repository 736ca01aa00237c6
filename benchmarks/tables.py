"""Reading, standardising and comparing tables, beside pandas reading the same file."""

import re
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.harness import Row, Timing, measure, sparse_linear
from rankdex.tables.design_file import read_design, write_design
from rankdex.tables.diff import diff_tables
from rankdex.tables.frames import from_frame
from rankdex.tables.options import ReadOptions
from rankdex.tables.standardise import standardise
from rankdex.tables.stored import load_table, store_table

# For each format: how pandas writes and reads it, and the sizes, of which a quick run takes the first.
FORMATS = {
    "CSV": ("csv", {}, [(2_500, 100), (25_000, 100), (200, 20_000)]),
    "CSV with decimal commas": ("csv", {"sep": ";", "decimal": ","}, [(2_500, 100), (25_000, 100)]),
    "Excel": ("excel", {}, [(1_000, 30), (10_000, 30)]),
    "Parquet": ("parquet", {}, [(100_000, 100), (1_000_000, 100), (200, 20_000)]),
}


def rows(quick: bool) -> Iterator[Row]:
    with TemporaryDirectory() as name:
        for label, (form, options, sizes) in FORMATS.items():
            for n, p in sizes[:1] if quick else sizes:
                yield from _stages(Path(name), label, form, options, n, p)
    for n, p in [(25_000, 100)] if quick else [(25_000, 100), (250_000, 100), (200, 20_000)]:
        old = _frame(n, p)
        new = old.iloc[10:].sample(frac=1, random_state=0)
        new.iloc[:50, 3] += 1
        timing = measure(partial(diff_tables, from_frame(old), from_frame(new)))
        found = [timing.result["rows"][what] for what in ("added", "removed", "changed")]
        yield Row("diff of shuffled rows", f"{n:,} × {p:,}", timing, agree=found == [0, 10, 50])


def _frame(n: int, p: int) -> pd.DataFrame:
    x, y = sparse_linear(n, p)
    return pd.DataFrame(np.c_[y, x].round(6), columns=["y", *(f"x{j}" for j in range(p))])


def _stages(folder: Path, label: str, form: str, options: dict[str, str], n: int, p: int) -> Iterator[Row]:
    source, table, design = folder / "source.xlsx", folder / "table", folder / "design"  # pandas wants the suffix
    getattr(_frame(n, p), f"to_{form}")(source, index=False, **options)
    fastest = {"engine": "calamine"} if form == "excel" else {}
    theirs = measure(partial(getattr(pd, f"read_{form}"), source, **options, **fastest), memory=False)
    ingest = _in_own_process(_ingest, source, table)
    standardised = _in_own_process(_standardise, table, source, design)
    x = read_design(design).problem.x
    agree = all(np.allclose(x[:, j], theirs.result[f"x{j}"], rtol=1e-12, atol=0) for j in range(p))
    size = f"{n:,} × {p:,}"
    yield Row(f"ingest {label}: read, type and store", size, ingest, "pandas, reading only", theirs, agree=agree)
    if form == "parquet":
        yield Row("standardise and store", size, standardised)


def _ingest(source: Path, table: Path) -> None:
    store_table(source, table, ReadOptions())


def _standardise(table: Path, source: Path, design: Path) -> None:
    write_design(design, standardise(load_table(table, source), "y"))


def _in_own_process(stage: Callable[..., None], *paths: Path) -> Timing:
    """Arrow's memory is invisible to tracemalloc, so the peak is that of a whole new process, on Linux."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_time_and_peak, partial(stage, *paths)).result()


def _time_and_peak(work: Callable[[], Any]) -> Timing:
    seconds, status = measure(work, memory=False).seconds, Path("/proc/self/status")
    peak = re.search(r"VmHWM:\s*(\d+)", status.read_text()) if status.exists() else None
    return Timing(seconds, megabytes=int(peak[1]) * 1024 / 1e6 if peak else None)
