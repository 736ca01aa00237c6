"""Read a table in any supported format, type its columns, and write it as Parquet."""

from pathlib import Path
from typing import Any

from rankdex.pipeline.stage import run_stage
from rankdex.tables.options import ReadOptions
from rankdex.tables.read import read_table


def main(file: Path, output: Path, read: dict[str, Any] | None = None) -> None:
    read_table(file, ReadOptions(**read or {})).write(output)


if __name__ == "__main__":
    run_stage(main)
