"""Measure one of the paper's other claims on a batch of replications."""

from pathlib import Path

from rankdex.pipeline.functions import load_function
from rankdex.pipeline.results import write_result
from rankdex.pipeline.stage import run_stage
from rankdex.studies.claims.measurements import Measurements


def main(function: str, seed: int, first: int, count: int, output: Path) -> None:
    measure = load_function(function)
    points = [point for number in range(first, first + count) for point in measure(seed, number)]
    write_result(output, Measurements(claim=measure.__name__, points=points))


if __name__ == "__main__":
    run_stage(main)
