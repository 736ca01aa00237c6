"""Turn a typed table into a design: the response, and a matrix with one column for each useful one."""

from collections.abc import Sequence
from pathlib import Path

from rankdex.pipeline.stage import run_stage
from rankdex.tables.column_options import ColumnOptions
from rankdex.tables.design_file import writing
from rankdex.tables.standardise import standardise
from rankdex.tables.stored import load_table


def main(
    table: Path,
    file: Path,
    response: str,
    output: Path,
    drop: Sequence[str] = (),
    keep: Sequence[str] = (),
    columns: ColumnOptions | None = None,
) -> None:
    with writing(output) as writer:
        writer.add_design(standardise(load_table(table, file), response, drop, keep, columns, writer.stack))


if __name__ == "__main__":
    run_stage(main)
