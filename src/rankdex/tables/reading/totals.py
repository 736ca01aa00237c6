"""Rows that are the sum or the mean of other rows.

A row is judged by the log odds that its agreement with the others is no chance. Each column that agrees to its last
digit adds the digits that agree, and each that does not, such as a column of rates, halves the odds. A row with a mark,
such as the only blank or unrepeated label in its column, starts with better odds.
"""

import warnings
from itertools import product

import numpy as np

from rankdex.core.errors import InputError
from rankdex.core.problem import Floats, Ints, Mask

_END_ROWS = 10  # enough for a total and a full description: count, mean, deviation, extremes and quartiles
_ODDS_AT_AN_END = np.log(500)  # few rows are tried there
_ODDS_ANYWHERE = np.log(10_000)  # after allowing for every row and run that was tried
_RAREST_MARK = 0.05  # so that the figures must always give odds of 25 themselves
_COMMONEST_MARK = 0.45  # of the rows; a mark that half of them have sets none apart
_SHORTEST_LONE_RUN = 5  # on a menu, 40 pieces really are 4 + 6 + 10 + 20
_ROWS_WITH_SUBTOTALS = 100_000  # the search among more would take seconds
_SEARCHED_COLUMNS = 3
_SAMPLED_ROWS = 1000


class _Chance:
    """How readily each column's figures would agree with a sum or a mean by chance. Columns run along axis 0."""

    def __init__(self, values: Floats) -> None:
        ends = min(_END_ROWS, values.shape[1] // 4)
        sample = values[:, ends : values.shape[1] - ends][:, :_SAMPLED_ROWS]
        self.spread, self.median = np.nanstd(sample, axis=1)[:, None], np.nanmedian(sample, axis=1)[:, None]
        # The least difference between two values, to five digits: finer ones may be single precision's errors.
        gaps = np.diff(np.sort(values[:, :_SAMPLED_ROWS]), axis=1)
        self.step = np.min(gaps, axis=1, where=gaps > 1e-5 * self.spread, initial=np.inf)[:, None]

    def of_sum(self, cells: Floats, digit: Floats, sums: Floats, terms: Floats | int) -> Floats:
        """The odds for each cell, or 0 if it does not agree. Each term may have been rounded, by half a digit."""
        error = np.abs(cells - sums)
        agrees = (error <= np.maximum(np.minimum(digit, 1) * np.sqrt(terms + 1), digit) / 2) & (terms > 1)
        return np.where(agrees, np.clip(np.abs(cells) / np.maximum(self.step, 2 * error), 1, 1e12), 0)

    def of_summary(self, cells: Floats, digit: Floats, sums: Floats, terms: Floats, marked: Mask | np.bool_) -> Floats:
        """The log odds for each row, with a sum or a mean in each column."""
        as_sum, is_mean = self.of_sum(cells, digit, sums, terms), _equal(cells, digit, sums / terms) & (terms > 1)
        # The centre point of an experiment is the mean of its settings, though not of its response.
        is_mean &= marked | (is_mean | (as_sum > 0) | np.isnan(cells)).all(axis=0)
        as_mean = np.where(cells == self.median, 1, np.fmax(np.sqrt(2 * np.pi) * self.spread / digit, 1))
        return _combined(cells, np.maximum(as_sum, is_mean * as_mean))


def find_totals(values: Floats, marks: Mask, lines: Ints) -> Mask:
    """`values` has a row for each numeric column.

    `marks` has one for a label like "Total", one for having few cells, and one for each column of labels.
    """
    values = np.where(np.isinf(values), np.nan, values)
    filled = np.flatnonzero(~np.isnan(values).all(axis=0))
    left, found = filled, np.zeros(len(lines), dtype=bool)
    if len(left) <= 3:
        return found
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # about empty and constant columns
        chance = _Chance(values[:, left])
        while len(left) > 3 and len(more := _next_totals(values[:, left], marks[:, left], chance)):
            found[left[more]], left = True, np.delete(left, more)
        cells, sums = values[:, found], np.nansum(values[:, left], axis=1)[:, None]
        odds = _combined(cells, chance.of_sum(cells, _last_digit(cells), sums / 2, len(left)))
    if np.sum(odds > _ODDS_AT_AN_END) == 1:  # two halves would be the subtotals of two groups of shares
        raise InputError(
            f"The total on line {lines[found][odds.argmax()]:,} is half the sum of the other rows, so some of them are "
            "subtotals. Name their lines in read.skip, or set read.totals=keep."
        )
    return found


def _next_totals(values: Floats, marks: Mask, chance: _Chance) -> Ints:
    """What the first search to succeed finds, downwards or upwards. The others are better made without those rows."""
    marks = marks & (marks.mean(axis=1, keepdims=True) < _COMMONEST_MARK)
    for search, way in product((_last_rows, _marked_subtotals, _subtotals), (1, -1)):
        if (found := search(values[:, ::way], marks[:, ::way], chance)[::way]).any():
            return np.flatnonzero(found)
    return np.arange(0)


def _last_digit(values: Floats) -> Floats:
    """The place of each value's last digit, but for the noughts of one that was rounded to three digits or more."""
    digit, size = np.maximum(1e-12 * np.abs(values), 1e-12), np.abs(values)
    for decimals in range(10, -10, -1):
        is_round = np.abs(values - np.round(values, decimals)) <= 1e-13 * size
        digit[is_round & (10.0**-decimals <= np.maximum(size / 100, 1))] = 10.0**-decimals
    return digit


def _equal(cells: Floats, digit: Floats, statistic: Floats) -> Mask:
    return np.abs(cells - statistic) <= digit / 2 + 1e-12 * np.abs(cells)


def _combined(cells: Floats, odds: Floats) -> Floats:
    return np.where(np.isnan(cells), 0, np.log(0.5 + 0.5 * odds)).sum(axis=0)


def _last_rows(values: Floats, marks: Mask, chance: _Chance) -> Mask:
    """A total or a mean of all the rows above, and the rows of other statistics that stand with it."""
    rows, most = values.shape[1], min(_END_ROWS, values.shape[1] // 2)
    start = np.log(np.max(marks[:, -most:] / np.maximum(marks.mean(axis=1), _RAREST_MARK)[:, None], axis=0, initial=1))
    sums, terms = np.nansum(values[:, :-most], axis=1)[:, None], np.sum(~np.isnan(values[:, :-most]), axis=1)[:, None]
    largest, digits = np.nanmax(values[:, :-most], axis=1)[:, None], _last_digit(values[:, -most:])
    for count in range(most, 0, -1):
        cells, digit, own = values[:, -count:], digits[:, -count:], marks[:, -count:]
        blank, marked = np.isnan(cells), own.any(axis=0)
        whole = chance.of_summary(cells, digit, sums, terms, marked)
        half = _combined(cells, chance.of_sum(cells, digit, sums / 2, terms))  # of rows and their subtotals
        is_count = ((cells == terms) | blank).all(axis=0) & (np.sum(~blank, axis=0) > 1)  # one may be a row number
        sure = (np.maximum(whole, half) + start[-count:] > _ODDS_AT_AN_END) | is_count & (terms.max() > _END_ROWS)
        # A total of more rows than are shown, or a weighted mean, cannot be checked. It must not be a firm's name.
        credible = (cells > largest) | (np.abs(cells - sums / terms) <= np.maximum(chance.spread, 2 * digit) / 4)
        sure |= own[0] & (own[1:].any(axis=0) | (2 * credible.sum(axis=0) > np.sum(~blank, axis=0)))
        shared = own[2:][own[2:, sure].any(axis=1)]
        if sure.any() and (sure | (shared.any(axis=0) if len(shared) else _describe(cells, digit, values))).all():
            return np.arange(rows) >= rows - count
        sums, terms = sums + np.nan_to_num(cells[:, :1]), terms + ~blank[:, :1]
    return np.zeros(rows, dtype=bool)


def _describe(cells: Floats, digit: Floats, values: Floats) -> Mask:
    """Which of these last rows are a usual statistic of the rows above, and not just like one of them."""
    body = values[:, : -cells.shape[1]]
    size, spread = np.sum(~np.isnan(body), axis=1), np.nanstd(body, axis=1, ddof=1)
    usual = [*np.nanquantile(body, [0, 0.25, 0.5, 0.75, 1], axis=1), np.nanmean(body, axis=1), size]
    usual += [spread, spread / np.sqrt(size), np.nanstd(body, axis=1)]
    agree = [(_equal(cells, digit, each[:, None]) | np.isnan(cells)).all(axis=0) for each in usual]
    return np.any(agree, axis=0) & ~np.array([(row == body.T).all(axis=1).any() for row in cells.T])


def _marked_subtotals(values: Floats, marks: Mask, chance: _Chance) -> Mask:
    """Marked rows that together add up to the other rows, or that mostly sum up the rows since the last mark."""
    for mark in marks[marks.sum(axis=1) > 1]:
        cells, body = values[:, mark], np.where(mark, np.nan, values)
        sums, terms = (np.nancumsum(each, axis=1) for each in (body, ~np.isnan(body)))
        total = np.where(np.isnan(cells).all(axis=1), np.nan, np.nansum(cells, axis=1))[:, None]
        if _combined(total, chance.of_sum(total, _last_digit(total), sums[:, -1:], terms[:, -1:]))[0] > _ODDS_ANYWHERE:
            return mark
        sums, terms = (np.diff(each[:, mark], axis=1, prepend=0) for each in (sums, terms))
        odds = chance.of_summary(cells, _last_digit(cells), sums, terms, np.False_)
        if np.median(odds) > np.log(_END_ROWS) and odds.sum() > _ODDS_ANYWHERE:
            return np.isin(np.arange(len(mark)), np.flatnonzero(mark)[odds > 0])
    return np.zeros(values.shape[1], dtype=bool)


def _subtotals(values: Floats, marks: Mask, chance: _Chance) -> Mask:
    """Rows that are the sum of a run of rows above them: each beyond doubt, or together tiling most of the table."""
    rows = values.shape[1]
    if rows > _ROWS_WITH_SUBTOTALS:
        return np.zeros(rows, dtype=bool)
    plain = np.pad(np.nan_to_num(values), ((0, 0), (1, 0)))
    sums, terms = plain.cumsum(axis=1), (np.abs(plain) > chance.step / 2).cumsum(axis=1)
    odds, starts = np.zeros(rows), np.zeros(rows, dtype=np.int64)
    for column in np.argsort(-np.nan_to_num(chance.spread / chance.step)[:, 0])[:_SEARCHED_COLUMNS]:
        # The run that one of the finest columns suggests for each row is put to all of them.
        order, wanted = np.argsort(sums[column], kind="stable"), sums[column, :-1] - plain[column, 1:]
        ordered = sums[column, order]
        start = order[np.searchsorted((ordered[1:] + ordered[:-1]) / 2, wanted - 1e-9 * np.abs(wanted))]
        at = np.flatnonzero(start < np.arange(rows) - 1)
        slack = np.minimum(_last_digit(values[column, at]), 1) * np.sqrt(at - start[at])
        at = at[np.abs(sums[column, start[at]] - wanted[at]) <= slack]
        cells, (run_sums, run_terms) = values[:, at], (each[:, at] - each[:, start[at]] for each in (sums, terms))
        own = _combined(cells, chance.of_sum(cells, np.minimum(_last_digit(cells), 1), run_sums, run_terms))
        better = at[own > odds[at]]
        odds[better], starts[better] = own[own > odds[at]], start[better]
    length, likely = np.arange(rows) - starts, odds > np.log(rows)
    tiles = likely & ((starts == 0) | likely[starts - 1])
    tiles &= tiles.sum() > 1 and length[tiles].sum() > rows / 2
    return tiles | (length >= _SHORTEST_LONE_RUN) & (odds > _ODDS_ANYWHERE + np.log(rows * np.sqrt(length + 1)))
