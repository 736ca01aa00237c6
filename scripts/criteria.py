"""Each subset criterion's exact best subset and runners-up. With --part, one share of a large Δ* search."""

from pathlib import Path
from typing import Any

from rankdex.core.subsets.select import best_subsets, on_scale, search_delta_part
from rankdex.pipeline.results import read_result, write_result
from rankdex.pipeline.stage import run_stage
from rankdex.tables.design_file import read_problems


def main(
    design: Path,
    output: Path,
    parts: list[Path],
    response: str = "scores",
    standardize: bool = True,
    max_candidates: int | dict[str, int] | None = None,
    top: int = 5,
    part: tuple[int, int] | None = None,
    threads: int = 1,
) -> None:
    problem = on_scale(read_problems(design)[0], response)
    options: dict[str, Any] = {
        "top": top,
        "standardize": standardize,
        "max_candidates": max_candidates,
        "threads": threads,
    }
    if part:
        write_result(output, search_delta_part(problem, part, **options))
    else:
        finalists = [subset for path in parts for subset in read_result(path, list[list[int]])] if parts else None
        write_result(output, best_subsets(problem, delta_finalists=finalists, **options))


if __name__ == "__main__":
    run_stage(main)
