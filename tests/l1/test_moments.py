import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from rankdex.core.errors import InputError
from rankdex.core.least_squares import least_squares
from rankdex.core.moments import Moments


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("shape", [(9000, 12), (20, 400)])
@pytest.mark.parametrize(("shift", "scale"), [(0, 1), (2.0**30, 1), (0, 2.0**600), (7, 2.0**-600)])
def test_moments_match_their_definitions_in_any_units(order, shape, shift, scale):
    rng = np.random.default_rng(1)
    x, z = rng.integers(-50, 50, shape).astype(float), rng.normal(size=shape[0])
    weights, coef = rng.uniform(0.5, 3, shape[0]), rng.normal(size=shape[1])
    shares = weights / weights.sum()
    sds = np.sqrt(shares @ (x - shares @ x) ** 2)
    standard = (x - shares @ x) / sds
    gram = standard.T @ (standard * shares[:, None])

    moments = Moments(np.asarray((x + shift) * scale, order=order), z, weights)
    assert_allclose(moments.sds, sds * scale, rtol=1e-12)
    assert_allclose(moments.cross, standard.T @ (shares * z), atol=1e-12)
    assert_allclose(moments.combine(coef), standard @ coef, atol=1e-10)
    assert_allclose(moments.gram_columns(np.array([3, 1])), gram[:, [3, 1]], atol=1e-12)
    assert_allclose(moments.gram_block(np.array([3, 1])), gram[np.ix_([3, 1], [3, 1])], atol=1e-12)
    assert_allclose(moments.gram, gram, atol=1e-12)


def test_a_constant_column_is_zero_and_a_rare_one_is_not():
    x = np.column_stack([np.full(999, 0.1), np.zeros(999), np.arange(999) == 5])
    moments = Moments(x, np.arange(999.0))
    assert moments.varies.tolist() == [False, False, True]
    assert_allclose(moments.gram, np.diag([0, 0, 1]))


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("row", [0, 37])
def test_a_gap_is_refused(bad, row):
    x = np.random.default_rng(0).normal(size=(99, 3))
    x[row, 1] = bad
    with pytest.raises(InputError, match="NaN or infinity"):
        Moments(x, x[:, 0])


def test_copies_share_their_weight():
    rng = np.random.default_rng(2)
    x, z = rng.normal(size=(5000, 3)), rng.normal(size=5000)
    alone, rss = least_squares(Moments(x, z))
    shared, shared_rss = least_squares(Moments(np.column_stack([x, 3 * x[:, 0]]), z))
    assert_allclose(shared, [alone[0] / 2, alone[1], alone[2], alone[0] / 2])
    assert shared_rss == pytest.approx(rss)


def test_an_ill_conditioned_fit_keeps_its_digits(public_table):
    table = pd.read_csv(public_table("nist_filip.csv"))
    x = table["x"].to_numpy()[:, None] ** np.arange(1, 11)
    rss = least_squares(Moments(x, table["y"].to_numpy()))[1]
    assert np.sqrt(rss * 82 / 71) == pytest.approx(0.00334801051324544, rel=1e-6)
