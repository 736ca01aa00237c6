"""Curves, pairs, levels, gaps, codes and dates, on simulated tables whose truth is known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from rankdex import SparseIndex
from rankdex.core.dependence.correlation import Layout
from rankdex.core.index import fit as fitting
from rankdex.core.index.blocks import PAIR_KNOTS
from rankdex.core.index.codes import far_codes
from rankdex.core.index.forms import BENT, FAN, Limits
from rankdex.core.index.linearise import linearise
from rankdex.core.index.predictors import MOST_KNOTS
from rankdex.core.index.search import Search
from rankdex.core.index.terms import Axis
from rankdex.core.index.transformed import Transformed
from rankdex.core.problem import Problem


def friedman(rng, n):
    x = rng.random((n, 50))
    return x, 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2 + 10 * x[:, 3] + 5 * x[:, 4]


def product(rng, n):
    x = rng.normal(size=(n, 30))
    return x, x[:, 0] + x[:, 1] * x[:, 2]


def normal(seed, n, p=6):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n, p)), rng.normal(size=n), rng


def forms(fit):
    return {(term.form, *term.columns) for term in fit.model_.terms}


@pytest.mark.parametrize(
    ("model", "n", "sd", "true", "pair", "bound"),
    [(friedman, 400, 1.0, 5, ("x0", "x1"), 0.4), (product, 500, 0.5, 3, ("x1", "x2"), 0.25)],
)
def test_curved_and_paired_models_are_recovered(model, n, sd, true, pair, bound):
    distances, exact = [], []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        x, truth = model(rng, n + 1000)
        fit = SparseIndex().fit(x[:n], rng.normal(truth[:n], sd))
        assert pair in fit.pairs_
        distances.append(np.abs(fit.predict(x[n:]) - truth[n:]).mean())
        exact.append(fit.selected_ == [f"x{j}" for j in range(true)])
    assert np.mean(distances) < bound
    assert np.mean(exact) >= 0.8


@pytest.mark.parametrize("respond", [lambda u: u, np.exp, lambda u: u > 0, lambda u: np.maximum(u, 0)])
@pytest.mark.parametrize("columns", [lambda x: x, np.exp])
def test_true_lines_seldom_get_a_curve_or_a_pair(respond, columns):
    fits = []
    for seed in range(40):
        x, noise, _ = normal(seed, 300, 12)
        u = columns(x)[:, :4] @ [1, -1, 1, 1]
        fits.append(SparseIndex().fit(columns(x), respond((u - u.mean()) / u.std() + 0.5 * noise)))
    assert sum(bool(fit.curved_ or fit.pairs_) for fit in fits) <= 4


@pytest.mark.parametrize("respond", [np.exp, lambda u: u > 0, lambda u: np.digitize(u, [-1, 0, 1]), None])
def test_every_kind_of_response_gains_from_curves(respond):
    x, noise, rng = normal(0, 1500)
    truth = np.sin(2 * x[:, 0]) + np.abs(x[:, 1]) - 0.8
    y, limit = truth + 0.5 * noise, rng.normal(0.5, 1, 1500)
    fit = (
        SparseIndex().fit(x, respond(y)) if respond else SparseIndex().fit(x, np.minimum(y, limit), censored=y > limit)
    )
    assert fit.selected_ == fit.curved_ == ["x0", "x1"]
    assert fit.shape_ == "rising"
    assert np.corrcoef(fit.transform(x)[:, 0], truth)[0, 1] > 0.97


def test_logging_a_column_by_hand_gains_nothing():
    x, noise, _ = normal(0, 2600)
    truth = np.sin(1.5 * x[:, 0]) + 0.7 * x[:, 1]
    errors = [
        np.abs(SparseIndex().fit(each[:600], (truth + noise)[:600]).predict(each[600:]) - (truth + noise)[600:]).mean()
        for each in (x, np.exp(2 * x))
    ]
    assert errors[1] < 1.015 * errors[0]


def test_a_saturating_link_does_not_hide_a_curve():
    """With lines alone the link flattens over half the rows, where a curve would then show nothing."""
    x, noise, _ = normal(0, 300)
    x[:, 0] = np.exp(x[:, 0])
    truth = np.minimum(np.log(x[:, 0]), 0.3) * 2 + 0.4 * x[:, 1]
    fit = SparseIndex().fit(x, truth + 0.3 * noise)
    assert "x0" in fit.curved_
    assert np.abs(fit.predict(x) - truth).mean() < 0.09


def test_the_options_limit_the_terms_and_the_link():
    x, noise, _ = normal(0, 600)
    y = x[:, 0] + x[:, 1] ** 2 + x[:, 2] * x[:, 3] + x[:, 4] + 0.3 * noise
    assert {form[0] for form in forms(SparseIndex(terms="curves").fit(x, y))} == {"line", "curve"}
    lines = SparseIndex(terms="lines").fit(x, y)
    assert lines.transform(x)[:, 0] == pytest.approx(x @ lines.coef_)
    square = (x[:, 0] - x[:, 1]) ** 2 + 0.3 * noise
    assert SparseIndex().fit(x, square).shape_ == "curved"
    rising = SparseIndex(link="rising").fit(x, square)
    assert (rising.shape_, rising.pairs_) == ("rising", [("x0", "x1")])
    assert (np.diff(rising.model_.link.centre) >= 0).all()


@pytest.mark.parametrize("shape", [np.square, np.abs, lambda x: np.cos(1.5 * x)])
def test_one_column_that_turns_is_a_curve_and_not_a_turning_link(shape):
    x, noise, _ = normal(1, 500)
    fit = SparseIndex().fit(x, shape(x[:, 0]) + 0.3 * noise)
    assert (fit.shape_, fit.curved_) == ("rising", ["x0"])


def test_a_wiggle_in_the_tail_changes_no_sign():
    x, noise, _ = normal(0, 4000)
    u = x[:, :3] @ [-0.8, 0.5, 0.3]
    fit = SparseIndex().fit(x, np.where(u < -2.4, -1.0, u) + 0.5 * noise)
    assert fit.shape_ == "rising"
    assert np.sign(fit.coef_[:3]).tolist() == [-1, 1, 1]


def test_a_column_that_only_widens_the_scatter_is_not_said_to_move_the_response():
    x, noise, _ = normal(0, 1000)
    assert SparseIndex().fit(x, x[:, 0] + x[:, 1] + np.exp(0.7 * x[:, 2]) * noise / 2).selected_ == ["x0", "x1"]


def test_a_curve_goes_on_cautiously_and_is_flagged():
    x, noise, _ = normal(0, 800)
    x[:, 0] = np.linspace(0, 10, 800)
    fit = SparseIndex().fit(x, (x[:, 0] - 3) ** 2 / 5 + x[:, 1] + 0.3 * noise)
    new = np.zeros((4, 6))
    new[:, 0] = 10, 11, 100, 1e9
    at_end, near, far, furthest = fit.predict(new)
    assert at_end < near < at_end + 3  # the parabola itself rises by 3
    assert near <= far == furthest < 2 * at_end
    assert fit.outside(new).tolist() == [False, True, True, True]


def test_coef_is_the_average_slope():
    x, noise, _ = normal(0, 2000)
    x += 1
    fit = SparseIndex().fit(x, x[:, 0] ** 2 + 0.5 * x[:, 1] * x[:, 2] - x[:, 3] + 0.3 * noise)
    slopes = np.array([2, 0.5, 0.5, -1, 0, 0])
    assert fit.coef_ == pytest.approx(slopes / np.linalg.norm(slopes), abs=0.03)
    assert fit.contributions(x).sum(axis=1).to_numpy() == pytest.approx(fit.transform(x)[:, 0])


def test_the_best_few_columns_include_a_pair_that_shows_nothing_alone():
    x, noise, _ = normal(0, 800, 12)
    y = 2 * x[:, 0] * x[:, 1] + x[:, 2:8] @ [1.5, 0.5, 0.5, 0.4, 0.4, 0.3] + 0.5 * noise
    assert len(SparseIndex().fit(x, y).selected_) == 8
    assert SparseIndex(max_columns=3).fit(x, y).selected_ == ["x0", "x1", "x2"]
    assert SparseIndex(max_columns=1).fit(x, y).selected_ == ["x2"]
    assert SparseIndex(max_columns=2, keep=[11]).fit(x, y).selected_ == ["x2", "x11"]


@pytest.mark.parametrize("levels", [60, 2000])
def test_levels_are_pooled_but_one_that_stands_out_is_not_shrunk(levels):
    x, noise, rng = normal(0, 15 * levels, 1)
    level, effects = np.arange(len(x)) % levels, rng.normal(0, 0.2, levels)
    effects[7] = 4
    frame = pd.DataFrame({"level": pd.Categorical(level), "x": x[:, 0]})
    fit = SparseIndex().fit(frame, effects[level] + x[:, 0] + noise)
    found, means = fit.predict(frame.head(levels).assign(x=0.0)), effects + np.bincount(level, noise) / 15
    assert found[7] == pytest.approx(means[7], abs=0.25)
    assert np.mean((found - effects) ** 2) < 0.7 * np.mean((means - effects) ** 2)


def test_whole_numbers_are_levels_only_where_their_order_tells_nothing():
    x, noise, rng = normal(0, 1200)
    area = rng.integers(0, 40, 1200)
    x[:, 0], x[:, 1] = rng.choice(np.arange(10_000, 99_999), 40, replace=False)[area], rng.integers(0, 20, 1200)
    fit = SparseIndex().fit(x, rng.normal(size=40)[area] + 0.1 * x[:, 1] + 0.5 * x[:, 2] + noise)
    assert forms(fit) == {("levels", 0), ("line", 1), ("line", 2)}


@pytest.mark.parametrize("code", [99999, -999, -99])
def test_a_code_is_no_quantity(code):
    x, noise, rng = normal(0, 500)
    x[:, 0] = rng.integers(18, 90, 500)
    y = 0.04 * x[:, 0] + x[:, 1] + noise
    x[:40, 0] = code
    fit = SparseIndex().fit(x, y)
    assert fit.model_.codes == {0: [code]}
    assert fit.coef_[0] / fit.coef_[1] == pytest.approx(0.04, abs=0.008)
    assert not fit.outside(x).any()


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        ([*range(18, 90), 998, 998, 999, 999, -999, -999], [-999, 998, 999]),
        ([*range(1, 6), 99], [99]),
        ([2**k for k in range(10)] * 3, []),
        ([0, 0.1, 1, 10, 100] * 3, []),
        ([0, 0, 0, *range(100, 120)], []),
        ([*range(50), 200], []),
    ],
)
def test_far_codes(values, codes):
    assert far_codes(np.array([*values, np.nan])).tolist() == codes


def test_a_gap_can_be_the_finding():
    x, noise, rng = normal(0, 500)
    absent = rng.random(500) < 0.3
    frame = pd.DataFrame(x).mask(absent[:, None] & (np.arange(6) == 2))
    assert forms(SparseIndex().fit(frame, x[:, 0] + absent + noise)) == {("line", 0), ("gap", 2)}


@pytest.mark.parametrize("kind", ["season", "weekday", "hour"])
def test_parts_of_dates_are_the_calendars(kind):
    dates = pd.date_range("1965-03-01", periods=500, freq="1237h")
    expected = {"season": dates.month - 1, "weekday": dates.day_of_week, "hour": dates.hour}[kind]
    days = ((dates - pd.Timestamp(0)) / pd.Timedelta(days=1)).to_numpy()
    assert Axis(column=0, kind=kind).positions(days).tolist() == expected.tolist()


def test_a_date_offers_only_the_cycles_that_it_can_show():
    x, noise, _ = normal(1, 720, 1)
    days = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=720)})
    assert forms(SparseIndex().fit(days, 2.0 * (days.day.dt.day_of_week > 4) + noise)) == {("weekday", 0)}
    months = pd.DataFrame({"day": pd.date_range("2000-01-01", periods=720, freq="MS")})
    fit = SparseIndex().fit(
        months, 2.0 * (months.day.dt.day_of_week > 4) + np.sin(months.day.dt.month) + x[:, 0] + noise
    )
    assert forms(fit) == {("season", 0)}


def test_a_limit_in_the_response_is_censoring():
    x, noise, _ = normal(0, 3000)
    y = np.maximum(x[:, 0] + noise, 0.0)
    bounds = np.column_stack([np.where(y == 0, -np.inf, y), y])
    model = fitting.fit_index(replace(Problem.of(x, y), bounds=bounds))
    assert np.diff(model.predict(np.outer([1, 2], np.eye(6)[0])))[0] == pytest.approx(1, abs=0.1)


def test_near_equal_columns_are_averaged_where_a_few_would_separate_the_classes():
    losses = []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        y = rng.random(1150) < 0.3
        x = rng.normal(size=(1150, 400)) + np.outer(y, np.arange(400) < 40) * 1.6
        chance = SparseIndex().fit(x[:150], y[:150]).predict(x[150:]).clip(1e-4, 1 - 1e-4)
        losses.append(-np.log(np.where(y[150:], chance, 1 - chance)).mean())
    assert np.mean(losses) < 0.05


def test_a_logistic_truth_keeps_a_straight_link():
    x, _, rng = normal(0, 10_000)
    chance = expit(2.5 * x[:, 0] - 5)
    fit = SparseIndex().fit(x, rng.random(10_000) < chance)
    assert (fit.model_.form["centre_knots"], fit.model_.form["noise"]) == (2, "t8")
    assert np.abs(fit.predict(x) - chance).mean() < 0.004


def test_a_long_table_finds_what_its_pilot_is_too_short_for():
    x, noise, _ = normal(0, 60_000, 10)
    fit = SparseIndex().fit(x, x[:, 0] + np.sin(x[:, 1]) + 0.03 * x[:, 2] + 0.04 * x[:, 3] * x[:, 4] + noise)
    assert fit.selected_ == ["x0", "x1", "x2", "x3", "x4"]
    assert ("x3", "x4") in fit.pairs_


def test_past_the_most_rows_an_even_sample_is_fitted_and_said_so(monkeypatch):
    x, noise, _ = normal(0, 3000)
    assert "rows" not in SparseIndex().fit(x, x[:, 0] + noise).model_.form
    monkeypatch.setattr(fitting, "MOST_ROWS", 1000)
    fit = SparseIndex().fit(x, x[:, 0] + noise)
    assert (fit.selected_, fit.model_.form["rows"]) == (["x0"], 1000)


def test_a_forced_column_is_least_squares_beside_what_predicts_it():
    x, noise, _ = normal(0, 400, 20)
    x[:, 0] += 2 * x[:, 1]
    y = 0.2 * x[:, 0] + 0.1 * x[:, 1] + noise
    problem = Problem.of(x, y, keep=np.arange(20) == 0)
    model = fitting.fit_index(problem)
    assert (model.selected.tolist(), model.adjusters) == ([0, 1], [1])
    design = np.column_stack([x[:, :2], np.ones(400)])
    coef, rss = np.linalg.lstsq(design, y)[:2]
    error = np.sqrt(rss[0] / 397 * np.linalg.inv(design.T @ design)[0, 0])
    step = np.array([[0.5, 0.0], [-0.5, 0.0]])
    assert -np.diff(model.narrowed().predict(step))[0] == pytest.approx(coef[0], abs=0.3 * error)
    relative = linearise(model, problem).error([(0, step, np.array([1.0, -1.0]))]) / model.coef[0]
    assert relative == pytest.approx(error / coef[0], rel=0.1)


@pytest.mark.parametrize("elsewhere", [np.nan, 0.0])
@pytest.mark.parametrize("seed", range(3))
def test_a_column_with_a_dozen_values_in_a_long_table(seed, elsewhere):
    rng = np.random.default_rng(seed)
    x, rows = np.column_stack([rng.normal(size=100_000), np.full(100_000, elsewhere)]), np.arange(12)
    x[rows, 1] = rng.normal(size=12)
    y = x[:, 0] + np.nan_to_num(x[:, 1]) + 0.05 * rng.normal(size=100_000)
    assert fitting.fit_index(Problem.of(x, y)).predict(x[rows]) == pytest.approx(y[rows], abs=0.2)


@given(st.integers(0, 10_000), st.sampled_from([5, 300, 20_000]), st.sampled_from([PAIR_KNOTS, MOST_KNOTS]))
def test_fitted_rows_lie_where_the_saved_axis_puts_them(seed, rows, knots):
    rng = np.random.default_rng(seed)
    x = rng.lognormal(size=(rows, 1)).round(seed % 4)
    x[:3, 0] = np.nan, 99999, -1
    feature = fitting.prepare(Problem.of(x, rng.normal(size=rows)))[1].feature(0, "number", knots)
    assert feature.positions == pytest.approx(feature.axis.positions(x[:, 0]), abs=1e-12)


def test_a_price_list_is_learnt_though_one_product_fills_most_rows():
    rng = np.random.default_rng(0)
    product = np.minimum(rng.zipf(1.5, 20_000), 300) - 1
    prices = rng.normal(size=300).round(1)[product]
    problem = replace(Problem.of(product[:, None], prices), levels=np.array([300]))
    assert np.abs(fitting.fit_index(problem).predict(problem.x) - prices).mean() < 0.1


def test_a_few_huge_counts_do_not_drown_the_other_rows():
    rng = np.random.default_rng(0)
    sold, traits = np.ceil(1e6 / np.arange(1, 401) ** 2), rng.normal(size=(400, 10))
    prices = traits[:, 0] + 0.5 * traits[:, 1] + 0.2 * rng.normal(size=400)
    fit = SparseIndex().fit(traits, prices, sample_weight=sold)
    assert np.flatnonzero(fit.support_).tolist() == [0, 1]
    assert np.abs(fit.predict(traits) - prices).mean() < 0.18  # the noise alone gives 0.16


def test_rows_of_a_vast_spread_keep_some_information():
    x, noise, _ = normal(0, 50)
    family = Transformed(fitting.prepare(Problem.of(x, x[:, 0] + noise))[1].predictors, Limits())
    curves = replace(family.line(family.response.normal), log_spread=np.array([400.0]))
    working = family.working(x[:, 0].copy(), curves)
    assert np.isfinite(working.score / working.information).all()


def test_the_spread_is_not_carried_on_to_a_far_cluster():
    rng = np.random.default_rng(0)
    index = rng.normal(size=3000) + 300 * (np.arange(3000) < 20)
    index = (index - index.mean()) / index.std()
    predictors = fitting.prepare(Problem.of(index[:, None], index))[1].predictors
    family = Transformed(predictors, Limits())
    curves = family.forms(index, 1.0, 3000, 1.0).fit(family.response.normal, FAN, family.line(family.response.normal))[
        1
    ]
    assert curves.ends[1] < 1 < index.max()


def test_a_step_that_runs_away_is_not_taken(monkeypatch):
    x, noise, _ = normal(0, 200)
    catalogue = fitting.prepare(Problem.of(x, np.exp(x[:, 0] + noise)))[1]
    search, family = (
        Search(catalogue, None, np.ones(6, bool), np.zeros(6, bool)),
        Transformed(catalogue.predictors, Limits()),
    )
    state = search.from_nothing(family, "lines")
    monkeypatch.setattr(search, "chosen", lambda *_: replace(state.selection, weights=1e20 * state.selection.weights))
    assert search.climb(family, state, "lines") is state


def test_a_spread_that_collapses_at_one_end_leaves_the_other_rows_a_say():
    x, noise, _ = normal(0, 200)
    family = Transformed(fitting.prepare(Problem.of(x, x[:, 0] + noise))[1].predictors, Limits())
    knots, log_spread = np.array([-1.0, 0.0, 1.0, 1.5]), np.array([0.0, 0.0, 0.0, -20.0])
    curves = replace(family.line(family.response.normal), spread_knots=knots, log_spread=log_spread)
    information = family.working(x[:, 0].copy(), curves).information
    assert information.max() < 1e7 * np.median(information)


def test_a_centre_that_has_run_away_past_a_limit_is_fitted_anew():
    x, noise, _ = normal(0, 500)
    y, index = np.maximum(x[:, 0] + noise / 3, 0.0), (x[:, 0] - x[:, 0].mean()) / x[:, 0].std()
    predictors = fitting.prepare(Problem.of(x, y))[1].predictors
    family, layout = Transformed(predictors, Limits()), Layout.of(None, np.arange(500.0))
    line = family.line(family.response.scales[1], complexity=BENT)
    link = replace(line, centre_knots=np.array([-3.0, -2.0, 0.0, 3.0]), centre=np.array([-1e9, -2.0, 0.0, 3.0]))
    last = replace(family.start(), link=link, correlation=layout.estimate(np.cumsum(noise), np.ones(500)))
    assert np.ptp(family.update(index, 0.0, 1.0, 1.0, last, search=False).link.centre) < 20
