"""`config.yaml`. `rankdex run` keeps one in a workspace, for as long as the user has not touched it."""

import hashlib
from pathlib import Path
from typing import Any

import yaml

from rankdex.config import Config, from_format_1
from rankdex.core.errors import InputError
from rankdex.settings import parse_yaml, validate

_FIRST_LINES = {
    1: "# The latest run of each analysis; `rankdex run` with no table runs them all.",
    2: "# The latest run of each analysis, in format 2; `rankdex run` with no table runs them all.",
}


def load_config(*paths: Path) -> Config:
    """The settings of the files that exist, with later ones laid over earlier ones."""
    values: dict[str, Any] = {}
    for path in paths:
        values = _merged(values, _read(path))
    return checked_config(values, " and ".join(map(str, paths)))


def checked_config(values: dict[str, Any], source: str) -> Config:
    try:
        return validate(Config, values)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def text_with_analysis(path: Path, name: str, settings: dict[str, Any]) -> str | None:
    """The file's next text, or None if it is the user's."""
    if path.exists() and _untouched_format(path.read_bytes()) is None:
        return None
    analyses = (_read(path, typed=True).get("analyses") or {}) | {name: settings}
    body = yaml.safe_dump({"analyses": analyses}, sort_keys=False, allow_unicode=True)
    return _header(max(_FIRST_LINES), body.encode()) + body


def _read(path: Path, typed: bool = False) -> dict[str, Any]:
    text = path.read_bytes() if path.exists() else b""
    values = (yaml.safe_load(text) if typed else parse_yaml(text, str(path))) or {}
    if not isinstance(values, dict):
        raise InputError(f"{path} is not a rankdex config: it should hold `analyses:` or `studies:`.")
    if _untouched_format(text) == 1:
        return {"analyses": {name: from_format_1(settings) for name, settings in values["analyses"].items()}}
    return values


def _merged(earlier: Any, later: Any) -> Any:
    if not (isinstance(earlier, dict) and isinstance(later, dict)):
        return later
    return earlier | {key: _merged(earlier.get(key), value) for key, value in later.items()}


def _untouched_format(text: bytes) -> int | None:
    body = text.split(b"\n", 2)[-1]
    return next((number for number in _FIRST_LINES if text == _header(number, body).encode() + body), None)


def _header(number: int, body: bytes) -> str:
    stamp = hashlib.sha256(body).hexdigest()[:12]
    return f"{_FIRST_LINES[number]}\n# Once you edit this file, rankdex stops writing to it. ({stamp})\n"
