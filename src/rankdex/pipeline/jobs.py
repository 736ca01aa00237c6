"""The plan as Snakemake's rules see it. It is a file, so that a cluster job reads the plan and never makes its own.

Snakemake loads this for every job that it starts, so it uses the standard library alone.
"""

import json
import math
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from rankdex.store.files import write_text
from rankdex.store.workspace import CACHE

JOBS_FILE = CACHE / "jobs.json"
JOBS_VARIABLE = "RANKDEX_JOBS"  # names the plan that Snakemake must follow, when `rankdex` starts it
SERVER_VARIABLE = "RANKDEX_SERVER"  # names the socket of `pipeline.fork_server`

_INTERPRETER_MEGABYTES = 800
_START_SECONDS = 30  # of Snakemake and Python on a slow shared disk
_SLOWER_NODE = 3


@dataclass(frozen=True)
class Needs:
    """What a job asks of the scheduler. None of it may change the result, so none of it is in the key."""

    megabytes: float = 0  # beyond the interpreter and its libraries
    seconds: float = 0  # a guess of the work on one thread
    threads: int = 1
    group: str | None = None  # on a cluster, connected steps of one group share a job

    def memory(self, attempt: int) -> int:
        return math.ceil(_INTERPRETER_MEGABYTES + self.megabytes) * 2 ** (attempt - 1)

    def minutes(self, attempt: int) -> int:
        return math.ceil((_START_SECONDS + _SLOWER_NODE * self.seconds) / 60) * 2 ** (attempt - 1)


@dataclass(frozen=True)
class Job:
    inputs: dict[str, list[str]]  # by the stage that makes them; "" for the stored table
    settings_file: str  # settings hold users' text, so they reach the script in a file, never through a shell
    needs: Needs = Needs()


@dataclass
class Jobs:
    by_key: dict[str, Job] = field(default_factory=dict)
    by_report: dict[str, Job] = field(default_factory=dict)  # the job that publishes each

    def save(self, path: Path) -> None:
        write_text(path, json.dumps(asdict(self)))

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(
            **{
                kind: {key: Job(**job | {"needs": Needs(**job["needs"])}) for key, job in jobs.items()}
                for kind, jobs in json.loads(path.read_bytes()).items()
            }
        )
