import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import t

from rankdex.core.effects.comparisons import Values
from rankdex.core.effects.round_numbers import roundest
from rankdex.core.index.fit import fit_index
from rankdex.core.problem import Problem
from rankdex.core.validation.intervals import Evidence, adjustments, interval
from rankdex.core.validation.results import Adjustment
from rankdex.core.validation.working import WorkingModel
from tests.validation.harness import table


def limits(deviations, error, share=0.8, sure=True, **adjustment):
    evidence = Evidence(np.c_[deviations], np.full(len(deviations), share), Adjustment(**adjustment), sure, 1e9)
    return interval(np.array([10.0]), np.array([error]), evidence)[:, 0]


def test_the_folds_of_a_mean_give_the_jackknifes_error():
    means = np.random.default_rng(0).normal(size=5)
    deviations, error = (means.sum() - means) / 4 - means.mean(), means.std(ddof=1) / 5**0.5
    assert limits(deviations, error)[1] - 10 == pytest.approx(t.ppf(0.975, 5) * error)


def test_the_models_own_error_is_the_floor_and_serves_alone_when_refits_are_few():
    assert limits([0.0] * 20, 1.0) == pytest.approx([8.04, 11.96], abs=0.01)
    assert limits([5.0, np.nan, np.nan, 5.0], 1.0) == pytest.approx([8.04, 11.96], abs=0.01)


def test_a_jump_is_as_long_whatever_the_share():
    jumps = [0.0, 4.0] * 10
    assert limits(jumps, 0.01, share=0.8) == pytest.approx(limits(jumps, 0.01, share=0.5), abs=0.02)


def test_a_curves_interval_covers_a_bias_of_half_its_error():
    evidence = Evidence(np.zeros((0, 1)), np.zeros(0), Adjustment(), True, 1e9, smoothed=True)
    lower, upper = interval(np.array([0.5]), np.array([1.0]), evidence)[:, 0]
    assert t.cdf(upper, 1e9) - t.cdf(lower, 1e9) == pytest.approx(0.95, abs=0.005)


def test_one_stray_refit_does_not_widen_an_interval():
    assert limits([0.0] * 19 + [500.0], 1.0) == pytest.approx([8.04, 11.96], abs=0.01)


def test_an_interval_spans_zero_if_unsure_and_the_estimate_beside_missing_columns():
    assert limits([], 1.0, sure=False) == pytest.approx([0, 11.96], abs=0.01)
    assert limits([], 1.0, factor=0.7) == pytest.approx([5.04, 11.96], abs=0.01)


def test_a_missing_column_adjusts_its_neighbour_as_least_squares_would():
    x, y, _ = table(2000, 3)
    x[:, 2] = x[:, 0] + x[:, 2]
    y += 0.3 * x[:, 2]
    hidden = x * [1, 1, 0]
    short, full = (np.linalg.lstsq(np.c_[each, np.ones(2000)], y)[0] for each in (hidden, x))
    adjusted = adjustments(WorkingModel(Problem.of(x, y), fit_index(Problem.of(hidden, y))))
    assert [adjusted[column].factor for column in (0, 1)] == pytest.approx(full[:2] / short[:2], abs=0.02)


@pytest.mark.parametrize(
    ("ends", "expected"), [((27, 28, 33), 30), ((-0.2, 0.1, 0.3), 0), ((1993, 1996, 1998), 1995), ((7.3,) * 3, 7.3)]
)
def test_the_roundest_number(ends, expected):
    assert roundest(*ends) == expected


def test_dates_are_rounded_by_the_calendar_and_grades_not_at_all():
    days = np.arange("2001-03-17", "2014-10-05", dtype="datetime64[D]").astype(float)
    ends = np.ravel(Values.of(days, np.ones(len(days)), days=True).stretches()).astype("datetime64[D]")
    assert all(str(end).endswith("-01-01") for end in ends)
    assert Values.of(np.array([0, 0.5, 1]), np.array([260.0, 30, 20])).step() == (0, 0.5)
    assert Values.of(np.arange(0.0, 35, 5), np.ones(7)).step() == (15, 20)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(
    st.lists(st.integers(-999, 999), min_size=2).filter(lambda a: len(set(a)) > 1), st.integers(-9, 9), st.booleans()
)
def test_default_comparisons_rise_and_stay_within_the_data(numbers, power, days):
    cells = np.array(numbers) * 10.0 ** (power // 3 if days else power)
    values, slack = Values.of(cells, np.ones(len(cells)), days), 1e-9 * np.abs(cells).max()
    for start, end in [values.step(), *values.stretches()]:
        assert cells.min() - slack <= start < end <= cells.max() + slack
    assert len(values.stretches()) >= min(2, len(values.distinct) - 1)
