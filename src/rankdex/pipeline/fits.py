"""Run one method on every design in a file: a user's table, or a batch of replications."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from rankdex.core.arrays import Record
from rankdex.core.problem import Fit, Floats, Problem, unit_length
from rankdex.pipeline.results import write_result
from rankdex.tables.design_file import read_problems

Method = Callable[[Problem], Fit | Floats]


def fit_each(design: Path, method: Method, output: Path, required: bool = False) -> None:
    """Write a list with `{"coef", "details"}` for each design, or `{"failure": why}` unless a fit is `required`."""
    write_result(output, [_attempt(method, problem, required) for problem in read_problems(design)])


def _attempt(method: Method, problem: Problem, required: bool) -> Fit | dict[str, Any]:
    try:
        answer = method(problem)
        if isinstance(answer, Record):
            return Fit(answer.coef, answer.model_dump(exclude={"coef"}, exclude_unset=True))
        coef = np.asarray(answer.coef if isinstance(answer, Fit) else answer, dtype=np.float64)
        if coef.shape != problem.x.shape[1:] or not np.isfinite(coef).all():
            raise ArithmeticError("The method did not give one finite weight for each column.")
    except (ValueError, ArithmeticError) as error:
        if required:
            raise
        return {"failure": str(error)}
    return answer if isinstance(answer, Fit) else Fit(unit_length(coef))
