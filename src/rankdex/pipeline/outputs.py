"""A stage's cached output counts only while it matches the checksum that was written with it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rankdex.store.files import remove, scratch_beside, sha256


@contextmanager
def producing(output: Path) -> Iterator[Path]:
    """A path to write to, which becomes `output` on success. An output without a suffix is a folder."""
    with scratch_beside(output) as path:
        if not output.suffix:
            path.mkdir()
        yield path
        # No fsync: an output torn by a power cut fails its checksum, and is made again.
        checksum_path(output).write_text(sha256(path))
        if output.is_dir() and is_whole(output):
            return  # a job left over from a killed run got there first
        path.replace(output)


def checksum_path(output: Path) -> Path:
    return output.with_name(output.name + ".sha256")


def is_whole(output: Path) -> bool:
    with suppress(FileNotFoundError):
        return checksum_path(output).read_bytes() == sha256(output).encode()
    return False


def discard(output: Path) -> None:
    remove(output)
    remove(checksum_path(output))
