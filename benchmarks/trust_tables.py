"""Simulated tables for `benchmarks.trust`.

A clean table follows one index of lines, so no warning should fire. Each flawed table is built to show one warning.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from rankdex.core.index.fit import fit_index
from rankdex.core.problem import Problem
from rankdex.simulate import stress


@dataclass(frozen=True)
class Clean:
    link: Callable
    n: int = 200
    p: int = 100
    weights: tuple[float, ...] = (1, 1, 1, 1, 1)
    correlation: float = 0.5
    skewed_columns: bool = False
    censor: bool = False
    cluster_size: int = 1

    def draw(self, rng):
        """A problem, and the true weights for an index of sd 1."""
        beta = np.zeros(self.p)
        beta[rng.choice(self.p, len(self.weights), replace=False)] = rng.choice([-1, 1], len(self.weights))
        beta[beta != 0] *= rng.permutation(self.weights)
        used = np.flatnonzero(beta)
        beta /= np.sqrt(beta[used] @ self.correlation ** np.abs(used[:, None] - used) @ beta[used])
        return self.table(beta, self.n, rng), beta

    def table(self, beta, n, rng):
        shape, clusters = (n, len(beta)), np.arange(n) // self.cluster_size
        x = (rng.exponential(size=shape) - 1) if self.skewed_columns else rng.normal(size=shape)
        if self.cluster_size > 1:
            x = np.sqrt(0.5) * (x + rng.normal(size=shape)[clusters])
        for column in range(1, len(beta)):
            x[:, column] = self.correlation * x[:, column - 1] + np.sqrt(1 - self.correlation**2) * x[:, column]
        y = self.link(x @ beta + (self.cluster_size > 1) * 0.5 * rng.normal(size=n)[clusters], rng)
        limit = rng.exponential(4, n) if self.censor else np.inf
        problem = Problem.of(x, np.minimum(y, limit), censored=y > limit if self.censor else None)
        return replace(problem, units=clusters) if self.cluster_size > 1 else problem

    def strength(self):
        """What the fit converges to: its strength on 50,000 rows of the true columns alone."""
        beta = np.array(self.weights) / np.linalg.norm(self.weights)
        return fit_index(replace(self, correlation=0.0).table(beta, 50_000, np.random.default_rng(0))).strength


def noisy(u, rng):
    return rng.normal(u, 1.0)


CLEAN = {
    **{
        name: Clean(getattr(stress, name))
        for name in ("linear", "skewed", "cauchy", "outliers", "censored", "ordinal", "binary")
    },
    "wide": Clean(stress.wide, p=2000),
    "square": Clean(stress.square, n=400, p=50),
    "sine": Clean(stress.sine, n=400, p=50),
    "spread": Clean(stress.spread, n=1000, p=50),
    "one column": Clean(noisy, n=100, p=20, weights=(1,)),
    "40 rows": Clean(stress.linear, n=40, p=10, weights=(1, 1)),
    "5,000 rows": Clean(stress.skewed, n=5000, p=20),
    "weak effects": Clean(noisy, p=30, weights=(1, 1, 0.5, 0.35, 0.25, 0.15)),
    "correlation 0.8": Clean(stress.linear, p=30, weights=(1, 1, 0.5, 0.25), correlation=0.8),
    "skewed columns": Clean(stress.linear, p=30, correlation=0.0, skewed_columns=True),
    "right-censored": Clean(stress.skewed, p=30, censor=True),
    "clusters of 8": Clean(stress.linear, n=400, p=30, cluster_size=8),
}


def _flawed(response, n=300, p=20, spoil=None):
    def draw(rng):
        x = rng.normal(size=(n, p))
        y = response(x.T, rng.normal(size=n))
        if spoil:
            spoil(x, y, rng)
        return Problem.of(x, y)

    return draw


def _three(x, e):
    return x[0] + x[1] - x[2] + 0.5 * e


def _leak(x, y, rng):
    x[:, 5] = np.exp(y + 0.1 * rng.normal(size=len(y)))


def _skewed_leak(x, y, rng):
    x[:, 5] = np.exp(-5 * y)


def _near_copy(x, y, rng):
    x[:, 5] = x[:, 0] + 0.15 * rng.normal(size=len(y))


def _made_by_rows(x, y, rng):
    x[:3, 5], y[:3] = 25.0, y.max() + np.arange(1, 4)


def _counted(rng):
    x = rng.normal(size=(100, 20))
    x[:, 5] = np.exp(rng.normal(5, 1.5, 100))
    return Problem.of(x, rng.poisson(0.1 * x[:, 5] * np.exp(0.1 * x[:, 0])))


FLAWED = {
    "y = e": ("no_signal", _flawed(lambda x, e: e)),
    "a column is exp(y + 0.1e)": ("leak", _flawed(_three, spoil=_leak)),
    "a column is exp(−5y)": ("leak", _flawed(_three, spoil=_skewed_leak)),
    "y = x₁ + x₂ exactly": ("leak", _flawed(lambda x, e: x[0] + x[1])),
    "a count is in proportion to a column": ("exposure", _counted),
    "y = x₁ + x₂ + x₁x₂x₃ + 0.5e": (
        "second_direction",
        _flawed(lambda x, e: x[0] + x[1] + x[0] * x[1] * x[2] + 0.5 * e, n=1000),
    ),
    "y = x₁ + x₂ + exp(x₃)·e/2": ("second_direction", _flawed(lambda x, e: x[0] + x[1] + np.exp(x[2]) * e / 2)),
    "y = x₁ + x₂ + (x₃ + … + x₁₇)²/15 + 0.5e": (
        "second_direction",
        _flawed(lambda x, e: x[0] + x[1] + x[2:17].sum(axis=0) ** 2 / 15 + 0.5 * e, n=500),
    ),
    "three rows are extreme in y and an idle column": ("few_rows", _flawed(_three, n=100, spoil=_made_by_rows)),
    "a true column has a copy with correlation 0.99": ("substitutes", _flawed(_three, spoil=_near_copy)),
}
