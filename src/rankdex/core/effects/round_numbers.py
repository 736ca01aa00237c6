"""Numbers that a reader can hold in mind."""

import math

import numpy as np

DAY_SECONDS = 86400
SECOND, MINUTE, HOUR, YEAR = 1 / DAY_SECONDS, 1 / 1440, 1 / 24, 365
ROUND_DAYS = (
    *(SECOND, 10 * SECOND, MINUTE, 10 * MINUTE, HOUR, 6 * HOUR),
    *(1, 2, 7, 14, 30, 60, 100, 200),
    *(YEAR * count for count in (1, 2, 5, 10, 20, 50)),
)
FLOAT_DIGITS = 17


def roundest(low: float, near: float, high: float) -> float:
    """The multiple of the largest round unit (..., 10, 5, 1, 0.5, ...) in a range that is closest to `near`."""
    if low < high:
        largest = math.ceil(math.log10(max(abs(low), abs(high))))
        for power in range(largest, largest - FLOAT_DIGITS, -1):
            for unit in (float(f"1e{power}"), float(f"5e{power - 1}")):
                first, last = math.ceil(low / unit), math.floor(high / unit)
                if first <= last:
                    return tidy(min(max(round(near / unit), first), last) * unit)
    return float(near)


def roundest_day(low: float, near: float, high: float) -> float:
    """The same for days since 1970: the start of a year, or else of a month, a day, an hour or a minute."""
    seconds = np.array([low, near, high]) * DAY_SECONDS
    for unit in ("Y", "M", "D", "h", "m"):
        periods = seconds.round().astype("datetime64[s]").astype(f"datetime64[{unit}]")
        starts = np.concatenate([periods, periods + 1]).astype("datetime64[s]").astype(float) / DAY_SECONDS
        if len(inside := starts[(low <= starts) & (starts <= high)]):
            return float(inside[np.abs(inside - near).argmin()])
    return float(near)


def round_step(size: float, days: bool) -> float:
    """The round step nearest to `size` by ratio."""
    steps = ROUND_DAYS if days else [float(f"{digit}e{math.floor(math.log10(size))}") for digit in (1, 2, 5, 10)]
    return float(steps[np.argmin(np.abs(np.log(steps) - math.log(size)))])


def tidy(value: float) -> float:
    """Without the error of binary arithmetic: 0.3 for 0.1 + 0.2."""
    return float(f"{value:.15g}")
