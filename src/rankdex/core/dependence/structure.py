"""The unit and the order of a table's rows: those that the user gave, and those that the residuals show."""

from collections.abc import Iterable, Sequence

import numpy as np

from rankdex.core.dependence.columns import Column, codes_of
from rankdex.core.dependence.order import find_file_order, find_time, series_of
from rankdex.core.dependence.pilot import Pilot
from rankdex.core.dependence.record import Structure
from rankdex.core.dependence.units import find_unit, groupings
from rankdex.core.problem import Floats, Ints, Problem

FEWEST_ROWS = 20  # fewer cannot show dependence


def find_structure(
    problem: Problem,
    columns: Sequence[Column],
    aside: Iterable[Column] = (),
    unit: str | None = None,
    order: str | None = None,
) -> tuple[Structure, Ints | None, Floats | None]:
    """What was found, and the units and times to fit with. Those that `problem` has are kept, as `unit` and `order`.

    `columns` are those of x, and `aside` the table's others for the same rows.
    """
    units, times = problem.units, problem.times
    found = Structure(unit=unit, unit_given=units is not None, order=order, order_given=times is not None)
    if len(problem.y) >= FEWEST_ROWS and (units is None or times is None):
        aside, pilot = list(aside), Pilot(problem)
        candidates = groupings(problem, columns, aside) if units is None else []
        clocks = [position for position, column in enumerate(columns) if column.tells_time]
        if (alike := find_unit(pilot, candidates, clocks)) is not None:
            kept = any(problem.keep[j] and column is alike.column for j, column in enumerate(columns))
            units = codes_of(alike.column.values)
            found = found.with_unit(alike.column.name, alike.set_aside and not kept, alike.evidence.parts.unit_share)
        series = None
        if times is None:
            # A serial number follows the file's order, and does not explain it.
            others = [*columns, *(each for each in aside if each.tells_time or not _is_serial_number(each))]
            ordered = find_time(pilot, others, units, candidates) or find_file_order(pilot, others, units)
            if ordered is not None:
                times, series = ordered.times, ordered.series
                found = found.with_order(None if ordered.column is None else ordered.column.name)
        elif units is None and (grouping := series_of(times, candidates)) is not None:
            series = grouping.column
        if series is not None:
            units, found = codes_of(series.values), found.with_unit(series.name, False, None)
    count = 0 if units is None else int(units.max()) + 1
    return found.model_copy(update={"unit_count": count}), units, times


def _is_serial_number(column: Column) -> bool:
    head = column.values[:10_000]
    return not np.nansum(head % 1) and len(np.unique(head)) > 0.9 * len(head)
