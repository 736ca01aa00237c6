import numpy as np
import pytest
from pydantic import ValidationError
from scipy.special import ndtr

from rankdex import SparseIndex
from rankdex.core.errors import InputError
from rankdex.core.index.model import IndexModel
from rankdex.simulate import stress
from rankdex.simulate.designs import autoregressive
from rankdex.simulate.draw import draw

CUTS = np.array([-0.7, 0, 0.7])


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
    text = fit.model_.model_dump_json()
    loaded = IndexModel.model_validate_json(text)
    assert len(text) < 20_000
    assert np.array_equal(loaded.predict(x), fit.predict(x))
    assert np.array_equal(loaded.interval(x), fit.predict_interval(x))
    assert np.array_equal(loaded.outside(x), fit.outside(x))


@pytest.mark.parametrize(
    "damage",
    [
        lambda stored: stored["link"]["centre"].pop(),
        lambda stored: stored["terms"][0]["values"].append(1.0),
        lambda stored: stored["columns"].pop(),
        lambda stored: stored["index_range"].pop(),
    ],
)
def test_a_damaged_model_is_refused(damage):
    stored = fitted(stress.linear)[0].model_.model_dump(mode="json")
    damage(stored)
    with pytest.raises(ValidationError):
        IndexModel.model_validate(stored)


@pytest.mark.parametrize(
    ("model", "mean"),
    [(stress.wide, lambda u: np.exp(u + 0.045)), (stress.ordinal, lambda u: ndtr((u[:, None] - CUTS) / 0.3).sum(1))],
)
def test_the_mean_is_the_mean(model, mean):
    fit, x, _, u = fitted(model, 4000)
    assert fit.predict_mean(x).mean() == pytest.approx(mean(u).mean(), rel=0.02)
    assert np.median(np.abs(fit.predict_mean(x) - mean(u))) < 0.02


def test_a_level_in_percent_is_refused():
    fit, x, _, _ = fitted(stress.linear)
    with pytest.raises(InputError, match="between 0 and 1"):
        fit.predict_interval(x, 90)
