import json

import numpy as np
import pytest
from scipy.special import ndtr

from rankdex import SparseIndex
from rankdex.core.errors import InputError
from rankdex.core.problem import Problem
from rankdex.core.vector_index.candidate import Arena
from rankdex.core.vector_index.forms import FormSearch, Rung
from rankdex.core.vector_index.model import IndexModel
from rankdex.simulate import stress
from rankdex.simulate.designs import autoregressive
from rankdex.simulate.draw import draw


def fitted(model, n=500, seed=0):
    """A fit, with 2,000 new rows, their responses and their true index."""
    sample = draw(autoregressive, model, n + 2000, 20, np.random.default_rng(seed))
    u = sample.x @ sample.beta
    return SparseIndex().fit(sample.x[:n], sample.y[:n]), sample.x[n:], sample.y[n:], (u / u.std())[n:]


@pytest.mark.parametrize("model", [stress.skewed, stress.cauchy, stress.sine, stress.spread, stress.null])
@pytest.mark.parametrize("level", [0.5, 0.9])
def test_intervals_cover_new_rows(model, level):
    covered = []
    for seed in range(4):
        fit, x, y, _ = fitted(model, seed=seed)
        lower, upper = fit.predict_interval(x, level).T
        covered.append((lower <= y) & (y <= upper))
    assert np.mean(covered) == pytest.approx(level, abs=0.03)


@pytest.mark.parametrize(
    ("model", "median"),
    [
        (stress.wide, np.exp),
        (stress.square, np.square),
        (stress.censored, lambda u: np.maximum(u, 0)),
        (stress.ordinal, lambda u: np.digitize(u, [-0.7, 0, 0.7])),
        (stress.binary, lambda u: ndtr(u / 0.3)),
        (lambda u, rng: u + rng.exponential(0.5, len(u)), lambda u: u + 0.5 * np.log(2)),
    ],
)
def test_prediction_is_the_median_or_the_probability(model, median):
    fit, x, _, u = fitted(model, 2000)
    assert np.abs(fit.predict(x) - median(u)).mean() < 0.04


def test_an_exact_line_is_extrapolated_and_flagged():
    x = np.random.default_rng(0).normal(size=(60, 5))
    fit = SparseIndex().fit(x, 3 * x[:, 1] - 4 * x[:, 2] + 1)
    new = np.array([[0, 50.0, 0, 0, 0], [0, 40, 30, 0, 0], [99, 0, 0, 0, 0]])
    assert fit.coef_ == pytest.approx([0, 0.6, -0.8, 0, 0])
    assert fit.predict(new) == pytest.approx([151, 1, 1], abs=1e-5)
    assert fit.outside(new).tolist() == [True, True, False]
    assert not fit.outside(x).any()


def test_a_far_row_does_not_explode_or_change_sign():
    fit, x, y, _ = fitted(stress.wide)
    lower, upper = fit.predict_interval(1000 * x).T
    assert lower.min() >= 0
    assert upper.max() < 10 * y.max()


def test_strength_is_the_multiple_correlation():
    fit, x, _, _ = fitted(stress.skewed, 5000)
    assert fit.model_.strength == pytest.approx(np.sqrt(0.8), abs=0.01)
    assert (x @ fit.standardized_coef_).std() == pytest.approx(np.sqrt(0.8), abs=0.04)


@pytest.mark.parametrize("model", [stress.ordinal, stress.binary, stress.sine, stress.null])
def test_a_saved_model_predicts_the_same_and_stays_small(model):
    fit, x, _, _ = fitted(model, 8000)
    text = json.dumps(fit.model_.to_dict(), allow_nan=False)
    loaded = IndexModel.from_dict(json.loads(text))
    assert len(text) < 20_000
    assert np.array_equal(loaded.predict(x), fit.predict(x))
    assert np.array_equal(loaded.interval(x), fit.predict_interval(x))
    assert np.array_equal(loaded.outside(x), fit.outside(x))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 2}, "Upgrade"),
        ({"link": {}}, "damaged"),
        ({"selected": [99]}, "damaged"),
        ({"index_range": []}, "damaged"),
    ],
)
def test_a_newer_or_damaged_model_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        IndexModel.from_dict(fitted(stress.linear)[0].model_.to_dict() | change)


def test_a_link_with_uneven_tables_is_refused():
    stored = fitted(stress.linear)[0].model_.to_dict()
    stored["link"]["centre"].pop()
    with pytest.raises(InputError, match="damaged"):
        IndexModel.from_dict(stored)


def test_a_level_in_percent_is_refused():
    fit, x, _, _ = fitted(stress.linear)
    with pytest.raises(InputError, match="between 0 and 1"):
        fit.predict_interval(x, 90)


def test_a_form_too_rich_for_the_rows_falls_back_to_one_with_a_centre():
    x = np.random.default_rng(0).normal(size=(30, 1))
    arena = Arena(Problem.of(x, 3 * x[:, 0]))
    curves = FormSearch(arena, x[:, 0].copy(), columns=2).best(arena.response.scales, Rung(0, 1, 1))[0]
    assert (len(curves.centre), len(curves.log_spread)) == (2, 1)
