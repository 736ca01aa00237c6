"""One column's way into the matrix: a number with its gaps filled, or a factor as indicators."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rankdex.core.errors import InputError, suggestion
from rankdex.core.problem import Floats, Mask
from rankdex.core.wording import counted, listed
from rankdex.tables.levels import GAP_WORDS, level_key
from rankdex.tables.limits import MOST_LEVELS
from rankdex.tables.table import Column, look_up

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

    def oddness(self, rows: Mask) -> tuple[float, float]:
        """How far these rows' responses lie from the middle: a tie-break that ignores names and units."""
        ranks = (self.frequencies * self.ranks)[rows]
        return abs(float(ranks.sum())), float(np.abs(ranks).sum())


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
        if column.kind != self.kind:
            found = [column.label(value) for value in np.unique(values[~gaps])[-20:]]
            if wrong := [word for word in found[::-1] if word not in GAP_WORDS]:
                raise InputError(f"Column {self.column!r} must hold {self.kind}s, but has {listed(wrong[:3])}.")
            gaps[:] = True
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
        slots = dict.fromkeys(self.reference, -1)
        slots |= {level: slot for slot, levels in enumerate(self.indicators.values()) for level in levels}
        # New rows in which the levels happen all to be numbers have lost their spelling, such as the 0 of "07".
        by_key = {_as_number(level): slot for level, slot in slots.items()} if column.kind == "number" else {}
        by_key |= {level_key(level): slot for level, slot in slots.items()}
        column = column.as_text()
        by_level = [by_key.get(level_key(level), np.nan) for level in column.levels]
        slot = look_up(by_level, column.values, slots.get(GAP, -1))
        if np.isnan(slot).any():
            unknown = [column.label(code) for code in np.unique(column.values[np.isnan(slot)])]
            known = sorted(filter(None, slots))
            raise InputError(
                f"Column {self.column!r} has the unknown level {listed(unknown)}. "
                f"The model knows {listed(known, 12)}.{suggestion(unknown[0], known[:1000])}"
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
            f"Column {name!r} holds infinity in {counted(int(infinite.sum()), 'row')}. Correct the infinite values, "
            "or read them as gaps with --set read.missing=inf,-inf."
        )
    return column


def fit_coder(name: str, column: Column, sample: Sample) -> Coder:
    if usable(name, column).kind == "text":
        return _fit_factor(name, column, sample)
    return Number(name, column.kind, _median(column.values, sample.weights))


def _median(values: Floats, weights: Floats | None) -> float:
    present = ~np.isnan(values)
    values = values.copy() if present.all() else values[present]
    if not len(values):
        return 0.0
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
    codes = np.nan_to_num(column.values, nan=gap).astype(np.int64)
    counts = np.bincount(codes, sample.frequencies, gap + 1).astype(np.float64)
    common = _common(counts)
    named = np.flatnonzero(common[:gap]) if common[:gap].any() else np.flatnonzero(common)
    if not len(named):
        return Factor(name, "text", [], {})

    commonest = named[counts[named] == counts[named].max()]
    first = min(commonest, key=lambda code: sample.oddness(codes == code)) if len(commonest) > 1 else commonest[0]
    reference = [levels[first]]
    indicators = {levels[code]: [levels[code]] for code in named if code != first}
    if common[gap] and gap != first:
        indicators[_unused("(missing)", levels)] = [GAP]
    rare = np.flatnonzero((counts[:gap] > 0) & ~common[:gap])
    pooled = [levels[code] for code in rare]
    if indicators and counts[rare].sum() <= 1:
        reference += pooled  # an indicator of one row would only fit that row
    elif pooled:
        indicators[pooled[0] if len(pooled) == 1 else _unused("(other)", levels)] = pooled
    return Factor(name, "text", reference, indicators)


def _common(counts: Floats) -> Mask:
    """The levels that get their own indicator; none, if the column names rows rather than kinds of row."""
    total = counts.sum()
    # Failing the usual threshold, many small levels will do, as in a designed experiment.
    for enough, share in ((np.clip(total // 10, 2, _COMMON_FROM), 0.2), (3, 0.5)):
        common = counts >= enough
        if common.sum() > MOST_LEVELS:
            common = counts > np.sort(counts)[-MOST_LEVELS - 1]
        if counts[common].sum() >= share * total:
            return common
    return np.zeros(len(counts), dtype=bool)


def _as_number(level: str) -> str:
    try:
        return repr(float(level.replace(",", "."))).removesuffix(".0")
    except ValueError:
        return level


def _unused(label: str, levels: list[str]) -> str:
    while label in levels:
        label = f"({label})"
    return label
