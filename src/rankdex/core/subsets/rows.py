"""Kernels on the rows of one work array. They take row numbers, because views are slow in an inner loop."""

from rankdex.core.compiled import kernel
from rankdex.core.problem import Floats

# Sums may be reordered into vector lanes; infinities keep their meaning. No kernel allocates or counts references.
VECTORISED = {"fastmath": {"reassoc", "contract", "nsz"}, "_nrt": False}
ROW_OVERHEAD = 64  # what a pass over a row costs beyond its length, in operations


@kernel(**VECTORISED)
def dot(work: Floats, first: int, second: int) -> float:
    total = 0.0
    for k in range(work.shape[1]):
        total += work[first, k] * work[second, k]
    return total


@kernel(**VECTORISED)
def subtract(work: Floats, target: int, factor: float, other: int) -> None:
    for k in range(work.shape[1]):
        work[target, k] -= factor * work[other, k]


@kernel(**VECTORISED)
def difference(work: Floats, target: int, source: int, factor: float, other: int) -> float:
    """Write source − factor·other to another row, and return its squared length."""
    total = 0.0
    for k in range(work.shape[1]):
        value = work[source, k] - factor * work[other, k]
        work[target, k] = value
        total += value * value
    return total
