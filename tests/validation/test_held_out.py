import numpy as np
import pytest
from sklearn.linear_model import LassoCV, LinearRegression

from rankdex.core.errors import InputError
from rankdex.core.problem import Problem
from rankdex.core.validation.held_out import hold_out, plan_folds, pooled_errors
from rankdex.core.validation.pool import Pool
from rankdex.core.vector_index.fit import fit_index


def errors(problem, clusters=None, gaps=None):
    folds = [hold_out(fold, 0, gaps or {}) for fold in plan_folds(Pool.of(problem, clusters), 0)]
    return pooled_errors(folds, clusters is not None)["methods"]


def table(n=300, p=10, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, p))
    return x, x[:, 0] - x[:, 1] + 0.5 * rng.normal(size=n), rng


def test_each_method_matches_a_plain_loop_over_the_folds():
    x, y, _ = table(150, 30)
    problem, total = Problem.of(x, y), np.zeros(3)
    for fold in plan_folds(Pool.of(problem), 0):
        train, held = fold.train.rows, fold.held.rows
        fits = [fit_index(problem.rows(train)), *(f().fit(x[train], y[train]) for f in (LinearRegression, LassoCV))]
        total += [np.abs(fit.predict(x[held]) - y[held]).sum() / 150 for fit in fits]
    found = errors(problem)
    assert [found[name]["mae"] for name in ("sparse_index", "least_squares")] == pytest.approx(total[:2])
    assert found["lasso"]["mae"] == pytest.approx(total[2], rel=0.03)


def test_intervals_cover_nine_rows_in_ten():
    x, y, _ = table(1500)
    for name, found in errors(Problem.of(x, y)).items():
        assert found["coverage"] == pytest.approx(0.9, abs=0.025), name


def test_nothing_learns_from_noise_on_a_wide_table():
    x, _, rng = table(60, 800)
    found = errors(Problem.of(x, rng.normal(size=60)))
    assert found["least_squares"] is None
    assert min(found["sparse_index"]["mae"], found["lasso"]["mae"]) > 0.9 * found["constant"]["mae"]


def test_folds_by_group_show_a_fit_that_only_knows_its_groups():
    rng, clusters = np.random.default_rng(1), np.arange(200) // 20
    x = rng.normal(size=(10, 12))[clusters] + 0.01 * rng.normal(size=(200, 12))
    problem = Problem.of(x, rng.normal(size=10)[clusters] + 0.1 * rng.normal(size=200))
    assert errors(problem, clusters)["sparse_index"]["mae"] > 3 * errors(problem)["sparse_index"]["mae"]
    with pytest.raises(InputError, match="at least two groups"):
        errors(problem, clusters * 0)


def test_the_whole_tables_fill_for_a_gap_is_not_used():
    x, y, _ = table()
    gaps, other = {0: np.arange(40)}, x.copy()
    x[:40, 0], other[:40, 0] = 0.0, 50.0
    fold = plan_folds(Pool.of(Problem.of(x, y)), 0)[0]
    expected = hold_out(fold, 0, gaps)
    x[:] = other
    assert hold_out(fold, 0, gaps) == expected
    assert hold_out(fold, 0, {}) != expected


def test_censored_errors_estimate_those_of_the_full_responses():
    x, y, rng = table(4000, 4)
    limit = rng.normal(1, 2, 4000)
    problem = Problem.of(x, np.minimum(y, limit), censored=y > limit)
    horizon = np.quantile(problem.y, 0.9)
    best = np.abs(np.minimum(y, horizon) - np.minimum(x[:, 0] - x[:, 1], horizon)).mean()
    found = errors(problem)["sparse_index"]
    assert found["mae"] == pytest.approx(best, rel=0.06)
    assert found["coverage"] == pytest.approx(0.91, abs=0.03)


def test_a_two_valued_response_is_scored_as_a_probability():
    x, y, _ = table()
    found = errors(Problem.of(x, np.where(y > 0, 7.0, 3.0)))
    assert found["constant"]["rmse"] == pytest.approx(0.5, abs=0.01)
    assert found["sparse_index"]["rmse"] < found["least_squares"]["rmse"]
    assert found["sparse_index"]["accuracy"] == pytest.approx(1 - np.arctan(0.5 / 2**0.5) / np.pi, abs=0.04)
    assert found["sparse_index"]["coverage"] is None
