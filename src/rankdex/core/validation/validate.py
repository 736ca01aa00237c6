"""How far to trust a fitted index. `run_part` does the costly refits, in any split; `summarise` draws conclusions."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from rankdex.core.errors import InputError
from rankdex.core.problem import Floats, Ints, Problem
from rankdex.core.validation.few_rows import few_rows, left_out_rows
from rankdex.core.validation.held_out import hold_out, plan_folds, pooled_errors
from rankdex.core.validation.intervals import frequencies, intervals
from rankdex.core.validation.pool import Pool
from rankdex.core.validation.resample import LEAST_CLUSTERS, default_resamples, resample
from rankdex.core.validation.second_direction import second_direction
from rankdex.core.validation.signal import leaks, no_signal
from rankdex.core.validation.substitutes import substitutes
from rankdex.core.validation.tangent import Tangent
from rankdex.core.validation.vector_findings import Finding
from rankdex.core.vector_index.model import IndexModel

PATTERN_ROWS = 10_000  # enough to see any leak or second direction that is large enough to be reported
PATTERN_CELLS = 20_000_000


@dataclass(frozen=True)
class Validation:
    """Without resampling, `frequency`, `lower`, `upper` and `held_out` are None."""

    resamples: int
    frequency: Floats | None  # for each group, the share of the resamples that select it
    estimate: Floats  # the model's `standardized_coef`
    lower: Floats | None  # a 95% interval for each entry of `estimate`
    upper: Floats | None
    held_out: dict[str, Any] | None  # see `held_out.pooled_errors`
    warnings: list[Finding]


def validate(
    problem: Problem, model: IndexModel, resamples: int | None = None, fold_groups: Ints | None = None, **options: Any
) -> Validation:
    """Everything in one call. The arguments are `run_part`'s."""
    whole = run_part(problem, model, resamples, fold_groups=fold_groups, **options)
    return summarise(problem, model, [whole], fold_groups)


def run_part(
    problem: Problem,
    model: IndexModel,
    resamples: int | None = None,
    seed: int = 0,
    fold_groups: Ints | None = None,
    gaps: dict[int, Ints] | None = None,
    threads: int = 1,
    part: tuple[int, int] = (0, 1),
) -> dict[str, Any]:
    """Share i of n of the refits, for `part=(i, n)`, as plain JSON.

    `resamples=None` picks a number from the table's size; 0 skips the resamples and the folds. Rows with the same label
    in `fold_groups` are held out, and resampled, together. `gaps` maps a column to the rows that hold its median for
    want of a value.
    """
    if resamples == 0:
        return {"folds": [], "draws": []}
    pool = Pool.of(problem, fold_groups)
    count = default_resamples(pool) if resamples is None else resamples
    if count < 0 or seed < 0:
        raise InputError("Neither the number of resamples nor the seed may be negative.")
    jobs = [partial(hold_out, fold, seed, gaps or {}) for fold in plan_folds(pool, seed)]
    fitted = _tame_pool(problem, model, fold_groups) or pool
    jobs += [partial(resample, fitted, model, number, seed) for number in range(count)]
    # One BLAS thread a job: that is faster, and rounding cannot depend on the number of cores.
    with threadpool_limits(1), ThreadPoolExecutor(threads) as workers:
        results = list(workers.map(lambda job: job(), jobs[part[0] :: part[1]]))
    return {
        "folds": [result for result in results if "sums" in result],
        "draws": [result for result in results if "columns" in result],
    }


def summarise(
    problem: Problem, model: IndexModel, parts: list[dict[str, Any]], fold_groups: Ints | None = None
) -> Validation:
    """The conclusions, from all the parts in any order."""
    left_out = [left_out_rows(problem, model)] if "wild_columns" in model.form else []
    pool = _tame_pool(problem, model, fold_groups) or Pool.of(problem, fold_groups)
    folds, draws = (
        sorted((each for part in parts for each in part[kind]), key=lambda each: each["number"])
        for kind in ("folds", "draws")
    )
    tangent = Tangent(pool.table, model)
    rows = min(PATTERN_ROWS, PATTERN_CELLS // len(model.coef))
    sample = pool.at_most(rows, np.random.default_rng(0)).with_at_least(LEAST_CLUSTERS)
    sampled = Tangent(sample.problem(), model)
    leaked = leaks(sampled)
    warnings = [
        *leaked,
        *no_signal(tangent, draws),
        *(left_out or few_rows(tangent, pool)),
        *([] if leaked else second_direction(sampled, sample.clusters)),  # what a leak leaves means nothing
        *substitutes(tangent),
    ]
    if not draws:
        return Validation(0, None, model.standardized_coef, None, None, None, warnings)
    lower, upper = intervals(tangent, draws, pool.with_at_least(LEAST_CLUSTERS).cluster_count)
    frequency = frequencies(draws, problem.groups)
    held_out = pooled_errors(folds, by_group=pool.clusters is not None)
    return Validation(len(draws), frequency, model.standardized_coef, lower, upper, held_out, warnings)


def _tame_pool(problem: Problem, model: IndexModel, fold_groups: Ints | None) -> Pool | None:
    """The rows that the model was fitted to, if it left wild ones out. Only the held-out error still counts those."""
    if "wild_columns" not in model.form:
        return None
    tame = ~model.outside(problem.x)
    return Pool.of(problem.rows(tame), None if fold_groups is None else fold_groups[tame])
