"""Values so far from all the others that they are codes, such as 99999 for "unknown", and not quantities."""

import numpy as np

from rankdex.core.compiled import kernel
from rankdex.core.problem import Floats

MOST_CODES = 3  # at each end, as in 997, 998 and 999
REPEATED = 1.5  # ranges of the other values; -99 lies so far below adults' ages, and a dose that doubles does not
LONE = 10.0  # the same for a value that occurs once; a long tail seldom leaps so far
CROWDED = 0.4  # the others must reach their end by steps under this share of their range, unlike 1, 10, 100


@kernel
def ordinary_range(ordered: Floats) -> tuple[float, float]:
    """The least and the greatest of these sorted values that are not codes. Zero is never one."""
    last = len(ordered) - 1
    ends, repeated, found = np.empty((2, MOST_CODES + 2)), np.ones((2, MOST_CODES + 2)), np.zeros(2, dtype=np.int64)
    for side in range(2):
        for i in range(last + 1):
            value = ordered[last - i if side else i]
            if found[side] and value == ends[side, found[side] - 1]:
                repeated[side, found[side] - 1] += 1
            elif found[side] == MOST_CODES + 2:
                break
            else:
                ends[side, found[side]] = value
                found[side] += 1
    low, high, most = ordered[0], ordered[last], 0
    for below in range(found[0] - 1):
        for above in range(found[1] - 1):
            span = ends[1, above] - ends[0, below]
            far = span > 0 and below + above > most
            for side, count in ((0, below), (1, above)):
                if far and count:
                    gap = abs(ends[side, count - 1] - ends[side, count])
                    usual = abs(ends[side, count] - ends[side, count + 1]) < CROWDED * span
                    for code in range(count):
                        usual &= repeated[side, code] > 1
                        far &= ends[side, code] != 0
                    far &= gap > (REPEATED if usual else LONE) * span
            if far:
                low, high, most = ends[0, below], ends[1, above], below + above
    return low, high


def far_codes(values: Floats) -> Floats:
    """The distinct codes among some values, which may have gaps."""
    ordered = np.sort(values[~np.isnan(values)])
    if not len(ordered):
        return ordered
    low, high = ordinary_range(ordered)
    return np.unique(ordered[(ordered < low) | (ordered > high)])
