"""The fast forms against the definitions, written out with plain loops."""

import numpy as np
import pytest

from rankdex.core.rivals import smoother
from rankdex.core.rivals.mave import refine
from rankdex.core.rivals.naik_tsai import parameters
from rankdex.core.rivals.separated_cv import leave_one_out_errors
from rankdex.core.rivals.smoother import smooth

N = 40


def table(n=N):
    rng = np.random.default_rng(1)
    x = rng.normal(size=(n, 3))
    x -= x.mean(axis=0)
    index = x @ [0.8, 0.6, 0.0]
    return x, index, np.sin(index) + 0.1 * rng.normal(size=n)


def kernel_weights(index):
    squares = (index[:, None] - index) ** 2
    widths = np.maximum(2 * (1.2 * index.std() * len(index) ** -0.2) ** 2, np.sort(squares)[:, 1])
    kernel = np.exp(-squares / widths[:, None])
    return kernel / kernel.sum(axis=1, keepdims=True)


def local_fit(columns, weights, j, ridges):
    """The matrix that turns y into the level and slopes at row j."""
    design = np.column_stack([np.ones(len(weights)), columns - columns[j]])
    return np.linalg.solve(design.T * weights @ design + np.diag([0, *ridges]), design.T * weights)


def smoother_matrices(index):
    ridge = [index.var() / len(index) ** 2]
    fits = np.array([local_fit(index, weights, j, ridge) for j, weights in enumerate(kernel_weights(index))])
    return fits[:, 0], fits[:, 1]


@pytest.mark.parametrize("stray", [0.0, 30.0])
def test_local_lines_match_weighted_least_squares(stray):
    _, index, y = table()
    index[0] += stray
    index -= index.mean()
    levels, slopes = smoother_matrices(index)
    lines = smooth(index, y)
    np.testing.assert_allclose(lines.level, levels @ y, atol=1e-9)
    np.testing.assert_allclose(lines.slope, slopes @ y, atol=1e-9)
    np.testing.assert_allclose(lines.leverage(), levels.diagonal(), atol=1e-9)


def test_anchors_stand_in_for_all_rows_of_a_long_table():
    _, index, y = table(900)
    lines = smooth(index, y)
    assert len(lines.anchors) <= smoother.MAX_ANCHORS
    np.testing.assert_allclose(lines.at_rows(lines.level), smoother_matrices(index)[0] @ y, atol=1e-3)


def test_mave_ends_at_a_fixed_point_of_the_published_update():
    x, _, y = table()
    found = refine(x, y, np.ones(3))
    index = x @ found.direction
    level, slope = (matrix @ y for matrix in smoother_matrices(index))
    gaps, weights = x - x[:, None], kernel_weights(index)
    gram = np.einsum("ji,j,jik,jil->kl", weights, slope**2, gaps, gaps)
    update = np.linalg.solve(gram, np.einsum("ji,j,jik,ji->k", weights, slope, gaps, y - level[:, None]))
    assert found.converged
    np.testing.assert_allclose(update / np.linalg.norm(update), found.direction, atol=1e-4)


def test_leave_one_out_errors_match_leaving_each_row_out():
    x, index, y = table()
    ridges = [index.var() / N**2, 1 / N**2]
    for size, fast in enumerate(leave_one_out_errors(index, x[:, 2], y), start=1):
        columns, weights = np.column_stack([index, x[:, 2]])[:, :size], kernel_weights(index) * (1 - np.eye(N))
        slow = np.array([y[j] - local_fit(columns, weights[j], j, ridges[:size])[0] @ y for j in range(N)]) ** 2
        middle = np.abs(index) < 1  # at the very ends, the fast form caps a row's leverage
        np.testing.assert_allclose(fast[middle], slow[middle], atol=1e-9)


def test_naik_tsai_counts_parameters_by_the_trace():
    x, index, y = table()
    levels, slopes = smoother_matrices(index)
    scaled = (slopes @ y)[:, None] * x
    projection = scaled @ np.linalg.pinv(scaled)
    assert parameters(x, smooth(index, y)) == pytest.approx(np.trace(projection + levels - projection @ levels))
