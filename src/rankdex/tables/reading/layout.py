"""Finding the names and the first row of data among the titles, units and blank rows at the top of a sheet."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rankdex.core.errors import InputError
from rankdex.core.problem import Ints
from rankdex.core.wording import listed
from rankdex.tables.levels import GAP_WORDS_AMONG_NUMBERS

HEAD_ROWS = 100
_COLUMNS_JUDGED = 200
_FIGURE = re.compile(r"[-+−($€£\s]*[.,]?\d[\d.,:/\-\s']*(?:[eE][-+]?\d+)?[\s%)$€£]*")


@dataclass(frozen=True)
class Layout:
    names: list[str]
    start: int  # the first row of data, from 0
    notes: list[str]


def is_figure(cell: str) -> bool:
    return _FIGURE.fullmatch(cell) is not None


def find_layout(head: Sequence[Sequence[str]], header: int | None) -> Layout:
    """`head` holds the first rows, blank ones too. `header` is the user's row of names, from 1, or 0 for none."""
    rows = [number for number, row in enumerate(head) if any(map(str.strip, row))]
    if not rows:
        raise InputError("The file is empty.")
    if header == 0:
        return Layout([f"column {j + 1}" for j in range(max(map(len, head)))], rows[0], [])
    if header is not None:
        if header - 1 not in rows:
            raise InputError(f"read.header is {header}, but that row is empty or past the end of the file.")
        return Layout(list(head[header - 1]), header, [])

    width = min(max(map(len, head)), _COLUMNS_JUDGED)
    cells = [[cell.strip() for cell in head[number][:width]] for number in rows]
    cells = [row + [""] * (width - len(row)) for row in cells]
    names_at, data_at = _names_and_data(cells, np.array(rows) - np.arange(len(rows)))
    notes = []
    if names_at:
        notes.append(f"The names are in row {rows[names_at] + 1}; the text above was skipped (see read.header).")
    if data_at > names_at + 1:
        skipped = listed([cell for cell in cells[names_at + 1] if cell], 3)
        notes.append(f"The row under the names holds no numbers ({skipped}), so it was skipped.")
    if figures := [cell for cell in cells[names_at] if is_figure(cell)]:
        notes.append(f"Some names are numbers ({listed(figures, 3)}). If that row is data, set read.header=0.")
    return Layout(list(head[rows[names_at]]), rows[data_at - 1] + 1, notes)


def _names_and_data(cells: list[list[str]], blanks_above: Ints) -> tuple[int, int]:
    """The names are the fullest row above the first one that has numbers where the later rows have them."""
    written = np.array([[cell != "" for cell in row] for row in cells])
    filled = np.array([[cell.lower() not in GAP_WORDS_AMONG_NUMBERS for cell in row] for row in cells])
    figure = np.array([[is_figure(cell) for cell in row] for row in cells])
    body = slice(len(cells) // 2, None)
    used = written[body].mean(axis=0) >= 0.5
    numeric = figure[body].sum(axis=0) > filled[body].sum(axis=0) / 2

    # A title fills the first cell, and the names may leave it blank above row numbers, so it counts for every row.
    breadth = 1 + written[:, used][:, 1:].sum(axis=1)
    broad = breadth > breadth.max() / 2
    figures = figure[:, numeric].sum(axis=1)
    like_data = broad & (figures >= numeric.sum() / 2) & ((breadth > 2 * breadth.max() / 3) | (figures > 1))
    if len(cells) > 2 and blanks_above[1] > blanks_above[0] and broad[1] and not figure[1].any():
        like_data[0] = False  # a title such as "Sales, 2024"
    first = int(np.argmax(like_data if like_data.any() else broad))
    above = np.flatnonzero((breadth[:first] > breadth[first] / 3) & (breadth[:first] >= min(2, breadth[first])))
    if not numeric.any() or not len(above):
        return first, first + 1

    def merit(row: int) -> tuple[int, ...]:
        """Rows of group names or of units have blanks or repeats, and a title is set off by a blank row."""
        is_gappy_data = figure[row, numeric].any() or (written[row] & ~filled[row]).sum() > 1
        fullness = 1 + filled[row, used][1:].sum() if is_gappy_data else breadth[row]
        own_words = not figure[row, numeric].any()
        return fullness, own_words, len(set(cells[row][1:]) - {""}), blanks_above[row], -row

    names = max(above.tolist(), key=merit)
    under = names + 1
    units = not figure[under].any() and filled[under, numeric].sum() >= max(2, numeric.sum() / 2)
    return names, under + int(units)
