"""The exact lasso path: minimise ½·mean((z − X̃β)²) + λ‖β‖₁ for every λ, with no penalty on forced columns."""

from dataclasses import dataclass

import numpy as np

from rankdex.core.l1.homotopy import follow
from rankdex.core.l1.screen import KNOTS_BETWEEN_CHECKS, Screen
from rankdex.core.moments import Moments
from rankdex.core.problem import Floats, Ints, Mask


@dataclass(frozen=True)
class Path:
    """The solution at each knot, from the empty model on. Between knots it is linear in λ."""

    penalties: Floats  # (knots,) λ, falling
    rss: Floats  # (knots,) the mean squared residual
    refit_rss: Floats  # (knots,) the same for least squares on the columns in use at the knot
    columns: Ints  # the columns that are ever in use: forced ones, then the others as they first enter
    coefs: Floats  # (knots, len(columns)) for standardised columns
    width: int  # p

    @property
    def sizes(self) -> Ints:
        return np.count_nonzero(self.coefs, axis=1)

    def support(self, knot: int) -> Ints:
        return self.columns[self.coefs[knot] != 0]

    def coef(self, knot: int) -> Floats:
        coef = np.zeros(self.width)
        coef[self.columns] = self.coefs[knot]
        return coef

    def at_rss(self, rss: float) -> tuple[Floats, float]:
        """The solution whose mean squared residual is `rss` (or the nearer end of the path), and its λ."""
        knot = min(int(np.searchsorted(-self.rss, -rss * (1 + 1e-13))), len(self.rss) - 1)
        if knot == 0 or self.rss[knot] >= rss * (1 - 1e-13):
            return self.coef(knot), float(self.penalties[knot])
        high, low = self.penalties[knot - 1], self.penalties[knot]
        share = (rss - self.rss[knot]) / (self.rss[knot - 1] - self.rss[knot])  # RSS is linear in λ²
        penalty = float(np.sqrt(low * low + share * (high * high - low * low)))
        step = (penalty - low) / (high - low)
        return step * self.coef(knot - 1) + (1 - step) * self.coef(knot), penalty


def lasso_path(moments: Moments, keep: Mask | None = None, max_size: int | None = None, min_rss: float = -1.0) -> Path:
    """The path up to the first knot with `max_size` columns (forced ones count) or with RSS at most `min_rss`."""
    p = moments.x.shape[1]
    forced = np.zeros(p, dtype=bool) if keep is None else keep
    max_size = p + 1 if max_size is None else int(max_size)
    coef, penalty, ended = np.zeros(p), np.inf, False
    screen = Screen(moments, forced) if moments.wide else None
    pieces = []
    while not ended:
        working = screen.working_set(coef) if screen else np.arange(p)
        coefs, knots, ended = _advance(moments, working, forced, coef, penalty, max_size, min_rss)
        if screen and len(knots):
            good = screen.good_knots(working, coefs, knots[:, 0])
            coefs, knots, ended = coefs[:good], knots[:good], ended and good == len(knots)
        if len(knots):
            pieces.append((working, coefs, knots))
            coef, penalty = np.zeros(p), float(knots[-1, 0])
            coef[working] = coefs[-1]
    return _join(pieces, p)


def entry_order(moments: Moments, groups: Ints, keep: Mask | None = None, max_size: int | None = None) -> Ints:
    """All group labels: forced groups, then the others as they enter the path (followed to `max_size` columns), then
    the rest by their strongest correlation with the last residual."""
    path = lasso_path(moments, keep, max_size)
    left = moments.cross - moments.gram_columns(path.columns) @ path.coefs[-1]
    forced = np.flatnonzero(keep) if keep is not None else path.columns[:0]
    labels = groups[np.concatenate([forced, path.columns, np.argsort(-np.abs(left), kind="stable")])]
    return labels[np.sort(np.unique(labels, return_index=True)[1])]


def _advance(
    moments: Moments, working: Ints, forced: Mask, coef: Floats, penalty: float, max_size: int, min_rss: float
) -> tuple[Floats, Floats, bool]:
    width = len(working)
    max_rank = min(width, len(moments.x) - 1)
    whole_path = min(max_rank, max_size) * 5 // 4 + 16
    room = KNOTS_BETWEEN_CHECKS + int(np.count_nonzero(coef)) // 5 if moments.wide else whole_path
    coefs, knots = np.zeros((room, width)), np.empty((room, 3))
    count, ended = follow(
        np.ascontiguousarray(moments.gram_block(working) if moments.wide else moments.gram),
        moments.cross[working],
        moments.z_variance,
        forced[working],
        coef[working],
        penalty,
        max_rank,
        max_size,
        float(min_rss),
        np.empty((max_rank, width)),
        coefs,
        knots,
    )
    return coefs[:count], knots[:count], ended


def _join(pieces: list[tuple[Ints, Floats, Floats]], width: int) -> Path:
    columns, coefs, knots = pieces[0]
    if len(pieces) > 1:
        columns = np.unique(np.concatenate([working[part.any(axis=0)] for working, part, _ in pieces]))
        knots = np.concatenate([part for _, _, part in pieces])
        coefs, row = np.zeros((len(knots), len(columns))), 0
        for working, part, _ in pieces:
            used = part.any(axis=0)
            coefs[row : row + len(part), np.searchsorted(columns, working[used])] = part[:, used]
            row += len(part)
    in_use = coefs != 0
    ever = np.flatnonzero(in_use.any(axis=0))
    entry = in_use.argmax(axis=0)[ever]
    ever = ever[np.lexsort((-np.abs(coefs[entry, ever]), entry))]
    return Path(knots[:, 0], knots[:, 1], knots[:, 2], columns[ever], coefs.take(ever, axis=1), width)
