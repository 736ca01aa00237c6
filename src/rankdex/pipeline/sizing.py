"""How an analysis is cut into jobs, and what each asks for, from the size of its table. No result depends on this."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

from rankdex.config import Options
from rankdex.core.subsets.criteria import delta_jobs
from rankdex.pipeline.jobs import Needs
from rankdex.store.files import size_of
from rankdex.tables.size import guess_shape

_SECONDS_A_CLUSTER_JOB = 8  # shorter jobs spend their time starting up
_SECONDS_A_LOCAL_JOB = 0.1  # a forked job starts quickly, and the guess of a refit is often several times too short
_MOST_JOBS = 100
_USUAL_RESAMPLES = 100
_LONGEST_REFIT = 1.0  # seconds; a large table is resampled in part
_FACTORS = 10  # a file's shape hides its factors' levels, which can make the work this many times longer
_DEFAULT_SEARCH_SECONDS = 10  # of all the criteria, within their budgets
_REQUESTED_SEARCH_SECONDS = 1800  # a search of as many candidates as the user asks for has no budget
_RIVAL_SECONDS = 1200
_LONG_ROWS = 2_000_000  # from here a job holds up to a gigabyte, so it takes two cores and half as many run at once


@dataclass(frozen=True)
class Sizing:
    """The stages before the split ones share a cluster job, and so do those after. With nothing split, all do."""

    read: Needs
    fit: Needs
    rival: Needs
    search_parts: list[Needs]  # empty where the work is not split
    resample_parts: list[Needs]
    search: Needs
    validate: Needs
    finish: Needs


def size_jobs(file: Path, options: Options, cores: int) -> Sizing:
    """`cores` is how many this machine may use. With 1, work is split only as far as a cluster would gain."""
    rows, columns = guess_shape(file)
    cells = rows * columns
    fit_seconds = 0.01 + 1e-7 * cells
    fit = Needs(
        megabytes=(32 * cells + 24 * min(rows, columns) * columns) / 1e6,
        seconds=5 + _FACTORS * fit_seconds,
        threads=min(cores, 2) if rows >= _LONG_ROWS else 1,
        group="fit",
    )

    resamples = _USUAL_RESAMPLES if options.validation.resamples is None else options.validation.resamples
    resample_seconds = resamples * min(fit_seconds, _LONGEST_REFIT)
    if cores > 1:
        resample_jobs = min(int(resample_seconds / _SECONDS_A_LOCAL_JOB), cores)
    else:
        resample_jobs = min(math.ceil(resample_seconds / _SECONDS_A_CLUSTER_JOB), _MOST_JOBS)
    resampling = _FACTORS * resample_seconds / max(resample_jobs, 1)
    resample = replace(fit, seconds=fit.seconds + resampling, threads=1, group=None)

    search_jobs = delta_jobs(options.subsets.max_candidates, columns)
    searching = _REQUESTED_SEARCH_SECONDS if options.subsets.max_candidates else _DEFAULT_SEARCH_SECONDS
    search = replace(fit, seconds=fit.seconds + searching, group=None)

    group = "fit" if max(resample_jobs, search_jobs) <= 1 else "finish"
    return Sizing(
        read=replace(fit, megabytes=fit.megabytes + 4 * size_of(file) / 1e6, threads=cores),
        fit=fit,
        rival=replace(fit, seconds=min(_RIVAL_SECONDS, fit.seconds + 1e-6 * rows * cells)),
        search_parts=[replace(search, threads=2)] * search_jobs if search_jobs > 1 else [],
        resample_parts=[resample] * resample_jobs if resample_jobs > 1 else [],
        search=replace(search, group=group),
        validate=replace(resample, threads=fit.threads, group=group),
        finish=replace(fit, group=group),
    )
