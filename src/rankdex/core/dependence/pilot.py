"""Whether rows share noise, judged by a quick stepwise fit with and without the working correlation.

A test on one fit's residuals would not do: idle columns soak up the dependence that makes them look useful.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rankdex.core.dependence.columns import stretches
from rankdex.core.dependence.correlation import Layout
from rankdex.core.dependence.record import Dependence
from rankdex.core.dependence.stepwise import forward
from rankdex.core.problem import Floats, Ints, Problem
from rankdex.core.scores import normal_scores, rank_scores

MOST_ROWS, MOST_CELLS = 4_000, 4_000_000  # dependence that these rows do not show is too weak to mislead
MOST_COLUMNS, MOST_LEVELS, MOST_STEPS = 60, 30, 60  # what the fit leaves beyond these is small beside the noise
KNOTS = np.array([-0.5, -0.4, -0.2, 0.0, 0.2, 0.4])  # of hinges on a column's centred ranks


@dataclass(frozen=True)
class Evidence:
    parts: Dependence
    gain: float  # in deviance, after the cost of the terms that each fit needs


class Pilot:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self._most_rows = max(min(MOST_ROWS, MOST_CELLS // problem.x.shape[1]), MOST_ROWS // 10)

    def evidence(self, units: Ints | None, times: Floats | None, without: Sequence[int] = ()) -> Evidence:
        """For the order within the units if there are times, else for the units. `without` are columns of x."""
        if (count := len(self.problem.y)) <= self._most_rows:
            sample = self._whole
        else:
            rows = np.lexsort([key for key in (times, units) if key is not None])[stretches(count, self._most_rows)]
            part = replace(self.problem, units=units, times=times).rows(rows)
            sample, units, times = _Sample(part), part.units, part.times
        features = sample.features[~np.isin(sample.sources, without)]
        plain = sample.fit(features, None, Dependence()) if len(features) < len(sample.features) else sample.plain
        simpler = sample.best(features, None if times is None else Layout.of(units, None), plain)
        with_drift = features if times is None else np.vstack([features, times - times.mean()])
        fuller = sample.best(with_drift, Layout.of(units, times), plain)
        return Evidence(fuller.parts, simpler.deviance - fuller.deviance)

    @cached_property
    def _whole(self) -> "_Sample":
        return _Sample(self.problem)


@dataclass(frozen=True)
class _Fit:
    residual: Floats
    terms_cost: float
    parts: Dependence
    deviance: float


class _Sample:
    def __init__(self, problem: Problem) -> None:
        rate = problem.y if problem.exposure is None else problem.y / problem.exposure
        self.target = normal_scores(rate, None, problem.censored)
        # Normal scores tame long tails, but stretch the ends of a short-tailed response, such as one that drifts.
        if problem.censored is None and np.ptp(rate) * self.target.std() < np.ptp(self.target) * rate.std():
            self.target = (rate - rate.mean()) / rate.std()
        blocks = {column: _features(problem, column) for column in _likeliest(problem, self.target)}
        self.features = np.vstack([np.ones(len(rate)), *blocks.values()])
        self.sources = np.repeat([-1, *blocks], [1, *map(len, blocks.values())])
        self.term_cost = 2 * np.log(len(self.features) + 10)  # the risk inflation criterion

    @cached_property
    def plain(self) -> _Fit:
        return self.fit(self.features, None, Dependence())

    def best(self, features: Floats, layout: Layout | None, plain: _Fit) -> _Fit:
        """The better of two starts: the columns explain all they can, or the dependence does."""
        if layout is None:
            return plain
        fits = [self._scored(plain.residual, plain.terms_cost, layout)]
        if not (parts := layout.dependence(self.target)[0]).independent:
            fits.append(self.fit(features, layout, parts))
        return min(fits, key=lambda fit: fit.deviance)

    def fit(self, features: Floats, layout: Layout | None, parts: Dependence) -> _Fit:
        lines = np.vstack([features, self.target])
        whitened = lines if layout is None else layout.correlation(parts).whiten(lines)
        chosen = forward(whitened[:-1], whitened[-1], self.term_cost, MOST_STEPS)
        coef = np.linalg.lstsq(whitened[chosen].T, whitened[-1])[0]
        return self._scored(self.target - coef @ features[chosen], self.term_cost * len(chosen), layout)

    def _scored(self, residual: Floats, terms_cost: float, layout: Layout | None) -> _Fit:
        parts, gain = (Dependence(), 0.0) if layout is None else layout.dependence(residual)
        if layout is not None:
            parts = layout.correlation(parts).record
        return _Fit(residual, terms_cost, parts, len(residual) * np.log(residual.var() + 1e-9) + terms_cost - gain)


def _likeliest(problem: Problem, target: Floats) -> Ints:
    """Factors first, then the numbers that agree most with the target."""
    if problem.x.shape[1] <= MOST_COLUMNS:
        return np.arange(problem.x.shape[1])
    centred = np.nan_to_num(problem.x - np.nansum(problem.x, 0) / np.maximum((~np.isnan(problem.x)).sum(0), 1))
    agreement = np.abs(target @ centred) / np.maximum(np.linalg.norm(centred, axis=0), 1e-300)
    for column in np.flatnonzero(problem.levels) if problem.levels is not None else ():
        codes = np.nan_to_num(problem.x[:, column]).astype(np.int64)
        agreement[column] = np.linalg.norm(np.bincount(codes, target) / np.sqrt(np.maximum(np.bincount(codes), 1)))
    return np.argsort(-agreement)[:MOST_COLUMNS]


def _features(problem: Problem, column: int) -> Floats:
    values = problem.x[:, column]
    present = ~np.isnan(values)
    if problem.levels is not None and problem.levels[column]:
        codes, counts = np.unique(values[present], return_counts=True)
        return 1.0 * (codes[np.argsort(-counts, kind="stable")[:MOST_LEVELS], None] == values)
    ranks, centred = np.zeros((2, len(values)))
    if present.any():
        ranks[present], centred[present] = rank_scores(values[present]), values[present] - values[present].mean()
    return np.vstack([centred, np.maximum(ranks - KNOTS[:, None], 0), *([] if present.all() else [present])])
