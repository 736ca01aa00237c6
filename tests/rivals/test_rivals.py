"""What every rival promises."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from rankdex import MAVE, SIR, SeparatedCV, SparseMAVE
from rankdex.core.errors import InputError
from rankdex.core.problem import Problem, unit_length
from rankdex.core.rivals.mave import mave
from rankdex.core.rivals.naik_tsai import naik_tsai
from rankdex.core.rivals.separated_cv import separated_cv
from rankdex.core.rivals.sir import sir
from rankdex.core.rivals.sparse_mave import sparse_mave
from rankdex.simulate import paper
from rankdex.simulate.designs import autoregressive, orthonormal
from rankdex.simulate.draw import draw, generator
from rankdex.simulate.scoring import recovery

SELECTORS = [sparse_mave, separated_cv, naik_tsai]
RIVALS = [sir, mave, *SELECTORS]


def problem(n=80, p=6, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, p))
    return Problem.of(x, np.tanh(x[:, 0] - 0.7 * x[:, 1]) + 0.1 * rng.normal(size=n))


def mean_scores(rival, design, model, n, p, replications):
    samples = [draw(design, model, n, p, generator(1, "rivals", number)) for number in range(replications)]
    return pd.DataFrame([recovery(s.x, s.beta, rival(Problem.of(s.x, s.y)).coef) for s in samples]).mean()


@pytest.mark.parametrize(
    ("rival", "least"), [(sir, 0.8034), (mave, 0.8413), (sparse_mave, 0.985), (separated_cv, 0.98), (naik_tsai, 0.98)]
)
def test_is_strong_on_the_papers_hardest_tobit_setting(rival, least):
    scores = mean_scores(rival, orthonormal, paper.tobit, 100, 60, 12)
    assert scores["corr"] > least
    assert rival not in SELECTORS or (scores["tpr"] > 0.98 and scores["fpr"] < 0.06)


@pytest.mark.parametrize("rival", [mave, sparse_mave, separated_cv])
@pytest.mark.parametrize("link", [np.square, lambda u: np.sin(3 * u)], ids=["square", "sine"])
def test_the_mave_family_finds_links_that_are_not_monotone(rival, link):
    scores = mean_scores(rival, autoregressive, lambda u, rng: rng.normal(link(u), 0.2), 400, 8, 4)
    assert scores["corr"] > 0.99


@pytest.mark.parametrize("rival", RIVALS)
@pytest.mark.parametrize("n", [80, 500])
def test_units_and_order_change_nothing(rival, n):
    plain, rng = problem(n), np.random.default_rng(2)
    rows, columns, units = rng.permutation(n), rng.permutation(6), np.array([1e-170, 1, -3, 1e170, 5, 0.1])
    moved = rival(Problem.of(((plain.x + 9) * units)[rows][:, columns], 1e3 * plain.y[rows] - 4))
    expected = rival(plain)
    assert expected.coef[0] > 0.7 and expected.coef[1] < -0.4
    weights = (expected.standardized_coef * np.sign(units))[columns]
    np.testing.assert_allclose(moved.standardized_coef, weights, atol=1e-4)


@pytest.mark.parametrize("rival", RIVALS)
def test_a_weight_repeats_its_row(rival):
    plain = problem()
    weights = np.arange(80) % 3 + 1
    repeated = rival(plain.rows(np.repeat(np.arange(80), weights)))
    np.testing.assert_array_equal(rival(replace(plain, weights=weights.astype(float))).coef, repeated.coef)


@pytest.mark.parametrize("rival", SELECTORS)
def test_a_forced_column_stays_in(rival):
    plain = problem(200)
    assert rival(plain).coef[4] == 0
    assert rival(replace(plain, keep=np.arange(6) == 4)).coef[[0, 1, 4]].all()


def awkward_tables():
    base, rng = problem(60), np.random.default_rng(3)
    x, y = base.x, base.y
    flags = rng.integers(0, 2, (300, 3)).astype(float)
    corners = np.array(np.meshgrid(*[[-1.0, 1.0]] * 3)).reshape(3, -1).T
    return {
        "copies and a constant": (np.column_stack([x, x[:, 0], x[:, 0] + x[:, 1], np.full(60, 0.1)]), y),
        "one column": (x[:, :1], y),
        "no noise": (x, x[:, 2]),
        "yes or no": (x, y > 0),
        "one row differs": (x, np.arange(60) == 7),
        "a wild cell": (np.vstack([x[1:], 1e9 * x[0]]), y),
        "flags only": (flags, flags[:, 0]),
        "no trend at all": (corners, corners.prod(axis=1)),
        "two spare rows": (x[:8], y[:8]),
        "three rows": (x[:3, :1], y[:3]),
    }


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rival", RIVALS)
@pytest.mark.parametrize("name", awkward_tables())
def test_awkward_tables_give_a_finite_unit_direction(rival, name):
    x, y = awkward_tables()[name]
    coef = rival(Problem.of(x, y)).coef
    assert np.linalg.norm(coef) == pytest.approx(1)
    assert not coef[np.ptp(x, axis=0) == 0].any()
    if name == "no noise" and rival in (sparse_mave, separated_cv):
        np.testing.assert_array_equal(coef, unit_length(np.eye(6)[2]))


@pytest.mark.parametrize("rival", RIVALS)
def test_refuses_what_it_cannot_do(rival):
    plain = problem()
    for unusable, message in [
        (problem(7, 6), "two more rows than columns"),
        (replace(plain, y=np.ones(80)), "not constant"),
        (replace(plain, censored=np.arange(80) < 5), "censored"),
        (replace(plain, weights=np.full(80, 1.5)), "whole numbers"),
        (replace(plain, weights=np.full(80, 1e9)), "at most 100,000 rows"),
    ]:
        with pytest.raises(InputError, match=message):
            rival(unusable)


@pytest.mark.parametrize(
    ("estimator", "rival"), [(SIR, sir), (MAVE, mave), (SparseMAVE, sparse_mave), (SeparatedCV, separated_cv)]
)
def test_an_estimator_gives_its_methods_answer(estimator, rival):
    plain = problem()
    np.testing.assert_array_equal(estimator().fit(plain.x, plain.y).coef_, rival(plain).coef)
