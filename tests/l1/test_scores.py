import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from rankdex.core.scores import normal_scores, rank_bounds, rank_scores, weighted_quantiles

seeds = st.integers(0, 10_000)


@pytest.mark.parametrize("ties", ["average", "max"])
def test_rank_scores_are_centred_ranks(ties):
    y = np.random.default_rng(0).integers(0, 7, 40).astype(float)
    ranks = stats.rankdata(y, ties) / 40
    assert_allclose(rank_scores(y, ties=ties), ranks - ranks.mean(), atol=1e-15)


def test_normal_scores_are_means_of_a_truncated_normal():
    y = np.array([0.0] * 6 + [1, 2, 2, 5])
    cuts = stats.norm.ppf([0, 0.6, 0.7, 0.9, 1])
    assert_allclose(normal_scores(y), np.repeat(stats.truncnorm.mean(cuts[:-1], cuts[1:]), [6, 1, 2, 1]))


@pytest.mark.parametrize("scores", [rank_scores, normal_scores])
@given(seeds, st.booleans())
def test_weights_are_repeated_rows(scores, seed, censor):
    rng = np.random.default_rng(seed)
    y, counts, censored = rng.integers(0, 9, 20).astype(float), rng.integers(1, 4, 20), censor & (rng.random(20) < 0.4)
    repeated = scores(y.repeat(counts), None, censored.repeat(counts))
    assert_allclose(scores(y, counts.astype(float), censored).repeat(counts), repeated, atol=1e-12)


@given(seeds)
def test_censoring_follows_kaplan_meier(seed):
    rng = np.random.default_rng(seed)
    y, censored = rng.integers(0, 12, 30).astype(float), rng.random(30) < 0.4
    estimate = stats.ecdf(stats.CensoredData.right_censored(y, censored)).cdf
    lower, upper = rank_bounds(y, None, censored)
    assert_allclose(lower, estimate.evaluate(np.where(censored, y, y - 0.5)), atol=1e-12)
    assert_allclose(upper, np.where(censored, 1, estimate.evaluate(y)), atol=1e-12)
    assert_allclose(rank_scores(y, None, censored), (lower + upper) / 2 - 0.5, atol=1e-12)


@given(seeds)
def test_weighted_quantiles_are_those_of_repeated_rows(seed):
    rng = np.random.default_rng(seed)
    values, counts, levels = rng.normal(size=9), rng.integers(1, 4, 9), np.array([0.25, 0.5, 0.75])
    expected = np.quantile(values.repeat(counts), levels, method="averaged_inverted_cdf")
    assert_allclose(weighted_quantiles(values, counts.astype(float), levels), expected)
