"""How an analysis is cut into jobs, and what each asks for, from the size of its table. No result depends on this."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

from rankdex.config import Options
from rankdex.core.subsets.criteria import delta_jobs
from rankdex.pipeline.step import Needs
from rankdex.tables.size import guess_shape

_SECONDS_A_JOB = 8  # shorter jobs spend their time starting up
_MOST_JOBS = 100
_USUAL_RESAMPLES = 100
_LONGEST_REFIT = 1.0  # seconds; a large table is resampled in part


@dataclass(frozen=True)
class Sizing:
    """The stages before the split ones share a cluster job, and so do those after. With nothing split, all do."""

    read: Needs
    fit: Needs
    search_parts: list[Needs]  # empty where the work is not split
    resample_parts: list[Needs]
    search: Needs
    finish: Needs


def size_jobs(file: Path, options: Options) -> Sizing:
    rows, columns = guess_shape(file)
    cells = rows * columns
    fit_seconds = 0.01 + 1e-7 * cells
    fit = Needs(
        megabytes=(32 * cells + 24 * min(rows, columns) * columns) / 1e6,
        seconds=30 + 20 * fit_seconds,
        group="fit",
    )

    resamples = _USUAL_RESAMPLES if options.validation.resamples is None else options.validation.resamples
    resample_seconds = resamples * min(fit_seconds, _LONGEST_REFIT)
    resample_jobs = min(math.ceil(resample_seconds / _SECONDS_A_JOB), _MOST_JOBS)
    resample = replace(fit, seconds=fit.seconds + 10 * resample_seconds / max(resample_jobs, 1), group=None)
    search_jobs = delta_jobs(options.subsets.max_candidates, columns)
    search = replace(fit, seconds=600, threads=2, group=None)

    finish = replace(resample, group="fit" if max(resample_jobs, search_jobs) == 1 else "finish")
    return Sizing(
        read=replace(fit, megabytes=fit.megabytes + 4 * file.stat().st_size / 1e6),
        fit=fit,
        search_parts=[search] * search_jobs if search_jobs > 1 else [],
        resample_parts=[resample] * resample_jobs if resample_jobs > 1 else [],
        search=replace(finish, seconds=search.seconds),
        finish=finish,
    )
