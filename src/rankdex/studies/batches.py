"""A batch of replications, each with the truth that it was drawn from."""

import inspect
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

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
    index: str | None = None  # its formula, if it is not linear


class Truth(Record):
    """What a replication was drawn from."""

    setting: Scenario
    number: int
    columns: IntArray
    weights: FloatArray
    index: FloatArray | None = None  # of each row, if it is not linear


def replications(
    model: Named,
    designs: Sequence[Named],
    n: int,
    widths: Sequence[int],
    active: int,
    seed: int,
    numbers: range,
    index: str | None = None,
) -> Iterator[tuple[Problem, Truth]]:
    name, respond = model[0], load_checked(model[1], 2)
    shape = load_checked(index, 1) if index else None
    for design, reference in designs:
        predictors = load_checked(reference, 3)
        for p in widths:
            setting = Scenario(
                design=design, model=name, n=n, p=p, formula=_formula(respond), index=_formula(shape) if shape else None
            )
            for number in numbers:
                rng = generator(seed, f"{design}/{name}/{n}/{p}", number)
                sample = draw(predictors, respond, n, p, rng, active, shape)
                true = np.flatnonzero(sample.beta)
                truth = Truth(
                    setting=setting,
                    number=number,
                    columns=true,
                    weights=sample.beta[true],
                    index=sample.index if shape else None,
                )
                yield Problem.of(sample.x, sample.y), truth


def _formula(function: partial[Any]) -> str:
    return (inspect.getdoc(function.func) or "").partition("\n")[0]
