"""The steps of a simulation study: batches of tables, each method on each batch, a tally and a report."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rankdex.pipeline.functions import source_of
from rankdex.pipeline.jobs import Needs
from rankdex.pipeline.step import Step
from rankdex.studies.settings import RANK_L1, RANK_OLS, SPARSE_INDEX, Method, Paper, Simulation

FIRST_BATCH = 50
BATCH_CELLS = 20_000_000
CLAIMS = ("tolerance", "growth", "bound", "variance")
# These run as the very stages that analyse a user's table, given the options that those stages take.
_STAGES = {RANK_OLS: ("rank_ols", {"ties"}), RANK_L1: ("rank_l1", {"c", "ties", "solver"})}


def plan_simulation(name: str, study: Simulation, workspace: Path) -> Step:
    methods = study.chosen(study.methods)
    batches = [batch for model in study.chosen(study.models) for batch in _generate(study, model, workspace)]
    fits = [_fit(batch, label, method, workspace) for batch in batches for label, method in methods.items()]
    tables = sum(
        batch.settings["count"] * len(batch.settings["designs"]) * len(batch.settings["p"]) for batch in batches
    )
    megabytes = max(batch.needs.megabytes for batch in batches) + 1e-4 * tables * len(methods)
    finishing = Needs(megabytes, tables / 500, group="finish")
    tally = Step(
        "tally",
        {"designs": batches, "fits": fits},
        {"cutoffs": [(label, method.cutoff) for label, method in methods.items()]},
        needs=finishing,
    )
    options = {label: method.options for label, method in methods.items()}
    inputs: dict[str, Any] = {"tally": tally}
    if isinstance(study, Paper):
        inputs["claims"] = list(_claims(study, workspace))
    return Step(f"{name}_report", inputs, {"seed": study.seed, "options": options}, needs=finishing)


def batch_ranges(replications: int, batch_size: int) -> Iterator[range]:
    """Batches double from 50 up to `batch_size`, so that a short trial run is the start of a long one."""
    first = 0
    while first < replications:
        end = min(first + min(max(first, FIRST_BATCH), batch_size), replications)
        yield range(first, end)
        first = end


def _generate(study: Simulation, name: str, workspace: Path) -> Iterator[Step]:
    """A batch holds one model at every design and p, because each job pays about a second to start."""
    model, designs = study.models[name], study.chosen(study.designs)
    n, widths = model.n or study.n, model.p or study.p
    cells = n * sum(widths) * len(designs)
    settings = {"model": [name, model.function], "designs": list(designs.items()), "n": n, "p": widths}
    code = tuple(
        source_of(function, workspace) for function in (model.function, model.index, *designs.values()) if function
    )
    for numbers in batch_ranges(study.replications, min(study.batch_size, max(BATCH_CELLS // cells, 1))):
        size = cells * len(numbers)
        yield Step(
            "generate",
            settings=settings | {"active": model.active, "index": model.index, **_replications(study, numbers)},
            label=f"{name} {numbers.start + 1}-{numbers.stop}",
            code=code,
            needs=Needs(megabytes=size * 3e-5, seconds=size * 1e-5, group="batch"),
        )


def _fit(batch: Step, name: str, method: Method, workspace: Path) -> Step:
    inputs, label = {"design": batch}, f"{name} on {batch.label}"
    if method.function == SPARSE_INDEX and not method.options:
        return Step("refine", inputs, {"direction_only": True}, label=label, needs=batch.needs)
    if method.function in _STAGES and method.options.keys() <= _STAGES[method.function][1]:
        return Step(_STAGES[method.function][0], inputs, method.options, label=label, needs=batch.needs)
    settings, code = {"function": method.function, "options": method.options}, source_of(method.function, workspace)
    return Step("method", inputs, settings, label=label, code=(code,), needs=batch.needs)


def _claims(study: Paper, workspace: Path) -> Iterator[Step]:
    for name in CLAIMS:
        function = f"rankdex.studies.claims.{name}:{name}"
        for numbers in batch_ranges(min(study.replications, study.claim_replications), study.batch_size):
            yield Step(
                "claim",
                settings={"function": function, **_replications(study, numbers)},
                label=f"{name} {numbers.start + 1}-{numbers.stop}",
                code=(source_of(function, workspace),),
                needs=Needs(seconds=len(numbers)),
            )


def _replications(study: Simulation, numbers: range) -> dict[str, int]:
    return {"seed": study.seed, "first": numbers.start, "count": len(numbers)}
