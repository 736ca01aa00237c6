"""Whole commands on 10,000,000 rows. It takes minutes, and 16 GB in the temporary folder (TMPDIR)."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
from pyarrow.csv import CSVWriter
from pyarrow.parquet import ParquetWriter

from benchmarks.commands import NO_RESAMPLING, found_five, time_predict, time_run
from benchmarks.harness import Row

COLUMNS = 50
WEIGHTS = np.array([1.0, 0.8, -0.6, 0.5, -0.4])
FORMATS = {"Parquet": ("t.parquet", ParquetWriter), "CSV": ("t.csv", CSVWriter)}


def rows(quick: bool) -> Iterator[Row]:
    n = 100_000 if quick else 10_000_000
    for form, (file, _) in FORMATS.items():
        with TemporaryDirectory() as name:
            folder, timings, size = Path(name), [], f"{n:,} × {COLUMNS}"
            for tenths in (1, 10):
                _write(folder, form, tenths, n // 10)
                timings.append(time_run(folder, file, *NO_RESAMPLING, repeats=1))
            work = f"`rankdex run` on {form}, no resampling, two cores"
            yield Row(work, size, timings[1], "a tenth of the rows", timings[0], 1 / 12, found_five(folder))
            yield Row(f"`rankdex predict` on {form}", size, time_predict(folder, file, repeats=1))


def _write(folder: Path, form: str, parts: int, rows_each: int) -> None:
    (file, kind), rng = FORMATS[form], np.random.default_rng(0)
    schema = pa.schema(dict.fromkeys([*(f"x{j}" for j in range(COLUMNS)), "y"], pa.float64()))
    with kind(folder / file, schema) as writer:
        for _ in range(parts):
            x = rng.standard_normal((COLUMNS, rows_each)).round(4)
            y = np.exp((WEIGHTS @ x[: len(WEIGHTS)] + rng.standard_normal(rows_each)) / 2).round(6)
            writer.write_table(pa.table([*x, y], schema=schema))
