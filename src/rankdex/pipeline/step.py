"""One job of the pipeline, named by everything that decides its result."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import JsonValue
from pydantic_core import to_jsonable_python

from rankdex.pipeline.code import code_of
from rankdex.pipeline.jobs import Needs
from rankdex.pipeline.stages import SCRIPTS, STAGES
from rankdex.store.documents import Document
from rankdex.store.workspace import CACHE, LOGS


class Recipe(Document):
    stage: str
    inputs: dict[str, list[str]]  # file names, which are keys or versions
    settings: dict[str, JsonValue]
    code: dict[str, str]  # hashes
    libraries: dict[str, str]  # versions


@dataclass(frozen=True, eq=False)
class Step:
    """A run of `scripts/<stage>.py`, whose parameters are the names in `inputs` and `settings`."""

    stage: str
    inputs: Mapping[str, "Step | Sequence[Step] | Path"] = field(default_factory=dict)  # a Path is a stored version
    settings: Mapping[str, Any] = field(default_factory=dict)  # whatever pydantic can write as JSON
    label: str = ""  # tells the user one stage's steps apart, such as a method's name; not in the key
    code: tuple[Path, ...] = ()  # files that the script loads by name, not by import
    needs: Needs = field(default_factory=Needs)
    parts: Sequence["Step"] = ()  # jobs that share out the work, which changes no result; not in the key
    preload: tuple[str, ...] = ()  # slow modules that the script will import only when it comes to need them

    @property
    def title(self) -> str:
        return f"{self.stage} {self.label}".strip()

    @property
    def script(self) -> Path:
        return SCRIPTS / f"{self.stage}.py"

    @cached_property
    def recipe(self) -> Recipe:
        code = code_of(self.script, *self.code)
        return Recipe(
            stage=self.stage,
            inputs={name: [_path(source).name for source in _each(given)] for name, given in self.inputs.items()},
            settings=to_jsonable_python(dict(self.settings)),
            code=code.files,
            libraries=code.libraries,
        )

    @cached_property
    def key(self) -> str:
        return hashlib.sha256(json.dumps(vars(self.recipe), sort_keys=True).encode()).hexdigest()[:24]

    @cached_property
    def output(self) -> Path:
        return CACHE / self.stage / (self.key + STAGES[self.stage])

    @property
    def log(self) -> Path:
        return LOGS / self.stage / f"{self.key}.log"

    @property
    def settings_file(self) -> Path:
        return self.log.with_suffix(".args")

    @cached_property
    def sources(self) -> list["Step | Path"]:
        return [*(source for given in self.inputs.values() for source in _each(given)), *self.parts]

    @cached_property
    def upstream(self) -> list["Step"]:
        return [source for source in self.sources if isinstance(source, Step)]

    def arguments(self) -> Iterator[str]:
        """What the rule's command leaves out: the settings, and lists of inputs, which may be too long for it."""
        for name, given in {**self.inputs, **({"parts": self.parts} if self.parts else {})}.items():
            if isinstance(given, Sequence):
                yield "--" + name.replace("_", "-")
                yield from (str(source.output) for source in given)
        for name, value in self.recipe.settings.items():
            yield f"--{name.replace('_', '-')}={json.dumps(value, sort_keys=True)}"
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


def _path(source: Step | Path) -> Path:
    return source if isinstance(source, Path) else source.output
