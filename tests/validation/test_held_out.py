from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LassoCV, LinearRegression
from sklearn.metrics import roc_auc_score

from rankdex.core.errors import InputError
from rankdex.core.index.fit import fit_index
from rankdex.core.problem import Problem
from rankdex.core.validation.discrimination import ordered_pairs
from rankdex.core.validation.held_out import Folds, pooled
from rankdex.core.validation.sampling import Sampler
from tests.validation.harness import OPTIONS, table


def held_out(problem):
    folds = Folds(Sampler.of(problem), 0)
    return pooled([folds.run(number, OPTIONS) for number in range(len(folds.splits))])


def plain_loop(problem, fit):
    folds, total = Folds(Sampler.of(problem), 0), 0.0
    for split in folds.splits:
        train, held = (folds.problem.rows(each > 0) for each in split)
        total += np.abs(fit(train).predict(held.x) - held.y).sum()
    return total / len(problem.y)


def test_each_method_matches_a_plain_loop_over_the_folds():
    problem = Problem.of(*table(150, 30)[:2])
    found = held_out(problem).methods
    assert found["sparse_index"].mae == pytest.approx(plain_loop(problem, fit_index))
    assert found["least_squares"].mae == pytest.approx(plain_loop(problem, lambda a: LinearRegression().fit(a.x, a.y)))
    assert found["lasso"].mae == pytest.approx(plain_loop(problem, lambda a: LassoCV().fit(a.x, a.y)), rel=0.03)


def test_boosting_is_no_straw_man():
    x, _, rng = table(600, 5)
    x[:, 4] = rng.integers(0, 12, 600)
    y = np.sin(2 * x[:, 0]) + (x[:, 1] > 0) * x[:, 2] + x[:, 4] % 3 + 0.3 * rng.normal(size=600)
    problem = replace(Problem.of(x, y), levels=np.array([0, 0, 0, 0, 12]))
    usual = plain_loop(problem, lambda a: HistGradientBoostingRegressor(categorical_features=[4]).fit(a.x, a.y))
    assert held_out(problem).methods["boosting"].mae < 1.1 * usual


def test_intervals_cover_nine_rows_in_ten():
    found = held_out(Problem.of(*table(1500)[:2])).methods
    for name in ("sparse_index", "least_squares", "lasso", "constant"):
        assert found[name].coverage == pytest.approx(0.9, abs=0.025), name


def test_nothing_learns_from_noise_on_a_wide_table():
    x, _, rng = table(60, 800)
    found = held_out(Problem.of(x, rng.normal(size=60))).methods
    assert found["least_squares"] is None
    assert min(found[name].mae for name in ("sparse_index", "lasso", "boosting")) > 0.9 * found["constant"].mae


def test_a_long_table_needs_fewer_folds():
    folds = [Folds(Sampler.of(Problem.of(*table(n, 2)[:2])), 0) for n in (10_000, 25_000, 150_000)]
    assert [len(each.splits) for each in folds] == [5, 2, 1]
    assert [each.are_resamples for each in folds] == [True, True, False]


def test_folds_by_unit_show_a_fit_that_only_knows_its_units():
    rng, units = np.random.default_rng(1), np.arange(200) // 20
    x = rng.normal(size=(10, 12))[units] + 0.01 * rng.normal(size=(200, 12))
    problem = Problem.of(x, rng.normal(size=10)[units] + 0.1 * rng.normal(size=200))
    by_unit = held_out(replace(problem, units=units))
    assert by_unit.by_group
    assert by_unit.methods["sparse_index"].mae > 3 * held_out(problem).methods["sparse_index"].mae
    with pytest.raises(InputError, match="at least two groups"):
        held_out(replace(problem, units=units * 0))


@pytest.mark.parametrize("lag", [1, 12])
def test_a_forecast_is_set_beside_the_better_naive_guess(lag):
    rng = np.random.default_rng(0)
    series = rng.normal(size=(3, 96)).cumsum(axis=1) if lag == 1 else np.tile(rng.normal(0, 5, (3, 12)), 8)
    series += rng.normal(0, 0.1, (3, 96))
    units, times = np.indices((3, 96)).reshape(2, -1)
    result = held_out(replace(Problem.of(rng.normal(size=(288, 2)), series.ravel()), units=units, times=times / 12))
    assert (result.forward, result.naive_lag, result.rows) == (True, lag, 144)
    assert result.methods["naive"].mae == pytest.approx(np.abs(series[:, 48:] - series[:, 48 - lag : -lag]).mean())


def test_a_rate_is_scored_as_the_count_that_it_predicts():
    x, _, rng = table(600, 3)
    exposure = rng.uniform(1, 100, 600)
    mean = exposure * np.exp(0.5 * x[:, 0])
    problem = replace(Problem.of(x, rng.poisson(mean)), exposure=exposure)
    found = held_out(problem).methods
    assert found["sparse_index"].mae == pytest.approx(np.abs(problem.y - mean).mean(), rel=0.05)
    pooled_rate = problem.y.sum() / exposure.sum()
    assert found["constant"].mae == pytest.approx(np.abs(problem.y - pooled_rate * exposure).mean(), rel=0.02)
    assert found["sparse_index"].coverage == pytest.approx(0.92, abs=0.04)


def test_censored_errors_and_curves_estimate_those_of_the_full_responses():
    x, y, rng = table(3000, 4)
    limit, index = rng.normal(1, 2, 3000), x[:, 0] - x[:, 1]
    problem = Problem.of(x, np.minimum(y, limit), censored=y > limit)
    result, horizon = held_out(problem), np.quantile(problem.y, 0.9)
    found = result.methods["sparse_index"]
    assert found.mae == pytest.approx(np.abs(np.minimum(y, horizon) - np.minimum(index, horizon)).mean(), rel=0.06)
    assert found.coverage == pytest.approx(0.91, abs=0.03)
    comparable = (problem.y[:, None] < problem.y) & ~problem.censored[:, None]
    assert found.concordance == pytest.approx((index[:, None] < index)[comparable].mean(), abs=0.005)
    for group, rows in zip(result.risk_groups, np.argsort(index).reshape(3, -1), strict=True):
        truth = (y[rows, None] > group.times).mean(axis=0)
        assert np.abs(group.kaplan_meier - truth).max() < 0.04
        assert np.abs(group.predicted - truth).max() < 0.04


def test_a_two_valued_response_is_scored_as_a_chance():
    x, _, rng = table(2000, 3)
    chance = expit(2 * x[:, 0] - 2)
    happened = rng.random(2000) < chance
    result = held_out(Problem.of(x, np.where(happened, 7.0, 3.0)))
    ours, constant = result.methods["sparse_index"], result.methods["constant"]
    assert result.base_rate == pytest.approx(happened.mean())
    assert (constant.auc, ours.coverage, ours.concordance) == (0.5, None, None)
    assert ours.auc == pytest.approx(roc_auc_score(happened, chance), abs=0.01)
    assert ours.accuracy == pytest.approx(np.mean((chance > 0.5) == happened), abs=0.01)
    assert ours.rmse**2 == pytest.approx(np.mean((chance - happened) ** 2), rel=0.03)
    assert sum(each.rows for each in result.calibration) == 2000
    assert sum(each.lower <= each.predicted <= each.upper for each in result.calibration) >= 8


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 5), st.booleans(), st.integers(0, 9), st.integers(1, 3)), min_size=1))
def test_ordered_pairs_are_counted_as_harrell_does(rows):
    right = pairs = 0.0
    for time, censored, prediction, weight in rows:
        for other_time, other_censored, other_prediction, other_weight in rows:
            if not censored and (other_time > time or (other_time == time and other_censored)):
                pairs += weight * other_weight
                right += weight * other_weight * (1 + np.sign(other_prediction - prediction)) / 2
    y, censored, predictions, weights = np.array(rows, dtype=float).T
    assert ordered_pairs(y, censored > 0, predictions, weights) == pytest.approx((right, pairs))
