"""How far to trust the index: resampled fits, held-out error and warnings. With --part, one share of the refits."""

from pathlib import Path

from rankdex.core.validation.validate import run_part, summarise
from rankdex.core.vector_index.model import IndexModel
from rankdex.pipeline.results import read_result, write_result
from rankdex.pipeline.stage import run_stage
from rankdex.tables.interim import read_designs


def main(
    design: Path,
    index: Path,
    output: Path,
    parts: list[Path],
    resamples: int | None = None,
    seed: int = 0,
    part: tuple[int, int] | None = None,
    threads: int = 1,
) -> None:
    table = read_designs(design)[0]
    model = IndexModel.from_dict(read_result(index)[0]["details"]["model"])
    shares = [read_result(path) for path in parts] or [
        run_part(table.problem, model, resamples, seed, table.fold_groups, table.gaps, threads, part or (0, 1))
    ]
    write_result(output, shares[0] if part else summarise(table.problem, model, shares, table.fold_groups))


if __name__ == "__main__":
    run_stage(main)
