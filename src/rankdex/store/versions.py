"""Every table that was given, kept once and read-only under the SHA-256 of its bytes."""

import hashlib
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from rankdex.core.errors import InputError, suggestion
from rankdex.store.files import commit, protect, replacing, scratch_beside, sha256, visible_files
from rankdex.store.workspace import STORE, Workspace

VERSIONS = STORE / "versions"
MOST_FILE_BYTES = 16 << 30
_BLOCK_BYTES = 4 << 20


def check_table(table: Path) -> None:
    """Refuse a file that is not there, or too large to be worth reading through."""
    if table.exists() and not table.is_file():
        raise InputError(f"{table} is not a regular file.")
    if not table.exists():
        neighbours = (path.name for path in table.parent.glob("*"))
        raise InputError(f"There is no file {table}.{suggestion(table.name, neighbours)}")
    if table.stat().st_size > MOST_FILE_BYTES:
        raise InputError(f"{table} is larger than {MOST_FILE_BYTES >> 30} GiB, which is the limit. Use a part of it.")


def identify(table: Path) -> str:
    """The version of a user's file."""
    check_table(table)
    before = _stamp(table)
    version = sha256(table)
    if _stamp(table) != before:
        raise _changed(table)
    return version


def keep_version(workspace: Workspace, table: Path) -> Path:
    """Store a user's file, and give its stored copy. This also mends a stored copy that was damaged."""
    folder, before = workspace.root / VERSIONS, _stamp(table)
    if any(stored.stat().st_size == table.stat().st_size for stored in visible_files(folder)):
        target = folder / identify(table)
        if is_intact(target):
            return target
    with scratch_beside(folder / "new") as copy:
        target = folder / _copy_and_hash(table, copy)
        if _stamp(table) != before:
            raise _changed(table)
        protect(copy)
        commit(copy, target)
    return target


def _copy_and_hash(source: Path, target: Path) -> str:
    """Read a file once, and hash each block while it is being written."""
    digest = hashlib.sha256()
    with source.open("rb") as reading, target.open("wb") as writing, ThreadPoolExecutor(1) as other:
        while block := reading.read(_BLOCK_BYTES):
            hashing = other.submit(digest.update, block)
            writing.write(block)
            hashing.result()
    return digest.hexdigest()


def stay_as_private_as(table: Path) -> None:
    """Let nobody who may not read `table` read what this process and its jobs write from now on."""
    os.umask(os.umask(0o077) | (~table.stat().st_mode & 0o044))


def is_intact(stored: Path) -> bool:
    """Whether a file or folder that is named by its hash still has it."""
    return stored.exists() and sha256(stored) == stored.name


def stored_file(workspace: Workspace, version: str) -> Path:
    """A stored version, checked against its hash."""
    path = workspace.root / VERSIONS / version
    if not is_intact(path):
        raise InputError(
            f"The stored version {version[:12]} is {'damaged' if path.exists() else 'missing'}. "
            f"Run rankdex on the original file to store it again, or restore {path} from a backup."
        )
    return path


def check_out(workspace: Workspace, version: str, target: Path) -> None:
    stored = stored_file(workspace, version)
    stay_as_private_as(stored)
    with replacing(target) as copy:
        shutil.copyfile(stored, copy)


def _stamp(path: Path) -> tuple[int, ...]:
    status = os.stat(path)
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _changed(table: Path) -> InputError:
    return InputError(f"{table} changed while it was being read. Run again when it is complete.")
