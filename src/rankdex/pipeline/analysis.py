"""The steps from a user's table to its report."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from rankdex.config import Options
from rankdex.pipeline.functions import source_of
from rankdex.pipeline.jobs import Needs
from rankdex.pipeline.sizing import size_jobs
from rankdex.pipeline.step import Step
from rankdex.provenance import Provenance
from rankdex.store.versions import VERSIONS


def plan_analysis(run: Provenance, file: Path, options: Options, cores: int) -> Step:
    """The report's step. `file` holds the version's bytes, and is only sampled for its size."""
    sizing = size_jobs(file, options, cores)
    table = Step("ingest", {"file": VERSIONS / run.version}, {"read": options.read}, needs=sizing.read)
    columns = options.model_dump(mode="json", include={"response", "drop", "keep", "columns"})
    design = Step("standardise", {"table": table, "file": VERSIONS / run.version}, columns, needs=sizing.fit)

    data = {"design": design}
    l1 = options.l1.model_dump() | {"with_path": True, "required": True}
    resampling = options.validation.model_dump() | {"model": options.model, "seed": options.seed}
    index = Step("refine", data, {"model": options.model}, needs=sizing.fit)
    criteria = Step("criteria", data, options.subsets.model_dump(), needs=sizing.search)
    boosting = () if options.validation.resamples == 0 else ("sklearn.ensemble",)
    validation = Step("validate", data | {"index": index}, resampling, needs=sizing.validate, preload=boosting)
    results: dict[str, Any] = {
        "rank_ols": Step("rank_ols", data, {"ties": options.l1.ties}, needs=sizing.fit),
        "rank_l1": Step("rank_l1", data, l1, needs=sizing.fit),
        "index": index,
        "criteria": _split(criteria, sizing.search_parts),
        "validation": _split(validation, sizing.resample_parts),
        "rivals": [_rival(rival, design, sizing.rival) for rival in options.rivals],
    }
    aggregate = Step("aggregate", data | results, {"run": run}, needs=sizing.finish)
    return Step("report", {"results": aggregate}, needs=Needs(seconds=5, group=sizing.finish.group))


def _split(whole: Step, shares: list[Needs]) -> Step:
    """The same step, with its work done by one job for each share, whose results it joins."""
    parts = [
        replace(whole, settings={**whole.settings, "part": (i, len(shares))}, label=f"part {i + 1}", needs=needs)
        for i, needs in enumerate(shares)
    ]
    return replace(whole, parts=parts)


def _rival(name: str, design: Step, needs: Needs) -> Step:
    function = f"rankdex.core.rivals.{name}:{name}"
    code = (source_of(function, Path()),)
    return Step("method", {"design": design}, {"function": function}, label=name, code=code, needs=needs)
