"""The frame of a stage script: a function's parameters become its command line."""

import argparse
import inspect
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rankdex.core.errors import InputError
from rankdex.pipeline.outputs import producing
from rankdex.store.files import sha256

REFUSAL = "refused: "


def run_stage(stage: Callable[..., None]) -> None:
    """Call `stage` with the command line's options. Its `output` appears whole or not at all.

    A `Path` parameter takes a file, a `list[Path]` takes several, and any other takes JSON or plain text.
    """
    parameters = inspect.signature(stage, eval_str=True).parameters
    parser = argparse.ArgumentParser(description=sys.modules[stage.__module__].__doc__, fromfile_prefix_chars="@")
    for name, parameter in parameters.items():
        parser.add_argument("--" + name.replace("_", "-"), **_option(parameter))
    if "threads" not in parameters:
        parser.add_argument("--threads", help=argparse.SUPPRESS)
    parser.add_argument("--sources", type=json.loads, default={}, help=argparse.SUPPRESS)
    given = vars(parser.parse_args())
    try:
        with producing(given["output"]) as output:
            stage(**{name: given[name] for name in parameters} | {"output": output})
            _check_unchanged(given["sources"])
    except (InputError, OSError) as error:
        print(f"{REFUSAL}{error}", file=sys.stderr)
        sys.exit(2)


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
    read = _text if parameter.annotation is str else _json_or_text
    if required:
        return {"type": read, "required": True}
    return {"type": read, "default": parameter.default, "help": "default: %(default)s"}


def _text(text: str) -> Any:
    return _json_or_text(text) if text.startswith('"') else text


def _json_or_text(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text
