"""Effects against the formulas that made the tables."""

import numpy as np
import pytest
from scipy.stats import norm

from tests.report import harness


def test_a_linear_table_gives_its_own_slopes_for_round_steps(analysis):
    effects = analysis("linear").effects()
    assert {term: effect.get("step") or (effect["from"], effect["to"]) for term, effect in effects.items()} == {
        "a": 50,
        "b": 1,
        "opened": 365,
        "flag": (0, 1),
        "shop[south]": ("north", "south"),
        "shop[east]": ("north", "east"),
    }
    truth = {"a": 10, "b": -4, "opened": 3.65, "flag": 3, "shop[south]": 6, "shop[east]": -5}
    assert {term: effect["change"] for term, effect in effects.items()} == pytest.approx(truth, rel=0.05)


def test_a_yes_no_response_moves_in_chance(analysis):
    table, _ = harness.binary()
    score = table.a - 0.6 * table.b - 0.3
    truth = np.mean(norm.cdf(score + 0.5) - norm.cdf(score - 0.5))
    assert analysis("binary").effects()["a"]["change"] == pytest.approx(truth, abs=0.04)


def test_an_ordered_response_moves_in_the_chance_of_its_upper_half(analysis):
    table, _ = harness.ordered()
    truth = np.mean(norm.cdf(2 * table.a + 1) - norm.cdf(2 * table.a - 1))
    assert analysis("ordered").summary["effect_on"] == {"measure": "chance", "above": 1}
    assert analysis("ordered").effects()["a"]["change"] == pytest.approx(truth, abs=0.04)


def test_heavy_censoring_moves_the_chance_of_passing_a_value(analysis):
    table, _ = harness.censored()
    score = table.a - table.b - 2 * np.log(analysis("censored").summary["effect_on"]["above"] / 100)
    truth = np.mean(norm.cdf(score + 0.5) - norm.cdf(score - 0.5))
    assert analysis("censored").effects()["a"]["change"] == pytest.approx(truth, abs=0.04)


def test_a_skewed_response_gives_the_effect_for_a_typical_row(analysis):
    assert analysis("skewed").effects()["a"]["change"] == pytest.approx(2e6 * np.sinh(0.75), rel=0.1)


def test_a_curved_link_gives_no_sign(analysis):
    table, _ = harness.curved()
    effect = analysis("curved").effects()["a"]
    assert effect["both_ways"]
    assert effect["change"] == pytest.approx(2 * np.median(np.abs(table.a + table.b)), rel=0.1)


def test_a_spread_link_widens_the_range(analysis):
    assert analysis("spread").summary["effect_on"]["measure"] == "spread"
    assert analysis("spread").effects()["a"]["change"] == pytest.approx(2 * 1.645 * 2 * np.sinh(0.5), rel=0.2)


def test_a_response_that_is_mostly_zero_moves_in_its_mean(analyse_table):
    table, _ = harness.empty()
    done = analyse_table(table.assign(y=np.maximum(table.a + table.y - 1, 0)), validation={"resamples": 0})

    def mean(at):
        return at * norm.cdf(at) + norm.pdf(at)

    assert done.summary["effect_on"]["measure"] == "mean"
    assert done.effects()["a"]["change"] == pytest.approx(np.mean(mean(table.a - 0.5) - mean(table.a - 1.5)), rel=0.25)


def test_weights_and_shuffled_repeated_rows_give_the_same_effects(analysis, analyse_table):
    table, _ = harness.weighted()
    repeated = table.loc[table.index.repeat(table.times)].drop(columns="times").sample(frac=1, random_state=0)
    effect = analyse_table(repeated, validation={"resamples": 0}).effects()["a"]
    assert effect == pytest.approx(analysis("weighted").effects()["a"], rel=1e-3)
