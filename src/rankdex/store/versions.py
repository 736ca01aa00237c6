"""Every table that was given, kept once and read-only under the SHA-256 of its bytes.

A table is a file, or a folder of Parquet files.
"""

import hashlib
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from rankdex.core.errors import InputError, suggestion
from rankdex.store.files import (
    files_within,
    protect,
    remove,
    scratch_beside,
    sha256,
    sha256_of_folder,
    size_of,
    visible_files,
)
from rankdex.store.workspace import STORE, Workspace

VERSIONS = STORE / "versions"
MOST_FILE_BYTES = 16 << 30
_BLOCK_BYTES = 4 << 20


def check_table(table: Path) -> None:
    """Refuse a file that is not there, or too large to be worth reading through."""
    if table.is_dir():
        _check_folder(table)
    elif table.exists() and not table.is_file():
        raise InputError(f"{table} is not a regular file.")
    if not table.exists():
        neighbours = (path.name for path in table.parent.glob("*"))
        raise InputError(f"There is no file {table}.{suggestion(table.name, neighbours)}")
    if size_of(table) > MOST_FILE_BYTES:
        raise InputError(f"{table} is larger than {MOST_FILE_BYTES >> 30} GiB, which is the limit. Use a part of it.")


def _check_folder(folder: Path) -> None:
    names = files_within(folder)
    others = (name for name in names if not _is_parquet(folder / name))
    if fault := next((f"{name} is not one" for name in others), None if names else "it has none"):
        raise InputError(f"{folder} is not a regular file, nor a folder of Parquet files: {fault}.")


def _is_parquet(file: Path) -> bool:
    with file.open("rb") as stream:
        return stream.read(4) == b"PAR1"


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
    if size_of(table) in map(size_of, visible_files(folder)):
        target = folder / identify(table)
        if is_intact(target):
            return target
    with scratch_beside(folder / "new") as copy:
        target = folder / _copy(table, copy, read_only=True)
        if _stamp(table) != before:
            raise _changed(table)
        _put(copy, target)
    return target


def _copy(source: Path, target: Path, read_only: bool = False) -> str:
    """Copy a table, and give the hash of what was written."""
    if source.is_dir():
        hashes = {name: _copy(source / name, target / name, read_only) for name in files_within(source)}
        return sha256_of_folder(hashes)
    target.parent.mkdir(parents=True, exist_ok=True)
    digest = _copy_and_hash(source, target)
    if read_only:
        protect(target)
    return digest


def _put(copy: Path, target: Path) -> None:
    if copy.is_dir() or target.is_dir():
        remove(target)  # only a file can replace a file in one step
    copy.replace(target)


def _copy_and_hash(source: Path, target: Path) -> str:
    """Read a file once, and hash each block while it is being written."""
    digest = hashlib.sha256()
    with source.open("rb") as reading, target.open("wb") as writing, ThreadPoolExecutor(1) as other:
        while block := reading.read(_BLOCK_BYTES):
            hashing = other.submit(digest.update, block)
            writing.write(block)
            hashing.result()
        writing.flush()
        os.fsync(writing.fileno())
    return digest.hexdigest()


def stay_as_private_as(table: Path) -> None:
    """Let nobody who may not read `table` read what this process and its jobs write from now on."""
    for path in [table, *(table / name for name in files_within(table))] if table.is_dir() else [table]:
        os.umask(os.umask(0o077) | (~path.stat().st_mode & 0o044))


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
    with scratch_beside(target) as copy:
        _copy(stored, copy)
        _put(copy, target)


def _stamp(table: Path) -> list[tuple[int, ...]]:
    files = [table / name for name in files_within(table)] if table.is_dir() else [table]
    return [(each.st_ino, each.st_size, each.st_mtime_ns, each.st_ctime_ns) for each in map(os.stat, files)]


def _changed(table: Path) -> InputError:
    return InputError(f"{table} changed while it was being read. Run again when it is complete.")
