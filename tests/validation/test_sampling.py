from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from rankdex.core.problem import Problem
from rankdex.core.validation.sampling import Sampler

seeds, quick = st.integers(0, 10_000), settings(max_examples=25, deadline=None, derandomize=True)


def table(seed=0, discrete=False, rows=80):
    rng = np.random.default_rng(seed)
    x = rng.integers(0, 2, (rows, 7)).astype(float) if discrete else rng.normal(size=(rows, 7))
    y = (x[:, 0] + x[:, 1] + rng.normal(size=rows)).round()
    x[rng.random(rows) < 0.2, 3] = np.nan
    return x, y, rng


def drawn(problem):
    half = replace(problem, weights=Sampler.of(problem).subsample(0.5, np.random.default_rng(1)))
    return Sampler.of(half).at_most(1000, np.random.default_rng(2))[0]


def panel(units, periods, as_predictor=False):
    x, y, rng = table(rows=units * periods)
    labels, times = np.arange(units).repeat(periods), np.tile(np.arange(periods) * 7.0, units)
    problem = replace(Problem.of(x, y), units=labels, times=times)
    if as_predictor:
        x[:, 0] = units - 1 - labels
        problem = replace(problem, levels=np.array([units, 0, 0, 0, 0, 0, 0]))
    return problem, rng


@quick
@given(seeds)
def test_a_seed_draws_the_same_rows_in_any_order_scale_and_sign(seed):
    x, y, rng = table(seed)
    rows, columns, scales = rng.permutation(80), rng.permutation(7), rng.choice([-1, 1], 7) * 10 ** rng.normal(size=7)
    plain, moved = drawn(Problem.of(x, y)), drawn(Problem.of((x[rows][:, columns] + 3) * scales, np.exp(y[rows])))
    assert_allclose(moved.x / scales - 3, plain.x[:, columns], atol=1e-12)


@quick
@given(seeds, st.booleans())
def test_frequencies_are_repeated_rows(seed, discrete):
    x, y, rng = table(seed, discrete)
    counts = rng.integers(0, 4, 80)
    rows = rng.permutation(np.arange(80).repeat(counts))
    weighted, repeated = drawn(Problem.of(x, y, weights=counts)), drawn(Problem.of(x[rows], y[rows]))
    assert_array_equal(weighted.x, repeated.x)
    assert_array_equal(weighted.weights, repeated.weights)
    assert weighted.count == round(counts.sum() / 2)


@quick
@given(seeds, st.booleans())
def test_neither_row_order_nor_the_units_labels_matter(seed, discrete):
    x, y, rng = table(seed, discrete)
    units, rows = rng.integers(0, 12, 80), rng.permutation(80)
    plain = drawn(replace(Problem.of(x, y), units=units))
    moved = drawn(replace(Problem.of(x[rows], y[rows]), units=rng.permutation(12)[units[rows]]))
    assert_array_equal(moved.x, plain.x)


def test_row_order_does_not_matter_in_a_balanced_design():
    x = np.array(list(product([0.0, 1.0], repeat=5)) * 2)
    y, rows = x[:, :2].sum(axis=1), np.random.default_rng(0).permutation(64)
    assert_array_equal(drawn(Problem.of(x, y)).x, drawn(Problem.of(x[rows], y[rows])).x)


@pytest.mark.parametrize("weight", [1, 0.4, 2.5, 1e9])
def test_folds_hold_out_each_observation_once(weight):
    x, y, rng = table()
    folds = Sampler.of(Problem.of(x, y, weights=np.full(80, weight))).folds(5, rng)
    assert_allclose([train.sum() for train, _ in folds], 64 * weight, rtol=1e-3)
    assert_allclose(sum(held for _, held in folds), weight)


def test_sampling_weights_are_drawn_as_whole_rows():
    x, y, rng = table(discrete=True)
    weights = rng.uniform(0.1, 3, 80)
    part = Sampler.of(replace(Problem.of(x, y, weights=weights), sampled=True)).subsample(0.5, rng)
    kept = weights[part > 0]
    assert len(kept) == 40
    assert_allclose(part[part > 0], kept / kept.sum() * kept.sum() ** 2 / (kept @ kept))


def test_a_unit_is_never_split():
    problem, rng = panel(12, 6)
    sampler = Sampler.of(problem)
    assert (sampler.drawn_by, sampler.held_out_by, sampler.count) == ("units", "units", 12)
    for train, held in sampler.folds(5, rng):
        assert not set(problem.units[train > 0]) & set(problem.units[held > 0])
    assert sorted(np.bincount(problem.units, sampler.subsample(2 / 3, rng))) == [0] * 4 + [6] * 8
    large, _ = panel(200, 6)
    assert set(np.bincount(Sampler.of(large).at_most(300, rng)[0].units)) == {6}


def test_time_goes_forward_and_is_drawn_in_blocks():
    problem, rng = panel(1, 120)
    sampler = Sampler.of(problem)
    folds = sampler.folds(5, rng)
    assert [problem.times[train > 0].max() + 7 for train, _ in folds] == [problem.times[h > 0].min() for _, h in folds]
    assert_array_equal(sum(held for _, held in folds), np.arange(120) >= 60)
    assert_array_equal(sampler.clusters, np.arange(120) // 6)
    assert set(sampler.subsample(0.5, rng).reshape(20, 6).sum(axis=1)) == {0, 6}


@pytest.mark.parametrize(
    ("units", "periods", "as_predictor", "timed", "drawn_by", "held_out_by"),
    [
        (12, 6, True, True, "units", "time"),
        (12, 6, True, False, "units", "rows"),
        (12, 30, False, True, "units", "time"),
        (6, 30, False, True, "blocks", "time"),
        (6, 30, False, False, "units", "units"),
        (3, 30, False, False, "rows", "units"),
    ],
)
def test_panels(units, periods, as_predictor, timed, drawn_by, held_out_by):
    problem, _ = panel(units, periods, as_predictor)
    sampler = Sampler.of(problem if timed else replace(problem, times=None))
    assert (sampler.drawn_by, sampler.held_out_by) == (drawn_by, held_out_by)


def test_periods_with_levels_of_their_own_are_not_held_out():
    problem, _ = panel(12, 6, as_predictor=True)
    problem.x[:, 1], problem.levels[1] = problem.times / 7, 6
    assert Sampler.of(problem).held_out_by == "rows"
