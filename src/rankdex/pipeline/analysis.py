"""The steps from a user's table to its report."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from rankdex.config import Options
from rankdex.pipeline.functions import source_of
from rankdex.pipeline.sizing import size_jobs
from rankdex.pipeline.step import Needs, Step
from rankdex.provenance import Provenance
from rankdex.store.versions import VERSIONS

REPORT_FILES = ("report.html", "summary.json", "coefficients.csv", "model.json")


def plan_analysis(name: str, version: str, file: Path, options: Options) -> Step:
    """The report's step. `file` holds the version's bytes, and is only sampled for its size."""
    sizing = size_jobs(file, options)
    table = Step("ingest", {"file": VERSIONS / version}, {"read": asdict(options.read)}, ".parquet", needs=sizing.read)
    columns = options.model_dump(mode="json", include={"response", "drop", "keep", "columns"})
    design = Step("standardise", {"table": table}, columns, ".arrow", needs=sizing.fit)

    data = {"design": design}
    l1 = options.l1.model_dump() | {"with_path": True, "required": True}
    resampling = options.validation.model_dump() | {"seed": options.seed}
    index = Step("refine", data, {"required": True}, needs=sizing.fit)
    criteria = Step("criteria", data, options.subsets.model_dump(), needs=sizing.search)
    validation = Step("validate", data | {"index": index}, resampling, needs=sizing.finish)
    results: dict[str, Any] = {
        "rank_ols": Step("rank_ols", data, {"ties": options.l1.ties}, needs=sizing.fit),
        "rank_l1": Step("rank_l1", data, l1, needs=sizing.fit),
        "index": index,
        "criteria": _split(criteria, sizing.search_parts),
        "validation": _split(validation, sizing.resample_parts),
        "rivals": [_rival(rival, design, replace(sizing.fit, seconds=1200)) for rival in options.rivals],
    }
    run = {"run": Provenance.of(name, version, options).model_dump()}
    aggregate = Step("aggregate", data | results, run, suffix="", needs=sizing.finish)
    return Step("report", {"results": aggregate}, suffix="", needs=Needs(seconds=30, group=sizing.finish.group))


def _split(whole: Step, shares: list[Needs]) -> Step:
    """The same step, with its work done by one job for each share, whose results it joins."""
    if not shares:
        return whole
    parts = [
        replace(whole, settings={**whole.settings, "part": (i, len(shares))}, label=f"part {i + 1}", needs=needs)
        for i, needs in enumerate(shares)
    ]
    return replace(whole, inputs={**whole.inputs, "parts": parts})


def _rival(name: str, design: Step, needs: Needs) -> Step:
    function = f"rankdex.core.rivals.{name}:{name}"
    code = (source_of(function, Path()),)
    return Step("method", {"design": design}, {"function": function}, label=name, code=code, needs=needs)
