"""Functions named in a config, as `package.module:function` or `file.py:function`."""

import inspect
import runpy
import sys
from collections.abc import Callable, Mapping
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from rankdex.core.errors import InputError, suggestion
from rankdex.pipeline.code import module_file


def source_of(reference: str, workspace: Path) -> Path:
    """The file that defines the function, for a step's key. A file's path is relative to the workspace."""
    home, _ = _split(reference)
    path = workspace / home if home.endswith(".py") else module_file(home) or _installed(home)
    if path is None or not path.is_file():
        raise InputError(f"Cannot find {home!r}, which the config names in {reference!r}.")
    return path.absolute()


def load_function(reference: str) -> Callable[..., Any]:
    home, name = _split(reference)
    if home.endswith(".py"):
        sys.path.append(str(Path(home).absolute().parent))
        members = runpy.run_path(home)
    else:
        members = vars(import_module(home))
    if not callable(members.get(name)):
        raise InputError(f"{home} has no function {name!r}.{suggestion(name, members)}")
    return members[name]


def load_checked(reference: str, arguments: int, options: Mapping[str, Any] | None = None) -> partial[Any]:
    """The function with its `options` filled in, which must then take that many positional `arguments`."""
    function = load_function(reference)
    try:
        inspect.signature(function).bind(*[None] * arguments, **options or {})
    except TypeError as error:
        raise InputError(f"{reference} cannot be called as the config asks: {error}.") from None
    return partial(function, **options or {})


def _split(reference: str) -> tuple[str, str]:
    home, _, name = reference.rpartition(":")
    if not home or not name:
        raise InputError(f"Name a function as file.py:function or package.module:function, not {reference!r}.")
    return home, name


def _installed(module: str) -> Path | None:
    try:
        spec = find_spec(module)
    except ImportError:
        return None
    return Path(spec.origin) if spec and spec.origin else None
