"""A table reduced to the triangle R of [X y] = QR, which is all that least squares on any of its subsets needs."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from rankdex.core.moments import Moments
from rankdex.core.problem import Floats, Ints

SAFE_INFLATION = 1e5  # the Gram route loses this factor in precision, so it still has eleven digits
DEPENDENT = 1e-12  # a combination of columns this small, beside their uncentred lengths, is rounding
EXACT_FIT = 1e-24  # the share of the total sum of squares below which a residual is rounding


def r_factor(matrix: Floats) -> Floats:
    return np.asarray(np.linalg.qr(matrix, mode="r"))


def invert(r: Floats) -> Floats:
    """The inverse of an upper triangle. By halves it takes a quarter of a general inverse's work, or less."""
    half = len(r) // 2
    if half < 64:
        return np.asarray(np.linalg.inv(r))
    first, second = invert(r[:half, :half]), invert(r[half:, half:])
    return np.block([[first, -first @ r[:half, half:] @ second], [np.zeros((len(second), half)), second]])


class Triangle:
    """Some of a table's columns and the response, weighted, centred if there is an intercept, and each of length 1.

    So a sum of squares here is a share of `total`. Methods take positions in `columns`.
    """

    def __init__(self, moments: Moments, columns: Ints, intercept: bool) -> None:
        self.moments, self.columns, self.intercept = moments, columns, intercept
        sds = np.append(moments.sds[columns] * moments.varies[columns], np.sqrt(moments.z_variance))
        self.means = np.append(moments.means[columns], moments.z_mean)
        magnitudes = np.hypot(sds, self.means)
        scales = sds if intercept else magnitudes
        self.scales = np.where(scales > 0, scales, 1.0)
        self.total = moments.count * float(self.scales[-1]) ** 2
        # Centring magnifies rounding: a column far from zero holds fewer digits about its mean.
        self._precision = scales / np.where(magnitudes > 0, magnitudes, 1.0)

        self.r = self._by_cholesky(sds)
        self.rank = len(columns)
        self.floor = EXACT_FIT  # no RSS is reported as less, so exact fits tie and the smallest of them wins
        if not len(self.r):
            self.r = self._by_householder()
            self.rank = self.rank_of(np.arange(len(columns)))
            self.floor = max(EXACT_FIT, (1e-15 / self._precision[self._precision > DEPENDENT].min(initial=1)) ** 2)

    @cached_property
    def least_rss(self) -> float:
        if self.rank == len(self.columns):
            return max(float(self.r[-1, -1]) ** 2, self.floor)
        return self.rss(np.arange(len(self.columns)))

    @cached_property
    def tied(self) -> float:
        """Scores this close, relatively, are equal. The closer the fit, the fewer digits its RSS has."""
        return float(np.clip(np.sqrt(self.floor / self.least_rss), 1e-10, 1e-7))

    def rank_of(self, chosen: Ints) -> int:
        values = np.linalg.svd(self.r[:, chosen] * self._precision[chosen], compute_uv=False)
        return int(np.count_nonzero(values > DEPENDENT))

    def entangled(self, chosen: Ints) -> Ints:
        """The chosen columns that take part in an exact linear relation among them."""
        if self.rank == len(self.columns) or not len(chosen):
            return chosen[:0]
        _, values, right = np.linalg.svd(self.r[:, chosen] * self._precision[chosen], full_matrices=False)
        return chosen[np.linalg.norm(right[values <= DEPENDENT], axis=0) > 1e-9]

    def rss(self, chosen: Ints) -> float:
        if self.rank == len(self.columns):
            residual = r_factor(self.r[:, np.append(chosen, -1)])[-1:, -1]
        else:
            residual = self.r[:, -1] - self.r[:, chosen] @ self.fit(chosen)[0]
        return max(float(residual @ residual), self.floor)

    def fit(self, chosen: Ints) -> tuple[Floats, Floats]:
        """The coefficients, and a matrix that turns the chosen columns into an orthonormal basis of their span."""
        if not len(self.entangled(chosen)):
            r = r_factor(self.r[:, np.append(chosen, -1)])
            return np.asarray(np.linalg.solve(r[:-1, :-1], r[:-1, -1])), invert(r[:-1, :-1])
        left, values, right = np.linalg.svd(self.r[:, chosen] * self._precision[chosen], full_matrices=False)
        real = values > DEPENDENT
        whitener = self._precision[chosen, None] * right[real].T / values[real]
        return whitener @ (self.r[:, -1] @ left[:, real]), whitener

    def in_own_units(self, chosen: Ints) -> tuple[Floats, float]:
        """The coefficients and the intercept of the table as it was given."""
        coef = self.fit(chosen)[0] * self.scales[-1] / self.scales[chosen]
        return coef, float(self.means[-1] - self.means[chosen] @ coef) if self.intercept else 0.0

    def row_blocks(self, chosen: Ints, step: int = 4096) -> Iterator[tuple[slice, Floats]]:
        """Runs of rows of the chosen columns, with the response last."""
        moments, columns = self.moments, self.columns[chosen]
        for start in range(0, len(moments.z), step):
            rows = slice(start, start + step)
            block = np.empty((len(moments.z[rows]), len(chosen) + 1), order="F")
            if self.intercept:
                block[:, :-1], block[:, -1] = moments.columns(columns, rows), moments.z[rows]
            else:
                block[:, :-1], block[:, -1] = moments.x[rows, columns] / self.scales[chosen], moments.z[rows]
                block[:, -1] += moments.z_mean
            block[:, -1] /= self.scales[-1]
            block *= np.sqrt(moments.shares[rows])[:, None]
            yield rows, block

    def _by_cholesky(self, sds: Floats) -> Floats:
        """Nothing where the Gram matrix is too ill-conditioned to trust."""
        gram = np.ones((len(sds), len(sds)))
        gram[:-1, :-1] = self.moments.gram_block(self.columns)
        gram[-1, :-1] = gram[:-1, -1] = self.moments.cross[self.columns] / (sds[-1] or 1.0)
        gram *= np.outer(sds / self.scales, sds / self.scales)
        if not self.intercept:
            gram += np.outer(self.means / self.scales, self.means / self.scales)
        try:
            r = np.asarray(np.linalg.cholesky(gram, upper=True))
        except np.linalg.LinAlgError:
            return gram[:0]
        with np.errstate(over="ignore", invalid="ignore"):
            inflation = np.square(invert(r)).sum(axis=1).max()
        return r if inflation < SAFE_INFLATION else gram[:0]

    def _by_householder(self) -> Floats:
        width = len(self.columns)
        # With the constant as a first column, whatever rounding left of the means is projected out too.
        r: Floats = np.zeros((0, width + 2))
        for rows, block in self.row_blocks(np.arange(width), step=max(2048, 4 * width)):
            constant = np.sqrt(self.moments.shares[rows])
            stacked = np.vstack([r, np.column_stack([constant, block] if self.intercept else [block, constant])])
            r = r_factor(stacked)
        r = np.pad(r, [(0, width + 2 - len(r)), (0, 0)])
        return r[1:, 1:] if self.intercept else r[:-1, :-1]
