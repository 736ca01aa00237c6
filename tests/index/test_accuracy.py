import numpy as np
import pandas as pd
import pytest

from rankdex import SparseIndex
from rankdex.simulate import paper, stress
from rankdex.simulate.designs import autoregressive, orthonormal
from rankdex.simulate.draw import draw, generator


def samples(model, n=200, p=100, count=30, design=autoregressive, active=5):
    return [draw(design, model, n, p, generator(0, "index tests", i), active) for i in range(count)]


def error(sample, coef):
    return 1 - abs(np.corrcoef(sample.x @ coef, sample.x @ sample.beta)[0, 1]) if coef.any() else 1.0


def skewed_columns(n, beta, rng):
    x = np.exp(autoregressive(n, beta, rng)[0])
    u = x @ beta
    return x, (u - u.mean()) / u.std()


@pytest.mark.parametrize(
    ("model", "n", "p", "count", "target", "shape"),
    [
        (stress.linear, 200, 100, 150, 0.0032, "rising"),
        (stress.skewed, 200, 100, 150, 0.0032, "rising"),
        (stress.cauchy, 200, 100, 30, 0.002, "rising"),
        (stress.outliers, 200, 100, 30, 0.001, "rising"),
        (stress.censored, 200, 100, 30, 0.002, "rising"),
        (stress.ordinal, 200, 100, 100, 0.0024, "rising"),
        (stress.binary, 200, 100, 100, 0.007, "rising"),
        (stress.wide, 200, 2000, 50, 0.0012, "rising"),
        (stress.square, 400, 50, 20, 0.001, "curved"),
        (stress.sine, 400, 50, 20, 0.002, "curved"),
        (stress.spread, 1000, 50, 10, 0.004, "spread"),
    ],
)
def test_stress_models(model, n, p, count, target, shape):
    fits = [(sample, SparseIndex().fit(sample.x, sample.y)) for sample in samples(model, n, p, count)]
    assert np.mean([error(sample, fit.coef_) for sample, fit in fits]) <= target
    assert np.mean([fit.shape_ == shape for _, fit in fits]) >= 0.95
    assert all(fit.coef_ @ sample.beta > 0 for sample, fit in fits if shape == "rising")


def test_tobit_model_of_the_paper():
    fits = [(s, SparseIndex().fit(s.x, s.y)) for s in samples(paper.tobit, 100, 20, 200, orthonormal)]
    assert np.mean([error(sample, fit.coef_) for sample, fit in fits]) <= 0.0025
    assert all(fit.support_[sample.beta != 0].all() for sample, fit in fits)
    assert np.mean([fit.support_[sample.beta == 0] for sample, fit in fits]) <= 0.003


@pytest.mark.parametrize(
    ("model", "design", "bound"),
    [
        (lambda u, rng: u, skewed_columns, 1e-10),
        (lambda u, rng: np.exp(u) + u, autoregressive, 1e-5),
        (lambda u, rng: rng.normal(u, 0.3), skewed_columns, 0.0015),
        (lambda u, rng: rng.normal(np.abs(u), 0.2), autoregressive, 0.001),
        (lambda u, rng: rng.normal(np.exp(-u * u), 0.1), autoregressive, 0.001),
        (lambda u, rng: rng.normal(0, np.abs(u)), autoregressive, 0.004),
        (lambda u, rng: rng.poisson(np.exp(u + 1)), autoregressive, 0.004),
        (lambda u, rng: u > 0, autoregressive, 0.002),
    ],
    ids=["exact", "exact curve", "skewed columns", "fold", "bump", "fan", "counts", "separated"],
)
def test_other_links(model, design, bound):
    drawn = samples(model, 400, 50, 8, design)
    assert np.mean([error(sample, SparseIndex().fit(sample.x, sample.y).coef_) for sample in drawn]) < bound


@pytest.mark.parametrize(("n", "p", "count"), [(200, 100, 100), (2000, 20, 100), (30, 2, 1000)])
def test_noise_selects_nothing(n, p, count):
    drawn = samples(stress.null, n, p, count, active=0)
    assert sum(SparseIndex().fit(sample.x, sample.y).support_.any() for sample in drawn) <= 0.05 * count


def test_many_weak_effects_are_shrunk_and_not_dropped():
    drawn = samples(stress.linear, count=5, active=50)
    assert np.mean([error(sample, SparseIndex().fit(sample.x, sample.y).coef_) for sample in drawn]) < 0.08


def test_censored_rows_are_bounds():
    (sample,) = samples(stress.wide, 1000, 20, 1)
    limit = np.random.default_rng(0).exponential(2, 1000)
    fit = SparseIndex().fit(sample.x, np.minimum(sample.y, limit), censored=sample.y > limit)
    assert np.array_equal(fit.support_, sample.beta != 0)
    assert np.mean(sample.y > fit.predict(sample.x)) == pytest.approx(0.5, abs=0.05)


def test_a_large_table_with_outlying_columns_gets_no_idle_ones():
    (sample,) = samples(lambda u, rng: rng.normal(u, 0.3) ** 3, 30_000, 12, 1, skewed_columns)
    assert np.array_equal(SparseIndex().fit(sample.x, sample.y).support_, sample.beta != 0)


@pytest.mark.parametrize(
    ("name", "response", "drivers"),
    [
        ("hald.csv", "y", {"x1"}),
        ("diabetes.csv", "y", {"bmi", "ltg", "map"}),
        ("affairs.csv", "affairs", {"rating"}),
        ("eyedata.csv", "trim32", set()),
        ("hitters.csv", "Salary", set()),
    ],
)
def test_public_tables(public_table, name, response, drivers):
    table = pd.read_csv(public_table(name)).dropna(subset=response)
    selected = SparseIndex().fit(table.drop(columns=response), table[response]).selected_
    assert 2 <= len(selected) <= 30
    assert drivers <= set(selected)


@pytest.mark.parametrize("noise", [1e-2, 1e-4, 1e-6, 1e-9])
def test_error_falls_with_the_noise(noise):
    drawn = samples(lambda u, rng: rng.normal(u, noise), 60, 30, 40)
    assert max(error(sample, SparseIndex().fit(sample.x, sample.y).coef_) for sample in drawn) < noise**2 + 1e-13
