"""Run one method on every problem in a file: a user's table, or a batch of replications."""

from collections.abc import Callable
from pathlib import Path

from rankdex.core.fits import Fit, attempt
from rankdex.core.problem import Problem
from rankdex.core.progress import progress
from rankdex.pipeline.results import write_result
from rankdex.tables.design_file import read_problems


def fit_each(design: Path, method: Callable[[Problem], Fit], output: Path, required: bool = False) -> None:
    """Write a list with a `Fit` for each problem, or a `Failure` unless a fit is `required`."""
    problems, fits = read_problems(design), []
    for problem in problems:
        fits.append(method(problem) if required else attempt(method, problem))
        if len(problems) > 1:
            progress("tables", len(fits), len(problems))
    write_result(output, fits)
