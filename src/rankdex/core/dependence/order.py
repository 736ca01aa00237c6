"""Finding the order in which residuals are serially dependent: a column that tells the time, or else the file's."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rankdex.core.dependence.columns import Column, codes_of, differ, neighbours_correlation, surveyed
from rankdex.core.dependence.pilot import Evidence, Pilot
from rankdex.core.dependence.record import Dependence
from rankdex.core.dependence.units import MOSTLY, NEARLY_ALL, SMOOTH, Grouping
from rankdex.core.problem import Floats, Ints, Mask, Problem
from rankdex.core.scores import rank_scores

LEAST_GAIN = 12.0  # of deviance; independent rows pass it in about 1 table of 1,000
# In a long table even a trifling dependence is significant. It matters if it can make an error a fifth larger.
LARGEST_SHARE = 0.7
FEWEST_TIMES = 10  # for a time that many rows share; fewer are better fitted as a column
RANKED = 0.9  # a rank correlation of the response with the row number that suggests sorting by a close relative of it
FEWEST_STEPS = 30
UNDOING = -0.15  # successive steps of noise correlate at −0.5, and those of a random walk at 0
MOST_TESTED = 3
MOST_KEYS = 500  # from each end of a wide table, where its labels and sort keys stand
YEARS = (1500, 2200)


@dataclass(frozen=True)
class Order:
    column: Column | None  # None for the file's order
    times: Floats
    series: Column | None  # the column that tells several series apart, if no unit was known
    evidence: Evidence


def series_of(times: Floats, candidates: Sequence[Grouping]) -> Grouping | None:
    """The column with the fewest labels that has one row for each label and time, if the times alone repeat."""
    for grouping in sorted(candidates, key=lambda each: each.count):
        here = times[grouping.rows]
        if _one_row_each(None, here):
            break
        is_label = grouping.column.labels is not None or grouping.column.identifier or grouping.position is None
        fills = grouping.count * len(np.unique(here)) <= 4 * len(here)  # else any fine column would do
        if (is_label or fills) and not grouping.column.tells_time and _one_row_each(grouping.codes, here):
            return grouping if fills or grouping.column.identifier else None
    return None


def find_time(
    pilot: Pilot, columns: Sequence[Column], units: Ints | None, candidates: Sequence[Grouping]
) -> Order | None:
    found = []
    for column in sorted((each for each in columns if each.tells_time), key=lambda each: not each.date)[:MOST_TESTED]:
        gaps = np.isnan(column.values)
        if gaps.mean() > 1 - NEARLY_ALL or _follows_response(pilot.problem, column):
            continue
        times = np.where(gaps, np.nanmedian(column.values), column.values)
        series = series_of(times, candidates) if units is None else None
        labels = units if series is None else codes_of(series.column.values)
        rows = surveyed(pilot.problem)
        on_calendar = column.date or YEARS[0] <= times.min() <= times.max() <= YEARS[1]
        # A day of the month, or a duration, repeats within a series and is no order.
        if _one_row_each(None if labels is None else labels[rows], times[rows]) or (
            on_calendar and len(np.unique(times[rows])) >= FEWEST_TIMES
        ):
            evidence = pilot.evidence(labels, times, [] if series is None else series.synonyms)
            found.append(Order(column, times, None if series is None else series.column, evidence))
    return max(filter(_matters, found), key=lambda order: order.evidence.gain, default=None)


def find_file_order(pilot: Pilot, columns: Sequence[Column], units: Ints | None) -> Order | None:
    """Only the order that no sorting explains counts, so a sorted table gives the answer of a shuffled one."""
    problem = pilot.problem
    times = np.arange(len(problem.y), dtype=np.float64)
    keys = _sort_keys(problem, list(columns))
    if keys is None:
        if not (_wanders(problem) or _walks(problem)):
            return None
        keys = []
    runs = np.zeros(len(times), dtype=np.int64)
    for key in keys:
        runs[1:] += np.cumsum(_changes(key.values))
    series = keys[-1] if units is None and keys and keys[-1].labels is not None and runs[-1] > 1 else None
    if units is None and len(times) < FEWEST_TIMES * len(np.unique(runs)):
        return None
    if series is not None and len(np.unique(series.values)) != len(np.unique(runs)):
        return None  # cells of a design, each filled in turn
    tested = units if units is not None else codes_of(runs.astype(np.float64)) if keys else None
    labels = units if series is None else codes_of(series.values)
    order = Order(None, times if labels is None else _places_within(labels), series, pilot.evidence(tested, times))
    return order if _matters(order) and _misleads(problem, order.evidence.parts, labels) else None


def _matters(order: Order) -> bool:
    parts = order.evidence.parts
    in_time = parts.serial > 0 or (parts.period > 0 and order.column is not None)
    return in_time and order.evidence.gain >= LEAST_GAIN and parts.effective_share <= LARGEST_SHARE


def _misleads(problem: Problem, parts: Dependence, labels: Ints | None) -> bool:
    """Many tables list their rows in batches, which leaves a mild likeness between neighbours and is no time series.

    So the file's order counts if the residuals wander from row to row, or inflate the evidence for a drifting column.
    """
    share, decay = parts.serial / (parts.serial + parts.white), np.exp(-1 / parts.memory)
    rows = surveyed(problem)[:5_000]
    rows = rows if labels is None else rows[np.argsort(labels[rows], kind="stable")]
    walks = parts.serial * (1 - decay**2) >= parts.white / 4 and np.mean(np.diff(problem.y[rows]) != 0) >= MOSTLY
    if walks and share * decay >= SMOOTH:
        return True
    numbers = problem.x[rows] if problem.levels is None else problem.x[rows][:, problem.levels == 0]
    drifting = numbers[:, (np.diff(numbers, axis=0) != 0).mean(axis=0) >= MOSTLY]
    drift = max(map(neighbours_correlation, drifting.T), default=0.0)
    both = decay * drift * (drift >= SMOOTH)
    return bool(1 + 2 * share * both / (1 - both) >= 1 / LARGEST_SHARE)  # Bartlett's formula, for two AR(1) series


def _one_row_each(labels: Ints | None, times: Floats) -> bool:
    cells = times if labels is None else labels * len(times) + codes_of(times)
    return len(np.unique(cells)) >= NEARLY_ALL * len(times)


def _follows_response(problem: Problem, column: Column) -> bool:
    """A survival time's twin, or a date of death, orders the rows by their response."""
    rows = surveyed(problem)
    return is_sorted(np.diff(problem.y[rows][np.argsort(column.values[rows])]), NEARLY_ALL) and not column.date


def is_sorted(steps: Floats, share: float = 1.0) -> bool:
    rises, falls = (steps > 0).sum(), (steps < 0).sum()
    return bool(max(rises, falls) >= max(share * (rises + falls), 1))


def _sort_keys(problem: Problem, columns: list[Column]) -> list[Column] | None:
    """The columns that the file is sorted by, outermost first. None if they, or the response, leave no other order."""
    rows = surveyed(problem)
    candidates = [(column, column.values[rows]) for column in columns[:MOST_KEYS] + columns[MOST_KEYS:][-MOST_KEYS:]]
    if any(column.tells_time and is_sorted(np.diff(values)) for column, values in candidates):
        return []
    if abs(np.corrcoef(rank_scores(problem.y[rows]), rows)[0, 1]) >= RANKED:
        return None
    keys: list[Column] = []
    same = np.ones(len(rows) - 1, dtype=bool)  # a row has the keys of the row before
    while same.mean() >= 0.5:
        if is_sorted(np.diff(problem.y[rows])[same], MOSTLY):
            return None
        sorted_by = [(column, values) for column, values in candidates if _is_key(column, values, same)]
        if not sorted_by or any(column.tells_time for column, _ in sorted_by):
            return keys
        key, values = min(sorted_by, key=lambda each: np.count_nonzero(_changes(each[1]) & same))
        keys.append(key)
        same &= ~_changes(values)
    return None


def _is_key(column: Column, values: Floats, same: Mask) -> bool:
    steps = np.diff(values)[same]
    if is_sorted(steps):
        return True
    changes = np.count_nonzero(_changes(values) & same)
    if not 0 < changes < len(steps) / 2 or (column.labels is None and not column.identifier):
        return False
    runs = np.concatenate([[0], np.cumsum(~same)])  # labels need only be together, as their codes are in no order
    return len(np.unique(runs * len(values) + np.unique(values, return_inverse=True)[1])) == runs[-1] + 1 + changes


def _changes(values: Floats) -> Mask:
    return differ(values[1:], values[:-1])


def _wanders(problem: Problem) -> bool:
    """Whether a column strays from its trend for rows on end, as it does in time and does not in a sorted table."""
    rows = surveyed(problem)[:2_000]
    x = problem.x[rows, :100]
    for steps in np.diff([problem.y[rows], *x.T]):
        if is_sorted(steps) and 1 - MOSTLY < np.mean(steps != 0) < 1:
            return False  # what only rises in time seldom repeats a value
    x = x[:, ~np.isnan(x).any(axis=0) & ((np.diff(x, axis=0) != 0).mean(axis=0) >= NEARLY_ALL)]
    turns = np.diff(np.sign(np.diff(x, axis=0)), axis=0) != 0  # a function of the sorting column seldom turns
    ranks = [rank_scores(values) for values in x.T[turns.mean(axis=0) > 1 - MOSTLY]]
    if len(x) < FEWEST_STEPS or not ranks:
        return False
    places = np.linspace(-1, 1, len(x)), 2 * rank_scores(problem.y[rows])
    trends = np.hstack([np.polynomial.legendre.legvander(place, 4) for place in places])
    strays = np.array(ranks) - (trends @ np.linalg.lstsq(trends, np.transpose(ranks))[0]).T
    return any(neighbours_correlation(each) >= SMOOTH for each in strays)


def _walks(problem: Problem) -> bool:
    """Whether the response and a column each take steps of their own, as series do that only ever rise.

    In a sorted table, a column's steps either undo each other, being noise, or follow the response's.
    """
    rows = surveyed(problem)[:2_000]
    steps = np.nan_to_num(np.diff([problem.y[rows], *problem.x[rows, :100].T]))
    walking = [
        np.mean(line != 0) >= NEARLY_ALL and neighbours_correlation(rank_scores(line)) > UNDOING for line in steps
    ]
    if len(rows) < FEWEST_STEPS or not walking[0]:
        return False
    sizes = [rank_scores(np.abs(line)) for line in steps[walking]]
    return any(sizes[0] @ other < SMOOTH * (sizes[0] @ sizes[0]) for other in sizes[1:])


def _places_within(labels: Ints) -> Floats:
    order, sizes = np.argsort(labels, kind="stable"), np.bincount(labels)
    places = np.empty(len(labels))
    places[order] = np.arange(len(labels)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return places
