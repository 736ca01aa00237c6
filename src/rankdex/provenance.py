"""What decides a run's numbers. Its record, its summary, its model and its report all carry this."""

from contextlib import suppress
from functools import cache
from importlib import metadata
from typing import Self

from pydantic import BaseModel, ConfigDict, JsonValue

from rankdex import __version__
from rankdex.config import Options

_NUMERICAL_LIBRARIES = {"numpy", "scipy", "numba", "pandas", "pyarrow", "cvxpy", "sklearn"}
_DISTRIBUTIONS = {"sklearn": "scikit-learn", "yaml": "pyyaml"}


class Provenance(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    name: str
    version: str  # of the table
    settings: dict[str, JsonValue]  # as the release that ran resolved them, which may not be as this one would
    seed: int
    software: dict[str, str]
    command: str

    @classmethod
    def of(cls, name: str, version: str, options: Options) -> Self:
        return cls(
            name=name,
            version=version,
            settings=options.resolved(),
            seed=options.seed,
            software={"rankdex": __version__, **library_versions(_NUMERICAL_LIBRARIES)},
            command=options.command(name, version),
        )


def library_versions(modules: set[str]) -> dict[str, str]:
    return {name: version for name in sorted(modules) if (version := _version(name))}


@cache
def _version(module: str) -> str | None:
    with suppress(metadata.PackageNotFoundError):
        return metadata.version(_DISTRIBUTIONS.get(module, module))
    return None
