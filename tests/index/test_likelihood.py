import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.interpolate import CubicSpline
from scipy.optimize import approx_fprime

from rankdex.core.index.likelihood import Rows, evaluate, maximise
from rankdex.core.index.noise import OPEN, TAILS, chance_below, interval_terms, log_shapes
from rankdex.core.index.spline import basis_at, spline_at


def test_spline_is_the_natural_cubic_and_continues_as_a_line():
    knots, values = np.array([-2.0, -1.5, 0.1, 0.3, 3.0]), np.array([1.0, -2.0, 0.5, 0.0, 4.0])
    reference = CubicSpline(knots, values, bc_type="natural")
    inside = np.linspace(-2, 3, 41)
    assert spline_at(knots, values, inside) == pytest.approx(np.array([reference(inside), reference(inside, 1)]))
    assert values @ basis_at(knots, inside) == pytest.approx(reference(inside))
    beyond = spline_at(knots, values, np.array([-5.0, 7.0]))[0]
    assert beyond == pytest.approx([1 - 3 * reference(-2, 1), 4 + 4 * reference(3, 1)])


@pytest.mark.parametrize("tail", TAILS)
def test_distribution_function_is_accurate_far_into_the_tail(tail):
    noise = stats.t(tail) if tail else stats.norm
    for r in (-30.0, -3.0, 0.0, 0.4, 6.0):
        assert chance_below(r, tail) == pytest.approx(noise.cdf(r), rel=1e-9, abs=0)


@pytest.mark.parametrize("tail", TAILS)
def test_likelihood_and_gradient_match_their_definition(tail):
    rng = np.random.default_rng(tail)
    u, low, weights = rng.normal(size=300), rng.normal(size=300), rng.integers(1, 4, 300) * 1.0
    high = low + rng.choice([0.0, 0.0, 0.5, OPEN], 300)
    low[np.flatnonzero(np.isclose(high - low, 0.5))[:10]] = -OPEN
    knots = np.array([-1.0, 0.0, 0.5, 2.0])
    basis = np.concatenate([basis_at(knots, u), basis_at(np.array([-1.0, 1.0]), u)])
    theta, gradient = np.array([-1.0, 0.2, 0.1, 1.0, -0.3, 0.2]), np.empty(6)

    def value(at):
        return evaluate(basis, 4, Rows(low, high, weights, 0.0, 0.0, False), tail, at, gradient, np.empty((6, 6)))

    centre, spread = spline_at(knots, theta[:4], u)[0], np.exp(-0.05 + 0.25 * u)
    noise = stats.t(tail, centre, spread) if tail else stats.norm(centre, spread)
    expected = weights @ np.log(np.where(low == high, noise.pdf(low), noise.sf(low) - noise.sf(high)))
    numerical = approx_fprime(theta, value, 1e-7)
    assert value(theta) == pytest.approx(expected - 0.5 * (0.5 / 2) ** 2, abs=1e-5)  # less the spread's prior
    assert gradient == pytest.approx(numerical, abs=2e-3)


def test_maximum_is_the_published_tobit_fit_of_affairs(public_table):
    table = pd.read_csv(public_table("affairs.csv"))
    x = table[["age", "yearsmarried", "religiousness", "occupation", "rating"]].to_numpy(dtype=float)
    y = table["affairs"].to_numpy(dtype=float, copy=True)
    rows = Rows(np.where(y == 0, -OPEN, y), y, np.ones(len(y)), 0.0, 0.0, False)
    basis, theta = np.vstack([x.T, np.ones((2, len(y)))]).copy(order="C"), np.array([0, 0, 0, 0, 0, 0, 2.0])
    assert maximise(basis, rows, 0, theta, np.zeros(6), 1e-10, -np.inf) == pytest.approx(-705.5762, abs=1e-4)
    assert np.exp(theta[6]) == pytest.approx(8.2471, abs=2e-4)
    assert theta[:6] == pytest.approx([-0.1793, 0.5541, -1.6862, 0.3261, -2.2850, 8.1742], abs=2e-4)


@pytest.mark.parametrize("tail", TAILS[1:])
def test_the_product_of_many_far_rows_does_not_overflow(tail):
    r, weights = np.append(np.full(500, 1e30), [1e100, 1e100, 3.0]), np.append(np.ones(502), 2.5)
    expected = weights @ (stats.t.logpdf(r, tail) - stats.t.logpdf(0, tail))
    assert log_shapes(r, weights, tail) == pytest.approx(expected, rel=1e-12)


def test_an_interval_too_far_for_its_chance_still_pulls_towards_itself():
    terms = interval_terms(np.array([50.0, -OPEN]), np.array([OPEN, -50.0]), 0)
    assert np.isfinite(terms).all()
    assert terms[:2] == pytest.approx(np.array([[stats.norm.logsf(50)] * 2, [50, -50]]), rel=0.01)
