"""The plan as Snakemake's rules see it. It is a file, so that a cluster job reads the plan and never makes its own."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from rankdex.pipeline.results import read_result, write_result
from rankdex.pipeline.step import Needs, Step
from rankdex.store.files import replacing
from rankdex.store.workspace import CACHE

JOBS_FILE = CACHE / "jobs.json"


@dataclass(frozen=True)
class Job:
    stage: str
    inputs: list[str]
    arguments_file: str  # settings hold users' text, so they reach the script in a file, never through a shell
    needs: Needs


@dataclass
class Jobs:
    goals: list[str] = field(default_factory=list)
    by_key: dict[str, Job] = field(default_factory=dict)

    def add(self, step: Step, inputs: list[Path]) -> None:
        self.by_key[step.key] = Job(step.stage, list(map(str, inputs)), str(step.arguments_file), step.needs)

    def save(self, path: Path) -> None:
        with replacing(path) as partial:
            write_result(partial, self)

    @classmethod
    def load(cls, path: Path) -> Self:
        saved = read_result(path)
        jobs = {key: Job(**job | {"needs": Needs(**job["needs"])}) for key, job in saved["by_key"].items()}
        return cls(saved["goals"], jobs)
