import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.linalg import hadamard
from sklearn.linear_model import Lasso

from rankdex import l1_path
from rankdex.core.l1.path import entry_order, lasso_path
from rankdex.core.moments import Moments


def assert_optimal(x, y, keep=None):
    """The lasso's optimality conditions, from the raw table, at every knot and halfway between knots."""
    keep = np.zeros(x.shape[1], dtype=bool) if keep is None else keep
    path = l1_path(x, y, keep=keep)
    penalties = np.concatenate([path.penalties, (path.penalties[1:] + path.penalties[:-1]) / 2])[:, None]
    coef = np.vstack([path.standardized_coef, (path.standardized_coef[1:] + path.standardized_coef[:-1]) / 2])
    standard = (x - x.mean(axis=0)) / np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), 1)
    residuals = y - y.mean() - coef @ standard.T
    slopes = residuals @ standard / len(y)
    assert (np.abs(slopes) <= penalties * ~keep + 1e-8).all()
    assert np.abs(slopes - penalties * np.sign(coef) * ~keep)[coef != 0].max(initial=0) < 1e-8
    assert_allclose(path.mean_squared_residuals, (residuals[: len(path.penalties)] ** 2).mean(axis=1), atol=1e-8)
    assert path.penalties[-1] == 0
    assert (np.diff(path.penalties) < 0).all()


@settings(max_examples=300)
@given(st.integers(0, 10**6), st.integers(4, 14), st.integers(1, 30), st.booleans())
def test_the_path_is_optimal_on_tables_full_of_ties(seed, n, p, force):
    rng = np.random.default_rng(seed)
    x, y = rng.integers(0, 2, (n, p)).astype(float), rng.permutation(n) % rng.integers(2, 4) * 1.0
    assert_optimal(x, y, force & (rng.random(p) < 0.15))


@pytest.mark.parametrize("shape", [(80, 50), (30, 90), (40, 1500)])
@pytest.mark.parametrize("common", [0, 10])
@pytest.mark.parametrize("forced", [0, 3])
def test_the_path_is_optimal_on_tall_wide_and_correlated_tables(shape, common, forced):
    rng = np.random.default_rng(3)
    x = rng.normal(size=shape) + common * rng.normal(size=(shape[0], 1))
    x[:, -1] = -2 * x[:, 4]
    assert_optimal(x, x[:, 2:6] @ [1, -1, 1, -1] + rng.normal(size=shape[0]), np.arange(shape[1]) < forced)


def test_a_wide_table_of_many_copies_is_screened_exactly():
    rng = np.random.default_rng(4)
    x = rng.integers(0, 2, (9, 3000)).astype(float)
    assert_optimal(x, rng.permutation(9) * 1.0)


def test_equal_effects_enter_together():
    x = hadamard(8)[:, 1:5].astype(float)
    path = l1_path(x, x @ [1, 3, -3, 0])
    assert path.events == [(0, "x1", "enters"), (0, "x2", "enters"), (1, "x0", "enters")]
    assert_allclose(path.penalties, [3, 1, 0])
    assert_allclose(path.coef, [[0, 0, 0, 0], [0, 2, -2, 0], [1, 3, -3, 0]], atol=0)


def test_diabetes_follows_the_published_order(public_table):
    table = pd.read_csv(public_table("diabetes.csv"))
    path = l1_path(table.drop(columns="y"), table["y"])
    entries = [(name, "enters") for name in ["bmi", "ltg", "map", "hdl", "sex", "glu", "tc", "tch", "ldl", "age"]]
    assert [event[1:] for event in path.events] == [*entries, ("hdl", "leaves"), ("hdl", "enters")]
    assert np.abs(path.standardized_coef[-1]).sum() * np.sqrt(442) == pytest.approx(3459.98, abs=0.005)


def test_a_knot_is_scikit_learns_lasso_in_the_columns_own_units():
    rng = np.random.default_rng(5)
    x, weights = rng.normal(3, 1, size=(60, 6)) * np.arange(1, 7), rng.integers(1, 4, 60)
    y = x[:, 0] - x[:, 3] + rng.normal(size=60)
    path, rows = l1_path(x, y, sample_weight=weights), x.repeat(weights, axis=0)
    peer = Lasso(path.penalties[3], tol=1e-13).fit(rows / rows.std(axis=0), y.repeat(weights))
    assert_allclose(path.coef[3], peer.coef_ / rows.std(axis=0), atol=1e-9)
    assert path.intercept[3] == pytest.approx(peer.intercept_)


def test_an_early_stop_gives_the_start_of_the_path():
    rng = np.random.default_rng(6)
    moments = Moments(rng.normal(size=(50, 800)), rng.normal(size=50))
    whole, start = lasso_path(moments), lasso_path(moments, max_size=30)
    assert start.sizes[-1] == 30
    assert_allclose(start.penalties, whole.penalties[: len(start.penalties)])


def test_groups_are_ordered_by_their_first_entry():
    x = hadamard(8)[:, 1:7].astype(float)
    moments, groups = Moments(x, x @ [1, 6, 2, 0, 4, 3]), np.array([0, 0, 1, 2, 3, 4])
    assert entry_order(moments, groups).tolist() == [0, 3, 4, 1, 2]
    assert entry_order(moments, groups, keep=groups == 2, max_size=1).tolist() == [2, 0, 3, 4, 1]
