"""The figures of docs/trust.md: `python -m benchmarks.trust [coverage] [warnings] [--replications N] [--only NAME]`.

Clean tables follow a single index, so an interval should cover its weight and no warning should fire. Each flawed
table is built to show one warning.
"""

import argparse
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from rankdex.core.problem import Problem
from rankdex.core.validation.validate import validate
from rankdex.core.vector_index.fit import fit_index
from rankdex.simulate import stress
from rankdex.simulate.draw import generator

CODES = ("no_signal", "leak", "second_direction", "few_rows", "substitutes")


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
        """A problem, its cluster labels, and the true weights for an index of sd 1."""
        beta = np.zeros(self.p)
        beta[rng.choice(self.p, len(self.weights), replace=False)] = rng.choice([-1, 1], len(self.weights))
        beta[beta != 0] *= rng.permutation(self.weights)
        used = np.flatnonzero(beta)
        beta /= np.sqrt(beta[used] @ self.correlation ** np.abs(used[:, None] - used) @ beta[used])
        problem, clusters = self.table(beta, self.n, rng)
        return problem, clusters, beta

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
        return problem, clusters if self.cluster_size > 1 else None

    def strength(self):
        """What the fit converges to: its strength on 50,000 rows of the true columns alone."""
        beta = np.array(self.weights) / np.linalg.norm(self.weights)
        return fit_index(replace(self, correlation=0.0).table(beta, 50_000, np.random.default_rng(0))[0]).strength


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


def _hidden_by_rows(x, y, rng):
    x[:2, 0] = 999.0


FLAWED = {
    "y = e": ("no_signal", _flawed(lambda x, e: e)),
    "a column is exp(y + 0.1e)": ("leak", _flawed(_three, spoil=_leak)),
    "a column is exp(−5y)": ("leak", _flawed(_three, spoil=_skewed_leak)),
    "y = x₁ + x₂ exactly": ("leak", _flawed(lambda x, e: x[0] + x[1])),
    "y = x₁ + x₂² + 0.5e": ("second_direction", _flawed(lambda x, e: x[0] + x[1] ** 2 + 0.5 * e)),
    "y = x₁ + x₂x₃ + 0.5e": ("second_direction", _flawed(lambda x, e: x[0] + x[1] * x[2] + 0.5 * e)),
    "y = x₁x₂ + 0.3e": ("second_direction", _flawed(lambda x, e: x[0] * x[1] + 0.3 * e)),
    "y = x₁ + x₂ + exp(x₃)·e/2": ("second_direction", _flawed(lambda x, e: x[0] + x[1] + np.exp(x[2]) * e / 2)),
    "y = x₁ + x₂ + (x₃ + … + x₇)²/5 + 0.5e": (
        "second_direction",
        _flawed(lambda x, e: x[0] + x[1] + x[2:7].sum(axis=0) ** 2 / 5 + 0.5 * e),
    ),
    "three rows are extreme in y and an idle column": ("few_rows", _flawed(_three, n=100, spoil=_made_by_rows)),
    "two cells of a true column hold 999": ("few_rows", _flawed(_three, n=100, spoil=_hidden_by_rows)),
    "a true column has a copy with correlation 0.99": ("substitutes", _flawed(_three, spoil=_near_copy)),
}


def coverage_row(name, setting, replications, resamples):
    strength, fired, runs = setting.strength(), Counter(), []
    for replication in range(replications):
        problem, clusters, beta = setting.draw(generator(0, name, replication))
        model = fit_index(problem)
        result = validate(problem, model, resamples, seed=replication, fold_groups=clusters)
        truth = beta * strength
        if setting.link in (stress.square, stress.sine, stress.spread) and truth @ result.estimate < 0:
            truth = -truth  # with these links the sign is a convention
        fired.update({finding.code for finding in result.warnings})
        covered = (result.lower <= truth) & (truth <= result.upper)
        excludes_zero = (result.lower > 0) | (result.upper < 0)
        runs.append([beta != 0, model.coef != 0, covered, excludes_zero, result.upper - result.lower, truth])
    true, selected, covered, excludes_zero, width, truth = (np.concatenate(each) for each in zip(*runs, strict=True))
    return [
        name,
        *(f"{share.mean():.1%}" for share in (covered[true], covered[selected], excludes_zero[true])),
        f"{np.median(width[true]):.3f}",
        f"{np.median(np.abs(truth[true])):.2f}",
        *(f"{fired[code] / replications:.0%}" for code in CODES),
    ]


def warning_row(name, flaw, replications, resamples):
    code, draw = flaw
    fired = 0
    for replication in range(replications):
        problem = draw(generator(0, name, replication))
        fired += any(finding.code == code for finding in validate(problem, fit_index(problem), resamples=0).warnings)
    return [name, f"`{code}`", f"{fired / replications:.0%}"]


TABLES = {
    "coverage": (
        ["clean table", "true columns", "selected columns", "excludes 0", "width", "weight", *CODES],
        CLEAN,
        coverage_row,
    ),
    "warnings": (["flawed table", "warning", "fires"], FLAWED, warning_row),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", choices=[*TABLES, []])
    parser.add_argument("--replications", type=int, default=100)
    parser.add_argument("--resamples", type=int, help="for each clean table; by default as in a run")
    parser.add_argument("--only", action="append", help="a row's name; may be repeated")
    options = parser.parse_args()
    for table in options.tables or TABLES:
        header, settings, row = TABLES[table]
        print("\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
        for name, setting in settings.items():
            if not options.only or name in options.only:
                print("| " + " | ".join(row(name, setting, options.replications, options.resamples)) + " |", flush=True)


if __name__ == "__main__":
    main()
