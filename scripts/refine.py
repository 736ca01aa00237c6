"""The recommended answer, SparseIndex, for each design in a file."""

from pathlib import Path

from rankdex.core.index.fit import fit_index, sparse_index
from rankdex.core.problem import Fit, Problem
from rankdex.pipeline.fits import fit_each
from rankdex.pipeline.stage import run_stage


def main(design: Path, output: Path, with_model: bool = False) -> None:
    fit_each(design, _with_model if with_model else sparse_index, output, required=with_model)


def _with_model(problem: Problem) -> Fit:
    model = fit_index(problem)
    return Fit(model.coef, {"model": model.to_dict()})


if __name__ == "__main__":
    run_stage(main)
