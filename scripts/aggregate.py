"""Gather an analysis's results into summary.json, coefficients.csv, model.json and the data that its page draws."""

from pathlib import Path
from typing import Any

from rankdex.core.vector_index.model import IndexModel
from rankdex.pipeline.results import read_result, write_result
from rankdex.pipeline.stage import run_stage
from rankdex.report.exhibits import exhibits
from rankdex.report.results import Results
from rankdex.report.summary import coefficient_table, summarise
from rankdex.store.formats import document_text
from rankdex.store.models import SavedModel
from rankdex.tables.interim import read_designs
from rankdex.tables.write import write_csv


def main(
    design: Path,
    rank_ols: Path,
    rank_l1: Path,
    index: Path,
    criteria: Path,
    validation: Path,
    rivals: list[Path],
    run: dict[str, Any],
    output: Path,
) -> None:
    fits = {"rank_ols": rank_ols, "rank_l1": rank_l1, **dict(zip(run["settings"]["rivals"], rivals, strict=True))}
    results = Results(
        read_designs(design)[0],
        IndexModel.from_dict(read_result(index)[0]["details"]["model"]),
        {name: read_result(path)[0] for name, path in fits.items()},
        read_result(criteria),
        read_result(validation),
        run,
    )
    summary = summarise(results)
    table = coefficient_table(results, summary)
    (output / "summary.json").write_text(document_text(summary))
    write_csv(output / "coefficients.csv", list(table), zip(*table.values(), strict=True))
    SavedModel(run, results.design.info["response"], results.encoding, results.model).write(output / "model.json")
    write_result(output / "exhibits.json", exhibits(results))


if __name__ == "__main__":
    run_stage(main)
