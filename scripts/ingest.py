"""Read a table in any supported format, and type its columns."""

from pathlib import Path

from rankdex.pipeline.stage import run_stage
from rankdex.tables.options import ReadOptions
from rankdex.tables.stored import store_table


def main(file: Path, output: Path, read: ReadOptions | None = None) -> None:
    store_table(file, output, read or ReadOptions())


if __name__ == "__main__":
    run_stage(main)
