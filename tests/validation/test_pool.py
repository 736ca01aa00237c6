from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from rankdex.core.problem import Problem
from rankdex.core.validation.pool import Pool

seeds = st.integers(0, 10_000)


def table(seed, discrete):
    rng = np.random.default_rng(seed)
    x = rng.integers(0, 2, (80, 7)).astype(float) if discrete else rng.normal(size=(80, 7))
    return x, (x[:, 0] + x[:, 1] + rng.normal(size=80)).round(), rng


def drawn(problem):
    return Pool.of(problem).sample(0.5, np.random.default_rng(1)).problem()


@given(seeds, st.booleans())
def test_a_seed_draws_the_same_rows_in_any_order_units_and_sign(seed, discrete):
    x, y, rng = table(seed, discrete)
    rows, columns, scales = rng.permutation(80), rng.permutation(7), rng.choice([-1, 1], 7) * 10 ** rng.normal(size=7)
    plain, moved = drawn(Problem.of(x, y)), drawn(Problem.of((x[rows][:, columns] + 3) * scales, -np.exp(y[rows])))
    assert_allclose(moved.x / scales - 3, plain.x[:, columns], atol=1e-12)
    assert_array_equal(moved.y, -np.exp(plain.y))


@given(seeds, st.booleans())
def test_weights_are_repeated_rows(seed, discrete):
    x, y, rng = table(seed, discrete)
    counts = rng.integers(1, 4, 80)
    weighted = drawn(Problem.of(x, y, weights=counts))
    repeated = drawn(Problem.of(x.repeat(counts, axis=0), y.repeat(counts)))
    assert_array_equal(weighted.x, repeated.x)
    assert_array_equal(weighted.weights, repeated.weights)
    assert weighted.count == round(counts.sum() / 2)


def test_row_order_does_not_matter_in_a_balanced_design():
    x = np.array(list(product([0.0, 1.0], repeat=5)) * 2)
    y, rows = x[:, :2].sum(axis=1), np.random.default_rng(0).permutation(64)
    assert_array_equal(drawn(Problem.of(x, y)).x, drawn(Problem.of(x[rows], y[rows])).x)


@pytest.mark.parametrize("weight", [1, 0.4, 2.5, 1e9])
def test_folds_hold_out_each_observation_once(weight):
    x, y, rng = table(0, False)
    total = np.zeros(80)
    for train, held in Pool.of(Problem.of(x, y, weights=np.full(80, weight))).folds(5, rng):
        total[held.rows] += held.weights
        assert train.weights.sum() == pytest.approx(64 * weight, rel=1e-3)
    assert_allclose(total, weight)


def test_a_cluster_is_never_split():
    x, y, rng = table(0, False)
    clusters = rng.integers(0, 12, 80) * 7
    pool = Pool.of(Problem.of(x, y), clusters)
    for train, held in pool.folds(5, rng):
        assert not set(clusters[train.rows]) & set(clusters[held.rows])
    rows = pool.sample(2 / 3, rng).rows
    assert len(set(clusters[rows])) == 8
    assert len(rows) == np.isin(clusters, clusters[rows]).sum()
