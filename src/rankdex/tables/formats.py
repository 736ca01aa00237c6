"""A file's format, from its bytes: a stored version has no name to go by."""

import gzip
import re
import zlib
from pathlib import Path
from typing import Literal

from rankdex.core.errors import InputError
from rankdex.tables.limits import check_size, check_unpacked

Format = Literal["parquet", "workbook", "stata", "gzip", "text"]
_SIGNATURES: dict[Format, bytes] = {
    "parquet": rb"PAR1\x15",
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "stata": rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01",
    "gzip": rb"\x1f\x8b",
}
_BLOCK_BYTES = 1 << 20


def file_format(path: Path) -> Format:
    try:
        with open(path, "rb") as file:
            start = file.read(16)
    except OSError as error:
        raise InputError(f"Cannot read {str(path)!r}: {error.strerror}.") from error
    return next((name for name, signature in _SIGNATURES.items() if re.match(signature, start)), "text")


def text_bytes(path: Path) -> bytes:
    """The bytes of a text file, unpacked. A packed file is measured first, so that a huge one costs no memory."""
    if file_format(path) != "gzip":
        check_unpacked(path.stat().st_size)
        return path.read_bytes()
    try:
        with gzip.open(path) as file:
            size = lines = 0
            while block := file.read(_BLOCK_BYTES):
                size, lines = size + len(block), lines + block.count(b"\n")
                check_unpacked(size)
                check_size(lines - 1, 1)
                if size > (lines + 1) * 16 * _BLOCK_BYTES and b"\r" not in block:
                    raise InputError("The unpacked file has lines of more than 16 MB, which is the limit.")
            file.seek(0)
            return file.read()
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"The gzip file is damaged or cut short ({error}).") from error
