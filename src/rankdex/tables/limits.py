"""The largest table that rankdex takes on."""

from rankdex.core.errors import InputError

MOST_ROWS = 40_000_000
MOST_COLUMNS = 200_000
MOST_CELLS = 2_000_000_000  # 16 GB as a matrix
MOST_UNPACKED_BYTES = 2 << 30  # of a workbook, which is read whole


def check_size(rows: int, columns: int, what: str = "The table") -> None:
    for count, limit, noun in (
        (rows, MOST_ROWS, "rows"),
        (columns, MOST_COLUMNS, "columns"),
        (rows * columns, MOST_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(f"{what} has more than {limit:,} {noun}, which is the limit. Use a part of it.")
