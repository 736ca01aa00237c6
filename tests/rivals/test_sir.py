import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import eigh

from rankdex import SIR
from rankdex.core.errors import InputError
from rankdex.core.rivals.sir import slice_labels


def test_gives_the_published_direction_and_eigenvalues_of_the_athletes(public_table):
    table = pd.read_csv(public_table("ais.csv"))
    x = np.log(table[["SSF", "Wt", "Hg", "Ht", "WCC", "RCC", "Hc", "Ferr"]])
    fit = SIR(slices=[51.75, 54.78, 58, 63.04, 68, 75, 82, 106]).fit(x, table["LBM"])
    published = [0.158016, -0.970701, -0.139764, -0.087587, 0.006682, -0.010892, 0.073437, -0.003117]
    assert fit.slice_sizes_.tolist() == [26, 26, 25, 25, 25, 27, 30, 18]
    np.testing.assert_allclose(-fit.coef_, published, atol=5e-7)
    np.testing.assert_allclose(fit.eigenvalues_[:4], [0.9380, 0.2046, 0.0929, 0.06665], atol=5e-5)


def test_solves_the_generalised_eigenproblem():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(60, 4)) @ rng.normal(size=(4, 4))
    y = np.exp(x[:, 0]) + rng.normal(size=60)
    means = (x - x.mean(axis=0))[np.argsort(y)].reshape(5, 12, 4).mean(axis=1)
    values, vectors = eigh(means.T @ means / 5, np.cov(x.T, bias=True))
    fit = SIR().fit(x, y)
    np.testing.assert_allclose(fit.eigenvalues_, values[::-1], atol=1e-10)
    assert abs(fit.coef_ @ vectors[:, -1]) == pytest.approx(np.linalg.norm(vectors[:, -1]))


@pytest.mark.parametrize(
    ("y", "sizes"),
    [
        (range(22), [4, 4, 4, 4, 6]),
        (range(23), [4, 4, 4, 4, 4, 3]),
        ([0] * 11 + list(range(1, 10)), [11, 4, 5]),
        ([0] * 18 + [1, 2], [18, 1, 1]),
        (list(range(6)) + [9] * 94, [6, 94]),
    ],
)
def test_slices_keep_ties_together(y, sizes):
    assert np.bincount(slice_labels(np.array(y, dtype=float))).tolist() == sizes


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 10**6))
def test_the_order_of_tied_rows_has_no_say(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(50, 4))
    y, order = np.maximum(np.round(3 * x[:, 0] + rng.normal(size=50)), 0), rng.permutation(50)
    np.testing.assert_allclose(SIR().fit(x[order], y[order]).coef_, SIR().fit(x, y).coef_, atol=1e-9)


@pytest.mark.parametrize(
    ("slices", "message"),
    [
        (1, "at least 2 slices"),
        (2.5, "whole number"),
        ("five", "whole number"),
        ([5, 3, 20], "increasing"),
        ([3, 5], "below the largest response"),
        ([30, 40], "every row in one slice"),
    ],
)
def test_refuses_unusable_slices(slices, message):
    with pytest.raises(InputError, match=message):
        SIR(slices=slices).fit(np.random.default_rng(0).normal(size=(20, 2)), np.arange(20.0))
