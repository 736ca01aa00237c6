"""Run a method that is named as `package.module:function` or `file.py:function`, on each design in a file."""

from pathlib import Path
from typing import Any

from rankdex.pipeline.fits import fit_each
from rankdex.pipeline.functions import load_checked
from rankdex.pipeline.stage import run_stage


def main(design: Path, function: str, output: Path, options: dict[str, Any] | None = None) -> None:
    fit_each(design, load_checked(function, 1, options), output)


if __name__ == "__main__":
    run_stage(main)
