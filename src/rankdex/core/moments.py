"""Weighted first and second moments of the standardised columns, taken in blocks so that x is never copied whole."""

from collections.abc import Iterator

import numpy as np

from rankdex.core.errors import InputError
from rankdex.core.problem import Floats, Ints, Mask

BLOCK_CELLS = 1 << 16  # a centred block stays in the cache while it is multiplied
SMALL_GRAM = 300  # a Gram matrix of this many columns is cheap however few the rows


class Moments:
    """With X̃ the columns at mean 0 and sd 1, z̃ the centred response and W the weights divided by their sum:

    `gram` is X̃ᵀWX̃ (the correlations), `cross` is X̃ᵀWz̃ and `z_variance` is z̃ᵀWz̃. Variances divide by `count`.
    A constant column has `varies` False and `sds` 1, and is all zero in X̃.
    """

    def __init__(self, x: Floats, z: Floats, weights: Floats | None = None, with_gram: bool | None = None) -> None:
        """The Gram matrix is formed in the same pass unless x is `wide` or `with_gram` is False; then on first use."""
        n, p = x.shape
        self.x, self.weights = x, weights
        self.count = float(n if weights is None else weights.sum())
        self.shares = np.full(n, 1 / n) if weights is None else weights / self.count
        self.wide = p > max(n, SMALL_GRAM)
        self.z_mean = float(self.shares @ z)
        self.z = z - self.z_mean
        self.z_variance = float((self.shares * self.z) @ self.z)
        self._gram: Floats | None = None
        with np.errstate(invalid="ignore", over="ignore"):
            self._choose_origin()
            self._measure(not self.wide if with_gram is None else with_gram)

    @property
    def gram(self) -> Floats:
        if self._gram is None:
            self._measure(with_gram=True)
        assert self._gram is not None
        return self._gram

    def columns(self, chosen: Ints | Mask | slice, rows: slice = slice(None)) -> Floats:
        """A copy of some columns of X̃, unweighted."""
        block = self.x[rows, chosen] - self._origin[chosen]
        block -= self._offset[chosen]
        block *= self._inverse_sds[chosen]
        return block

    def gram_block(self, chosen: Ints) -> Floats:
        """`gram[chosen][:, chosen]`, without forming the rest."""
        if self._gram is not None:
            return self._gram[np.ix_(chosen, chosen)]
        block = self.columns(chosen)
        block *= np.sqrt(self.shares)[:, None]
        return block.T @ block

    def gram_columns(self, chosen: Ints) -> Floats:
        """`gram[:, chosen]`, without forming the rest."""
        return self.correlate(self.columns(chosen)) if self._gram is None else self._gram[:, chosen]

    def correlate(self, values: Floats) -> Floats:
        """X̃ᵀW·values, for values of shape (n,) or (n, k)."""
        weighted = (values - self.shares @ values).T * self.shares
        if self._near_zero:
            products = weighted @ self.x
        else:
            products = sum(weighted[..., rows] @ block for rows, block in self._blocks()) * self._unit
        products *= self._inverse_sds
        return products.T

    def combine(self, standardized_coef: Floats) -> Floats:
        """X̃·standardized_coef."""
        coef = standardized_coef * self._inverse_sds
        used = np.flatnonzero(coef)
        if 8 * len(used) <= len(coef):
            return self.columns(used) @ standardized_coef[used]
        if self._near_zero:
            return self.x @ coef - self.means @ coef
        return np.concatenate([block @ (coef * self._unit) for _, block in self._blocks()]) - self._offset @ coef

    def _choose_origin(self) -> None:
        """A rough centre from a few rows prevents cancellation, and a rough unit prevents overflow."""
        sample = self.x[:: max(1, len(self.x) // 16)]
        self._origin = sample.sum(axis=0) / len(sample)
        size = np.abs(sample).max(axis=0)
        for column in np.flatnonzero(size == 0):
            size[column] = np.abs(self.x[:, column]).max() or 1.0
        extreme = (size > 1e100) | (size < 1e-100)
        self._rescaled = bool(extreme.any())
        self._unit = np.where(extreme, size, 1.0)

    def _blocks(self, least_rows: int = 1) -> Iterator[tuple[slice, Floats]]:
        """Runs of rows about the rough centre. Each overwrites the last."""
        n, p = self.x.shape
        by_column = self.x.strides[0] < self.x.strides[1]
        step = min(n, max(BLOCK_CELLS // max(p, 1), least_rows, 512 if by_column else 8))
        buffer = np.empty((step, p), order="F" if by_column else "C")
        for start in range(0, n, step):
            rows = slice(start, min(n, start + step))
            block = np.subtract(self.x[rows], self._origin, out=buffer[: rows.stop - start])
            if self._rescaled:
                block /= self._unit
            yield rows, block

    def _measure(self, with_gram: bool) -> None:
        p = self.x.shape[1]
        against = np.array([self.shares, self.shares * self.z])
        sums, products = np.zeros((2, p)), np.zeros((p, p) if with_gram else p)
        for rows, block in self._blocks(least_rows=2 * p if with_gram else 1):
            sums += against[:, rows] @ block
            if self.weights is not None:
                block *= np.sqrt(self.weights[rows])[:, None]
            products += block.T @ block if with_gram else np.einsum("ij,ij->j", block, block)
        squares = (products.diagonal() if with_gram else products) / self.count
        if not np.isfinite(squares).all():
            raise InputError("X contains NaN or infinity, or a value too large to square. Fill or drop those cells.")
        mean = sums[0]
        sds = np.sqrt(np.maximum(squares - mean * mean, 0.0))
        self._offset = mean * self._unit
        self.means = self._origin + self._offset
        self.varies = (sds * sds > 1e-13 * squares) & (sds * self._unit > 1e-15 * np.abs(self.means))
        inverse = self.varies / np.where(self.varies, sds, 1.0)
        self.sds = np.where(self.varies, sds * self._unit, 1.0)
        self._inverse_sds = inverse / self._unit
        self._near_zero = not self._rescaled and bool((np.abs(self.means) * self._inverse_sds < 100).all())
        self.cross = (sums[1] - mean * against[1].sum()) * inverse
        if with_gram:
            products /= self.count
            products -= np.outer(mean, mean)
            products *= np.outer(inverse, inverse)
            products.flat[:: p + 1] = self.varies
            self._gram = products
