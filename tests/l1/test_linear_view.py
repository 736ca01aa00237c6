from dataclasses import replace

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from rankdex.core.linear_view import MOST_INDICATORS, LinearView
from rankdex.core.problem import Problem


def coded(x, levels, weights=None):
    return replace(Problem.of(x, np.arange(len(x)), weights=weights), levels=np.array(levels))


@given(seed=st.integers(0, 10_000))
def test_it_is_pandas_indicators_and_medians_of_the_repeated_rows(seed):
    rng = np.random.default_rng(seed)
    number = np.where(rng.random(60) < 0.2, np.nan, rng.normal(size=60))
    codes, repeats = rng.permutation(60) % 4, rng.integers(0, 4, 60)
    problem = coded(np.c_[codes, number], [4, 0], repeats)
    view = LinearView.of(problem)
    indicators = pd.get_dummies(codes, drop_first=True).to_numpy(float)
    median = np.nanmedian(number.repeat(repeats))
    assert_allclose(view.problem(problem).x, np.c_[indicators, np.nan_to_num(number, nan=median)])
    assert view.problem(problem).groups.tolist() == [0, 0, 0, 1]
    assert_allclose(view.matrix(np.full((1, 2), np.nan))[0], [*indicators.repeat(repeats, 0).mean(0), median])


def test_gap_free_numbers_are_not_copied():
    problem = Problem.of(np.eye(5), np.arange(5))
    assert LinearView.of(problem).problem(problem).x is problem.x


def test_the_rarest_levels_of_a_wide_factor_share_an_indicator():
    codes = np.arange(150).repeat(np.arange(150) + 1)
    view = LinearView.of(coded(codes[:, None], [150]))
    rows_of_each = view.matrix(codes[:, None].astype(float)).sum(axis=0)
    assert_array_equal(rows_of_each, [*range(52, 151), sum(range(2, 52))])
    assert_array_equal(view.spread(np.arange(MOST_INDICATORS)), [*[99] * 50, *range(99)])


def test_a_level_whose_indicator_goes_is_counted_with_the_reference():
    x = np.arange(4.0)[:, None]
    view = LinearView.of(coded(x, [4])).only(np.array([True, False, True]))
    assert view.matrix(x).tolist() == [[0, 0], [1, 0], [0, 0], [0, 1]]
    assert view.spread(np.array([5.0, 7.0])).tolist() == [5, 0, 7]
