"""Finding the names and the first row of data among the titles, units and blank rows at the top of a sheet."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from rankdex.core.errors import InputError
from rankdex.core.problem import Ints, Mask
from rankdex.tables.levels import NO_VALUE

HEAD_ROWS = 100
COLUMNS_JUDGED = 200
FIGURE = r"(?:[A-Z]{1,2}\$|USD|EUR|GBP|CHF)?\W*\d[\W\d]*(?:[^\W\d]{1,9}[\W\d]*){0,2}"  # a number, a quantity or a date
_FIGURE, _NO_VALUE = re.compile(FIGURE), re.compile(NO_VALUE)
_LETTER, _YEAR = re.compile(r"[^\W\deE]"), re.compile(r"(?:19|20)\d\d")
_NINES = str.maketrans("012345678", "9" * 9)
_ROWS_TO_COMPARE = 8  # with fewer, a cell that never comes again is nothing odd


@dataclass(frozen=True)
class Layout:
    names: list[str]
    start: int  # the first row of data, from 0
    notes: list[str]


class Head:
    """What the first rows' cells look like. The later half of them is surely data."""

    def __init__(self, rows: Sequence[Sequence[str]]) -> None:
        width = min(max(map(len, rows), default=0), COLUMNS_JUDGED)
        self.cells = [[cell.strip() for cell in row[:width]] + [""] * (width - len(row)) for row in rows]
        # Only a cell's form matters, and a column of numbers has few forms.
        looks = [[_look(cell.translate(_NINES)) for cell in row] for row in self.cells]
        self.written, self.filled, self.figure = np.array(looks, bool).reshape(len(rows), width, 3).transpose(2, 0, 1)
        body = slice(len(rows) // 2, None)
        self.used: Mask = self.written[body].sum(axis=0) >= len(rows) / 4
        self.numeric: Mask = self.figure[body].sum(axis=0) > self.filled[body].sum(axis=0) / 2


@lru_cache(1 << 12)
def _look(cell: str) -> tuple[bool, bool, bool]:
    return cell != "", not _NO_VALUE.fullmatch(cell), is_figure(cell)


def is_figure(cell: str) -> bool:
    return _FIGURE.fullmatch(cell) is not None


def find_layout(rows: Sequence[Sequence[str]], header: int | None) -> Layout:
    """`rows` are the first ones, blank ones too. `header` is the user's row of names, from 1, or 0 for none."""
    numbers = [number for number, row in enumerate(rows) if any(map(str.strip, row))]
    if not numbers:
        raise InputError("The file is empty.")
    if header == 0:
        return Layout([f"column {j + 1}" for j in range(max(map(len, rows)))], numbers[0], [])
    if header is not None and header - 1 not in numbers:
        raise InputError(f"read.header is {header}, but that row is empty or past the end of the file.")
    head = Head([rows[number] for number in numbers])
    names = numbers.index(header - 1) if header else _names_row(head, np.array(numbers) - np.arange(len(numbers)))
    last = names
    while last + 2 < len(numbers) and _describes_columns(head, last + 1, last > names):
        last += 1
    notes = {
        f"The names are in row {numbers[names] + 1}; the text above was skipped (see read.header).": names,
        f"The header goes on to row {numbers[last] + 1}; its rows under the names were skipped.": last > names,
        "Some names are numbers. If that row is data, set read.header=0.": not header and head.figure[names].any(),
    }
    return Layout(list(rows[numbers[names]]), numbers[last] + 1, [note for note, holds in notes.items() if holds])


def _names_row(head: Head, blanks_above: Ints) -> int:
    """The fullest row above the first one that has numbers where the later rows have them."""
    written, filled, figure, used, numeric = head.written, head.filled, head.figure, head.used, head.numeric
    # A title fills the first cell, and the names may leave it blank above row numbers, so it counts for every row.
    breadth = 1 + written[:, used][:, 1:].sum(axis=1)
    broad = breadth > breadth.max() / 2
    figures = figure[:, numeric].sum(axis=1)
    like_data = broad & (figures >= numeric.sum() / 2) & ((breadth > 2 * breadth.max() / 3) | (figures > 1))
    if len(breadth) > 2 and blanks_above[1] > blanks_above[0] and broad[1] and not figure[1].any():
        like_data[0] = False  # a title such as "Sales, 2024"
    first = int(np.argmax(like_data if like_data.any() else broad))
    above = np.flatnonzero((breadth[:first] > breadth[first] / 3) & (breadth[:first] >= min(2, breadth[first])))
    if not numeric.any() or not len(above):
        return first - int(first > 0 and len(used) == 2 and figure[first].all())  # one name, over 1,5 and 2,25

    def merit(row: int) -> tuple[int, ...]:
        """Rows of group names or of units have blanks or repeats, and a title is set off by a blank row."""
        is_gappy_data = figure[row, numeric].any() or (written[row] & ~filled[row]).sum() > 1
        fullness = 1 + filled[row, used][1:].sum() if is_gappy_data else breadth[row]
        own_words = not figure[row, numeric].any()
        return fullness, own_words, len(set(head.cells[row][1:]) - {""}), blanks_above[row], -row

    return max(above.tolist(), key=merit)


def _describes_columns(head: Head, row: int, follows_another: bool) -> bool:
    """Whether a row under the names holds units, questions or the columns' numbers rather than an observation."""
    cells, filled, many = head.cells[row], head.filled[row], len(head.cells) - row > _ROWS_TO_COMPARE
    below = [Counter(cell for cell in column if cell) for column in zip(*head.cells[row + 1 :], strict=True)]
    unseen = filled & np.array([many and cell not in seen for cell, seen in zip(cells, below, strict=True)])
    labels = np.array([0 < 4 * len(seen) <= seen.total() for seen in below])  # columns of a few words that repeat
    # "2. How many?" and "1000 t" are words above bare numbers, and so is a year above a column that has none.
    figure = head.figure[row].copy()
    for sign in (_LETTER.search, _YEAR.fullmatch):
        own = unseen & [bool(sign(cell)) and not any(map(sign, seen)) for cell, seen in zip(cells, below, strict=True)]
        figure &= ~own | (own.sum() <= head.figure[row].sum() / 2 and sign == _YEAR.fullmatch)
    odd = filled & ~figure & (head.numeric | (labels & unseen))
    numbers = [cell.strip("()[]-") for cell, is_one in zip(cells, figure, strict=True) if is_one]
    in_order = any(numbers == [str(first + j) for j in range(len(numbers))] for first in (0, 1))
    if in_order and len(numbers) + (labels & unseen).any() > 2 and unseen.sum() > 1:
        return True
    if follows_another and head.numeric[0] and odd[0]:  # such as "No. Obs" above a column of dates
        return True
    return odd.sum() >= max(min(2, filled.sum()), filled.sum() / 3, 1) and figure[head.numeric].sum() <= odd.sum() / 4
