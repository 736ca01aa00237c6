"""The history of an analysis: an entry for each version that it was given, and a record of each finished run."""

import hashlib
import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from rankdex.core.errors import InputError, suggestion
from rankdex.store.files import visible_files, write_text
from rankdex.store.formats import document_text, read_document
from rankdex.store.workspace import STORE, Workspace

FORMAT = 1
HISTORY = STORE / "history"

Entry = dict[str, Any]


def append_entry(workspace: Workspace, name: str, kind: str, content: Entry) -> Entry:
    """Add a numbered entry, which is never changed afterwards. The caller holds the workspace's lock."""
    folder = workspace.root / HISTORY / name
    number = 1 + max((int(path.stem) for path in entry_files(folder)), default=0)
    time = datetime.now(UTC).isoformat(timespec="seconds")
    entry = {"format": FORMAT, "kind": kind, "name": name, "number": number, "time": time, **content}
    write_text(folder / f"{number:06d}.json", document_text(entry | {"checksum": _checksum(entry)}), read_only=True)
    return entry


def note_version(workspace: Workspace, name: str, version: str, table: Path) -> None:
    """Tie a version to an analysis before it runs, so that the version can be found even if the run fails."""
    folder = workspace.root / HISTORY / name
    if not any(version.encode() in path.read_bytes() for path in reversed(entry_files(folder))):
        append_entry(
            workspace, name, "version", {"version": version, "file": table.name, "bytes": table.stat().st_size}
        )


def entries(workspace: Workspace, name: str) -> list[Entry]:
    """Newest first."""
    known = names(workspace)
    if name not in known:
        listed = f" It has: {', '.join(known)}." if known else ""
        raise InputError(f"{workspace.root} has no analysis {name!r}.{suggestion(name, known) or listed}")
    return [read_entry(path) for path in reversed(entry_files(workspace.root / HISTORY / name))]


def names(workspace: Workspace) -> list[str]:
    return [folder.name for folder in visible_files(workspace.root / HISTORY) if entry_files(folder)]


def entry_files(folder: Path) -> list[Path]:
    return sorted((path for path in folder.glob("*.json") if path.stem.isdecimal()), key=lambda path: int(path.stem))


def read_entry(path: Path) -> Entry:
    entry = read_document(path, "history entry", FORMAT)
    if entry.pop("checksum", None) != _checksum(entry):
        raise InputError(f"{path} is damaged. Restore it from a backup, or move it out of the workspace.")
    return entry


def resolve_version(workspace: Workspace, name: str, prefix: str) -> str:
    versions = {entry["version"] for entry in entries(workspace, name)}
    matches = sorted(version for version in versions if prefix and version.startswith(prefix.lower()))
    if not matches:
        raise InputError(f"{name!r} has no version {prefix!r}. `rankdex log` lists its versions.")
    if len(matches) > 1:
        raise InputError(f"{prefix!r} starts several versions of {name!r}: {', '.join(m[:12] for m in matches)}.")
    return matches[0]


def _checksum(entry: Entry) -> str:
    return hashlib.sha256(json.dumps(entry, sort_keys=True).encode()).hexdigest()
