"""How the answer moved between two recorded runs."""

import math
from typing import Any

from rankdex.settings import flatten
from rankdex.store.history import RunEntry


def compare_answers(old: RunEntry, new: RunEntry) -> dict[str, Any]:
    """Columns that entered or left, weights that moved, and whatever besides the data could be the cause."""
    weights = _pairs(old.direction, new.direction, absent=0.0)
    others = _pairs(flatten(old.settings) | old.software, flatten(new.settings) | new.software, absent=None)
    return {
        "entered": [name for name in new.selected if name not in old.selected],
        "left": [name for name in old.selected if name not in new.selected],
        "weights": {term: pair for term, pair in weights.items() if not math.isclose(*pair.values(), rel_tol=1e-6)},
        "other_changes": {key: pair for key, pair in others.items() if pair["old"] != pair["new"]},
    }


def _pairs(old: dict[str, Any], new: dict[str, Any], absent: Any) -> dict[str, dict[str, Any]]:
    return {key: {"old": old.get(key, absent), "new": new.get(key, absent)} for key in old | new}
