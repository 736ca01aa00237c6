"""The study's settings and steps. Every run loads this, so it imports no numerical library."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from rankdex.pipeline.jobs import Needs
from rankdex.pipeline.step import Step
from rankdex.settings import AS_SET, Settings
from rankdex.studies.plan import batch_ranges
from rankdex.studies.settings import listed

BATCH_SIZE = 2000

Sigmas = Annotated[
    tuple[Annotated[float, Field(ge=1e-6, le=1e6)], ...],
    BeforeValidator(listed),
    AS_SET,
    Field(min_length=1, max_length=20),
]


class SubsetsStudy(Settings):
    replications: int = Field(default=10_000, ge=2, le=10_000_000)
    seed: int = Field(default=0, ge=0, lt=2**63)
    sigmas: Sigmas = (0.1, 0.3, 1.0, 3.0, 10.0)


def plan_subsets(study: SubsetsStudy) -> Step:
    shared = {"seed": study.seed, "sigmas": study.sigmas}
    batches = [
        Step(
            "subset_draws",
            settings=shared | {"first": numbers.start, "count": len(numbers)},
            label=f"{numbers.start + 1}-{numbers.stop}",
            needs=Needs(megabytes=40 * len(study.sigmas), seconds=len(numbers) * len(study.sigmas) / 500),
        )
        for numbers in batch_ranges(study.replications, BATCH_SIZE)
    ]
    return Step("subsets_report", {"batches": batches}, shared, needs=Needs(seconds=10))
