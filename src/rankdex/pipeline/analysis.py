"""The steps from a user's table to its report."""

import math
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from rankdex import __version__
from rankdex.config import Options
from rankdex.core.subsets.criteria import delta_jobs
from rankdex.pipeline.code import library_versions
from rankdex.pipeline.functions import source_of
from rankdex.pipeline.step import Needs, Step
from rankdex.store.versions import VERSIONS
from rankdex.tables.size import guess_shape

REPORT_FILES = ("report.html", "summary.json", "coefficients.csv", "model.json")

_NUMERICAL_LIBRARIES = {"numpy", "scipy", "numba", "pandas", "pyarrow", "cvxpy"}
_SECONDS_A_JOB = 8  # shorter jobs spend their time starting up


def provenance(name: str, version: str, options: Options) -> dict[str, Any]:
    """What decides a run's numbers. Its record, its summary and its report all carry this."""
    return {
        "name": name,
        "version": version,
        "settings": options.resolved(),
        "seed": options.seed,
        "software": {"rankdex": __version__, **library_versions(_NUMERICAL_LIBRARIES)},
        "command": options.command(name, version),
    }


def plan_analysis(name: str, version: str, file: Path, options: Options) -> Step:
    """The report's step. `file` holds the version's bytes, and is only sampled for its size."""
    rows, columns = guess_shape(file)
    cells = rows * columns
    fit_seconds = 0.01 + 1e-7 * cells
    validate_jobs = min(math.ceil(_refits(options, fit_seconds) * fit_seconds / _SECONDS_A_JOB), 100)
    criteria_jobs = delta_jobs(options.subsets.max_candidates, columns)

    # The stages before and after the split ones are two cluster jobs; with nothing split, they are one.
    fitting = Needs(
        megabytes=(32 * cells + 24 * min(rows, columns) * columns) / 1e6,
        seconds=30 + 20 * fit_seconds,
        threads=1 if cells < 1e7 else 4,
        group="fit",
    )
    alone = replace(fitting, group=None, threads=1)
    finishing = replace(fitting, group="fit" if validate_jobs <= 1 and criteria_jobs == 1 else "finish")

    search_threads = max(fitting.threads, 2 if columns > 28 else 1)

    table = Step(
        "ingest",
        {"file": VERSIONS / version},
        {"read": asdict(options.read)},
        suffix=".parquet",
        needs=replace(fitting, megabytes=fitting.megabytes + 4 * file.stat().st_size / 1e6),
    )
    choices = {"response": options.response, "drop": options.drop, "keep": options.keep}
    design = Step(
        "standardise", {"table": table}, choices | {"columns": asdict(options.columns)}, ".parquet", needs=fitting
    )
    data = {"design": design}
    index = Step("refine", data, {"with_model": True}, needs=fitting)
    results: dict[str, Any] = {
        "rank_ols": Step("rank_ols", data, {"ties": options.l1.ties}, needs=fitting),
        "rank_l1": Step(
            "rank_l1", data, options.l1.model_dump() | {"with_path": True, "required": True}, needs=fitting
        ),
        "index": index,
        "criteria": _split(
            Step("criteria", data, options.subsets.model_dump(), needs=replace(finishing, threads=search_threads)),
            criteria_jobs,
            replace(alone, seconds=600, threads=2),
        ),
        "validation": _split(
            Step(
                "validate",
                data | {"index": index},
                options.validation.model_dump() | {"seed": options.seed},
                needs=finishing,
            ),
            validate_jobs,
            replace(
                alone, seconds=alone.seconds + 5 * _refits(options, fit_seconds) * fit_seconds / max(validate_jobs, 1)
            ),
        ),
        "rivals": [_rival(rival, design, replace(fitting, seconds=1200)) for rival in options.rivals],
    }
    run = {"run": provenance(name, version, options)}
    aggregate = Step("aggregate", data | results, run, suffix="", needs=replace(finishing, threads=1))
    return Step("report", {"results": aggregate}, suffix="", needs=Needs(seconds=30, group=finishing.group))


def _refits(options: Options, fit_seconds: float) -> int:
    """About how many refits validation makes. It only sizes the jobs."""
    resamples = options.validation.resamples
    return (200 if fit_seconds < 0.1 else 50) if resamples is None else resamples


def _split(whole: Step, jobs: int, needs: Needs) -> Step:
    """The same step, with its work done by `jobs` others whose results it joins."""
    if jobs <= 1:
        return whole
    parts = [
        replace(whole, settings={**whole.settings, "part": (number, jobs)}, label=f"part {number + 1}", needs=needs)
        for number in range(jobs)
    ]
    return replace(whole, inputs={**whole.inputs, "parts": parts})


def _rival(name: str, design: Step, needs: Needs) -> Step:
    function = f"rankdex.core.rivals.{name}:{name}"
    return Step(
        "method",
        {"design": design},
        {"function": function},
        label=name,
        code=(source_of(function, Path()),),
        needs=needs,
    )
