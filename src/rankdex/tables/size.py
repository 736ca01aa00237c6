"""A cheap guess of a file's rows and columns, from which jobs ask for memory and time."""

from pathlib import Path
from zipfile import ZipFile, is_zipfile

from xopen import xopen

from rankdex.tables.formats import file_format, parquet_files

_SAMPLE_BYTES = 1 << 22


def guess_shape(path: Path | str) -> tuple[int, int]:
    try:
        return _shape(Path(path))
    except Exception:  # each library fails in its own way, and reading the file will say what is wrong
        return 1, 1


def _shape(path: Path) -> tuple[int, int]:
    size, form = path.stat().st_size, file_format(path)
    if form == "parquet":
        from rankdex.tables.parquet import open_parquet

        parts = [open_parquet(file).metadata for file in parquet_files(path)]
        return sum(part.num_rows for part in parts), parts[0].num_columns
    if form != "text":
        cells = max(member.file_size for member in ZipFile(path).infolist()) // 30 if is_zipfile(path) else size // 8
        return max(cells // 50, 1), 50  # only the product can be told without reading
    with open(path, "rb") as file:
        sample = (unpacked := xopen(file, "rb", threads=0)).read(_SAMPLE_BYTES)
        share = file.tell() / max(size, 1)
        unpacked.close()
    lines = max(len(sample.splitlines()), 1)
    return round(lines / (share or 1)), round(max(map(sample.count, b",;\t|")) / lines) + 1
