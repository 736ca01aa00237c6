"""What a method that looks for one direction gives back, and how a method's failure on one table is kept."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
from pydantic import ConfigDict

from rankdex.core.arrays import FloatArray, Record
from rankdex.core.problem import Floats, Problem, unit_length


class Fit(Record):
    """A method may give a subclass with more to tell, which can be read back as a plain `Fit`."""

    model_config = ConfigDict(extra="ignore")

    coef: FloatArray  # in the columns' own units, of length 1 or all zero, with exact zeros
    standardized_coef: FloatArray | None = None  # for columns of unit sd
    converged: bool | None = None  # None for a method that does not iterate
    index: FloatArray | None = None  # of each row, where curves or pairs make it more than x @ coef
    curves: int | None = None  # how many; None for a method that fits only lines
    pairs: int | None = None


class Failure(Record):
    failure: str  # why the method gave no answer


Result = TypeVar("Result", bound=Fit)


def attempt(method: Callable[[Problem], Result], problem: Problem) -> Result | Failure:
    """The method's fit, or why it has none."""
    try:
        fit = method(problem)
    except (ValueError, ArithmeticError) as error:
        return Failure(failure=str(error))
    if fit.coef.shape != problem.x.shape[1:] or not np.isfinite(fit.coef).all():
        return Failure(failure="The method did not give one finite weight for each column.")
    return fit


def as_fit(answer: Fit | Floats) -> Fit:
    """A user's method may give bare weights."""
    return answer if isinstance(answer, Fit) else Fit(coef=unit_length(np.asarray(answer, dtype=np.float64)))
