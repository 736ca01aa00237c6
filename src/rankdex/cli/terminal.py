"""Printing. Names and levels come from users' files, so they are never read as markup or as control codes."""

import sys
from collections.abc import Iterable, Sequence
from typing import TextIO

from rich.cells import cell_len


def printable(text: str) -> str:
    return "".join(c if c.isprintable() or c == "\n" else c.encode("unicode_escape").decode() for c in text)


def say(text: str = "", file: TextIO | None = None) -> None:
    print(printable(text), file=file or sys.stdout, flush=True)


def say_list(heading: str, items: Iterable[str]) -> None:
    lines = [f"  {item}" for item in items]
    if lines:
        say("\n".join(["", heading, *lines]))


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """Rows as lines, with the first column set to the left and the others to the right."""
    cells = [[printable(cell).replace("\n", " ") for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    lines = []
    for row in cells:
        pads = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        lines.append("  ".join([row[0] + pads[0], *map(str.__add__, pads[1:], row[1:])]).rstrip())
    return lines
