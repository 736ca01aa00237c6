"""A batch of replications, as designs like the one that a user's table becomes."""

import inspect
from collections.abc import Iterator, Sequence

import numpy as np

from rankdex.core.problem import Problem
from rankdex.pipeline.functions import load_checked
from rankdex.simulate.draw import draw, generator
from rankdex.tables.design import Design

Named = Sequence[str]  # a name and the reference of its function


def replications(
    model: Named, designs: Sequence[Named], n: int, widths: Sequence[int], active: int, seed: int, numbers: range
) -> Iterator[Design]:
    name, respond = model[0], load_checked(model[1], 2)
    formula = (inspect.getdoc(respond.func) or "").partition("\n")[0]
    for design, reference in designs:
        predictors = load_checked(reference, 3)
        for p in widths:
            names = [f"x{column + 1}" for column in range(p)]
            setting = {"design": design, "model": name, "n": n, "p": p, "formula": formula}
            for number in numbers:
                sample = draw(predictors, respond, n, p, generator(seed, f"{design}/{name}/{n}/{p}", number), active)
                true = np.flatnonzero(sample.beta)
                truth = {"number": number, "true_columns": true.tolist(), "true_weights": sample.beta[true].tolist()}
                yield Design(Problem.of(sample.x, sample.y), names, names, info={"setting": setting, **truth})
