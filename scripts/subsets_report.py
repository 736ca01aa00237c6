"""Write the `subsets` study's page and metrics."""

from pathlib import Path

from rankdex.pipeline.results import read_result
from rankdex.pipeline.stage import run_stage
from rankdex.studies.metrics import write_metrics
from rankdex.studies.page import write_page
from rankdex.studies.subsets.measures import Batch
from rankdex.studies.subsets.page import TITLE, subsets_page
from rankdex.studies.subsets.results import SubsetMeans


def main(batches: list[Path], sigmas: list[float], seed: int, output: Path) -> None:
    results = SubsetMeans((read_result(path, Batch) for path in batches), sigmas, seed)
    write_metrics(output, results.metrics())
    write_page(output, TITLE, subsets_page(results))


if __name__ == "__main__":
    run_stage(main)
