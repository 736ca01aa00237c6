"""Numba kernels whose disk cache is never stale and is filled by one process at a time."""

import hashlib
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, overload

import numba
from filelock import FileLock
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import is_jitted

Function = TypeVar("Function", bound=Callable[..., Any])

_digests: dict[str, str] = {}


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """`numba.njit` with a disk cache, no GIL and NumPy's division; other options go to Numba as they are."""
    if function is None:
        return partial(kernel, **options)
    # Numba names cache files after the function and checks only its own file, not the kernels that it calls.
    function.__qualname__ += "_" + _digest(function.__module__)
    dispatcher: Any = numba.njit(function, **{"cache": True, "nogil": True, "error_model": "numpy", **options})
    if dispatcher is not function:  # NUMBA_DISABLE_JIT hands the function back
        lock = FileLock(Path(dispatcher.stats.cache_path, f"{function.__module__}.lock"), is_singleton=True)
        dispatcher.compile = partial(_compile_once, dispatcher.compile, lock)
    return dispatcher


def _digest(module_name: str) -> str:
    """A hash of a module's source and of the kernels and constants that it imports."""
    if module_name not in _digests:
        module = sys.modules[module_name]
        digest = hashlib.sha256(Path(str(module.__file__)).read_bytes() + Path(__file__).read_bytes())
        for name, value in vars(module).items():
            if is_jitted(value):
                digest.update(value.py_func.__qualname__.encode())
            elif name.isupper() and isinstance(value, int | float):
                digest.update(repr(value).encode())
        _digests[module_name] = digest.hexdigest()[:10]
    return _digests[module_name]


def _compile_once(compile_or_load: Callable[[Any], Any], lock: FileLock, signature: Any) -> Any:
    # Numba's own lock comes first, so that threads take the two in one order.
    with global_compiler_lock, lock:
        return compile_or_load(signature)


class _FirstUseNotice(event.Listener):
    given = False

    def on_start(self, happening: event.Event) -> None:
        if not self.given and happening.data["dispatcher"].py_func.__module__ in _digests:
            self.given = True
            print("rankdex: compiling numerical kernels (first use only)", file=sys.stderr, flush=True)

    def on_end(self, happening: event.Event) -> None:
        pass


event.register("numba:compile", _FirstUseNotice())
