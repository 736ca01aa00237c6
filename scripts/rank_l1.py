"""β_n: the sparse ℓ1 refit of the ranks, for each design in a file."""

from functools import partial
from pathlib import Path

from rankdex.core.rank_l1 import rank_l1
from rankdex.pipeline.fits import fit_each
from rankdex.pipeline.stage import run_stage


def main(
    design: Path,
    output: Path,
    c: float | str = "auto",
    ties: str = "average",
    solver: str = "homotopy",
    with_path: bool = False,
    required: bool = False,
) -> None:
    fit_each(design, partial(rank_l1, c=c, ties=ties, solver=solver, with_path=with_path), output, required)


if __name__ == "__main__":
    run_stage(main)
