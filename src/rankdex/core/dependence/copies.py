"""Rows that repeat others more than chance can explain, as after a bad join. A table of categories repeats honestly."""

from collections.abc import Iterator

import numpy as np

from rankdex.core.hashing import Hashes, bits_of, mixed
from rankdex.core.problem import Floats, Ints, Mask, Problem
from rankdex.core.wording import counted

# A row is rare if its cells, drawn independently, would give it fewer twins than this in the whole table.
RARE = 0.01
# Where under a fifth of the rows repeat, they mislead little, and columns computed from others may explain them.
FEW, RARE_AMONG_FEW = 0.2, 1e-6
# With this many different rows, it is no chance that all their counts share a divisor (2⁻²⁰ at most).
DIVISOR_ROWS = 20
EXAMINED_ROWS, EXAMINED_REPEATS = 100_000, 1_000  # enough to judge a share of one half


def find_copies(problem: Problem) -> Ints | None:
    """The positions of the surplus rows, each a copy of an earlier one. None if chance explains every repeat.

    Columns that go together make a row likelier than its cells suggest, but then it has near twins too, which
    differ in one cell. So repeats are copies only if most of them are rare and have no near twin.
    """
    rows, hashes = _repeated_rows(problem)
    if not len(rows):
        return None
    _, first, group, sizes = np.unique(hashes, return_index=True, return_inverse=True, return_counts=True)
    examined = np.arange(0, len(problem.y), 1 + len(problem.y) // EXAMINED_ROWS)
    expected = _expected_twins(problem, rows[first], examined)
    rare = expected < (RARE if len(rows) >= FEW * len(problem.y) else RARE_AMONG_FEW)
    some = slice(None, None, 1 + len(first) // EXAMINED_REPEATS)
    if rare.mean() > 0.5 and (rare[some] & ~_has_near_twin(problem, rows[first][some], examined)).mean() > 0.5:
        staying = np.where(rare | (sizes <= sizes[rare].max()), 1, sizes)
    elif len(rows) == len(problem.y) and len(sizes) >= DIVISOR_ROWS:
        staying = sizes // np.gcd.reduce(sizes)
    else:
        return None
    by_group = np.argsort(group, kind="stable")
    place = np.arange(len(rows)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    surplus = np.sort(rows[by_group[place >= staying[group[by_group]]]])
    return surplus if len(surplus) else None


def describe(count: int) -> str:
    return (
        f"Left out {counted(count, 'row')} that only {'copies' if count == 1 else 'copy'} another row, more exactly "
        "than chance can explain, as a bad join does. If the repeats are real, give them as frequencies with --counts."
    )


def _columns(problem: Problem) -> Iterator[np.ndarray]:
    """The response first."""
    yield problem.y
    yield from problem.x.T
    sides = problem.weights, problem.censored, problem.exposure, problem.units, problem.times
    yield from (side for side in sides if side is not None)


def _hash(values: np.ndarray, column: int) -> Hashes:
    """Of each cell. A row's hash is the sum of its cells', so one cell can be taken out of it."""
    return mixed(bits_of(values), column)


def _repeated_rows(problem: Problem) -> tuple[Ints, Hashes]:
    """The rows that have a twin, and their hashes. Most tables run out of such rows within a column or two."""
    rows, hashes = np.arange(len(problem.y)), np.zeros(len(problem.y), dtype=np.uint64)
    for number, values in enumerate(_columns(problem)):
        hashes += _hash(values[rows], number)
        if (number & (number + 1)) == 0:  # after 1, 2, 4, ... columns, as sorting costs more than hashing
            rows, hashes = _with_twins(rows, hashes)
            if not len(rows):
                break
    return _with_twins(rows, hashes)


def _with_twins(rows: Ints, hashes: Hashes) -> tuple[Ints, Hashes]:
    ordered = np.sort(hashes)
    twinned, same = np.zeros(len(rows), dtype=bool), ordered[1:] == ordered[:-1]
    if same.any():
        twinned[np.argsort(hashes)] = np.append(same, False) | np.append(False, same)
    return rows[twinned], hashes[twinned]


def _expected_twins(problem: Problem, rows: Ints, examined: Ints) -> Floats:
    """Zeros and gaps are not counted as a coincidence: a customer who did nothing has them in every column."""
    expected = np.full(len(rows), float(len(problem.y)))
    for values in _columns(problem):
        ordered, cells = np.sort(values[examined]), values[rows]
        equal = np.searchsorted(ordered, cells, "right") - np.searchsorted(ordered, cells, "left")
        expected *= np.where((cells == 0) | np.isnan(cells), 1.0, np.maximum(equal - 1, 1) / len(ordered))
    return expected


def _has_near_twin(problem: Problem, rows: Ints, examined: Ints) -> Mask:
    both = np.concatenate([rows, examined])
    whole = np.zeros(len(both), dtype=np.uint64)
    for number, values in enumerate(_columns(problem)):
        whole += _hash(values[both], number)
    whole, first, place = np.unique(whole, return_index=True, return_inverse=True)
    near = np.zeros(len(whole), dtype=bool)
    for number, values in enumerate(_columns(problem)):
        near[_with_twins(np.arange(len(whole)), whole - _hash(values[both[first]], number))[0]] = True
    return near[place[: len(rows)]]
