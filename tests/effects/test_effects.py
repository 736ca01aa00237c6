from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from benchmarks.trust import effect_run
from benchmarks.trust_effects import KNOWN
from rankdex.core.effects.comparisons import Values
from rankdex.core.effects.effects import Effects
from rankdex.core.errors import InputError
from rankdex.core.index.fit import fit_index
from rankdex.core.problem import Problem
from rankdex.core.validation.results import Adjustment
from rankdex.core.validation.validate import validate
from tests.validation.harness import OPTIONS, table


def effects_of(problem, resamples=0, **arguments):
    model = fit_index(problem)
    return Effects(problem, model, validate(problem, model, OPTIONS, resamples), **arguments)


def set_to(x, column, value):
    return np.where(np.arange(x.shape[1]) == column, value, x)


def test_an_effect_is_the_average_change_in_the_prediction():
    x, y, rng = table(500)
    weights = rng.integers(1, 3, 500)
    effects = effects_of(Problem.of(x, np.exp(y + x[:, 0] * x[:, 1] / 2), weights=weights))
    assert effects.model.pairs
    for given, rows in ((None, x), ((1, 0.7), set_to(x, 1, 0.7))):
        before, after = (np.average(effects.model.predict(set_to(rows, 0, end)), weights=weights) for end in (-1, 0.5))
        effect = effects.compare(0, -1, 0.5, given)
        assert (effect.estimate, effect.ratio) == pytest.approx((after - before, after / before))
        assert (effect.lower, effect.ratio_upper) == (None, None)


def survival(u, rng):
    times, limits = rng.exponential(np.exp(-u)), rng.exponential(2, len(u))
    return {"y": np.minimum(times, limits), "censored": times > limits}


def counts(u, rng):
    exposure = rng.uniform(1, 9, len(u))
    return {"y": 1.0 * rng.poisson(exposure * np.exp(u)), "exposure": exposure}


@pytest.mark.parametrize(
    ("draw", "kind", "ratio"),
    [
        (lambda u, rng: {"y": np.exp(rng.normal(u, 0.5))}, "median", "value"),
        (lambda u, rng: {"y": 1.0 * rng.poisson(np.exp(u))}, "mean", "value"),
        (lambda u, rng: {"y": 1.0 * (rng.random(len(u)) < expit(u))}, "chance", "odds"),
        (lambda u, rng: {"y": 1.0 * np.digitize(rng.logistic(u), [-1, 0.5, 2])}, "chance", "odds"),
        (survival, "chance", "hazard"),
        (counts, "rate", "rate"),
    ],
)
def test_each_field_gets_its_own_ratio(draw, kind, ratio):
    x, _, rng = table(5000, 3)
    x[:, 0] = x[:, 0] > 0
    problem = replace(Problem.of(x, x[:, 0]), **draw(np.log(2) * x[:, 0] + 0.8 * x[:, 1], rng))
    effects = effects_of(problem, 5, ordered=kind == "chance")
    effect = effects.compare(0, 0, 1)
    assert (effects.measure.kind, effects.measure.ratio) == (kind, ratio)
    assert effect.ratio == pytest.approx(2, rel=0.15)
    assert 1.4 < effect.ratio_lower < effect.ratio < effect.ratio_upper < 2.8


def test_a_response_with_no_true_zero_has_no_ratio():
    x, y, _ = table()
    assert effects_of(Problem.of(x, y)).compare(0, 0, 1).ratio is None
    assert effects_of(Problem.of(x, y + 99), ratios=False).compare(0, 0, 1).ratio is None


def test_the_horizon_can_be_chosen_within_the_follow_up():
    x, _, rng = table(3000, 2)
    problem = Problem.of(x, **survival(x[:, 0], rng))
    effect = effects_of(problem, horizon=0.8).compare(0, 0, 1)
    assert effect.estimate == pytest.approx(np.exp(-0.8 * np.e) - np.exp(-0.8), abs=0.04)
    with pytest.raises(InputError, match="end of the follow-up"):
        effects_of(problem, horizon=99)
    with pytest.raises(InputError, match="censored response"):
        effects_of(replace(problem, censored=None), horizon=0.8)


def test_a_top_coded_response_is_compared_by_medians():
    x, y, _ = table(600)
    effects = effects_of(Problem.of(x, np.minimum(y, 2.5), censored=y > 2.5))
    assert effects.measure.kind == "median"
    assert effects.compare(0, -0.5, 0.5).estimate == pytest.approx(1, abs=0.12)


def test_a_column_that_was_left_out_has_no_effect_but_an_interval():
    effects = effects_of(Problem.of(*table()[:2]), 5)
    effect = effects.compare(5, 0, 1)
    assert (5 not in effects.model.selected, effect.estimate) == (True, 0)
    assert effect.lower <= 0 <= effect.upper
    assert effect.upper - effect.lower == pytest.approx(2 * 1.96 * 0.5 / 300**0.5, rel=0.3)


def test_a_clear_comparison_excludes_zero_even_if_refits_seldom_choose_its_column():
    x, y, _ = table()
    problem = Problem.of(x, y)
    model = fit_index(problem)
    seldom = validate(problem, model, OPTIONS, 5).model_copy(update={"frequency": np.full(8, 0.2)})
    assert Effects(problem, model, seldom).compare(0, 0, 1).lower > 0.8
    doubted = seldom.model_copy(update={"adjustments": {0: Adjustment(doubtful=True)}})
    assert Effects(problem, model, doubted).compare(0, 0, 1).lower == 0


def test_a_code_that_the_model_treats_as_typical_is_no_surer_than_its_rows():
    x, y, _ = table()
    x[np.argsort(np.abs(x[:, 0]))[:12], 0] = 99999
    effects = effects_of(Problem.of(x, y), 5)
    assert "gap" not in [term.form for term in effects.model.terms]
    code = effects.defaults(0)[-1]
    assert (code.kind, code.rows) == ("code", 12)
    assert 0.9 < (code.upper - code.lower) / (2 * 1.96 * 0.5 / 12**0.5) < 2.5


def test_a_curves_band_is_that_of_its_comparisons():
    x, y, _ = table(500)
    effects = effects_of(Problem.of(x, y + x[:, 2] ** 2), 10)
    curve = effects.curve(2)
    origin = curve.prediction[curve.values == curve.reference][0]
    effect = effects.compare(2, curve.reference, curve.values[5])
    found = curve.prediction[5], curve.lower[5], curve.upper[5]
    assert found - origin == pytest.approx([effect.estimate, effect.lower, effect.upper])
    inner = np.abs(curve.values) < 1.5
    assert (curve.prediction - origin)[inner] == pytest.approx(curve.values[inner] ** 2, abs=0.35)
    assert curve.rows.sum() == 500


def test_a_pair_shows_each_columns_effect_at_the_others_values():
    x, y, _ = table(800)
    x[:, 2] = x[:, 2] > 0
    effects = effects_of(Problem.of(x, y + x[:, 3] * (2 * x[:, 2] - 1)), 5)
    grid = effects.pair(2, 3)
    assert (grid.first, grid.second, grid.second_values.tolist()) == (3, 2, [0, 1])
    assert [each.estimate / (each.end - each.start) for each in grid.effects] == pytest.approx([-1, 1], abs=0.15)
    assert grid.prediction.shape == (2, len(grid.first_values))
    assert effects.compare(3, -1, 1).both_ways
    assert not effects.compare(0, -1, 1).both_ways


def test_default_comparisons_suit_each_kind_of_column():
    x, y, rng = table(1500)
    x[:, 2], x[:, 3], x[:, 4] = rng.choice(3, 1500, p=[0.5, 0.3, 0.2]), x[:, 3] > 0, rng.integers(8, 19, 1500)
    y += x[:, 2] + x[:, 3] + 0.3 * x[:, 4] + 2 * np.abs(x[:, 5])
    x[:150, 6], x[150:250, 7] = np.nan, 99999
    y[:250] += np.repeat([2, -2], [150, 100])
    effects = effects_of(replace(Problem.of(x, y), levels=3 * (np.arange(8) == 2)))

    def found(column, **arguments):
        return [(each.kind, each.start, each.end, each.rows) for each in effects.defaults(column, **arguments)]

    (step,) = effects.defaults(0)
    assert (step.kind, step.end - step.start, step.estimate) == ("step", 1, pytest.approx(1, abs=0.1))
    assert found(2) == [("level", 0, level, (x[:, 2] == level).sum()) for level in (1, 2)]
    assert [each[1:3] for each in found(2, reference=1)] == [(1, 0), (1, 2)]
    assert found(3) == [("values", 0, 1, None)]
    assert [end - start for _, start, end, _ in found(4)] == [1]
    stretches = effects.defaults(5, bends=[0])
    assert len(stretches) >= 3
    assert all((each.estimate > 0) == (each.start >= 0) for each in stretches)
    assert (found(6), found(7)) == ([("gap", 0, None, 150)], [("code", 0, 99999, 100)])
    assert [effects.defaults(column)[0].estimate for column in (6, 7)] == pytest.approx([2, -2], abs=0.2)


def test_a_dates_trend_and_cycles_are_told_apart():
    x, y, rng = table(2000, 3)
    days = rng.integers(18_000, 19_800, 2000).astype("datetime64[D]")
    july, sunday = ([day.month == 7 for day in days.tolist()], [day.weekday() == 6 for day in days.tolist()])
    x[:, 2] = days.astype(float)
    problem = Problem.of(x, y + x[:, 2] / 365 + 3 * np.array(july) + 2 * np.array(sunday))
    effects = effects_of(replace(problem, dates=np.arange(3) == 2), 5)
    trend, season, weekday = effects.defaults(2)
    assert trend.estimate == pytest.approx((trend.end - trend.start) / 365, rel=0.05)
    assert (season.kind, season.end, season.estimate) == ("season", 7, pytest.approx(3, abs=0.3))
    assert (weekday.kind, weekday.end, weekday.estimate) == ("weekday", 6, pytest.approx(2, abs=0.2))
    assert effects.curve(2, "season").rows[6] == sum(july)


def test_a_panel_compares_its_commonest_units_and_any_other_on_request():
    x, y, rng = table(1500, 3)
    x[:, 2] = units = np.arange(1500) // 5
    own = rng.normal(0, 2, 300)
    problem = Problem.of(x, y + own[units], keep=np.arange(3) == 2)
    effects = effects_of(replace(problem, levels=np.array([0, 0, 300]), units=units), 10)
    assert len(effects.defaults(2)) <= 100
    effect = effects.compare(2, 0, 299)
    assert effect.estimate == pytest.approx(own[299] - own[0], abs=1)
    assert effect.upper - effect.lower == pytest.approx(2 * 1.96 * 0.5 * (2 / 5) ** 0.5, rel=0.3)


@pytest.mark.parametrize(
    ("name", "widest"), [("lines", 1.3), ("weak neighbours", 1.6), ("forced treatment, confounded", 1.3)]
)
def test_intervals_cover_and_are_not_much_wider_than_the_true_models(name, widest):
    runs = [effect_run(KNOWN[name], np.random.default_rng(seed), 10) for seed in range(12)]
    covered, widths, _, idle_firm = (np.concatenate(each) for each in zip(*runs, strict=True))
    assert covered.mean() >= 0.83  # a rough check: benchmarks/trust.py has the replications to show 92%
    assert 0.9 < np.median(widths) < widest
    assert idle_firm.sum() <= 1


def test_a_crowded_point_is_named_by_a_round_number():
    grid, rows = np.linspace(-217.31, 188.47, 21) + 1e-9, np.where(np.arange(21) == 7, 900.0, 5.0)
    assert Values(grid, rows).round_at(0.5) == -80
    assert Values(np.arange(21) * 12.5, rows).round_at(0.5) == 87.5
