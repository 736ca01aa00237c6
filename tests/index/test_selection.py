from itertools import product

import numpy as np
import pytest

from rankdex.core.vector_index.posterior import Equations, posterior
from rankdex.core.vector_index.pursuit import forward
from rankdex.core.vector_index.selection import bordered
from rankdex.core.vector_index.stepwise import selection_cost, stepwise


@pytest.mark.parametrize("seed", range(8))
def test_stepwise_finds_the_groups_that_brute_force_does(seed):
    rng = np.random.default_rng(seed)
    bounds = np.array([1, 2, 5, 6, 8, 9, 10, 11])  # one forced column, then seven groups
    x = rng.normal(size=(80, 11)) + 0.7 * rng.normal(size=(80, 1))
    y = x[:, [2, 3, 5, 10]] @ rng.normal(size=4) + rng.normal(size=80)

    def fit(chosen):
        columns = np.append(True, np.repeat(chosen, np.diff(bounds)))
        coef = np.zeros(11)
        coef[columns], rss = np.linalg.lstsq(x[:, columns], y)[:2]
        size = int(columns.sum())
        return 40 * np.log(rss[0]) + selection_cost(int(sum(chosen)), size - 1, size + 1, 7, 80.0), coef

    expected = min(product([False, True], repeat=7), key=lambda chosen: fit(chosen)[0])
    chosen, coef = rng.random(7) < 0.5, np.zeros(11)
    stepwise(bordered(x.T @ x, x.T @ y, y @ y), bounds, chosen, 1, 0.0, 80.0, 7, 10, 1.0, coef)
    assert tuple(chosen) == expected
    assert coef == pytest.approx(fit(expected)[1])


def test_forward_selection_ends_at_least_squares():
    rng = np.random.default_rng(0)
    x, y, beta = rng.normal(size=(50, 4)) + rng.normal(size=(50, 1)), rng.normal(size=50), np.empty(4)
    assert forward(x.T @ x / 50, x.T @ y / 50, 4, 0.0, beta) == 4
    expected = np.linalg.lstsq(x, y)[0]
    assert beta == pytest.approx(expected / np.sqrt(np.mean((x @ expected) ** 2)))


def test_posterior_nearly_matches_ridge_told_the_true_prior():
    rng = np.random.default_rng(0)
    x, beta = rng.normal(size=(300, 80)) + 0.5 * rng.normal(size=(300, 1)), rng.normal(0, 0.1, 80)
    y = x @ beta + rng.normal(size=300)
    ridge = np.linalg.solve(x.T @ x + 100 * np.eye(80), x.T @ y)
    unit = y @ y / 300
    result = posterior(Equations(x.T @ x / unit, x.T @ y / unit, np.zeros(80), 300.0, 0, 0, 0.3))
    assert np.sum((result.mean - beta) ** 2) < 1.2 * np.sum((ridge - beta) ** 2)
    assert result.dispersion * unit == pytest.approx(1, abs=0.2)
    covariance = np.eye(300) + 0.01 * x @ x.T
    true_evidence = (
        150 * (1 + np.log(unit)) - (np.linalg.slogdet(covariance)[1] + y @ np.linalg.solve(covariance, y)) / 2
    )
    assert result.evidence == pytest.approx(true_evidence, abs=3)
