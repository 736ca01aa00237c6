"""How far to trust the index: refits, held-out error and warnings. With --part, one share of the refits."""

from pathlib import Path

from rankdex.core.index.model import IndexModel
from rankdex.core.index.options import ModelOptions
from rankdex.core.validation.validate import Part, run_part, summarise
from rankdex.pipeline.results import read_result, write_result
from rankdex.pipeline.stage import run_stage
from rankdex.tables.design_file import read_problems


def main(
    design: Path,
    index: Path,
    output: Path,
    parts: list[Path],
    model: ModelOptions,
    resamples: int | None = None,
    seed: int = 0,
    part: tuple[int, int] | None = None,
    threads: int = 1,
) -> None:
    problem = read_problems(design, linear=False)[0]
    shares = [read_result(path, Part) for path in parts] or [
        run_part(problem, model, resamples, seed, threads, part or (0, 1))
    ]
    fitted = read_result(index, list[IndexModel])[0]
    write_result(output, shares[0] if part else summarise(problem, fitted, model, seed, shares))


if __name__ == "__main__":
    run_stage(main)
