"""The criteria's values. n counts observations, and m counts coefficients with the intercept.

AIC, AICc and BIC leave out the constant n·log(2π) + n, and the charge for σ² (2, or log n for BIC).
"""

from dataclasses import dataclass

import numpy as np

from rankdex.core.problem import Floats, Ints

SHRINKAGE = 5.0  # the constant in Wang's k


def delta_star(spread: Floats, shift: Floats) -> Floats:
    """Δ* from σ̂²s, the variance that dropping saves, and q, the squared move of the kept coefficients."""
    total = shift + SHRINKAGE * spread
    return spread - shift * np.divide(shift, total, out=np.zeros_like(total), where=total > 0)


@dataclass(frozen=True)
class RssCriterion:
    """A criterion that depends on a subset only through its RSS and its size."""

    name: str
    count: float
    intercept: bool
    variance: float | Floats  # σ̂²
    total: float | Floats  # the RSS of the empty subset

    def score(self, rss: Floats, sizes: Ints) -> Floats:
        """Orders subsets as the value does, the best first. It is linear in RSS, and infinite where undefined."""
        scale, shift = self.line(sizes)
        return scale * rss + shift

    def line(self, sizes: Ints) -> tuple[Floats, Floats]:
        """The slope and the intercept of the score."""
        n, m = self.count, sizes.astype(np.float64) + self.intercept
        if self.name in ("cp", "rss"):
            return np.ones_like(m), m * self.variance * (2 if self.name == "cp" else 0)
        with np.errstate(divide="ignore", over="ignore"):
            if self.name == "sp":
                scale = 1 / ((n - m) * np.maximum(n - m - 1, 0))
            elif self.name == "adj_r2":
                scale = 1 / (n - m)
            else:
                scale = np.exp(self._penalty(m) / n)
        return np.where(m < n, scale, np.inf), np.zeros_like(m)

    def value(self, rss: Floats, sizes: Ints) -> Floats:
        n = self.count
        if self.name == "cp":
            return self.score(rss, sizes) / self.variance - n
        if self.name == "adj_r2":
            return 1 - self.score(rss, sizes) * (n - self.intercept) / self.total
        if self.name in ("sp", "rss"):
            return self.score(rss, sizes)
        return n * np.log(rss / n) + self._penalty(sizes.astype(np.float64) + self.intercept)

    def _penalty(self, m: Floats) -> Floats:
        if self.name == "bic":
            return m * np.log(self.count)
        if self.name == "aic":
            return 2 * m
        return 2 * m + 2 * (m + 1) * (m + 2) / np.maximum(self.count - m - 2, 0)  # Hurvich and Tsai's AICc
