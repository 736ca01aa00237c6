"""The recommended answer, SparseIndex, for each design in a file."""

from pathlib import Path

from rankdex.core.vector_index.fit import sparse_index
from rankdex.pipeline.fits import fit_each
from rankdex.pipeline.stage import run_stage


def main(design: Path, output: Path, required: bool = False) -> None:
    fit_each(design, sparse_index, output, required)


if __name__ == "__main__":
    run_stage(main)
