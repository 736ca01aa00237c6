"""Results pass between stages as JSON, with every float exact."""

from pathlib import Path
from typing import Any, TypeVar, overload

from pydantic import TypeAdapter
from pydantic_core import to_json

Result = TypeVar("Result")


def write_result(path: Path, result: Any) -> None:
    """Write records, or lists and dicts of them."""
    path.write_bytes(to_json(result, fallback=lambda array: array.tolist()))


@overload
def read_result(path: Path, kind: type[Result]) -> Result: ...
@overload
def read_result(path: Path, kind: Any = Any) -> Any: ...
def read_result(path: Path, kind: Any = Any) -> Any:
    return TypeAdapter(kind).validate_json(path.read_bytes())
