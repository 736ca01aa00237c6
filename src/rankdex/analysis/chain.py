"""`rankdex.analyse`: the functions that the pipeline's scripts call, one after another in this process."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from rankdex.analysis.interface import Analysis
from rankdex.analysis.requests import read_requests
from rankdex.analysis.results import Results
from rankdex.config import Options
from rankdex.core.errors import InputError
from rankdex.core.first_use import finish_first_use
from rankdex.core.fits import Failure, Fit, attempt
from rankdex.core.index.fit import fit_index
from rankdex.core.problem import Problem
from rankdex.core.rank_l1 import rank_l1
from rankdex.core.rank_ols import rank_ols
from rankdex.core.subsets.select import best_subsets, on_scale
from rankdex.core.validation.validate import validate
from rankdex.provenance import Provenance
from rankdex.settings import flatten
from rankdex.store.files import sha256
from rankdex.store.versions import check_table
from rankdex.tables.frames import from_frame
from rankdex.tables.read import read_table
from rankdex.tables.standardise import standardise


def analyse(
    table: Any,
    response: str,
    *,
    drop: Iterable[str] | str | None = None,
    keep: Iterable[str] | str | None = None,
    order: Iterable[str] | str | None = None,
    weights: str | None = None,
    counts: str | None = None,
    censored: str | None = None,
    event: str | None = None,
    fold_group: str | None = None,
    time: str | None = None,
    exposure: str | None = None,
    complete_cases: bool = False,
    sheet: str | None = None,
    cores: int | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Analysis:
    """Find the columns of `table` that drive `response`, as `rankdex run` does, but without writing anything.

    `table` is a pandas or polars DataFrame, or a file's path. Each keyword is the option of that name, and `settings`
    takes what `--set` takes, as in `{"model.max_columns": 5}`.
    """
    roles = {"weights": weights, "counts": counts, "censored": censored, "event": event, "fold_group": fold_group}
    options = Options.of(
        response, settings, drop, keep, complete_cases, order=order, time=time, exposure=exposure, sheet=sheet, **roles
    )
    if cores is not None and not (isinstance(cores, int) and cores >= 1):
        raise InputError(f"cores is a whole number of at least 1, not {cores!r}.")
    threads, file = cores or os.cpu_count() or 1, Path(table) if isinstance(table, str | os.PathLike) else None
    if file is not None:
        check_table(file)
    elif not hasattr(table, "columns"):
        raise InputError(f"The table is a pandas or polars DataFrame, or a file's path, not a {type(table).__name__}.")

    with threadpool_limits(1):  # as in the pipeline's jobs, so that rounding does not depend on the machine
        cells = from_frame(table, options.read) if file is None else read_table(file, options.read)
        design = standardise(cells, options.response, options.drop, options.keep, options.columns)
        read_requests(design, options.effects)  # a mistake there should not wait for the fit
        problem, linear, subsets = design.problem, design.linear, options.subsets
        model = fit_index(problem, options.model)
        results = Results(
            design,
            model,
            validate(problem, model, options.model, options.validation.resamples, options.seed, threads),
            attempt(partial(rank_ols, ties=options.l1.ties), linear),
            rank_l1(linear, options.l1.c, options.l1.ties, options.l1.solver, with_path=True),
            {name: _rival(name, linear) for name in options.rivals},
            best_subsets(
                on_scale(linear, subsets.response),
                top=subsets.top,
                standardize=subsets.standardize,
                max_candidates=subsets.max_candidates,
                threads=threads,
            ),
            _provenance(file, problem, options),
            from_file=file is not None,
        )
        analysis = Analysis(results)
        finish_first_use()
    return analysis


def _rival(name: str, problem: Problem) -> Fit | Failure:
    return attempt(getattr(import_module(f"rankdex.core.rivals.{name}"), name), problem)


def _provenance(file: Path | None, problem: Problem, options: Options) -> Provenance:
    """No workspace keeps this table, so the way to the same report is the same call."""
    if file is not None:
        version = sha256(file)
    else:
        digest = hashlib.sha256()
        for values in (problem.y, *problem.x.T):
            digest.update(values.tobytes())
        version = digest.hexdigest()
    defaults = flatten(Options(response=options.response).resolved())
    changed = {key: value for key, value in flatten(options.resolved()).items() if value != defaults.get(key)}
    call = f"rankdex.analyse(table, {options.response!r}{f', settings={changed!r}' * bool(changed)})"
    return Provenance.of("table" if file is None else file.stem, version, options).model_copy(update={"command": call})
