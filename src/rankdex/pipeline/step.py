"""One job of the pipeline, named by everything that decides its result."""

import hashlib
import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from rankdex.pipeline.code import WORKFLOW_ROOT, code_of
from rankdex.store.workspace import CACHE, LOGS


@dataclass(frozen=True)
class Needs:
    """What a job asks of the scheduler. None of it may change the result, so none of it is in the key."""

    megabytes: float = 0  # beyond the interpreter and its libraries
    seconds: float = 0  # a generous guess of the work on one thread
    threads: int = 1
    group: str | None = None  # on a cluster, connected steps of one group share a job

    def memory(self, attempt: int) -> int:
        return math.ceil(800 + self.megabytes) * 2 ** (attempt - 1)

    def minutes(self, attempt: int) -> int:
        return math.ceil(3 + self.seconds / 20) * attempt


@dataclass(frozen=True, eq=False)
class Step:
    """A run of `scripts/<stage>.py`, whose parameters are the names in `inputs` and `settings`."""

    stage: str
    inputs: Mapping[str, "Step | Sequence[Step] | Path"] = field(default_factory=dict)  # a Path is a stored version
    settings: Mapping[str, Any] = field(default_factory=dict)  # plain JSON values
    suffix: str = ".json"  # "" for a folder of files
    label: str = ""  # tells the user one stage's steps apart, such as a method's name; not in the key
    code: tuple[Path, ...] = ()  # files that the script loads by name, not by import
    needs: Needs = Needs()

    @property
    def title(self) -> str:
        return f"{self.stage} {self.label}".strip()

    @property
    def script(self) -> Path:
        return WORKFLOW_ROOT / "scripts" / f"{self.stage}.py"

    @cached_property
    def recipe(self) -> dict[str, Any]:
        code = code_of(self.script, *self.code)
        return {
            "stage": self.stage,
            "inputs": {name: [path.name for path in paths] for name, paths in self.input_paths.items()},
            "settings": json.loads(json.dumps(self.settings)),
            "code": code.files,
            "libraries": code.libraries,
        }

    @cached_property
    def key(self) -> str:
        return hashlib.sha256(json.dumps(self.recipe, sort_keys=True).encode()).hexdigest()[:24]

    @property
    def output(self) -> Path:
        return CACHE / self.stage / (self.key + self.suffix)

    @property
    def log(self) -> Path:
        return LOGS / self.stage / f"{self.key}.log"

    @property
    def arguments_file(self) -> Path:
        return self.log.with_suffix(".args")

    @property
    def upstream(self) -> list["Step"]:
        return [source for given in self.inputs.values() for source in _each(given) if isinstance(source, Step)]

    @cached_property
    def input_paths(self) -> dict[str, list[Path]]:
        return {
            name: [source if isinstance(source, Path) else source.output for source in _each(given)]
            for name, given in self.inputs.items()
        }

    def arguments(self) -> Iterator[str]:
        """The script's command line, one argument at a time."""
        for name, paths in self.input_paths.items():
            yield "--" + name.replace("_", "-")
            yield from map(str, paths)
        for name, value in self.settings.items():
            yield f"--{name.replace('_', '-')}={json.dumps(value, sort_keys=True)}"
        yield f"--output={self.output}"
        yield f"--sources={json.dumps(code_of(self.script, *self.code).sources)}"


def in_order(last: Step) -> list[Step]:
    """`last` and all that it rests on, each once, and each after its inputs."""
    found: dict[str, Step] = {}

    def visit(step: Step) -> None:
        if step.key not in found:
            for source in step.upstream:
                visit(source)
            found[step.key] = step

    visit(last)
    return list(found.values())


def _each(given: "Step | Sequence[Step] | Path") -> Sequence["Step | Path"]:
    return [given] if isinstance(given, Step | Path) else given
