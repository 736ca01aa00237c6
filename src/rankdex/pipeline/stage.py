"""The frame of a stage script: a function's parameters become its command line."""

import argparse
import inspect
import json
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from rankdex.core import progress
from rankdex.core.errors import InputError
from rankdex.pipeline.outputs import producing
from rankdex.store.files import sha256

REFUSAL = "refused: "
PROGRESS = "progress: "
_SECONDS_BETWEEN_REPORTS = 0.5


def run_stage(stage: Callable[..., None]) -> None:
    """Call `stage` with the command line's options. Its `output` appears whole or not at all.

    A `Path` parameter takes a file, a `list[Path]` takes several, and any other takes JSON or plain text, which is
    checked against the parameter's type.
    """
    parameters = inspect.signature(stage, eval_str=True).parameters
    parser = argparse.ArgumentParser(description=stage.__globals__["__doc__"], fromfile_prefix_chars="@")
    for name, parameter in parameters.items():
        parser.add_argument("--" + name.replace("_", "-"), **_option(parameter))
    if "threads" not in parameters:
        parser.add_argument("--threads", help=argparse.SUPPRESS)
    parser.add_argument("--sources", type=json.loads, default={}, help=argparse.SUPPRESS)
    given = vars(parser.parse_args())
    progress.listeners.append(_ProgressLog())
    try:
        with producing(given["output"]) as output:
            stage(**{name: given[name] for name in parameters} | {"output": output})
            _check_unchanged(given["sources"])
    except (InputError, OSError) as error:
        print(f"{REFUSAL}{error}", file=sys.stderr)
        sys.exit(2)


class _ProgressLog:
    """A count with no total gives way to one that has it, as a fit's rounds do to the number of refits."""

    def __init__(self) -> None:
        self._last, self._has_total = time.monotonic(), False

    def __call__(self, what: str, done: int, total: int | None) -> None:
        self._has_total |= total is not None
        if (total is not None) == self._has_total and time.monotonic() - self._last > _SECONDS_BETWEEN_REPORTS:
            self._last = time.monotonic()
            print(f"{PROGRESS}{done:,}{f' of {total:,}' if total else ''} {what}", file=sys.stderr, flush=True)


def _check_unchanged(sources: dict[str, str]) -> None:
    """The output's key names the code as it was when the run was planned, so other code must not fill it."""
    for path, planned in sources.items():
        if sha256(Path(path)) != planned:
            raise InputError(f"{path} was edited during the run. Run the command again.")


def _option(parameter: inspect.Parameter) -> dict[str, Any]:
    required = parameter.default is parameter.empty
    if parameter.annotation == list[Path]:
        return {"type": Path, "nargs": "*", "default": [], "metavar": "FILE"}
    if parameter.annotation in (Path, Path | None):
        return {"type": Path, "required": required, "metavar": "FILE"}
    read = partial(_typed, parameter.annotation)
    if required:
        return {"type": read, "required": True}
    return {"type": read, "default": parameter.default, "help": "default: %(default)s"}


def _typed(kind: Any, text: str) -> Any:
    adapter = TypeAdapter(kind)
    try:
        return adapter.validate_json(text)
    except ValidationError:
        pass
    try:
        return adapter.validate_python(text)
    except ValidationError as error:
        raise argparse.ArgumentTypeError(f"{text!r}: {error.errors()[0]['msg']}") from None
