"""Stored JSON documents. Each carries the number of its format."""

import json
from pathlib import Path
from typing import Any

from rankdex.core.errors import InputError


class Damaged(InputError):
    """A file is not the document that it should be."""


def read_document(path: Path, kind: str, newest: int) -> dict[str, Any]:
    """Read a document of a known format. `kind` names it in messages."""
    try:
        document = json.loads(path.read_bytes())
    except ValueError:
        document = None
    if not isinstance(document, dict) or not isinstance(document.get("format"), int):
        raise Damaged(f"{path} is not a rankdex {kind}, or is damaged.")
    if document["format"] > newest:
        raise InputError(
            f"{path} is a {kind} of format {document['format']}, from a newer rankdex; "
            f"this one reads up to format {newest}. Upgrade rankdex."
        )
    return document


def document_text(document: Any) -> str:
    return json.dumps(document, indent=2, allow_nan=False) + "\n"
