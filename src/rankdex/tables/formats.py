"""A file's format, from its bytes: a stored version has no name to go by."""

import re
from pathlib import Path

from rankdex.core.errors import InputError

_SIGNATURES = {
    "parquet": rb"PAR1\x15",
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "Stata": rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01",
    "SPSS": rb"\$FL[23]",
    "SAS": rb"\x00{12}\xc2\xea\x81\x60",
    "SAS transport": rb"HEADER RECORD\*{7}LIB",
}
_UNSUPPORTED = {
    "JSON": rb'(\xef\xbb\xbf)?\s*(\[\s*[\[{]|\{\s*")',
    "HTML or XML": rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|!--|html|head|meta|body|table|\?xml)",
    "PDF": rb"%PDF-",
    "Arrow (Feather)": rb"ARROW1",
    "SQLite": rb"SQLite format",
    "R data": rb"(RDX.\n)?X\n\x00",
    "a pickle": rb"\x80[\x02-\x05]",
    "a tar archive": rb"(?s).{257}ustar",
    "SPSS portable": rb"(?s).{40,50}SPSS PORT FILE",
}


def file_format(path: Path) -> str:
    """One of `_SIGNATURES`, or "text", which may be compressed."""
    if path.is_dir():
        return "parquet"
    try:
        with open(path, "rb") as file:
            start = file.read(256)
    except OSError as error:
        raise InputError(f"Cannot read {str(path)!r}: {error.strerror}.") from error
    return next((name for name, sign in _SIGNATURES.items() if re.match(sign, start)), "text")


def refuse_other_formats(unpacked: bytes) -> None:
    for name, sign in _UNSUPPORTED.items():
        if re.match(sign, unpacked):
            raise InputError(f"The file is {name}, which rankdex does not read. Save the table as CSV or Parquet.")


def parquet_files(path: Path) -> list[Path]:
    """The file itself, or a folder's files without the marks and checksums that Spark and others leave there."""
    inside = (file for file in sorted(path.rglob("*")) if file.is_file()) if path.is_dir() else [path]
    return [file for file in inside if not any(part[0] in "._" for part in file.relative_to(path).parts)]
