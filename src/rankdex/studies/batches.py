"""A batch of replications, each with the truth that it was drawn from."""

import inspect
from collections.abc import Iterator, Sequence

import numpy as np

from rankdex.core.arrays import FloatArray, IntArray, Record
from rankdex.core.problem import Problem
from rankdex.pipeline.functions import load_checked
from rankdex.simulate.draw import draw, generator

Named = Sequence[str]  # a name and the reference of its function


class Scenario(Record):
    design: str
    model: str
    n: int
    p: int
    formula: str


class Truth(Record):
    """What a replication was drawn from."""

    setting: Scenario
    number: int
    columns: IntArray
    weights: FloatArray


def replications(
    model: Named, designs: Sequence[Named], n: int, widths: Sequence[int], active: int, seed: int, numbers: range
) -> Iterator[tuple[Problem, Truth]]:
    name, respond = model[0], load_checked(model[1], 2)
    formula = (inspect.getdoc(respond.func) or "").partition("\n")[0]
    for design, reference in designs:
        predictors = load_checked(reference, 3)
        for p in widths:
            setting = Scenario(design=design, model=name, n=n, p=p, formula=formula)
            for number in numbers:
                sample = draw(predictors, respond, n, p, generator(seed, f"{design}/{name}/{n}/{p}", number), active)
                true = np.flatnonzero(sample.beta)
                truth = Truth(setting=setting, number=number, columns=true, weights=sample.beta[true])
                yield Problem.of(sample.x, sample.y), truth
