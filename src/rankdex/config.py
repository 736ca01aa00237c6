"""The analyses and studies of a workspace, with every default."""

import json
import math
import shlex
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import datetime
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainValidator,
    PositiveInt,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from rankdex.core.errors import InputError, suggestion
from rankdex.core.index.options import ModelOptions
from rankdex.core.subsets.criteria import CRITERIA
from rankdex.settings import AS_SET, BY_COLUMN, Settings, changed, flatten, validate
from rankdex.tables.column_options import ColumnOptions
from rankdex.tables.options import ReadOptions

Rival = Literal["sir", "mave", "sparse_mave", "separated_cv", "naik_tsai"]
StudyName = Literal["paper", "subsets", "stress"]
STUDIES: tuple[str, ...] = get_args(StudyName)

# The options of `rankdex run`, and the keywords of `analyse`, that stand for one setting each.
SHORTCUTS = {
    "sheet": "read.sheet",
    **{
        name: f"columns.{name}"
        for name in ("order", "weights", "counts", "censored", "event", "fold_group", "time", "exposure")
    },
}


def check_name(name: str) -> str:
    """An analysis's name is also the name of its folders."""
    if not name or name[0] in ".-" or "/" in name or not name.isprintable() or len(name.encode()) > 200:
        raise InputError("a name has 1 to 200 bytes of printable text, has no '/', and starts with neither '.' nor '-'")
    if name in (f"study-{study}" for study in STUDIES):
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


def _some_columns(model: ModelOptions) -> ModelOptions:
    if model.max_columns is not None and model.max_columns < 1:
        raise ValueError("model.max_columns is at least 1")
    return model


def _comparisons(given: Any) -> Any:
    """Python and YAML may give `start,end` as a pair."""
    if not isinstance(given, dict):
        raise ValueError("it needs a column, as in effects.compare.age=30,60")
    return {
        str(column): ",".join(map(str, ends)) if isinstance(ends, list | tuple) else str(ends)
        for column, ends in given.items()
        if ends is not None
    }


def _horizon(value: Any) -> float | str | None:
    if value is None:
        return None
    with suppress(TypeError, ValueError):
        if math.isfinite(float(value)):
            return float(value)
    with suppress(ValueError):
        datetime.fromisoformat(str(value))
        return str(value)
    raise ValueError("it is a number in the response's units, or a date such as 2024-12-31")


class EffectOptions(Settings):
    # For a censored response, the time at which chances are given: a number, or an ISO date.
    horizon: Annotated[Any, PlainValidator(_horizon)] = None
    # For a number "start,end", and for a factor its reference level. Only the table can tell which a column is.
    compare: Annotated[BY_COLUMN, BeforeValidator(_comparisons)] = Field(default_factory=dict)


class L1Options(Settings):
    c: Annotated[Any, PlainValidator(_tolerance)] = "auto"
    ties: Literal["average", "max"] = "average"
    solver: Literal["homotopy", "cvxpy"] = "homotopy"


class SubsetOptions(Settings):
    response: Literal["scores", "raw"] = "scores"
    standardize: bool = True
    max_candidates: Annotated[PositiveInt | dict[str, PositiveInt] | None, WrapValidator(_candidates)] = None
    top: int = Field(default=5, ge=1, le=100)


class ValidationOptions(Settings):
    resamples: int | None = Field(default=None, ge=0, le=100_000)


class Options(Settings):
    """Everything about an analysis but its table."""

    response: str
    drop: Annotated[tuple[str, ...], AS_SET] = ()
    keep: Annotated[tuple[str, ...], AS_SET] = ()
    seed: int = Field(default=0, ge=0, lt=2**63)
    read: ReadOptions = ReadOptions()
    columns: ColumnOptions = ColumnOptions()
    model: Annotated[ModelOptions, AfterValidator(_some_columns)] = ModelOptions()
    effects: EffectOptions = EffectOptions()
    l1: L1Options = L1Options()
    subsets: SubsetOptions = SubsetOptions()
    validation: ValidationOptions = ValidationOptions()
    rivals: Annotated[tuple[Rival, ...], AS_SET] = ()

    @classmethod
    def of(
        cls,
        response: Any,
        settings: Mapping[str, Any] | None = None,
        drop: Iterable[Any] | str | None = None,
        keep: Iterable[Any] | str | None = None,
        complete_cases: bool = False,
        **shortcuts: Any,
    ) -> Self:
        """The options from dotted or nested `settings`, and from the keywords in `SHORTCUTS`, which win over them."""
        for name in shortcuts.keys() - SHORTCUTS.keys():
            raise InputError(f"There is no option {name!r}.{suggestion(name, [*SHORTCUTS, 'drop', 'keep'])}")
        changes = flatten(settings or {}) | {SHORTCUTS[name]: v for name, v in shortcuts.items() if v is not None}
        changes |= {"columns.gaps": "complete"} if complete_cases else {}
        values = changed(cls, {"response": response, "drop": _names(drop), "keep": _names(keep)}, changes)
        if values["response"] is None:
            raise InputError("Name the outcome with --response COL.")
        return validate(cls, values)

    def resolved(self) -> dict[str, Any]:
        return self.model_dump(mode="json", include=set(Options.model_fields))

    def command(self, name: str, version: str) -> str:
        """The command that runs this analysis again on a stored version."""
        defaults = flatten(Options(response=self.response).resolved())
        flags = [("response", self.response), *(("drop", c) for c in self.drop), *(("keep", c) for c in self.keep)]
        settings = self.resolved()
        if any("=" in column or column != column.strip() for column in self.effects.compare):
            settings["effects"]["compare"] = json.dumps(self.effects.compare, ensure_ascii=False)  # no key can hold it
        for key, value in flatten(settings).items():
            if value != defaults.get(key) and key not in ("drop", "keep"):
                text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
                flags.append(("set", f"{key}={text}"))
        words = [word for flag, value in flags for word in (f"--{flag}", value)]
        return shlex.join(["rankdex", "run", f"{name}@{version[:12]}", *words])


def _names(columns: Any) -> list[str]:
    if columns is None:
        return []
    return [str(name) for name in ([columns] if isinstance(columns, str | int) else columns)]


class AnalysisEntry(Options):
    table: str | None = None  # relative to the workspace
    version: str | None = None  # or a stored version

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.table is None) == (self.version is None):
            raise ValueError("an analysis needs either a table or a version")
        return self


class Config(Settings):
    analyses: dict[Annotated[str, AfterValidator(check_name)], AnalysisEntry] = Field(default_factory=dict)
    studies: dict[StudyName, Any] = Field(default_factory=dict)  # `studies.catalog` knows what each one takes


def from_format_1(settings: dict[str, Any]) -> dict[str, Any]:
    """An analysis's settings as rankdex 0.1 stored them, when `columns.weights` held frequencies."""
    columns = settings.get("columns", {})
    if columns.get("weights") is None:
        return settings
    return settings | {"columns": columns | {"weights": None, "counts": columns["weights"]}}
