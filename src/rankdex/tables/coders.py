"""One column's way into the matrix: a number with its gaps filled, or a factor as indicators."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rankdex.core.errors import InputError, suggestion
from rankdex.core.problem import Floats, Ints
from rankdex.tables.levels import level_key
from rankdex.tables.limits import MOST_LEVELS
from rankdex.tables.table import Column
from rankdex.tables.wording import counted, listed

GAP = ""  # no real level is empty
_COMMON_FROM = 5  # rows; in a small table, a tenth of the rows is enough


@dataclass(frozen=True)
class Sample:
    """The rows that a coder learns from."""

    rows: int
    y: Floats | None = None
    weights: Floats | None = None

    @cached_property
    def frequencies(self) -> Floats:
        return np.ones(self.rows) if self.weights is None else self.weights

    @cached_property
    def ranks(self) -> Floats:
        """Weight below each response less weight above: whole numbers, so that sums tie exactly in any row order."""
        if self.y is None:
            return np.zeros(self.rows)
        position = np.unique(self.y, return_inverse=True)[1]
        mass = np.bincount(position, self.frequencies)
        return (2 * np.cumsum(mass) - mass - mass.sum())[position]


@dataclass(frozen=True)
class Number:
    column: str
    kind: str  # "number", or "date" for days since 1970
    fill: float  # the median

    @property
    def names(self) -> list[str]:
        return [self.column]

    def encode(self, column: Column, out: Floats) -> None:
        values = usable(self.column, column).values
        gaps = np.isnan(values)
        if column.kind != self.kind and not gaps.all():
            found = [column.label(value) for value in np.unique(values[~gaps])[-3:]]
            raise InputError(f"Column {self.column!r} must hold {self.kind}s, but has {listed(found)}.")
        out[:, 0] = values
        out[gaps, 0] = self.fill


@dataclass(frozen=True)
class Factor:
    column: str
    kind: str  # "text"
    reference: list[str]  # the levels with no indicator; the others are measured from the first of these
    indicators: dict[str, list[str]]  # label -> the levels that set it

    @property
    def names(self) -> list[str]:
        return [f"{self.column}[{label}]" for label in self.indicators]

    def encode(self, column: Column, out: Floats) -> None:
        column = column.as_text()
        slots = {level_key(level): slot for slot, levels in enumerate(self.indicators.values()) for level in levels}
        slots |= {level_key(level): -1 for level in self.reference}
        slot = column.recoded([slots.get(level_key(level), np.nan) for level in column.levels], slots.get(GAP, -1))
        if np.isnan(slot).any():
            unknown = [column.label(code) for code in np.unique(column.values[np.isnan(slot)])]
            known = sorted(filter(None, [*self.reference, *(x for levels in self.indicators.values() for x in levels)]))
            raise InputError(
                f"Column {self.column!r} has {listed(unknown)}, which the model has not seen. "
                f"It knows {listed(known, 12)}.{suggestion(unknown[0], known)}"
            )
        rows = np.flatnonzero(slot >= 0)
        out[rows, slot[rows].astype(np.int64)] = 1.0

    def without(self, labels: list[str]) -> "Factor":
        """The factor with these indicators' levels counted as the reference."""
        return replace(
            self,
            reference=self.reference + [level for label in labels for level in self.indicators[label]],
            indicators={label: levels for label, levels in self.indicators.items() if label not in labels},
        )


Coder = Number | Factor


def usable(name: str, column: Column) -> Column:
    if column.doubt:
        raise InputError(f"Column {name!r} {column.doubt}")
    if (infinite := np.isinf(column.values)).any():
        raise InputError(
            f"Column {name!r} is infinite in {counted(int(infinite.sum()), 'row')}. Correct the values, "
            "or read them as gaps with --set read.missing=inf,-inf."
        )
    return column


def fit_coder(name: str, column: Column, sample: Sample) -> Coder:
    if usable(name, column).kind == "text":
        return _fit_factor(name, column, sample)
    return Number(name, column.kind, _median(column.values, sample.weights))


def _median(values: Floats, weights: Floats | None) -> float:
    present = ~np.isnan(values)
    if not present.any():
        return 0.0
    values = values[present]
    if weights is None:
        middle = len(values) // 2
        values.partition(middle)
        lower, upper = values[middle] if len(values) % 2 else values[:middle].max(), values[middle]
    else:
        order = np.argsort(values)
        mass = np.cumsum(weights[present][order])
        lower, upper = values[order[np.searchsorted(mass, mass[-1] / 2 * np.array([1 - 1e-12, 1 + 1e-12]))]]
    return float(lower / 2 + upper / 2)


def _fit_factor(name: str, column: Column, sample: Sample) -> Factor:
    levels = [*column.levels, GAP]
    gap = len(column.levels)
    codes = column.recoded(np.arange(gap), gap).astype(np.int64)
    counts = np.bincount(codes, sample.frequencies, gap + 1)
    enough = np.clip(counts.sum() // 10, 2, _COMMON_FROM)
    common = counts >= enough
    if common.sum() > MOST_LEVELS:
        common = counts > np.sort(counts)[-MOST_LEVELS - 1]
    rare = [levels[code] for code in np.flatnonzero((counts > 0) & ~common) if code != gap]
    if not common.any():
        return Factor(name, "text", rare, {})

    named = np.flatnonzero(common[:gap]) if common[:gap].any() else np.array([gap])
    first = _reference(named[counts[named] == counts[named].max()], codes, sample)
    reference = [levels[first]]
    indicators = {levels[code]: [levels[code]] for code in np.flatnonzero(common[:gap]) if code != first}
    if common[gap] and gap != first:
        indicators[_unused("(missing)", levels)] = [GAP]
    if indicators and np.count_nonzero(~common[codes] & (codes != gap)) == 1 and counts[levels.index(rare[0])] < 2:
        reference += rare  # an indicator of one row would only fit that row
    elif rare:
        indicators[rare[0] if len(rare) == 1 else _unused("(other)", levels)] = rare
    return Factor(name, "text", reference, indicators)


def _reference(commonest: Ints, codes: Ints, sample: Sample) -> int:
    """Among equally frequent levels, the one whose responses are the most ordinary.

    That is unchanged by renaming the levels, and by any rising or falling transform of the response.
    """
    if len(commonest) == 1:
        return int(commonest[0])
    offset = np.abs(np.bincount(codes, sample.frequencies * sample.ranks))
    spread = np.bincount(codes, sample.frequencies * np.abs(sample.ranks))
    return int(min(commonest, key=lambda code: (offset[code], spread[code])))


def _unused(label: str, levels: list[str]) -> str:
    while label in levels:
        label = f"({label})"
    return label
