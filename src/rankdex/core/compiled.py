"""Numba kernels whose disk cache is never stale and is filled by one process at a time.

`kernel` wraps a dispatcher's `compile`, which Numba does not promise to keep, so pyproject.toml bounds Numba's version.
"""

import fcntl
import hashlib
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, overload

import numba
from numba.core import config, event
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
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
    dispatcher: Any = numba.njit(function, **{"nogil": True, "error_model": "numpy", **options})
    if dispatcher is not function and _enable_cache(dispatcher):  # NUMBA_DISABLE_JIT hands the function back
        dispatcher.compile = partial(_compile_once, dispatcher.compile, dispatcher.stats.cache_path)
    return dispatcher


def prepare() -> None:
    """Do the slow part of loading a first kernel, which processes that are forked from this one then share."""
    cpu_target.target_context.refresh()


def _digest(module_name: str) -> str:
    """A hash of a module's source, of the kernels and constants that it imports, and of the user.

    Users who share an install may not be able to read each other's cache files, so each has their own.
    """
    if module_name not in _digests:
        module = sys.modules[module_name]
        digest = hashlib.sha256(Path(str(module.__file__)).read_bytes() + Path(__file__).read_bytes())
        digest.update(str(os.geteuid()).encode())
        for name, value in vars(module).items():
            if is_jitted(value):
                digest.update(value.py_func.__qualname__.encode())
            elif name.isupper() and isinstance(value, int | float):
                digest.update(repr(value).encode())
        _digests[module_name] = digest.hexdigest()[:10]
    return _digests[module_name]


def _enable_cache(dispatcher: Any) -> bool:
    """Numba tries beside the package and then the user's home. After those comes a private temporary folder."""
    with suppress(RuntimeError):
        dispatcher.enable_caching()
        return True
    usual = config.CACHE_DIR  # type: ignore[attr-defined]
    try:
        folder = Path(tempfile.gettempdir(), f"rankdex-kernels-{os.geteuid()}")
        folder.mkdir(mode=0o700, exist_ok=True)
        status = folder.lstat()
        if status.st_uid != os.geteuid() or status.st_mode & 0o022:
            return False  # a cache holds code, so nobody else may be able to write to it
        config.CACHE_DIR = str(folder)  # type: ignore[attr-defined]
        dispatcher.enable_caching()
        return True
    except (RuntimeError, OSError):
        return False
    finally:
        config.CACHE_DIR = usual  # type: ignore[attr-defined]


def _compile_once(compile_or_load: Callable[[Any], Any], folder: str, signature: Any) -> Any:
    if global_compiler_lock.is_locked():  # a kernel that another one calls, whose lock covers it
        return compile_or_load(signature)
    # Numba's own lock comes first, so that threads take the two in one order.
    with global_compiler_lock, _locked(folder):
        return compile_or_load(signature)


@contextmanager
def _locked(folder: str) -> Iterator[None]:
    """The lock is on the folder itself and is opened anew each time, so it has no owner and no fork inherits it."""
    with ExitStack() as stack:
        with suppress(OSError):  # where a file system has no such locks, two processes merely both compile
            handle = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, handle)
            fcntl.flock(handle, fcntl.LOCK_EX)
            stack.callback(fcntl.flock, handle, fcntl.LOCK_UN)
        yield


class _FirstUseNotice(event.Listener):
    given = False

    def on_start(self, happening: event.Event) -> None:
        if not self.given and happening.data["dispatcher"].py_func.__module__ in _digests:
            self.given = True
            print("rankdex: compiling numerical kernels (first use only)", file=sys.stderr, flush=True)

    def on_end(self, happening: event.Event) -> None:
        pass


notice = _FirstUseNotice()
event.register("numba:compile", notice)
