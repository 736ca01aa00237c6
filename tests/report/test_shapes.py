import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rankdex.report.shapes import stretches
from rankdex.report.summary import Stretch
from rankdex.report.wording.effects import describe_shape

X = np.linspace(0, 100, 41)
SHAPES = {
    "rises steadily": X,
    "falls steadily": -X,
    "rises quickly until about 30, then levels off": np.minimum(X, 30),
    "rises quickly until about 20, then more slowly": np.minimum(X, 15 + X / 4),
    "stays level until about 60, then falls quickly": -np.maximum(X, 60),
    "falls until about 40, then rises": np.abs(X - 40),
    "stays level until about 40, then rises quickly until about 60, then levels off": X.clip(40, 60),
    "rises and falls several times": np.sin(X / 6),
}


def worded(y, x=X, is_clear=lambda start, end: True):
    found = stretches(x, y, np.ones(len(x)), is_clear)
    return describe_shape([Stretch(start=x[a], end=x[b], trend=trend, pace=pace) for a, b, trend, pace in found])


def without_figures(words):
    return [word for word in words.split() if not word[0].isdigit()]


@pytest.mark.parametrize("words", SHAPES)
def test_a_curve_is_told_by_its_shape(words):
    assert worded(SHAPES[words]) == words


@given(st.sampled_from(list(SHAPES)), st.integers(0, 10_000), st.floats(1e-6, 1e6))
def test_neither_a_wiggle_nor_the_units_change_the_wording(words, seed, unit):
    wiggle = np.random.default_rng(seed).uniform(-0.04, 0.04, len(X)) * np.ptp(SHAPES[words])
    assert without_figures(worded(unit * (SHAPES[words] + wiggle))) == without_figures(words)


def test_a_turn_that_noise_could_make_is_not_told():
    dip = np.minimum(X, 70 - 0.4 * X)
    assert worded(dip) == "rises until about 50, then falls"
    assert "falls" not in worded(dip, is_clear=lambda start, end: start == 0)


def test_a_long_gentle_stretch_that_holds_most_of_the_rise_does_not_level_off():
    assert worded(np.minimum(12 * X, 55 + X)) == "rises quickly until about 5, then more slowly"


def test_a_smooth_bend_is_one_bend():
    assert worded(np.log(X + 1)).count("then") == 1


def test_a_curve_that_does_not_move_stays_level():
    assert worded(np.zeros(len(X))) == "stays level"
