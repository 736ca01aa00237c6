"""Results pass between stages as JSON."""

import dataclasses
import json
from pathlib import Path
from typing import Any


def write_result(path: Path, result: Any) -> None:
    """Write dataclasses, arrays and plain values. They come back as dicts and lists, with every float exact."""
    path.write_text(json.dumps(result, default=_plain))


def read_result(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _plain(value: Any) -> Any:
    return vars(value) if dataclasses.is_dataclass(value) else value.tolist()
