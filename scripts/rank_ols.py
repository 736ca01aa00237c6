"""β_n0: least squares on the ranks of the response, for each design in a file."""

from functools import partial
from pathlib import Path

from rankdex.core.rank_ols import rank_ols
from rankdex.pipeline.fits import fit_each
from rankdex.pipeline.stage import run_stage


def main(design: Path, output: Path, ties: str = "average") -> None:
    fit_each(design, partial(rank_ols, ties=ties), output)


if __name__ == "__main__":
    run_stage(main)
