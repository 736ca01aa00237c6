"""The point on a path that the data choose: the least extended BIC of least squares on the columns in use."""

from math import log

import numpy as np

from rankdex.core.l1.path import Path

PERFECT_FIT = 1e-12  # a share of the variance below which a residual is rounding error


def size_cap(count: float, free: int, forced: int = 0) -> int:
    """The most columns worth considering. Near n columns any response fits, and the BIC means nothing."""
    room = max(count - forced, 3.0)
    return forced + int(room / 2 if room > free + 1 else min(room / 2, room / log(room)))


def best_knot(path: Path, count: float, free: int, forced: int = 0) -> int:
    """Minimise n·log RSS + k·log n + 2·log(free choose k) (Chen and Chen 2008), where k counts unforced columns."""
    sizes = path.sizes
    added = np.maximum(sizes - sizes[0], 0)
    # The count of subsets falls again past half of the columns, which must not reward a larger model.
    steps = np.arange(1, min(free // 2, added.max()) + 1)
    log_subsets = np.concatenate([[0.0], np.cumsum(np.log((free - steps + 1) / steps))])
    rss = np.maximum(path.refit_rss, PERFECT_FIT * path.rss[0] + np.finfo(float).tiny)
    values = count * np.log(rss) + added * log(max(count, 3.0)) + 2 * log_subsets[np.minimum(added, len(steps))]
    values[sizes > size_cap(count, free, forced)] = np.inf
    # A support may recur; its later knot is the less shrunken.
    return int(np.flatnonzero(values <= values.min() + 1e-9 * count)[-1])
