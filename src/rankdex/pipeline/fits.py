"""Run one method on every design in a file: a user's table, or a batch of replications."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from rankdex.core.errors import InputError
from rankdex.core.problem import Fit, Problem
from rankdex.pipeline.results import write_result
from rankdex.tables.design import read_designs


def fit_each(design: Path, method: Callable[[Problem], Fit], output: Path, required: bool = False) -> None:
    """Write a list with `{"coef", "details"}` for each design, or `{"failure": why}` unless a fit is `required`."""
    write_result(output, [_attempt(method, each.problem, required) for each in read_designs(design)])


def _attempt(method: Callable[[Problem], Fit], problem: Problem, required: bool) -> Fit | dict[str, Any]:
    try:
        fit = method(problem)
        if np.shape(fit.coef) != problem.x.shape[1:] or not np.isfinite(fit.coef).all():
            raise ArithmeticError("The method did not give one finite weight for each column.")
    except (InputError, ArithmeticError, np.linalg.LinAlgError) as error:
        if required:
            raise
        return {"failure": str(error)}
    return fit
