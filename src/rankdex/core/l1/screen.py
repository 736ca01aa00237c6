"""On a wide table the homotopy sees only a working set of columns. This picks the set, and checks the others.

A knot is optimal if no column's product with its dual vector, residual / λ, exceeds 1. That vector turns slowly, so
along a run of knots it is nearly a blend of the one before the run and the one at its end. One pass over x, and the
length of what the blend leaves, then clear most columns at every knot; the rest are checked one by one.
"""

import numpy as np

from rankdex.core.l1.homotopy import NOISE, SAME_KNOT
from rankdex.core.moments import Moments
from rankdex.core.problem import Floats, Ints, Mask

KNOTS_BETWEEN_CHECKS = 40  # both grow with the columns in use, as resuming then costs more
SPARE_COLUMNS = 200


class Screen:
    def __init__(self, moments: Moments, forced: Mask) -> None:
        self._moments, self._forced, self._held = moments, forced, forced
        self._slack = 10 * NOISE * np.sqrt(moments.z_variance) + np.finfo(float).tiny
        first_penalty = np.abs(moments.cross).max() + self._slack
        self._dual, self._products = moments.z / first_penalty, np.abs(moments.cross) / first_penalty

    def working_set(self, coef: Floats) -> Ints:
        """The columns in use, those that were missed, and those that are nearest to entering."""
        held = self._held | (coef != 0)
        size = min(len(held), SPARE_COLUMNS + int(held.sum()) * 3 // 2)
        return np.sort(np.argpartition(np.where(held, -np.inf, -self._products), size - 1)[:size])

    def good_knots(self, working: Ints, coefs: Floats, penalties: Floats) -> int:
        """How many of these knots, from the first, are optimal for the columns outside the working set too."""
        moments, used = self._moments, coefs.any(axis=0)
        residuals = moments.z[:, None] - moments.columns(working[used]) @ coefs[:, used].T
        duals = residuals / (penalties * (1 + SAME_KNOT) + self._slack)
        doubtful = self._doubtful(duals, duals[:, max(np.count_nonzero(penalties) - 1, 0)])
        doubtful[working] = False
        if 4 * doubtful.sum() < len(doubtful):
            products = moments.columns(doubtful).T @ (duals * moments.shares[:, None])
        else:
            products = moments.correlate(duals)[doubtful]

        beyond = np.abs(products) > 1
        if not beyond.any():
            self._held = self._forced
            return len(penalties)
        good = int(beyond.any(axis=0).argmax())
        self._held = (self._forced if good else self._held).copy()  # with no progress the set must grow
        self._held[doubtful] |= beyond[:, good]
        self._anchor_at(duals[:, good])
        return good

    def _doubtful(self, duals: Floats, end: Floats) -> Mask:
        anchors, before = np.column_stack([self._dual, end]), self._products
        self._anchor_at(end)
        blends = np.linalg.lstsq(anchors, duals, rcond=1e-6)[0]
        left = np.sqrt(self._moments.shares @ (duals - anchors @ blends) ** 2)
        safe = ((1 - left) / (np.abs(blends).sum(axis=0) + 1e-9)).min()
        return np.maximum(before, self._products) >= safe

    def _anchor_at(self, dual: Floats) -> None:
        self._dual, self._products = dual, np.abs(self._moments.correlate(dual))
