"""Score a study's fits against the truth. `--fits` has one file for each method, batch after batch."""

from pathlib import Path
from typing import Any

from rankdex.pipeline.results import read_result, write_result
from rankdex.pipeline.stage import run_stage
from rankdex.studies.tally import Tally
from rankdex.tables.design import read_designs


def main(designs: list[Path], fits: list[Path], methods: list[dict[str, Any]], output: Path) -> None:
    tally, files = Tally(), iter(fits)
    for batch in map(read_designs, designs):
        for method in methods:
            tally.add(batch, read_result(next(files)), **method)
    write_result(output, tally.result())


if __name__ == "__main__":
    run_stage(main)
