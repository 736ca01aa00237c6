"""Fit the model that the report describes. With --direction-only, its direction on each table of a study's batch."""

from dataclasses import asdict
from functools import partial
from pathlib import Path

from rankdex.core.index.fit import fit_index, sparse_index
from rankdex.core.index.options import ModelOptions
from rankdex.pipeline.fits import fit_each
from rankdex.pipeline.results import write_result
from rankdex.pipeline.stage import run_stage
from rankdex.tables.design_file import read_problems


def main(design: Path, output: Path, model: ModelOptions | None = None, direction_only: bool = False) -> None:
    options = model or ModelOptions()
    if direction_only:
        fit_each(design, partial(sparse_index, **asdict(options)), output)
    else:
        write_result(output, [fit_index(problem, options) for problem in read_problems(design, linear=False)])


if __name__ == "__main__":
    run_stage(main)
