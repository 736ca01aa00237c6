import cvxpy
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import rankdata

from rankdex import RankL1, RankOLS
from rankdex.core.errors import InputError
from rankdex.core.problem import Problem
from rankdex.core.rank_l1 import rank_l1

seeds = st.integers(0, 10_000)
estimators = st.sampled_from([RankOLS(), RankOLS(ties="max"), RankL1(), RankL1(c=1.2), RankL1(c=1.2, ties="max")])


def table(seed, kind="random", n=60, p=12):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, p))
    if kind == "correlated":
        x = 0.05 * x + rng.normal(size=(n, 1))
    if kind == "tied":
        x = np.sign(x)
    if kind == "duplicated":
        x[:, -3:] = x[:, :3] * [1, -2, 1]
    y = x[:, :3] @ [1, -1, 1] + 0.2 * rng.normal(size=n)
    return x, np.maximum(y.round(), 0) if kind == "tied" else y


@pytest.mark.parametrize("kind", ["random", "correlated", "tied", "duplicated"])
@pytest.mark.parametrize(("c", "keep"), [(1.02, []), (1.3, []), (1.6, []), (1.1, [1, 5])])
@pytest.mark.parametrize("seed", range(3))
def test_the_objective_matches_cvxpy(kind, c, keep, seed):
    x, y = table(seed, kind)
    standard, scores = (x - x.mean(axis=0)) / x.std(axis=0), (rankdata(y) - 30.5) / 60
    limit = c * np.linalg.norm(scores - standard @ np.linalg.lstsq(standard, scores)[0])
    free, peer = ~np.isin(np.arange(12), keep), cvxpy.Variable(12)
    least = cvxpy.Problem(cvxpy.Minimize(cvxpy.norm1(peer[free])), [cvxpy.norm2(scores - standard @ peer) <= limit])

    ours = RankL1(c=c, keep=keep).fit(x, y).standardized_coef_
    assert np.abs(ours[free]).sum() == pytest.approx(least.solve(cvxpy.CLARABEL), abs=1e-6)
    assert np.linalg.norm(scores - standard @ ours) <= limit * (1 + 1e-10)
    assert (ours[np.abs(peer.value) < 1e-7] == 0).all()


@pytest.mark.parametrize(("c", "p"), [(1, 12), (1.4, 12), (50, 12), ("auto", 12), ("auto", 90)])
def test_the_reference_solver_gives_the_same_answer(c, p):
    x, y = table(0, p=p)
    exact, reference = (RankL1(c=c, keep=[7], solver=solver).fit(x, y) for solver in ("homotopy", "cvxpy"))
    assert_allclose(reference.standardized_coef_, exact.standardized_coef_, atol=1e-5)
    assert_array_equal(reference.support_, exact.support_)


def test_rank_ols_is_least_squares_on_the_ranks():
    x, y = table(1)
    coef = np.linalg.lstsq(np.column_stack([np.ones(60), x]), rankdata(y) / 60)[0][1:]
    for fit in (RankOLS().fit(x, y), RankL1(c=1).fit(x, y)):
        assert_allclose(fit.standardized_coef_, coef * x.std(axis=0))
        assert_allclose(fit.coef_, coef / np.linalg.norm(coef))


@given(seeds)
def test_the_chosen_c_gives_the_same_fit_again(seed):
    x, y = table(seed)
    chosen = RankL1().fit(x, y)
    assert chosen.support_[:3].all()
    assert_allclose(RankL1(c=chosen.c_).fit(x, y).coef_, chosen.coef_)


def test_noise_seldom_selects_anything():
    rng = np.random.default_rng(0)
    for shape in [(100, 20), (50, 47), (60, 500)]:
        fits = [RankL1().fit(rng.normal(size=shape), rng.normal(size=shape[0])) for _ in range(60)]
        assert np.mean([fit.support_.any() for fit in fits]) < 0.2


@given(seeds, estimators, st.sampled_from([np.exp, np.arctan, np.cbrt, lambda y: 1e9 + y]))
def test_an_increasing_transform_of_y_changes_nothing(seed, estimator, transform):
    x, y = table(seed)
    y = y.round(1)
    assert_array_equal(estimator.fit(x, y).coef_, estimator.fit(x, transform(y)).coef_)


@given(seeds, estimators)
def test_units_and_order_change_nothing(seed, estimator):
    x, y = table(seed)
    y, rng = y.round(), np.random.default_rng(seed)
    rows, columns, scales = rng.permutation(60), rng.permutation(12), 10 ** rng.uniform(-9, 9, 12)
    moved = ((x + rng.uniform(-1e4, 1e4, 12)) * scales)[rows][:, columns]
    expected = estimator.fit(x, y).standardized_coef_[columns]
    assert_allclose(estimator.fit(moved, y[rows]).standardized_coef_, expected, rtol=1e-6)


@given(seeds)
def test_column_order_changes_nothing_on_a_wide_table(seed):
    x, y = table(seed, n=50, p=600)
    assert_allclose(RankL1().fit(x[::-1, ::-1], y[::-1]).coef_[::-1], RankL1().fit(x, y).coef_)


@given(seeds)
def test_renaming_a_factors_levels_changes_nothing(seed):
    x, y = table(seed, p=4)
    codes = np.random.default_rng(seed).permutation(60) % 3  # equally frequent, so the reference is a close call
    indices = []
    for labels in (["a", "b", "c"], ["z", "k", "b"]):
        frame = pd.DataFrame(x, columns=list("pqrs")).assign(kind=np.array(labels)[codes])
        indices.append(RankL1().fit(frame, y + 2 * codes).transform(frame))
    assert_allclose(*indices, atol=1e-10)


@given(seeds, st.sampled_from(["auto", 1.3]))
def test_weights_are_repeated_rows(seed, c):
    x, y = table(seed)
    counts, censored = np.random.default_rng(seed).integers(0, 4, 60), x[:, -1] > 1
    weighted = RankL1(c=c).fit(x, y, sample_weight=counts, censored=censored)
    repeated = RankL1(c=c).fit(x.repeat(counts, axis=0), y.repeat(counts), censored=censored.repeat(counts))
    assert_allclose(weighted.standardized_coef_, repeated.standardized_coef_)
    assert weighted.c_ == pytest.approx(repeated.c_)


def test_a_copy_is_left_out_and_reported():
    fit = RankL1(c=1.3).fit(*table(2, "duplicated"))
    assert not fit.support_[-3:].any()
    assert sorted(fit.ties_) == [(0, 9), (1, 10), (2, 11)]


def test_too_few_rows_leave_only_the_automatic_choice():
    x, y = table(3, n=40, p=39)
    fit = RankL1().fit(x, y)
    assert fit.c_ is None
    assert fit.support_[:3].all()
    for estimator in (RankOLS(), RankL1(c=1.6)):
        with pytest.raises(InputError, match="more than 40 rows"):
            estimator.fit(x, y)


@pytest.mark.parametrize("options", [{"c": 0.9}, {"c": np.nan}, {"c": "best"}, {"ties": "min"}, {"solver": "cd"}])
def test_bad_options_are_refused(options):
    with pytest.raises(InputError, match="must be"):
        RankL1(**options).fit(*table(0))


@pytest.mark.parametrize(
    ("name", "response"), [("hitters", "Salary"), ("diabetes", "y"), ("affairs", "affairs"), ("eyedata", "trim32")]
)
def test_real_tables_give_an_answer_where_the_papers_c_gives_none(public_table, name, response):
    frame = pd.read_csv(public_table(f"{name}.csv")).dropna(subset=response)
    x, y = frame.drop(columns=response), frame[response]
    assert 0 < RankL1().fit(x, y).support_.sum() < 20
    if name != "eyedata":
        assert not RankL1(c=1.6).fit(x, y).support_.any()


@pytest.mark.parametrize(("c", "p"), [("auto", 12), (1.25, 12), (99, 12), (1.001, 300), ("auto", 900)])
def test_the_plotted_path_is_small_and_holds_the_solution(c, p):
    fit = rank_l1(Problem.of(*table(4, n=400, p=p)), c, with_path=True)
    path = fit.path
    assert path.coefs.size <= 121 * 40
    assert (np.diff(path.penalties) < 0).all()
    assert_array_equal(path.coefs[path.chosen], fit.standardized_coef[path.columns])
    if p < 400:
        assert path.c[path.chosen] == pytest.approx(min(fit.c, fit.empty_from))
        assert fit.empty_from == pytest.approx((1 - fit.r2) ** -0.5)
