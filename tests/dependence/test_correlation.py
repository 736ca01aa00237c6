import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.signal import lfilter

from rankdex.core.dependence.correlation import Layout
from rankdex.core.dependence.record import Dependence


def dense(parts, units, times, weights):
    shared = (units[:, None] == units) * (
        parts.unit + parts.serial * np.exp(-abs(times[:, None] - times) / parts.memory)
    )
    shared = shared + parts.period * (times[:, None] == times)
    return np.sqrt(np.outer(weights, weights)) * shared + parts.white * np.eye(len(units))


def panel(rng, units, visits, unit=0.0, serial=0.0, decay=0.8):
    steps = rng.normal(size=(units, visits + 50)) * np.sqrt(serial * (1 - decay**2))
    noise = lfilter([1], [1, -decay], steps)[:, 50:] + np.sqrt(unit) * rng.normal(size=(units, 1))
    noise += np.sqrt(1 - unit - serial) * rng.normal(size=noise.shape)
    return np.arange(units).repeat(visits), np.tile(np.arange(visits, dtype=float), units), noise.ravel()


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.integers(0, 10**6), st.sampled_from([0, 0.3, 5]), st.sampled_from([0.01, 1, 100]), st.sampled_from([0.2, 1e4])
)
def test_the_filter_agrees_with_dense_algebra(seed, unit, serial, memory):
    rng = np.random.default_rng(seed)
    units, times, weights = (
        rng.integers(0, 4, 40),
        rng.integers(0, rng.choice([4, 12]), 40) * 0.7,
        rng.integers(0, 4, 40) * 0.8,
    )
    period = 0.0 if Layout.of(units, times).periods is None else 0.6
    parts = Dependence(unit=unit, serial=serial, period=period, white=0.4, memory=memory)
    correlation, matrix = Layout.of(units, times).correlation(parts, weights), dense(parts, units, times, weights)
    root, vector = correlation.whiten(np.eye(40)), rng.normal(size=40)
    assert_allclose(root @ root.T, np.linalg.inv(matrix), atol=1e-8)
    assert_allclose(correlation.solve(vector), np.linalg.solve(matrix, vector), atol=1e-8)
    repeats = (weights.sum() - 40) * np.log(0.4)
    assert correlation.log_determinant == pytest.approx(np.linalg.slogdet(matrix)[1] + repeats)


def test_the_estimate_reaches_the_dense_restricted_likelihood():
    units, times, residual = panel(np.random.default_rng(0), 12, 12, unit=0.4, serial=0.4, decay=0.6)
    residual /= residual.std(ddof=1)

    def deviance(logs):
        matrix = dense(Dependence(**dict(zip(names, np.exp(logs), strict=True))), units, times, np.ones(144))
        inverse = np.linalg.inv(matrix)
        centred = residual - (inverse @ residual).sum() / inverse.sum()
        return centred @ inverse @ centred + np.linalg.slogdet(matrix)[1] + np.log(inverse.sum())

    names, found = ("unit", "serial", "white", "memory"), Layout.of(units, times).estimate(residual + 7).record
    best = minimize(deviance, np.log([0.4, 0.4, 0.2, 2]))
    assert deviance(np.log([getattr(found, name) + 1e-9 for name in names])) < best.fun + 0.5


@pytest.mark.parametrize("count", [300, 3000])
def test_it_recovers_the_parts_and_their_effective_share(count):
    units, times, residual = panel(np.random.default_rng(1), count, 30, unit=0.3, serial=0.4)
    found = Layout.of(units, times * 7).estimate(residual).record
    assert_allclose([found.unit, found.serial, found.white], [0.3, 0.4, 0.3], atol=0.07)
    assert np.exp(-7 / found.memory) == pytest.approx(0.8, abs=0.06)
    units, _, residual = panel(np.random.default_rng(1), count, 15, unit=0.5)
    assert Layout.of(units, None).estimate(residual).effective_share == pytest.approx(1 / (1 + 14 * 0.5), rel=0.12)


def test_shocks_that_a_panels_units_share_are_a_part_of_their_own():
    rng = np.random.default_rng(6)
    units, times, residual = panel(rng, 200, 30, unit=0.3, serial=0.4)
    shocks = rng.normal(size=30)
    found = Layout.of(units, times).estimate(residual + np.tile(shocks / shocks.std(), 200)).record
    assert_allclose([found.unit, found.serial, found.white, found.period], [0.15, 0.2, 0.15, 0.5], atol=0.05)


@pytest.mark.parametrize(("lag", "rounds"), [(1, 1), (12, 0)])
def test_lags_whiten_momentum_and_cycles_across_gaps(lag, rounds):
    rng = np.random.default_rng(7)
    shocks, months = rng.normal(size=600), np.arange(600).astype("M8[M]").astype("M8[D]").astype(float)
    series = lfilter([1], [1, *[0] * (lag - 1), -0.7], shocks)
    series, weights = series.cumsum() if rounds else series, 1.0 * (np.arange(600) // 50 != 4)
    correlation = Layout.of(None, months).estimate(series, weights)
    whitened = correlation.whiten(weights * (series - series.mean()))
    assert np.corrcoef(whitened[300:], shocks[300:])[0, 1] > 0.95
    root = correlation.whiten(np.eye(600))
    assert_allclose(correlation.solve(shocks), root @ root.T @ shocks, atol=1e-6)
    absent = 50 * np.log(correlation.record.white)
    assert correlation.log_determinant == pytest.approx(-2 * np.linalg.slogdet(root)[1] - absent)


def test_a_drift_is_a_part_of_its_own():
    steps, times = np.random.default_rng(8).normal(size=200), np.arange(200.0)
    walk, layout = (steps + 2).cumsum(), Layout.of(None, times)
    correlation = layout.estimate(walk / walk.std())
    whitened = correlation.whiten(walk - walk.mean())[1:]
    assert np.corrcoef(whitened, steps[1:])[0, 1] > 0.95
    assert abs(whitened.mean()) < whitened.std() / 4
    parts = correlation.record
    matrix = dense(parts, np.zeros(200), times, np.ones(200)) + parts.drift * np.outer(times - 99.5, times - 99.5)
    assert_allclose(correlation.solve(steps), np.linalg.solve(matrix, steps), rtol=1e-5)
    assert correlation.log_determinant == pytest.approx(np.linalg.slogdet(matrix)[1])


def test_independent_rows_are_left_alone():
    rng = np.random.default_rng(2)
    layouts = [Layout.of(np.arange(200) // 10, None), Layout.of(None, np.arange(200.0))]
    for layout in layouts:
        assert np.mean([layout.estimate(rng.normal(size=200)).independent for _ in range(100)]) >= 0.9
    assert Layout.of(None, None) is None
    assert layouts[0].estimate(np.ones(200)).independent


def test_whitening_a_random_walk_takes_its_differences():
    steps = np.random.default_rng(3).normal(size=400)
    walk = steps.cumsum()
    whitened = Layout.of(None, np.arange(400.0)).estimate(walk).whiten(walk - walk.mean())
    assert np.corrcoef(whitened[1:], steps[1:])[0, 1] > 0.98
    assert whitened.std() == pytest.approx(walk.std(), rel=0.02)


def test_a_response_that_is_constant_within_units_counts_each_unit_once():
    residual = np.random.default_rng(4).normal(size=40).repeat(15)
    assert Layout.of(np.arange(600) // 15, None).estimate(residual).effective_share == pytest.approx(1 / 15, rel=0.1)


def test_weights_are_repeated_rows_in_any_order():
    rng = np.random.default_rng(5)
    units, times, residual = panel(rng, 20, 10, unit=0.3, serial=0.4)
    counts = rng.integers(0, 3, 200)
    rows = rng.permutation(np.arange(200).repeat(counts))
    weighted = Layout.of(units, times).estimate(residual, counts.astype(float))
    repeated = Layout.of(units[rows], times[rows]).estimate(residual[rows])
    assert weighted.record.model_dump() == pytest.approx(repeated.record.model_dump())
    assert weighted.log_determinant == pytest.approx(repeated.log_determinant)
