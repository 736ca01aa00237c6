"""Writes that happen whole or not at all, and the hashes that show a file is still whole."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PARTIAL_PREFIX = ".rankdex-partial-"


@contextmanager
def scratch_beside(target: Path) -> Iterator[Path]:
    """An unused path on the target's file system, removed afterwards unless it was renamed."""
    target.parent.mkdir(parents=True, exist_ok=True)
    path = target.with_name(PARTIAL_PREFIX + os.urandom(8).hex())
    try:
        yield path
    finally:
        remove(path)


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A path to write a file to. It becomes `target` only if the block ends without an error."""
    with scratch_beside(target) as path:
        yield path
        commit(path, target)


def commit(path: Path, target: Path) -> None:
    """Rename a finished file into place, once its bytes are on the disk."""
    with path.open("rb") as file:
        os.fsync(file.fileno())
    path.replace(target)


def write_text(target: Path, text: str, read_only: bool = False, durable: bool = True) -> None:
    """A file that is written again whenever it is needed need not be `durable`, which saves waiting for the disk."""
    with scratch_beside(target) as path:
        path.write_text(text, encoding="utf-8")
        if read_only:
            protect(path)
        (commit if durable else Path.replace)(path, target)


def protect(path: Path) -> None:
    path.chmod(path.stat().st_mode & 0o444)


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def visible_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("[!.]*"))


def files_within(folder: Path) -> list[str]:
    """Relative paths at any depth. Names that start with "." or "_" are other programs' notes, such as `_SUCCESS`."""
    names = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return sorted(name.as_posix() for name in names if not any(part[0] in "._" for part in name.parts))


def size_of(path: Path) -> int:
    return sum((path / name).stat().st_size for name in files_within(path)) if path.is_dir() else path.stat().st_size


def sha256(path: Path) -> str:
    """The SHA-256 of a file's bytes, or of the names and hashes of the files within a folder."""
    if path.is_dir():
        return sha256_of_folder({name: sha256(path / name) for name in files_within(path)})
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def sha256_of_folder(hashes: dict[str, str]) -> str:
    return hashlib.sha256(repr(sorted(hashes.items())).encode()).hexdigest()
