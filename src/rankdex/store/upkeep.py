"""Check what a workspace keeps."""

from collections.abc import Iterator

from rankdex.core.errors import InputError
from rankdex.store import history
from rankdex.store.files import visible_files
from rankdex.store.reports import KEPT_REPORTS
from rankdex.store.versions import VERSIONS, is_intact
from rankdex.store.workspace import Workspace


def find_damage(workspace: Workspace) -> Iterator[str]:
    """A sentence for each stored version, report or history entry that is damaged or missing."""
    root, recorded, sound = workspace.root, set(), True
    counted = {file.stem for file in visible_files(root / history.LATEST)}
    for name in sorted({*history.names(workspace), *counted}):
        for number in range(1, history.last_number(workspace, name) + 1):
            path = history.entry_file(workspace, name, number)
            try:
                entry = history.read_entry(path)
            except (InputError, FileNotFoundError) as error:
                sound = False
                yield str(error) if path.exists() else f"{path} is missing."
                continue
            recorded.add(root / VERSIONS / entry.version)
            if isinstance(entry, history.RunEntry):
                recorded.add(root / entry.report)
    stored = {path for place in (VERSIONS, KEPT_REPORTS) for path in visible_files(root / place)}
    for path in sorted(stored | recorded):
        if not is_intact(path):
            yield f"{path} is {'damaged' if path.exists() else 'missing'}."
        elif path not in recorded and sound and not counted:
            # With counts, such a file is only what a killed run left. Without, it is the one trace of a lost entry.
            yield f"The history entry that names {path} is missing."
