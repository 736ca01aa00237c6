"""Rows that are the sum or the mean of other rows, whatever their label.

A row is judged by the log odds that its agreement with the others is no chance. Each column that agrees to its last
digit adds the digits that agree, and each that does not, such as a column of rates, halves the odds.
"""

import warnings

import numpy as np

from rankdex.core.errors import InputError
from rankdex.core.problem import Floats, Ints, Mask

_END_ROWS = 8  # enough for a total, a mean, a median, the extremes, a deviation and a count
_ODDS_AT_AN_END = 500  # few rows are tried there
_ODDS_ANYWHERE = 10_000  # after allowing for every row and run that was tried
_SHORTEST_LONE_RUN = 5  # on a menu, 40 pieces really are 4 + 6 + 10 + 20
_ROWS_WITH_SUBTOTALS = 100_000  # the search among more would take seconds
_SEARCHED_COLUMNS = 3


def find_totals(values: Floats, lines: Ints) -> Mask:
    """`values` has a row for each numeric column of the table, with NaN where there is no number."""
    left = np.flatnonzero(~np.isnan(values).all(axis=0))
    found, grand = ~np.isnan(values).all(axis=0), None
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # about empty and constant columns
        steps = np.array([_step(column[np.isfinite(column)][:1000]) for column in values])[:, None]
        while len(left) > 3:
            rows = values[:, left]
            (below, halved), (above, halved_above) = _summary_rows(rows, steps), _summary_rows(rows[:, ::-1], steps)
            if halved or halved_above:
                grand = left[-halved] if halved else left[halved_above - 1]
            kept = left[above : len(left) - below] if below or above else left[~_subtotals(rows, steps)]
            if len(kept) == len(left):
                break
            left = kept
        if (
            grand is not None
            and _agreement(values[:, [grand]], np.nansum(values[:, left], axis=1)[:, None], steps, len(left)) <= 0
        ):
            raise InputError(
                f"The total on line {lines[grand]:,} is half the sum of the other rows, so some of them are subtotals. "
                "Name their lines in read.skip, or set read.totals=keep."
            )
    found[left] = False
    return found


def _step(values: Floats) -> float:
    """The least difference between two values, to five digits: finer ones may be single precision's errors."""
    digits = 4 - int(np.floor(np.log10(np.std(values) or 1))) if len(values) else 0
    return float(np.diff(np.unique(np.round(values, digits))).min(initial=np.inf))


def _last_digit(values: Floats) -> Floats:
    """The place of each value's last decimal."""
    places = 10.0 ** -np.arange(11)
    return np.select([np.abs(values - np.round(values, d)) <= 1e-13 * np.abs(values) for d in range(11)], places, 1e-10)


def _agreement(cells: Floats, sums: Floats, steps: Floats, terms: Floats | int) -> Floats:
    """The log odds for each row. The terms of a sum may have been rounded, each by half a digit."""
    error = np.abs(cells - sums)
    agrees = (error <= _last_digit(cells) * np.sqrt(terms + 1) / 2 + 1e-12 * np.abs(cells)) & (terms > 1)
    chance = np.maximum(np.maximum(steps, 2 * error) / np.abs(cells), 1e-12)
    return np.where(np.isnan(cells), 0, np.log(0.5 + 0.5 * np.where(agrees, np.fmax(1 / chance, 1), 0))).sum(axis=0)


def _summary_rows(values: Floats, steps: Floats) -> tuple[int, int]:
    """How many last rows sum up the rest, and which from the end is a total of rows and their subtotals, or 0."""
    for count in range(min(_END_ROWS, values.shape[1] - 3), 0, -1):
        body, cells = values[:, :-count], values[:, -count:]
        total, terms = np.nansum(body, axis=1)[:, None], np.count_nonzero(np.nan_to_num(body), axis=1)[:, None]
        size, digit = np.sum(~np.isnan(body), axis=1)[:, None], _last_digit(cells)

        def equal(statistic: Floats, cells: Floats = cells, digit: Floats = digit) -> Mask:
            return ~(np.abs(cells - statistic.reshape(-1, 1)) > digit / 2 + 1e-12 * np.abs(cells)).any(axis=0)

        whole, half = _agreement(cells, total, steps, terms), _agreement(cells, total / 2, steps, terms)
        spread = np.nanstd(body[:, :1000], axis=1)[:, None] + 0 * cells
        mean = np.where(equal(total / size), np.nansum(np.log(np.maximum(spread / digit / 2, 1)), axis=0), 0)
        several = np.sum(~np.isnan(cells), axis=0) > 1  # one column of row numbers ends in the count too
        counts = np.where(equal(size) & several, np.nansum(np.log(size + 0 * cells), axis=0), 0)
        odds = np.max([whole, half, mean, counts], axis=0)
        if odds.max() > np.log(_ODDS_AT_AN_END):
            others = [statistic(body, axis=1) for statistic in (np.nanmedian, np.nanmin, np.nanmax, np.nanstd)]
            others += [np.nanstd(body, axis=1, ddof=1), total / size, size]
            if np.any([odds > np.log(_ODDS_AT_AN_END), *map(equal, others)], axis=0).all():
                return count, count - int(half.argmax()) if half.max() == odds.max() > whole.max() else 0
    return 0, 0


def _subtotals(values: Floats, steps: Floats) -> Mask:
    """Rows that are the sum of a run of rows next to them: each beyond doubt, or together tiling most of the table."""
    rows = values.shape[1]
    found = np.zeros(rows, dtype=bool)
    finest = np.argsort(-np.nan_to_num(np.nanstd(values, axis=1) / steps[:, 0]))[:_SEARCHED_COLUMNS]
    for direction in (1, -1) if rows <= _ROWS_WITH_SUBTOTALS else ():
        cells = values[:, ::direction]
        plain = np.pad(np.nan_to_num(cells, posinf=0, neginf=0), ((0, 0), (1, 0)))
        sums, terms = plain.cumsum(axis=1), (np.abs(plain) > steps / 2).cumsum(axis=1)
        odds, starts = np.zeros(rows), np.zeros(rows, dtype=np.int64)
        for column in finest:  # the run that this column suggests for each row is put to all of them
            order, wanted = np.argsort(sums[column], kind="stable"), sums[column, :-1] - plain[column, 1:]
            ordered = sums[column, order]
            start = order[np.searchsorted((ordered[1:] + ordered[:-1]) / 2, wanted - 1e-9 * np.abs(wanted))]
            at = np.flatnonzero(start < np.arange(rows) - 1)
            at = at[
                np.abs(sums[column, start[at]] - wanted[at]) <= _last_digit(cells[column, at]) * np.sqrt(at - start[at])
            ]
            own = _agreement(cells[:, at], sums[:, at] - sums[:, start[at]], steps, terms[:, at] - terms[:, start[at]])
            better = at[own > odds[at]]
            odds[better], starts[better] = own[own > odds[at]], start[better]
        length = np.arange(rows) - starts
        likely = odds > np.log(rows)
        tiles = likely & ((starts == 0) | likely[starts - 1])
        tiles &= tiles.sum() > 1 and length[tiles].sum() > rows / 2
        alone = (length >= _SHORTEST_LONE_RUN) & (odds > np.log(_ODDS_ANYWHERE * rows * np.sqrt(length + 1)))
        found |= (tiles | alone)[::direction]
        if found.any():  # the other direction would take a total's own subtotals for more of the same
            break
    return found
