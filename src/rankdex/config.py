"""`config.yaml`: the analyses and studies of a workspace, with every default."""

import json
import math
import shlex
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    PlainValidator,
    PositiveInt,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from rankdex.core.errors import InputError
from rankdex.core.subsets.criteria import CRITERIA
from rankdex.settings import AS_SET, Settings, assign, flatten, parse_yaml, validate
from rankdex.studies.catalog import Studies
from rankdex.tables.column_options import ColumnOptions
from rankdex.tables.options import ReadOptions

Rival = Literal["sir", "mave", "sparse_mave", "separated_cv", "naik_tsai"]


def check_name(name: str) -> str:
    """An analysis's name is also the name of its folders."""
    if not name or name[0] in ".-" or "/" in name or not name.isprintable() or len(name.encode()) > 200:
        raise InputError("a name has 1 to 200 bytes of printable text, has no '/', and starts with neither '.' nor '-'")
    if name in (f"study-{study}" for study in Studies.model_fields):
        raise InputError("that name belongs to a study")
    return name


def _tolerance(value: Any) -> float | str:
    if str(value).lower() == "auto":
        return "auto"
    try:
        if 1 <= float(value) < math.inf:
            return float(value)
    except (TypeError, ValueError):
        pass
    raise ValueError("it is auto, or a number of at least 1")


def _candidates(value: Any, handler: ValidatorFunctionWrapHandler) -> Any:
    for name in value if isinstance(value, dict) else ():
        if name not in CRITERIA:
            raise ValueError(f"the criteria are {', '.join(CRITERIA)}")
    try:
        return handler(value)
    except ValidationError:
        raise ValueError("it is a whole number of at least 1, or a map from criteria to such numbers") from None


class L1(Settings):
    c: Annotated[Any, PlainValidator(_tolerance)] = "auto"
    ties: Literal["average", "max"] = "average"
    solver: Literal["homotopy", "cvxpy"] = "homotopy"


class Subsets(Settings):
    response: Literal["scores", "raw"] = "scores"
    standardize: bool = True
    max_candidates: Annotated[PositiveInt | dict[str, PositiveInt] | None, WrapValidator(_candidates)] = None
    top: int = Field(default=5, ge=1, le=100)


class Validation(Settings):
    resamples: int | None = Field(default=None, ge=0, le=100_000)


class Options(Settings):
    """Everything about an analysis but its table."""

    response: str
    drop: Annotated[tuple[str, ...], AS_SET] = ()
    keep: Annotated[tuple[str, ...], AS_SET] = ()
    seed: int = Field(default=0, ge=0, lt=2**63)
    read: ReadOptions = ReadOptions()
    columns: ColumnOptions = ColumnOptions()
    l1: L1 = L1()
    subsets: Subsets = Subsets()
    validation: Validation = Validation()
    rivals: Annotated[tuple[Rival, ...], AS_SET] = ()

    def resolved(self) -> dict[str, Any]:
        return self.model_dump(mode="json", include=set(Options.model_fields))

    def command(self, name: str, version: str) -> str:
        """The command that runs this analysis again on a stored version."""
        defaults = flatten(Options(response=self.response).resolved())
        flags = [("response", self.response), *(("drop", c) for c in self.drop), *(("keep", c) for c in self.keep)]
        for key, value in flatten(self.resolved()).items():
            if value != defaults.get(key) and key not in ("drop", "keep"):
                text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
                flags.append(("set", f"{key}={text}"))
        words = [word for flag, value in flags for word in (f"--{flag}", value)]
        return shlex.join(["rankdex", "run", f"{name}@{version[:12]}", *words])


class Analysis(Options):
    table: str | None = None  # relative to the workspace
    version: str | None = None  # or a stored version

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.table is None) == (self.version is None):
            raise ValueError("an analysis needs either a table or a version")
        return self


class Config(Settings):
    analyses: dict[Annotated[str, AfterValidator(check_name)], Analysis] = Field(default_factory=dict)
    studies: Studies = Field(default_factory=Studies)


def read_config(path: Path) -> dict[str, Any]:
    """The file's settings as written, or none if there is no file."""
    values = (parse_yaml(path.read_bytes(), str(path)) if path.exists() else None) or {}
    if not isinstance(values, dict):
        raise InputError(f"{path} is not a rankdex config: it should hold `analyses:` or `studies:`.")
    return values


def load_config(path: Path) -> Config:
    values = read_config(path)
    try:
        return validate(Config, values)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def study_settings(path: Path, study: str, assignments: list[str]) -> Settings:
    """A study's settings from a config, if there is one, with `key=value` assignments on top."""
    if study not in Studies.model_fields:
        raise InputError(f"There is no study {study!r}. The studies are: {', '.join(Studies.model_fields)}.")
    written = getattr(validate(Studies, read_config(path).get("studies") or {}), study)
    return validate(type(written), assign(type(written), written.model_dump(mode="json"), assignments))
