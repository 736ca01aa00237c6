"""Hashes of cells, for finding equal rows."""

import numpy as np
from numpy.typing import NDArray

from rankdex.core.problem import Floats

Hashes = NDArray[np.uint64]


def bits_of(values: Floats) -> Hashes:
    return np.where(np.isnan(values), np.nan, values + 0.0).view(np.uint64)  # one NaN, and one zero


def mixed(bits: Hashes, salt: int) -> Hashes:
    """SplitMix64's finaliser. It overwrites `bits`."""
    bits += np.uint64((salt + 1) * 0x9E3779B97F4A7C15 % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits ^= bits >> np.uint64(shift)
        bits *= np.uint64(factor)
    return bits ^ (bits >> np.uint64(31))
