"""What a column, a curve and a pair must earn in marginal likelihood. See `evidence.Costs`."""

import math

import numpy as np

from rankdex.core.index.evidence import COLUMN, CURVE, PAIR, Offer
from rankdex.core.index.selection import Selection
from rankdex.core.problem import Floats, Ints, Mask

# For a column, a curve and a pair. Lower ones gain under 1% on real tables, and let a curve or a pair into more than
# 5% of the fits where lines are true.
EACH = np.array([1.5, 0.6, 0.0])
FIRST = np.array([1.5, 2.1, 3.2])
ROUGHER = 0.6  # for each band but the smoothest
SHORT_TABLE = 100  # observations
LONE_LEVEL = 1.5  # for a level with a prior of its own, besides the choice of it
OTHER_READING = 2.0  # of a number's gaps, its whole values as levels, or a date's cycle: each is one more try
FAMILIES = {"number": CURVE, "pair": PAIR}  # by a block's kind


def each_cost(count: float) -> Floats:
    """As in BIC, a column costs more in a longer table, where ever slighter ones would pass."""
    return EACH + np.array([np.log(max(count / SHORT_TABLE, 1.0)), 0.0, 0.0])


def own_cost(kind: str, band: int, levels: int = 1) -> float:
    if kind == "levels":
        return math.log(levels) + LONE_LEVEL if band else 0.0
    return ROUGHER * (band > 0) if kind in ("number", "pair") else OTHER_READING


def offer_of(selection: Selection, groups: Ints, forced: Mask) -> Offer:
    """`forced` is by group."""
    items: dict[object, int] = {}
    families = []

    def item(key: object, family: int) -> int:
        if key not in items:
            items[key] = len(items)
            families.append(family)
        return items[key]

    of_lines = groups[selection.lines[selection.starts[: selection.line_parts]]]
    needs = np.full((len(selection.sizes), 3), -1)
    needs[: len(of_lines), 0] = np.arange(len(of_lines))
    extra, unshrunk = np.zeros(len(needs)), np.zeros(len(needs), dtype=bool)
    unshrunk[: len(of_lines)] = forced[of_lines]
    items.update(zip(of_lines.tolist(), range(len(of_lines)), strict=True))
    families += np.where(forced[of_lines], -1, COLUMN).tolist()
    paid = int(groups[selection.absorbed.feature.axis.column]) if selection.absorbed else -1
    for part, block in enumerate(selection.blocks, len(of_lines)):
        for place, column in enumerate(block.columns):
            group = int(groups[column])
            needs[part, place] = item(group, -1 if forced[group] or group == paid else COLUMN)
        if (family := FAMILIES.get(block.kind, COLUMN)) != COLUMN:
            needs[part, 2] = item((block.columns, block.kind), family)
        extra[part] = own_cost(block.kind, block.band, block.features[0].axis.cells)
        unshrunk[part] = block.kind == "levels" and forced[group]
    bounds = np.append(selection.starts, len(selection.weights))
    return Offer(bounds, needs, extra, unshrunk, np.array(families, dtype=np.int64))
