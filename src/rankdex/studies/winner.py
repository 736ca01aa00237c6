"""Which of several methods has the least error over a study's settings, and by how much."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

CLEAR = 3  # a difference counts when it is this many Monte Carlo errors
_EXACT = 1e-12  # an error below this is rounding


def winner(
    measure: str, means: Mapping[str, ArrayLike], errors: Mapping[str, ArrayLike] | None = None
) -> tuple[str, str]:
    """A finding, from each method's mean error in each setting and, if given, the Monte Carlo errors of the means.

    Settings differ in scale, so methods are ranked by the geometric mean over them.
    """
    names = list(means)
    table = np.maximum([np.asarray(means[name]) for name in names], _EXACT)
    typical = np.exp(np.log(table).mean(axis=1))
    first, second = np.argsort(typical, kind="stable")[:2]
    ratio, settings = typical[second] / typical[first], table.shape[1]
    clear = None
    if errors:
        noise = np.hypot(errors[names[first]], errors[names[second]])
        clear = int(np.sum(table[second] - table[first] > CLEAR * noise))
    wins = np.bincount(table.argmin(axis=0), minlength=len(names))
    others = ", ".join(f"{name} in {wins[i]}" for i, name in enumerate(names) if wins[i] and i != first)
    margin = f"{ratio:,.{int(ratio < 10)}f} times that" if ratio >= 2 else f"{ratio - 1:.0%} more"
    return (
        f"{names[first]} has the least {measure}{', but not clearly' if clear == 0 else ''}.",
        f"It averages {typical[first]:.2g} (the geometric mean over the settings); the next best, {names[second]}, has "
        f"{typical[second]:.2g}, or {margin}. {names[first]} is best in {wins[first]} of {settings} "
        f"{'setting' if settings == 1 else 'settings'}{f' ({others})' if others else ''}"
        + (f", and clearly ahead of {names[second]} in {clear}." if clear else "."),
    )
