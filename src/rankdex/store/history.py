"""The history of an analysis: an entry for each version that it was given, and a record of each finished run."""

import hashlib
import json
import shlex
import sys
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from rankdex.config import from_format_1
from rankdex.core.errors import InputError, suggestion
from rankdex.provenance import Provenance
from rankdex.store.documents import Document
from rankdex.store.files import size_of, visible_files, write_text
from rankdex.store.formats import Damaged, document_text, read_document
from rankdex.store.workspace import STORE, Workspace

FORMAT = 2
HISTORY = STORE / "history"
LATEST = STORE / "latest"  # each history's last number, kept apart from it so that a lost entry shows
_LATEST_FORMAT = 1


class StageRun(Document):
    stage: str  # the rule's name, and then a label if the rule has several jobs
    key: str
    ran: bool
    reason: str

    @property
    def rule(self) -> str:
        return self.stage.partition(" ")[0]


class _Entry(Document):
    format: int = FORMAT
    kind: str
    name: str
    number: int
    time: str
    version: str


class VersionEntry(_Entry):
    kind: Literal["version"] = "version"
    file: str
    bytes: int


class RunEntry(Provenance, _Entry):
    kind: Literal["run"] = "run"
    selected: list[str]
    direction: dict[str, float]
    report: str  # the kept report's folder, relative to the workspace
    stages: list[StageRun]


Entry = VersionEntry | RunEntry


def begin(workspace: Workspace, name: str) -> None:
    """Start counting a history's entries, and those of any history from before they were counted."""
    for each in {name, *names(workspace)}:
        if not _latest_file(workspace, each).exists():
            _note_latest(workspace, each, last_number(workspace, each))


def note_version(workspace: Workspace, name: str, stored: Path, file: str) -> None:
    """Tie a version to an analysis before it runs, so that the version can be found even if the run fails."""
    for path in reversed(entry_files(workspace.root / HISTORY / name)):
        with suppress(Damaged):
            if stored.name.encode() in path.read_bytes() and read_entry(path):
                return
    content = {"name": name, "version": stored.name, "file": file, "bytes": size_of(stored)}
    _append(workspace, VersionEntry, content)


def note_run(
    workspace: Workspace,
    run: Provenance,
    selected: list[str],
    direction: dict[str, float],
    report: Path,
    stages: list[StageRun],
) -> None:
    outcome = {"selected": selected, "direction": direction, "report": report.as_posix(), "stages": stages}
    _append(workspace, RunEntry, dict(run) | outcome)


def entries(workspace: Workspace, name: str) -> list[Entry]:
    """Newest first. A damaged entry is named on stderr and left out, so that the others stay in reach."""
    known = names(workspace)
    if name not in known:
        listed = f" It has: {', '.join(known)}." if known else ""
        raise InputError(f"{workspace.root} has no analysis {name!r}.{suggestion(name, known) or listed}")
    found = []
    for path in reversed(entry_files(workspace.root / HISTORY / name)):
        try:
            found.append(read_entry(path))
        except Damaged:
            print(f"Warning: {path} is damaged, and is left out. Restore it from a backup.", file=sys.stderr)
    return found


def names(workspace: Workspace) -> list[str]:
    return [folder.name for folder in visible_files(workspace.root / HISTORY) if entry_files(folder)]


def entry_files(folder: Path) -> list[Path]:
    return sorted((path for path in folder.glob("*.json") if path.stem.isdecimal()), key=lambda path: int(path.stem))


def entry_file(workspace: Workspace, name: str, number: int) -> Path:
    return workspace.root / HISTORY / name / f"{number:06d}.json"


def last_number(workspace: Workspace, name: str) -> int:
    """The number of the last entry that was written, whether or not it is still there."""
    numbers = [int(path.stem) for path in entry_files(workspace.root / HISTORY / name)]
    with suppress(FileNotFoundError, Damaged, KeyError):
        numbers.append(read_document(_latest_file(workspace, name), "count of entries", _LATEST_FORMAT)["number"])
    return max(numbers, default=0)


def read_entry(path: Path) -> Entry:
    stored = read_document(path, "history entry", FORMAT)
    if stored.pop("checksum", None) == _checksum(stored):
        with suppress(ValidationError):
            if stored.get("kind") == "version":
                return VersionEntry.model_validate(stored)
            return RunEntry.model_validate(_run_of_format_1(stored) if stored["format"] == 1 else stored)
    raise Damaged(f"{path} is damaged.")


def resolve_version(workspace: Workspace, name: str, prefix: str) -> str:
    versions = {entry.version for entry in entries(workspace, name)}
    matches = sorted(version for version in versions if prefix and version.startswith(prefix.lower()))
    if not matches:
        raise InputError(f"{name!r} has no version {prefix!r}. `rankdex log` lists its versions.")
    if len(matches) > 1:
        raise InputError(f"{prefix!r} starts several versions of {name!r}: {', '.join(m[:12] for m in matches)}.")
    return matches[0]


def _append(workspace: Workspace, kind: type[Entry], content: dict[str, Any]) -> None:
    """Add a numbered entry, which is never changed afterwards. The caller holds the workspace's lock."""
    name = content["name"]
    begin(workspace, name)
    number = 1 + last_number(workspace, name)
    entry = kind(number=number, time=datetime.now(UTC).isoformat(timespec="seconds"), **content).model_dump(mode="json")
    text = document_text(entry | {"checksum": _checksum(entry)})
    write_text(entry_file(workspace, name, number), text, read_only=True)
    _note_latest(workspace, name, number)


def _latest_file(workspace: Workspace, name: str) -> Path:
    return workspace.root / LATEST / f"{name}.json"


def _note_latest(workspace: Workspace, name: str, number: int) -> None:
    write_text(_latest_file(workspace, name), document_text({"format": _LATEST_FORMAT, "number": number}))


def _run_of_format_1(stored: dict[str, Any]) -> dict[str, Any]:
    words = shlex.split(stored["command"])
    for place in range(1, len(words)):
        if words[place - 1] == "--set" and words[place].startswith("columns.weights="):
            words[place] = words[place].replace("weights", "counts", 1)
    return stored | {"settings": from_format_1(stored["settings"]), "command": shlex.join(words)}


def _checksum(entry: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(entry, sort_keys=True).encode()).hexdigest()
