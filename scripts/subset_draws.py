"""Measure the subset rules on one batch of the `subsets` study's draws."""

from pathlib import Path

from rankdex.pipeline.results import write_result
from rankdex.pipeline.stage import run_stage
from rankdex.studies.subsets.measures import measure_batch


def main(sigmas: list[float], seed: int, first: int, count: int, output: Path) -> None:
    write_result(output, measure_batch(sigmas, seed, range(first, first + count)))


if __name__ == "__main__":
    run_stage(main)
