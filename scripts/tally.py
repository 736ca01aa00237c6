"""Score a study's fits against the truth. `--fits` has one file for each method, batch after batch."""

from pathlib import Path

from rankdex.core.fits import Failure, Fit
from rankdex.pipeline.results import read_result, write_result
from rankdex.pipeline.stage import run_stage
from rankdex.studies.batches import Truth
from rankdex.studies.tally import Tally
from rankdex.tables.design_file import read_batch


def main(designs: list[Path], fits: list[Path], cutoffs: list[tuple[str, float | None]], output: Path) -> None:
    tally, files = Tally(), iter(fits)
    for batch in (read_batch(path, Truth) for path in designs):
        for method, cutoff in cutoffs:
            tally.add(batch, read_result(next(files), list[Fit | Failure]), method, cutoff)
    write_result(output, tally.result())


if __name__ == "__main__":
    run_stage(main)
