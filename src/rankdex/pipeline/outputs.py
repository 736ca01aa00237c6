"""A stage's cached output counts only while it matches the checksum that was written with it."""

import zlib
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
        checksum_path(output).write_text(_checksum(path))
        if output.is_dir() and is_whole(output):
            return  # a job left over from a killed run got there first
        path.replace(output)


def checksum_path(output: Path) -> Path:
    return output.with_name(output.name + ".checksum")


def is_whole(output: Path) -> bool:
    with suppress(FileNotFoundError):
        return checksum_path(output).read_bytes() == _checksum(output).encode()
    return False


def discard(output: Path) -> None:
    remove(output)
    remove(checksum_path(output))


def _checksum(path: Path) -> str:
    """A CRC finds damage as well as a hash does, and takes a quarter of the time on a large matrix."""
    if path.is_dir():
        return sha256(path)
    crc = 0
    with path.open("rb") as file:
        while block := file.read(1 << 18):
            crc = zlib.crc32(block, crc)
    return f"{path.stat().st_size}:{crc:08x}"
