"""The rows that can be used, with all that is known of them apart from the predictors."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, TypeVar

import numpy as np

from rankdex.core.errors import InputError
from rankdex.core.index.codes import far_codes
from rankdex.core.problem import Floats, Ints, Mask, Problem
from rankdex.core.wording import counted, joined
from rankdex.tables.account import Ledger
from rankdex.tables.observations import Observations
from rankdex.tables.role_columns import Outcome, read_amounts, read_censoring, read_response, read_times, read_units
from rankdex.tables.roles import Roles
from rankdex.tables.table import Table

Array = TypeVar("Array", Floats, Ints)

FEWEST_ROWS = 8
_NAMES_AN_EVENT = re.compile("event|death|dead|died|fail|relapse|recur|churn|default|arrest", re.IGNORECASE)
_NAMES_CENSORING = re.compile("censored|alive", re.IGNORECASE)
_HIGHEST_FLOOR = 1.0  # "none" is recorded as 0, or as 0.01 or 1 so that it has a logarithm


@dataclass(frozen=True)
class Rows:
    """The arrays run over all the table's rows."""

    roles: Roles
    used: Mask
    outcome: Outcome
    weights: Floats | None = None
    counts: Floats | None = None
    censored: Floats | None = None
    exposure: Floats | None = None
    times: Floats | None = None

    @classmethod
    def of(cls, table: Table, roles: Roles, order: tuple[str, ...], ledger: Ledger) -> Self:
        outcome = read_response(roles.response, table.columns[roles.response], order)
        ledger.column_notes[roles.response] = list(outcome.notes)
        rows = cls(roles, np.ones(table.rows, dtype=bool), outcome)
        rows = rows.without(np.isnan(outcome.values), f"with no {roles.response!r}", ledger)
        amounts: dict[str | None, Floats] = {}
        for name in filter(None, (roles.weights, roles.counts, roles.exposure)):
            amounts[name] = read_amounts(name, table.columns[name], roles.described[name])
            rows = rows.without(~(amounts[name] > 0), f"where {name!r} is 0 or missing", ledger)
        weights, counts, exposure = map(amounts.get, (roles.weights, roles.counts, roles.exposure))
        rows = replace(rows, weights=weights, counts=counts, exposure=exposure)
        if roles.marker is not None:
            censored = read_censoring(roles.marker, table.columns[roles.marker], roles.marks_events)
            rows = replace(rows.without(np.isnan(censored), f"with no {roles.marker!r}", ledger), censored=censored)
        if roles.time is not None:
            times = read_times(roles.time, table.columns[roles.time])
            rows = replace(rows.without(np.isnan(times), f"with no {roles.time!r}", ledger), times=times)
        return rows

    def without(self, unusable: Mask, which: str, ledger: Ledger) -> Self:
        if count := int((self.used & unusable).sum()):
            ledger.notes.append(f"Left out {counted(count, 'row')} {which}.")
        return replace(self, used=self.used & ~unusable)

    def pick(self, values: Array) -> Array:
        """The values of the rows in use, with no copy if that is all of them."""
        return values if self.used.all() else values[self.used]

    def marked(self, positions: Ints | Mask) -> Mask:
        """Some of the rows in use, as a mask over the table's."""
        mask = np.zeros(len(self.used), dtype=bool)
        mask[np.flatnonzero(self.used)[positions]] = True
        return mask

    @cached_property
    def seen(self) -> Observations:
        return Observations(self.pick(self.outcome.values), self._in_use(self.counts))

    def check(self, ledger: Ledger) -> None:
        y, counts, response = self.seen.y, self.seen.counts, self.roles.response
        total = len(y) if counts is None else counts.sum()
        if total < FEWEST_ROWS or len(y) < FEWEST_ROWS / 2:
            message = f"Too few rows: {len(y)} can be used, and at least {FEWEST_ROWS} are needed."
            if len(y) >= FEWEST_ROWS:
                message = (
                    f"Too few rows: --counts says how many times a row counts, and these add up to {total:.3g}. "
                    "For sampling weights, use --weights."
                )
            raise InputError(" ".join([message, *ledger.notes]))
        if np.ptp(y) == 0:
            raise InputError(
                f"The response {response!r} is constant: it has one value in every row, so nothing can drive it."
            )
        if self.exposure is not None and (self.outcome.kind not in ("number", "binary") or y.min() < 0):
            raise InputError(f"With --exposure, the response {response!r} must be a count: a number, 0 or more.")
        if self.exposure is not None and self.censored is not None:
            raise InputError("Give --exposure for a count, or --censored or --event for a time, but not both.")

    def refuse_codes(self, table: Table) -> None:
        """A code such as -200 for "not measured" would pass for the most extreme response, and choose the columns."""
        if self.outcome.labels:
            return
        y = self.seen.y if self.censored is None else self.seen.y[self.censored[self.used] == 0]
        codes = [value for value in far_codes(y).tolist() if _may_be_a_code(value, y)]
        if codes:
            name, others = self.roles.response, y[~np.isin(y, codes)]
            label = table.columns[name].label
            ends = " to ".join(label(float(f"{end:.6g}")) for end in (others.min(), others.max()))
            raise InputError(
                f"The response {name!r} is {joined(list(map(label, codes)), 'or')} in "
                f"{counted(len(y) - len(others), 'row')}, far from all its other values ({ends}). "
                "If that is a code for a gap, leave those rows out with --set "
                f"read.missing={','.join(map(label, codes))}. If it is real, use --set columns.far_responses=keep."
            )

    def problem(self, table: Table, ledger: Ledger) -> Problem:
        """A problem that has no columns yet."""
        unit, censored, bounds = self.roles.unit, self._censored(ledger), self._in_use(self.outcome.bounds)
        marked = censored is not None
        if bounds is not None:  # ">4" is what the censoring marks say, and all the methods take those
            above = np.isposinf(bounds[:, 1])
            bounds = np.where(above[:, None], self.seen.y[:, None], bounds)
            bounds = bounds if (bounds[:, 0] < bounds[:, 1]).any() else None
            if above.any():
                censored = above if censored is None else censored | above
            if censored is not None and censored.all():
                raise InputError(
                    f"The response {self.roles.response!r} is only known to lie above a limit, in every row."
                )
        return Problem(
            np.empty((len(self.seen.y), 0)),
            self.seen.y,
            np.arange(0),
            np.zeros(0, dtype=bool),
            weights=self._weights(),
            censored=censored,
            limited=censored is not None and not marked,
            bounds=bounds,
            exposure=self._in_use(self.exposure),
            sampled=self.weights is not None,
            units=None if unit is None else read_units(unit, table.columns[unit].rows(self.used)),
            times=self._in_use(self.times),
        )

    def _in_use(self, values: Floats | None) -> Floats | None:
        return None if values is None else self.pick(values)

    def _weights(self) -> Floats | None:
        counts, weights = self.seen.counts, self._in_use(self.weights)
        if weights is None:
            return counts
        relative = weights / weights.max()
        combined = relative if counts is None else relative * counts
        effective = combined.sum() ** 2 / (combined @ relative)  # Kish's
        if effective < FEWEST_ROWS / 2:
            raise InputError(
                f"Too few rows: the weights {self.roles.weights!r} are so uneven that they leave {effective:.2g}."
            )
        return combined * (effective / combined.sum())

    def _censored(self, ledger: Ledger) -> Mask | None:
        """Survival tables code their status both ways, and the wrong way round gives a plausible but wrong answer."""
        if (censored := self._in_use(self.censored)) is None:
            return None
        if self.roles.marks_events:
            advice = f"If 1 or yes in {self.roles.marker!r} means censored, use --censored instead."
        else:
            advice = f"If 1 or yes in {self.roles.marker!r} means that the event was seen, use --event instead."
        if censored.all():
            raise InputError(f"Every row is censored. {advice}")
        settled = _NAMES_AN_EVENT if self.roles.marks_events else _NAMES_CENSORING
        if censored.mean() > 0.5 and not settled.search(self.roles.marker or ""):
            ledger.notes.append(f"Most rows are censored. {advice}")
        return censored.astype(bool)


def _may_be_a_code(far: float, y: Floats) -> bool:
    """Someone typed it, in some rows but not most, and it is not just the least that can be recorded."""
    typed = np.isclose(far, round(far, 2), rtol=1e-7, atol=0)  # -999.9 may have passed through single precision
    return bool(typed and 1 < (y == far).sum() < len(y) / 2 and not (0 <= far <= _HIGHEST_FLOOR and far == y.min()))
