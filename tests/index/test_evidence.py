"""The rule that selects and shrinks, against dense linear algebra and brute force."""

from itertools import product

import numpy as np
import pytest
from scipy.optimize import minimize

from rankdex.core.index.evidence import COLUMN, Costs, Offer, family_cost, select
from rankdex.core.index.posterior import Regression, posterior
from rankdex.core.index.pursuit import forward

ROWS, SIZES = 80, np.array([1, 1, 3, 1, 2, 4])  # the first block is forced
COSTS = Costs(np.array([1.5, 0, 0]), np.array([1.5, 0, 0]), 5.0, 1.0, 5.0, float(ROWS))


def table(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(ROWS, 12)) + 0.5 * rng.normal(size=(ROWS, 1))
    return x, x[:, [0, 2, 3, 5]] @ rng.normal(size=4) + rng.normal(size=ROWS)


def ruled(x, y, alphas, start):
    residual = np.column_stack([x, y - x @ start])
    matrix, needs = residual.T @ residual, np.full((6, 3), -1)
    needs[:, 0] = np.arange(6)
    offer = Offer(np.append(0, SIZES.cumsum()), needs, np.zeros(6), np.arange(6) == 0, np.array([-1] + [COLUMN] * 5))
    return matrix, *select(matrix, offer, COSTS, float(ROWS), start, alphas, np.array([0.3, 1.0]))


def marginal(x, y, alphas):
    """The log marginal likelihood with the noise's variance profiled out, from the covariance of y."""
    free, y = (each - np.multiply.outer(x[:, 0], x[:, 0] @ each / (x[:, 0] @ x[:, 0])) for each in (x[:, 1:], y))
    covariance = np.eye(ROWS) + (free / alphas.repeat(SIZES[1:])) @ free.T
    return -(np.linalg.slogdet(covariance)[1] + ROWS * np.log(y @ np.linalg.solve(covariance, y))) / 2


def paid(count):
    return sum(family_cost(COSTS, COLUMN, float(k), float(k)) for k in range(count))


@pytest.mark.parametrize("seed", range(5))
def test_the_rule_reaches_the_marginal_likelihood_that_brute_force_does(seed):
    x, y = table(seed)

    def best(chosen):
        def loss(logs):
            return -marginal(x, y, np.where(chosen, np.exp(logs.clip(-20, 20)), np.inf))

        return -minimize(loss, np.zeros(5)).fun - paid(sum(chosen))

    alphas = np.full(6, np.inf)
    ruled(x, y, alphas, np.zeros(12))
    found = marginal(x, y, alphas[1:]) - paid(np.isfinite(alphas[1:]).sum())
    assert found == pytest.approx(max(map(best, product([False, True], repeat=5))), abs=0.2)


@pytest.mark.parametrize("seed", range(5))
def test_from_any_start_the_matrix_ends_as_the_ridge_fit(seed):
    (x, y), rng = table(seed), np.random.default_rng(seed)
    alphas = rng.uniform(0.1, 50, 6)
    matrix, occam, costs = ruled(x, y, alphas, rng.normal(size=12))
    prior = np.append(0.0, alphas[1:]).repeat(SIZES)
    used = np.isfinite(prior)
    assert 1 < used.sum() < 12
    weights = np.linalg.solve(x[:, used].T @ x[:, used] + np.diag(prior[used]), x[:, used].T @ y)
    assert matrix[-1, :-1][used] == pytest.approx(weights, abs=1e-6)
    assert -ROWS / 2 * np.log(matrix[-1, -1]) - occam == pytest.approx(marginal(x, y, alphas[1:]), abs=1e-5)
    assert costs == pytest.approx(paid(np.isfinite(alphas[1:]).sum()))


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
    regression = Regression(x.T @ x / unit, x.T @ y / unit, 300.0, 300.0, np.ones(80, dtype=int), 0, 0.3)
    result = posterior(regression, np.zeros(80))
    assert np.sum((result.mean - beta) ** 2) < 1.2 * np.sum((ridge - beta) ** 2)
    assert result.dispersion * unit == pytest.approx(1, abs=0.2)
    covariance = np.eye(300) + 0.01 * x @ x.T
    true_evidence = (
        150 * (1 + np.log(unit)) - (np.linalg.slogdet(covariance)[1] + y @ np.linalg.solve(covariance, y)) / 2
    )
    assert result.evidence == pytest.approx(true_evidence, abs=3)
