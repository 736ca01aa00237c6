"""Check what a workspace keeps, and clear what it can rebuild."""

from collections.abc import Iterator
from pathlib import Path

from rankdex.core.errors import InputError
from rankdex.store.files import PARTIAL_PREFIX, remove, visible_files
from rankdex.store.history import HISTORY, entry_files, read_entry
from rankdex.store.reports import KEPT_REPORTS
from rankdex.store.versions import VERSIONS, is_intact
from rankdex.store.workspace import CACHE, LOGS, Workspace


def find_damage(workspace: Workspace) -> Iterator[str]:
    """A sentence for each stored version, report or history entry that is damaged or missing."""
    expected = {path for place in (VERSIONS, KEPT_REPORTS) for path in visible_files(workspace.root / place)}
    for folder in visible_files(workspace.root / HISTORY):
        for path in entry_files(folder):
            try:
                entry = read_entry(path)
            except InputError as error:
                yield str(error)
                continue
            expected.add(workspace.root / VERSIONS / entry["version"])
            if "report" in entry:
                expected.add(workspace.root / entry["report"])
    for path in sorted(expected):
        if not is_intact(path):
            yield f"{path} is {'damaged' if path.exists() else 'missing'}."


def collect_garbage(workspace: Workspace) -> int:
    """Remove cached outputs, logs and the scraps of killed runs. Returns the bytes freed."""
    scraps = [path for place in (workspace.store, workspace.reports) for path in place.rglob(PARTIAL_PREFIX + "*")]
    freed = 0
    for path in (workspace.root / CACHE, workspace.root / LOGS, *scraps):
        freed += _size(path)
        remove(path)
    return freed


def _size(path: Path) -> int:
    return sum(file.stat().st_size for file in (path, *path.rglob("*")) if file.is_file())
