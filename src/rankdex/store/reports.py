"""Finished reports: shown in `reports/NAME/`, and kept for good in the store."""

import json
import shutil
from collections.abc import Iterable
from contextlib import suppress
from itertools import count
from pathlib import Path

from rankdex.core.errors import InputError
from rankdex.store.files import commit, protect, remove, scratch_beside, sha256, visible_files, write_text
from rankdex.store.versions import is_intact
from rankdex.store.workspace import STORE, Workspace

KEPT_REPORTS = STORE / "reports"
_MANIFEST = ".rankdex-files.json"  # the hashes of what rankdex wrote to a report's folder


def check_free(folder: Path, names: Iterable[str]) -> None:
    """Refuse to go on if publishing `names` would replace a file that rankdex did not write."""
    written = _written(folder)
    for name in names:
        if (folder / name).exists() and name not in written:
            raise InputError(
                f"{folder / name} was not made by rankdex, and is in the way. Move it, or use another name."
            )


def publish(source: Path, folder: Path) -> list[Path]:
    """Show the files of `source` in `folder`, which never mixes two runs and keeps whatever else the user put there.

    A file that the user has edited gets a new name instead of being replaced. Returns those new names.
    """
    new = {file.name: sha256(file) for file in visible_files(source)}
    check_free(folder, new)
    written = _written(folder)
    present = {name: sha256(folder / name) for name in written if (folder / name).is_file()}
    if present == new:
        return []
    edited = [_set_aside(folder / name) for name, digest in present.items() if digest not in written[name]]
    with scratch_beside(folder / _MANIFEST) as staged:
        shutil.copytree(source, staged)
        # Both runs' files count as ours until the next run, in case this one is killed half way.
        manifest = {name: [hashes[name] for hashes in (present, new) if name in hashes] for name in present | new}
        write_text(folder / _MANIFEST, json.dumps(manifest))
        for name in present:
            (folder / name).unlink(missing_ok=True)
        for name in new:
            commit(staged / name, folder / name)
    return edited


def keep_report(workspace: Workspace, source: Path) -> Path:
    """Store a report under its hash, and give its place relative to the workspace."""
    place = KEPT_REPORTS / sha256(source)
    target = workspace.root / place
    if not is_intact(target):
        with scratch_beside(target) as staged:
            staged.mkdir()
            for file in visible_files(source):
                copy = Path(shutil.copyfile(file, staged / ".copy"))
                protect(copy)
                commit(copy, staged / file.name)
            remove(target)
            staged.rename(target)
    return place


def _written(folder: Path) -> dict[str, list[str]]:
    with suppress(FileNotFoundError, ValueError):
        return json.loads((folder / _MANIFEST).read_bytes())
    return {}


def _set_aside(path: Path) -> Path:
    names = (path.with_stem(f"{path.stem}.edited-{number}") for number in count(1))
    return path.rename(next(name for name in names if not name.exists()))
