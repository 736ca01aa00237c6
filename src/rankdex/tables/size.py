"""A cheap guess of a file's rows and columns, from which jobs ask for memory and time."""

import gzip
import zlib
from pathlib import Path
from zipfile import BadZipFile, ZipFile, is_zipfile

from rankdex.tables.formats import Format, file_format

_SAMPLE_BYTES = 1 << 20


def guess_shape(path: Path | str) -> tuple[int, int]:
    """A file that cannot be read counts as tiny: reading it will say what is wrong."""
    path = Path(path)
    try:
        return _shape(path, file_format(path))
    except (ValueError, OSError, EOFError, zlib.error, BadZipFile):
        return 1, 1


def _shape(path: Path, form: Format) -> tuple[int, int]:
    size = path.stat().st_size
    if form == "parquet":
        from rankdex.tables.parquet import open_parquet

        metadata = open_parquet(path).metadata
        return metadata.num_rows, metadata.num_columns
    if form in ("workbook", "stata"):
        cells = size // 8
        if is_zipfile(path):
            with ZipFile(path) as archive:
                cells = max(member.file_size for member in archive.infolist()) // 30
        return max(cells // 50, 1), 50  # only the product can be told without reading
    with open(path, "rb") as file:
        sample = (gzip.GzipFile(fileobj=file) if form == "gzip" else file).read(_SAMPLE_BYTES)
        share = file.tell() / max(size, 1)
    lines = max(len(sample.splitlines()), 1)
    return round(lines / (share or 1)), round(max(map(sample.count, b",;\t|")) / lines) + 1
