from dataclasses import replace

import numpy as np
import pytest

from rankdex.core.problem import Problem
from tests.validation.harness import checked, table


def steps(result):
    return [step.column for step in result.ladder], [step.share for step in result.ladder]


@pytest.mark.parametrize(
    ("response", "explained"), [(np.positive, np.positive), (np.exp, np.positive), (lambda u: 1.0 * (u > 0), np.arcsin)]
)
def test_independent_columns_get_their_shares_of_the_variance(response, explained):
    x, _, rng = table(8000, 6)
    variances = np.array([0.13, 0.6, 0.04, 0.23])
    result = checked(Problem.of(x, response(x[:, :4] @ variances**0.5 + 0.7 * rng.normal(size=8000))), 5)
    columns, shares = steps(result)
    assert columns[:4] == [1, 3, 0, 2]
    gains = explained(np.array([0.6, 0.83, 0.96, 1]) / 1.49)  # for a sign, by Sheppard's formula
    assert shares[:4] == pytest.approx(gains / gains[-1], abs=0.04)
    assert (shares[-1], result.headline) == (1, (1, 3, 0))


def test_a_column_gets_credit_for_what_it_shares_with_later_ones():
    x, _, rng = table(1500, 4)
    x[:, 1] = x[:, 0] + 0.4 * x[:, 1]
    result = checked(Problem.of(x, x[:, 0] + x[:, 1] + 0.9 * x[:, 2] + 0.5 * rng.normal(size=1500)), 5)
    assert steps(result)[0][1] == 2
    assert len(result.headline) == 2


def test_both_columns_of_a_pair_are_needed():
    x, _, rng = table(800, 5)
    result = checked(Problem.of(x, 0.6 * x[:, 0] + x[:, 1] * x[:, 2] + 0.3 * rng.normal(size=800)), 5)
    assert sorted(result.headline) == [0, 1, 2]


def test_a_forced_column_comes_first_however_little_it_adds():
    x, y, _ = table()
    result = checked(Problem.of(x, y, keep=np.arange(8) == 5), 5)
    assert result.headline[0] == 5
    assert sorted(result.headline) == [0, 1, 5]
    assert result.ladder[0].share < 0.03


def test_a_model_of_the_scatter_has_a_gain_too():
    x, _, rng = table(1000, 4)
    result = checked(Problem.of(x, np.exp(x[:, 0] + 0.7 * x[:, 1]) * rng.normal(size=1000)), 5)
    columns, shares = steps(result)
    assert columns[:2] == [0, 1]
    assert shares[0] == pytest.approx(2 / 3, abs=0.12)


def test_a_rate_is_explained_where_its_exposure_lies():
    x, _, rng = table(400, 2)
    exposure = np.where(np.arange(400) < 200, 300.0, 1.0)
    x[:200, 1] /= 10  # it has the larger effect, but varies only where there is little to count
    counts = rng.poisson(exposure * np.exp(0.3 * x[:, 0] + 0.6 * x[:, 1]))
    columns, shares = steps(checked(replace(Problem.of(x, counts), exposure=exposure), 5))
    assert columns == [0, 1]
    assert shares[0] > 0.85


def test_without_folds_there_is_an_order_but_no_share():
    x, y, _ = table()
    assert steps(checked(Problem.of(x[:, :2], y + x[:, 0]), 0)) == ([0, 1], [None, None])
