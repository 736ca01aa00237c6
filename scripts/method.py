"""Run a method that is named as `package.module:function` or `file.py:function`, on each design in a file."""

from pathlib import Path
from typing import Any

from rankdex.core.fits import as_fit
from rankdex.pipeline.fits import fit_each
from rankdex.pipeline.functions import load_checked
from rankdex.pipeline.stage import run_stage


def main(design: Path, function: str, output: Path, options: dict[str, Any] | None = None) -> None:
    method = load_checked(function, 1, options)
    fit_each(design, lambda problem: as_fit(method(problem)), output)


if __name__ == "__main__":
    run_stage(main)
