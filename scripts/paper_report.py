"""Write the `paper` study's page and metrics."""

from pathlib import Path

from pydantic import JsonValue

from rankdex.pipeline.results import read_result
from rankdex.pipeline.stage import run_stage
from rankdex.studies.claims.measurements import Measurements
from rankdex.studies.metrics import write_metrics
from rankdex.studies.page import write_page
from rankdex.studies.paper.page import TITLE, paper_page
from rankdex.studies.results import StudyResults
from rankdex.studies.tally import Scores


def main(tally: Path, claims: list[Path], seed: int, options: dict[str, dict[str, JsonValue]], output: Path) -> None:
    results = StudyResults(read_result(tally, Scores), seed, options)
    write_metrics(output, results.metrics.values())
    write_page(output, TITLE, paper_page(results, (read_result(path, Measurements) for path in claims)))


if __name__ == "__main__":
    run_stage(main)
