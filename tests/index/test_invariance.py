import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rankdex import SparseIndex
from rankdex.core.errors import InputError
from rankdex.simulate import stress
from rankdex.simulate.designs import autoregressive
from rankdex.simulate.draw import draw


def weak(u, rng):
    return rng.normal(u, 1.5)


MODELS = [stress.linear, stress.skewed, stress.cauchy, stress.censored, stress.ordinal, stress.binary, weak]
seeds, monotone = st.integers(0, 10_000), st.sampled_from(MODELS)
models = st.sampled_from([*MODELS, stress.square, stress.spread])


def table(model, seed, n=150):
    rng = np.random.default_rng(seed)
    sample = draw(autoregressive, model, n, 12, rng, 3)
    if seed % 3 == 2 and model in (stress.linear, weak):  # then curves and pairs are at stake too
        return sample.x, sample.y + np.abs(sample.x[:, 0]) * 2 + sample.x[:, 1] * sample.x[:, 2], rng
    return sample.x, sample.y, rng


@given(models, seeds)
def test_units_and_order_change_nothing(model, seed):
    x, y, rng = table(model, seed)
    rows, columns = rng.permutation(len(x)), rng.permutation(12)
    moved = np.asfortranarray(((x + rng.normal(0, 100, 12)) * 10.0 ** rng.uniform(-8, 8, 12))[:, columns])
    fit, other = SparseIndex().fit(x, y), SparseIndex().fit(moved[rows], y[rows])
    assert other.standardized_coef_ == pytest.approx(fit.standardized_coef_[columns], abs=1e-7)
    assert other.predict(moved) == pytest.approx(fit.predict(x), rel=1e-5, abs=1e-6)


@given(monotone, seeds)
def test_negating_y_flips_the_sign(model, seed):
    x, y, _ = table(model, seed)
    fit, other = SparseIndex().fit(x, y), SparseIndex().fit(x, -y)
    assert other.coef_ == pytest.approx(-fit.coef_ if fit.shape_ == "rising" else fit.coef_, abs=1e-7)
    assert other.predict_interval(x) == pytest.approx(-fit.predict_interval(x)[:, ::-1], rel=1e-5, abs=1e-6)


@given(models, seeds, st.booleans())
def test_weights_are_repeated_rows(model, seed, censor):
    x, y, rng = table(model, seed)
    weights, censored = rng.integers(0, 4, len(y)), (rng.random(len(y)) < 0.2) & censor
    rows = np.repeat(np.arange(len(y)), weights)
    fit = SparseIndex().fit(x, y, sample_weight=weights, censored=censored)
    other = SparseIndex().fit(x[rows], y[rows], censored=censored[rows])
    assert other.coef_ == pytest.approx(fit.coef_, abs=1e-6)
    assert other.predict(x) == pytest.approx(fit.predict(x), rel=1e-5, abs=1e-5)


@pytest.mark.parametrize("model", [stress.ordinal, stress.square])
def test_the_sample_of_a_large_table_ignores_order_and_merging(model):
    x, y, rng = table(model, 0, 3000)
    weights = rng.integers(1, 4, len(y))
    rows = rng.permutation(np.repeat(np.arange(len(y)), weights))
    fit, other = SparseIndex().fit(x, y, sample_weight=weights), SparseIndex().fit(x[rows], y[rows])
    assert other.standardized_coef_ == pytest.approx(fit.standardized_coef_, abs=1e-7)


def test_repeated_rows_do_not_buy_a_wilder_link():
    x, y, rng = table(stress.censored, 0, 300)
    form = SparseIndex().fit(x, y, sample_weight=rng.integers(1, 6, 300)).model_.form
    assert (form["centre_knots"], form["spread_knots"]) == (2, 1)


def test_a_factor_is_selected_whole_whatever_its_levels_are_called():
    rng = np.random.default_rng(0)
    level, idle, a = rng.integers(0, 4, 200), rng.integers(0, 6, 200), rng.normal(size=200)
    y = np.exp(a + (level == 2) + rng.normal(0, 0.3, 200))
    frames = [
        pd.DataFrame({"a": a, "kind": np.array(list(names))[level], "idle": np.array(list("uvwxyz"))[idle]})
        for names in ("abcd", "zcma")
    ]
    fit, other = (SparseIndex().fit(frame, y) for frame in frames)
    assert fit.selected_ == other.selected_ == ["a", "kind"]
    assert fit.support_.sum() == 4
    assert other.predict(frames[1]) == pytest.approx(fit.predict(frames[0]))


def test_a_full_set_of_indicators_shares_its_weight():
    rng = np.random.default_rng(0)
    x = np.column_stack([np.eye(3)[rng.integers(0, 3, 120)], rng.normal(size=(120, 2))])
    y, order = 2 * x[:, 0] + x[:, 3] + rng.normal(0, 0.3, 120), [2, 0, 1, 3, 4]
    fit, other = (SparseIndex(groups=[0, 0, 0, 1, 2]).fit(columns, y) for columns in (x, x[:, order]))
    assert fit.support_.tolist() == [True, True, True, True, False]
    assert other.coef_ == pytest.approx(fit.coef_[order])


@pytest.mark.parametrize("model", [stress.linear, stress.square, stress.null])
def test_forced_columns_stay(model):
    x, y, _ = table(model, 1, 300)
    free = SparseIndex().fit(x, y).support_
    idle = int(np.flatnonzero(~free)[0])
    forced = SparseIndex(keep=[idle]).fit(x, y)
    assert set(forced.model_.adjusters) <= {idle - 1, idle + 1}  # its neighbours predict it
    assert set(forced.model_.selected) == {*np.flatnonzero(free), idle, *forced.model_.adjusters}


def test_a_copy_of_a_column_is_reported_and_not_selected_too():
    x, y, _ = table(stress.linear, 0)
    first = int(SparseIndex().fit(x, y).model_.selected[0])
    model = SparseIndex().fit(np.column_stack([x, 5 - 3 * x[:, first]]), y).model_
    assert len(model.selected) == 3
    assert [sorted(tie) for tie in model.ties] == [[first, 12]]


def test_constant_columns_select_nothing():
    fit = SparseIndex().fit(np.full((9, 2), 0.1), np.arange(9.0))
    assert fit.shape_ == "none"
    assert fit.predict(np.zeros((1, 2))) == pytest.approx([4])


def test_a_wholly_censored_response_is_refused():
    x, y, _ = table(stress.linear, 0)
    with pytest.raises(InputError, match="Every row is censored"):
        SparseIndex().fit(x, y, censored=np.ones(len(y)))


@pytest.mark.parametrize("code", [-99.0, 1e4, 1e9])
def test_wild_cells_do_not_hide_a_column(code):
    x, y, _ = table(stress.linear, 0)
    clean = SparseIndex().fit(x, y)
    column = int(clean.model_.selected[0])
    x[:2, column] = code
    fit = SparseIndex().fit(x, y)
    assert fit.coef_ == pytest.approx(clean.coef_, abs=0.03)
    assert fit.model_.codes == {column: [code]}


@pytest.mark.parametrize("weight", [1e3, 1e6, 1e12])
def test_enormous_weights_keep_the_direction(weight):
    x, y, _ = table(stress.square, 0)
    fit, heavy = SparseIndex().fit(x, y), SparseIndex().fit(x, y, sample_weight=np.full(len(y), weight))
    assert heavy.coef_ @ fit.coef_ > 0.98
