"""Typed settings: how they are read from YAML and `--set`, and how their faults are worded."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeVar, get_args, get_origin

import yaml
from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError

from rankdex.core.errors import InputError, suggestion


class Settings(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True
    )


Model = TypeVar("Model", bound=Settings)
AS_SET = AfterValidator(lambda items: tuple(sorted(set(items))))  # so that a list's order changes no key
BY_COLUMN = dict[str, str]  # a setting of this type has columns' names as its keys, and they may hold dots


class _TextLoader(yaml.SafeLoader):
    """Leaves scalars as text for the settings' types to read, so a column called `001` or `no` keeps its name."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }


def parse_yaml(text: str | bytes, source: str) -> Any:
    try:
        return yaml.load(text, _TextLoader)
    except yaml.YAMLError as error:
        raise InputError(f"{source} is not valid YAML: {' '.join(str(error).split())}") from None


def validate(model: type[Model], values: Any) -> Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        unknown = [fault for fault in error.errors() if fault["type"] in _UNKNOWN_KEY]
        fault = (unknown or error.errors())[0]
    key = ".".join(map(str, fault["loc"]))
    if unknown:
        raise InputError(f"Unknown setting {key!r}.{_nearest_key(model, fault['loc'])}")
    if fault["type"] == "missing":
        raise InputError(f"The setting {key!r} is missing.")
    cause = fault["msg"].removeprefix("Value error, ").rstrip(".")
    raise InputError(f"The setting {key!r} cannot be {fault['input']!r}: {cause}." if key else f"{cause}.")


def split_assignments(assignments: Iterable[str]) -> dict[str, str]:
    """The keys and values of `--set KEY=VALUE` options."""
    changes = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise InputError(f"--set takes KEY=VALUE, not {assignment!r}.")
        changes[key.strip()] = text
    return changes


def assign(model: type[Settings], values: Mapping[str, Any], assignments: list[str]) -> dict[str, Any]:
    """A copy of nested `values` with each `dotted.key=value` applied."""
    return changed(model, values, split_assignments(assignments))


def changed(model: type[Settings], values: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of nested `values` with a value under each dotted key. Text is read as `--set` reads it."""
    result = dict(values)
    for key, value in changes.items():
        if key.partition(".")[0] not in _fields(model):
            raise InputError(f"Unknown setting {key!r}.{_nearest_key(model, tuple(key.split('.')))}")
        place, kind, rest = result, model, key
        while "." in rest and kind != BY_COLUMN:
            section, _, rest = rest.partition(".")
            place[section] = dict(place[section]) if isinstance(place.get(section), dict) else {}
            place, kind = place[section], _fields(kind).get(section, Settings)
        wanted = str if kind == BY_COLUMN else _fields(kind).get(rest)
        place[rest] = _value(value, wanted, key) if isinstance(value, str) else value
    return result


def _value(text: str, kind: Any, key: str) -> Any:
    """Text stays as typed, a list is `a,b` or `[a, b]`, and anything else is YAML."""
    if kind in (str, str | None):
        return text
    if get_origin(kind) in (tuple, list) and not text.startswith("["):
        return [item.strip() for item in text.split(",") if item.strip()]
    return parse_yaml(text, f"The value of {key}") if text.startswith(("[", "{", "null")) else text


def flatten(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested settings under their dotted keys."""
    flat: dict[str, Any] = {}
    for key, value in values.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat


_UNKNOWN_KEY = ("extra_forbidden", "unexpected_keyword_argument")


def _fields(kind: Any) -> dict[str, Any]:
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        return {name: field.annotation for name, field in kind.model_fields.items()}
    if dataclasses.is_dataclass(kind):
        return {field.name: field.type for field in dataclasses.fields(kind)}
    return {}


def _keys(kind: Any) -> Iterator[str]:
    for name, inner in _fields(kind).items():
        yield name
        yield from (f"{name}.{key}" for key in _keys(inner))


def _nearest_key(model: Any, path: tuple[str | int, ...]) -> str:
    inner = _fields(model).get(str(path[0]))
    if len(path) > 2 and get_origin(inner) is dict:  # a map of named entries, such as the analyses
        return _nearest_key(get_args(inner)[1], path[2:])
    keys, typed = list(_keys(model)), ".".join(map(str, path))
    same_end = [key for key in keys if key.endswith(f".{typed}")]
    if same_end:
        return f" Did you mean {same_end[0]!r}?"
    return suggestion(typed, keys) or f" The settings are: {', '.join(_fields(model))}."
