"""Subset searches beside R's leaps, and beside a plain compiled sweep over every subset."""

import time
from collections.abc import Iterator
from functools import partial

import numba
import numpy as np

from benchmarks.harness import Row, Timing, measure, sparse_linear
from benchmarks.r import time_in_r
from rankdex import BestSubset
from rankdex.core.problem import Problem
from rankdex.core.subsets.select import best_subsets

N = 1000
SWEPT = 2**24  # past this many subsets the sweep is timed on these, and scaled
SIGNALS = {"five true": 5, "pure noise": 0}


def rows(quick: bool) -> Iterator[Row]:
    yield from _beside_leaps(24 if quick else 40, targets=not quick)
    if not quick:
        yield from _sixty_candidates()
    yield from _beside_the_sweep([20] if quick else [20, 24, 28, 32])
    yield from _all_criteria(quick)


def _table(t, active):
    return sparse_linear(N, t, active, rho=0.7)


def _leaps(x, y):
    """Its result is the least RSS of each size, from 0."""
    call = "regsubsets(x, y, nvmax = ncol(x), really.big = TRUE)"
    return time_in_r("leaps", call, "c(fit$nullrss, summary(fit)$rss)", x, y)


def _fit(x, y, criterion, **options):
    timing = measure(lambda: BestSubset(criterion, **options).fit(x, y))
    assert timing.result.exact_
    return timing


def _beside_leaps(t, targets):
    m = np.arange(t + 1) + 1
    for signal, active in SIGNALS.items():
        x, y = _table(t, active)
        size, leaps = f"{N:,} × {t}, {signal}", _leaps(x, y)
        ours = _fit(x, y, "rss")
        agree = leaps and np.allclose(
            [best.value for best in ours.result.best_by_size_.values()], leaps.result[1:], 1e-8
        )
        yield Row("best subset of every size", size, ours, "leaps", leaps, 600 if targets else None, agree)
        for name, formula in {
            "BIC": lambda rss: N * np.log(rss / N) + m * np.log(N),
            "Cp": lambda rss: rss / rss[-1] * (N - t - 1) - N + 2 * m,
            "Sp": lambda rss: rss / (N - m) / (N - m - 1),
        }.items():
            ours = _fit(x, y, name.lower())
            agree = leaps and _same_fit(ours.result, x, y, leaps.result, formula(leaps.result).argmin())
            yield Row(f"exact {name}", size, ours, "leaps", leaps, 2500 if targets else None, agree)


def _same_fit(model, x, y, least_rss, size):
    return model.support_.sum() == size and np.isclose(np.sum((y - model.predict(x)) ** 2), least_rss[size], 1e-8)


def _sixty_candidates():
    leaps = _leaps(*_table(30, 0))
    for signal, active in SIGNALS.items():
        for name in ("BIC", "Cp", "Sp"):
            ours = _fit(*_table(60, active), name.lower())
            yield Row(f"exact {name}", f"{N:,} × 60, {signal}", ours, "leaps on 30 columns of noise", leaps, 1)


def _beside_the_sweep(widths):
    for t in widths:
        x, y = _table(t, 5)
        sweep, whole = _timed_sweep(x, y), 2**t <= SWEPT
        peer = "sweep, one thread" + ", scaled up" * (not whole)
        ours = _fit(x, y, "delta", max_candidates=t, threads=2)
        agree = np.isclose(ours.result.criterion_, sweep.result, 1e-6, 0) if whole else None
        yield Row("exact Δ*, two threads", f"{N:,} × {t}", ours, peer, sweep, None if t < 24 else 40, agree)
        for signal, active in SIGNALS.items() if t <= 24 else ():
            yield Row("exact PRESS", f"{N:,} × {t}, {signal}", _fit(*_table(t, active), "press"), peer, sweep, 1)


def _all_criteria(quick):
    """The pipeline's stage with its defaults, on tables that are hard for it."""
    tables = {"100 × 20": (100, 20, 5, 1)}
    if not quick:
        tables |= {
            "1,000 × 100, pure noise": (1000, 100, 0, 1),
            "1,000 × 100, all true": (1000, 100, 100, 1),
            "2,000 × 40 factors of 11 levels": (2000, 400, 20, 10),
            "200 × 20,000": (200, 20_000, 5, 1),
            "100,000 × 100": (100_000, 100, 5, 1),
            "1,000,000 × 100": (1_000_000, 100, 5, 1),
        }
    for size, (n, p, active, width) in tables.items():
        problem = Problem.of(*sparse_linear(n, p, active, rho=0.7), np.arange(p) // width)
        yield Row("all eight criteria, two threads", size, measure(partial(best_subsets, problem, threads=2)))


def _timed_sweep(x, y):
    n, t = x.shape
    table = np.column_stack([(x - x.mean(axis=0)) / x.std(axis=0), y - y.mean()])
    inverse = np.linalg.inv(table[:, :t].T @ table[:, :t])
    coef = inverse @ table[:, :t].T @ table[:, t]
    variance = np.sum((table[:, t] - table[:, :t] @ coef) ** 2) / (n - t - 1)
    run = partial(_sweep, table.T @ table, coef, inverse.diagonal().copy(), variance)
    run(2)
    steps, start = min(2**t, SWEPT), time.perf_counter()
    best = run(steps)
    return Timing((time.perf_counter() - start) * 2**t / steps, best)


@numba.njit(fastmath=True, error_model="numpy")
def _sweep(products, coef, variances, variance, steps):
    """The greatest Δ*, by Wang's own method: one sweep operation a subset, in Gray-code order."""
    t, matrix, best = len(coef), products.copy(), -np.inf
    kept, pivot_row = np.zeros(t, dtype=np.bool_), np.empty(t + 1)
    for step in range(1, steps):
        j = 0
        while not step >> j & 1:
            j += 1
        inverse = 1 / matrix[j, j]
        for k in range(t + 1):
            pivot_row[k] = matrix[j, k] * inverse
        pivot_row[j] = inverse
        for i in range(t):
            factor, matrix[i, j] = matrix[i, j], 0.0
            for k in range(t + 1):
                matrix[i, k] -= factor * pivot_row[k]
        for k in range(t + 1):
            matrix[j, k] = pivot_row[k]
        kept[j] = not kept[j]
        spread, shift = 0.0, 0.0
        for i in range(t):
            if kept[i]:
                spread += variance * (variances[i] - matrix[i, i])
                shift += (matrix[i, t] - coef[i]) ** 2
        if not kept.all():
            best = max(best, spread - shift * shift / (shift + 5 * spread))
    return best
