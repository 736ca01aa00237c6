"""Gather an analysis's results into summary.json, the CSV files, model.json and the data that its page draws."""

from pathlib import Path

from rankdex.analysis.exhibits import exhibits
from rankdex.analysis.files import write_data_files
from rankdex.analysis.results import Results
from rankdex.analysis.summarise import summarise
from rankdex.config import Options
from rankdex.core.fits import Failure, Fit
from rankdex.core.index.model import IndexModel
from rankdex.core.rank_l1 import RankL1Fit
from rankdex.core.rank_ols import RankOlsFit
from rankdex.core.subsets.select import CriterionResult
from rankdex.core.validation.results import Validation
from rankdex.pipeline.results import read_result, write_result
from rankdex.pipeline.stage import run_stage
from rankdex.provenance import Provenance
from rankdex.tables.design_file import read_design


def main(
    design: Path,
    rank_ols: Path,
    rank_l1: Path,
    index: Path,
    criteria: Path,
    validation: Path,
    rivals: list[Path],
    run: Provenance,
    output: Path,
) -> None:
    rival_files = zip(Options.model_validate(run.settings).rivals, rivals, strict=True)
    results = Results(
        read_design(design),
        read_result(index, list[IndexModel])[0],
        read_result(validation, Validation),
        read_result(rank_ols, list[RankOlsFit | Failure])[0],
        read_result(rank_l1, list[RankL1Fit])[0],
        {name: read_result(path, list[Fit | Failure])[0] for name, path in rival_files},
        read_result(criteria, dict[str, CriterionResult]),
        run,
    )
    write_data_files(results, summarise(results), output)
    write_result(output / "exhibits.json", exhibits(results))


if __name__ == "__main__":
    run_stage(main)
