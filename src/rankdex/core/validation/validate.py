"""How far to trust a fitted index. `run_part` does the costly refits, in any split; `summarise` draws conclusions."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from rankdex.core.arrays import Record
from rankdex.core.errors import InputError
from rankdex.core.index.model import IndexModel
from rankdex.core.index.options import ModelOptions
from rankdex.core.problem import Problem
from rankdex.core.progress import progress
from rankdex.core.validation import stability
from rankdex.core.validation.columns import Columns
from rankdex.core.validation.few_rows import few_rows
from rankdex.core.validation.findings import AnyFinding
from rankdex.core.validation.held_out import Fold, Folds, pooled
from rankdex.core.validation.intervals import adjustments, weight_intervals
from rankdex.core.validation.ladder import ladder
from rankdex.core.validation.refits import SHARE, default_resamples, refit
from rankdex.core.validation.results import Refit, Sample, Validation
from rankdex.core.validation.sampling import Sampler
from rankdex.core.validation.second_direction import second_direction
from rankdex.core.validation.signal import leaks, no_signal
from rankdex.core.validation.substitutes import substitutes
from rankdex.core.validation.working import WorkingModel

SAMPLE_ROWS = 10_000  # enough to see any pattern that is large enough to report, and to average an effect to 1%
SAMPLE_CELLS, FEWEST_SAMPLE_ROWS = 5_000_000, 1_000  # fewer rows of a wide table, so that the checks' copies stay small


class Part(Record):
    folds: tuple[Fold, ...] = ()
    refits: dict[int, Refit]  # by number


def validate(
    problem: Problem,
    model: IndexModel,
    options: ModelOptions,
    resamples: int | None = None,
    seed: int = 0,
    threads: int = 1,
) -> Validation:
    """Everything in one call. The last arguments are `run_part`'s."""
    return summarise(problem, model, options, seed, [run_part(problem, options, resamples, seed, threads)])


def run_part(
    problem: Problem,
    options: ModelOptions,
    resamples: int | None = None,
    seed: int = 0,
    threads: int = 1,
    part: tuple[int, int] = (0, 1),
) -> Part:
    """Share i of n of the refits, for `part=(i, n)`.

    `resamples=None` picks a number from the table's size; 0 skips the resamples and the folds.
    """
    if seed < 0 or (resamples or 0) < 0:
        raise InputError("Neither the number of resamples nor the seed may be negative.")
    if resamples == 0:
        return Part(refits={})
    sampler = Sampler.of(problem)
    count = default_resamples(problem, len(sampler.rows)) if resamples is None else resamples
    folds = Folds(sampler, seed)
    shared = min(len(folds.splits), count) if folds.are_resamples else 0

    def fold(number: int) -> Part:
        result = folds.run(number, options)
        return Part(folds=(result,), refits={number: result.refit} if number < shared else {})

    def subsample(number: int) -> Part:
        weights = sampler.subsample(SHARE, np.random.default_rng([seed, 0, number]))
        return Part(refits={number: refit(problem, weights, SHARE, options)})

    jobs: list[Callable[[], Part]] = [partial(fold, number) for number in range(len(folds.splits))]
    jobs += [partial(subsample, number) for number in range(shared, count)]
    jobs, done = jobs[part[0] :: part[1]], []
    progress("refits", 0, len(jobs))
    # One BLAS thread a job: that is faster, and rounding cannot depend on the number of cores.
    with threadpool_limits(1), ThreadPoolExecutor(threads) as workers:
        for result in workers.map(lambda job: job(), jobs):
            done.append(result)
            progress("refits", len(done), len(jobs))
    return _joined(done)


def summarise(
    problem: Problem, model: IndexModel, options: ModelOptions, seed: int, parts: Sequence[Part]
) -> Validation:
    """The conclusions, from all the parts in any order."""
    with threadpool_limits(1):
        return _summarise(problem, model, options, seed, _joined(parts))


def _summarise(problem: Problem, model: IndexModel, options: ModelOptions, seed: int, work: Part) -> Validation:
    sampler, refits = Sampler.of(problem), tuple(work.refits.values())
    most = int(np.clip(SAMPLE_CELLS // problem.x.shape[1], FEWEST_SAMPLE_ROWS, SAMPLE_ROWS))
    rows, positions = sampler.at_most(most, np.random.default_rng([seed, 3]))
    whole, columns = len(positions) == len(sampler.rows), Columns(rows, model)
    steps, headline = ladder(rows, model, [fold.gains for fold in work.folds])
    order = [step.column for step in steps]

    warnings: list[AnyFinding] = [*leaks(rows, model)]
    leaked = bool(warnings)
    warnings += no_signal(problem, rows, model, refits)
    warnings += few_rows(columns, positions, options) if whole else []
    warnings += [] if leaked else second_direction(columns, Sampler.of(rows).clusters)  # a leak leaves only rounding
    warnings += substitutes(columns, order)
    sample = Sample(rows=positions, weights=rows.row_weights)
    result = Validation(
        resamples=len(refits), ladder=tuple(steps), headline=tuple(headline), warnings=tuple(warnings), sample=sample
    )
    if not refits:
        return result

    working = WorkingModel(rows if whole else problem, model)
    adjusted = adjustments(working)
    chosen = stability.choices(refits, problem.x.shape[1])
    frequency, confidence = chosen.mean(axis=0), stability.confidence(problem, chosen, adjusted)
    alternates = stability.alternates(columns, order, chosen)
    freedom = max(sampler.count - 1 - (len(model.terms) if sampler.drawn_by == "rows" else 0), 1.0)
    lower, upper = weight_intervals(working, rows, refits, frequency, adjusted, freedom)
    resampled = {
        "frequency": frequency,
        "confidence": confidence,
        "lower": lower,
        "upper": upper,
        "held_out": pooled(work.folds, problem.limited),
        "unstable": stability.is_unstable(headline, confidence, alternates),
        "alternates": alternates,
        "refits": refits,
        "adjustments": adjusted,
        "freedom": freedom,
    }
    return Validation.model_validate(dict(result) | resampled)


def _joined(parts: Sequence[Part]) -> Part:
    folds = sorted((fold for part in parts for fold in part.folds), key=lambda fold: fold.number)
    return Part(folds=tuple(folds), refits=dict(sorted(each for part in parts for each in part.refits.items())))
