"""Pairing the rows of two versions of a table."""

import numpy as np

from rankdex.core.errors import InputError
from rankdex.core.hashing import Hashes, bits_of, mixed
from rankdex.core.problem import Floats, Ints
from rankdex.tables.table import Column, Table, look_up

_BANDS = 32


def comparable(first: Column, second: Column) -> tuple[Floats, Floats]:
    """Both columns as numbers that are equal exactly where the cells are."""
    if first.kind == second.kind != "text" and first.bounds is None and second.bounds is None:
        return first.values, second.values
    codes: dict[str, int] = {}
    was, now = (
        look_up([codes.setdefault(_cell_key(level), len(codes)) for level in text.levels], text.values)
        for text in (first.as_text(), second.as_text())
    )
    return was, now


def _cell_key(level: str) -> str:
    """In a column that turned into text, "1.50" is still the 1.5 that it was."""
    return level.rstrip("0").rstrip(".") if "." in level and level.lstrip("-").replace(".", "", 1).isdigit() else level


def match_by_id(first: Column, second: Column, name: str) -> tuple[Ints, Ints]:
    was, now = comparable(first, second)
    for keys, column, which in ((was, first, "first"), (now, second, "second")):
        _, rows, counts = np.unique(keys, return_index=True, return_counts=True)
        if np.isnan(keys).any() or counts.max() > 1:
            fault = (
                "has gaps"
                if np.isnan(keys).any()
                else f"repeats {column.label(column.values[rows[counts.argmax()]])!r}"
            )
            raise InputError(f"Column {name!r} cannot identify rows: in the {which} version it {fault}.")
    return np.intersect1d(was, now, assume_unique=True, return_indices=True)[1:]


def match_by_content(old: Table, new: Table, shared: list[str]) -> tuple[Ints, Ints]:
    """Pair equal rows, then rows that are alike, by hashes of bands of columns and never by comparing all pairs."""
    bands = min(len(shared), _BANDS)
    if not bands:
        return np.arange(0), np.arange(0)
    was, now = np.zeros((bands, old.rows), np.uint64), np.zeros((bands, new.rows), np.uint64)
    for position, name in enumerate(sorted(shared)):
        for hashes, values in zip((was, now), comparable(old.columns[name], new.columns[name]), strict=True):
            hashes[position % bands] += _hash(values, position)
    needed = max(1, (bands + 1) // 2 if bands == len(shared) else bands // 4)  # bands that must agree

    free_old, free_new = np.arange(old.rows), np.arange(new.rows)
    before, after = [], []

    def pair(keys_old: Hashes, keys_new: Hashes, unique: bool = False, agreeing: int = 0) -> None:
        nonlocal free_old, free_new
        i, j = _equal_keys(keys_old[free_old], keys_new[free_new], unique)
        if agreeing:
            alike = sum(a[free_old[i]] == b[free_new[j]] for a, b in zip(was, now, strict=True)) >= agreeing
            i, j = i[alike], j[alike]
        before.append(free_old[i])
        after.append(free_new[j])
        free_old, free_new = np.delete(free_old, i), np.delete(free_new, j)

    whole_old, whole_new = was.sum(axis=0), now.sum(axis=0)
    pair(whole_old, whole_new)
    # Bands whose contents moved most are tried first as the place of the change.
    sampled = free_new[:: len(free_new) // 1000 + 1]
    moved = sorted(range(bands), key=lambda band: np.isin(now[band, sampled], was[band, free_old]).sum())
    for band in moved if bands > 1 else ():
        pair(whole_old - was[band], whole_new - now[band])
    for band in reversed(moved):
        pair(was[band], now[band], unique=True, agreeing=needed)
    pair(np.arange(old.rows, dtype=np.uint64), np.arange(new.rows, dtype=np.uint64), agreeing=needed)
    return np.concatenate(before), np.concatenate(after)


def _hash(values: Floats, salt: int) -> Hashes:
    rounded = (bits_of(values) + np.uint64(1 << 13)) >> np.uint64(14)  # formats differ in the last digit or two
    return mixed(rounded, salt)


def _equal_keys(first: Hashes, second: Hashes, unique: bool) -> tuple[Ints, Ints]:
    """Positions of equal keys, the k-th repeat of a key going with the k-th; if `unique`, only keys that occur once."""
    order_first, order_second = np.argsort(first, kind="stable"), np.argsort(second, kind="stable")
    first, second = first[order_first], second[order_second]
    start, stop = np.searchsorted(second, first), np.searchsorted(second, first, "right")
    own_start = np.searchsorted(first, first)
    partner = start + np.arange(len(first)) - own_start
    found = partner < stop
    if unique:
        found &= (stop - start == 1) & (np.searchsorted(first, first, "right") - own_start == 1)
    return order_first[found], order_second[partner[found]]
