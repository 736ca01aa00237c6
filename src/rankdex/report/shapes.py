"""A curve's shape, as the few stretches that a person would name. Each rule is relative to the curve's whole range."""

from collections.abc import Callable
from itertools import combinations, pairwise
from typing import Literal

import numpy as np

from rankdex.core.problem import Floats

Trend = Literal["rises", "falls", "flat"]
Pace = Literal["steady", "quick", "slow"]
Stretch = tuple[int, int, Trend, Pace]  # its first and last points on the curve

TURN = 0.2  # a move back by less than this share of the range is a wiggle, which one would not point to on the plot
# The share of a curve's variance that a straight line, and then two, must leave for one more bend to be named. The
# second is higher, since any smooth bend can be cut in two without saying anything new.
UNEXPLAINED = (0.05, 0.1, 1.0)
SLOW = 0.5  # half the steepest slope is the least difference in pace that shows on a small plot
FLAT = 0.12  # beside a slope eight times as steep, a stretch looks level
MOSTLY_DONE = 0.4  # unless it is so long that it holds more than this share of the whole rise


def stretches(x: Floats, y: Floats, shares: Floats, is_clear: Callable[[int, int], bool]) -> list[Stretch]:
    """`shares` of the rows lie at the rising values `x`. `is_clear` says if the move between two points beats noise."""
    if len(x) < 2 or np.ptp(y) == 0:
        return [(0, len(x) - 1, "flat", "steady")]
    ends = _turning_points(y, is_clear)
    if len(ends) > 2:
        return [(a, b, "rises" if y[b] > y[a] else "falls", "steady") for a, b in pairwise(ends)]
    rising = np.argmax(y) > np.argmin(y)
    ends, slopes = _bends((x - x[0]) / np.ptp(x), y if rising else -y, shares)
    found: list[Stretch] = []
    for (start, end), pace in zip(pairwise(ends), slopes / max(slopes.max(), 1e-300), strict=True):
        rise = (y[end] - y[start]) / np.ptp(y) * (1 if rising else -1)
        flat = rise <= 0 or (pace < FLAT and rise < MOSTLY_DONE)
        trend: Trend = "flat" if flat else "rises" if rising else "falls"
        label: tuple[Trend, Pace] = (trend, "steady" if flat else "slow" if pace < SLOW else "quick")
        found.append((found.pop()[0] if found and found[-1][2:] == label else start, end, *label))
    return found if len(found) > 1 else [(*found[0][:3], "steady")]


def _turning_points(y: Floats, is_clear: Callable[[int, int], bool]) -> list[int]:
    """Both ends, and the peaks and troughs that remain when the smallest moves are taken out one by one."""
    moves = np.flatnonzero(np.diff(y))
    ways = np.sign(np.diff(y))[moves]
    points = [0, *moves[1:][ways[1:] != ways[:-1]].tolist(), len(y) - 1]
    while len(points) > 2:
        sizes = np.abs(np.diff(y[points])) / np.ptp(y)
        by_size = np.argsort(sizes, kind="stable").tolist()
        weak = next((i for i in by_size if sizes[i] < TURN or not is_clear(points[i], points[i + 1])), None)
        if weak is None:
            break
        if weak in (0, len(sizes) - 1):
            del points[0 if weak == 0 else -1]
        else:
            del points[weak : weak + 2]
    return [0, *points[1:-1], len(y) - 1]


def _bends(x: Floats, y: Floats, shares: Floats) -> tuple[list[int], Floats]:
    """The ends and slopes of the fewest joined straight pieces, three at most, that follow the curve."""
    shares = (shares / shares.sum() + np.gradient(x) / np.gradient(x).sum()) / 2  # the eye goes by length, too
    hinges = np.maximum(x[:, None] - x[:-1], 0)
    hinges, y = hinges - shares @ hinges, y - shares @ y
    gram, cross, variance = hinges.T @ (shares[:, None] * hinges), hinges.T @ (shares * y), shares @ y**2
    for count in range(min(len(UNEXPLAINED), len(x) - 1)):
        starts = np.array([(0, *knots) for knots in combinations(range(1, len(x) - 1), count)])
        weights = (np.linalg.pinv(gram[starts[:, :, None], starts[:, None]]) @ cross[starts][..., None])[..., 0]
        explained = (weights * cross[starts]).sum(axis=1)
        best = int(np.argmax(explained))
        if explained[best] >= (1 - UNEXPLAINED[count]) * variance:
            break
    return [*starts[best].tolist(), len(x) - 1], np.cumsum(weights[best])
