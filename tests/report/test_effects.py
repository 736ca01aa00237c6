"""Effects against the formulas that made the tables."""

import numpy as np
import pytest
from scipy.stats import norm

from rankdex.analysis.drivers import SelectedColumn
from rankdex.core.errors import InputError
from tests.report import harness
from tests.report.harness import UNCHECKED, analyse, effects_of, typed


def test_a_linear_table_gives_its_own_slopes_for_round_steps(analysis):
    effects = {term["term"]: term["effect"] for each in analysis("linear").summary["drivers"] for term in each["terms"]}
    assert {term: effect.get("step") or (effect["from"], effect["to"]) for term, effect in effects.items()} == {
        "a": 50,
        "b": 1,
        "opened": pytest.approx(365, abs=1),
        "flag": (0, 1),
        "shop[south]": ("north", "south"),
        "shop[east]": ("north", "east"),
    }
    truth = {"a": 10, "b": -4, "opened": 3.65, "flag": 3, "shop[south]": 6, "shop[east]": -5}
    assert {term: effect["change"] for term, effect in effects.items()} == pytest.approx(truth, rel=0.06)


def test_any_comparison_can_be_asked_for_in_the_users_own_terms(analysis):
    done = analysis("linear")
    asked = [("a", 480, 530), ("shop", "east", "south"), ("opened", "2020-06-01", "2022-06-01"), ("FLAG", True, False)]
    effects = [done.effect(*each) for each in asked]
    assert [each.estimate for each in effects] == pytest.approx([10, 11, 7.3, -3], rel=0.06)
    assert all(e.lower < e.estimate < e.upper and e.ratio_lower < e.ratio < e.ratio_upper for e in effects)
    assert analysis("gapped").effect("lab", 0, None).estimate == pytest.approx(4, abs=0.3)
    idle = done.effect("c", 0, 1)
    assert idle.lower <= idle.estimate == 0 <= idle.upper


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        (("shopp", "north", "south"), "no column 'shopp'.*'shop'"),
        (("shop", "north", "west"), "no level 'west'"),
        (("a", 1, "much"), "holds numbers"),
        (("a", 1, float("inf")), "holds numbers"),
        (("opened", "June", "July"), "holds dates"),
        (("constant", 0, 1), "set aside"),
        (("y", 0, 1), "is the response"),
    ],
)
def test_a_comparison_that_cannot_be_made_says_why(analysis, asked, message):
    with pytest.raises(InputError, match=message):
        analysis("linear").effect(*asked)


def test_settings_choose_the_comparison_and_the_reference_level():
    compare = {"a": "450,550", "shop": "east", "c": (0, 1)}
    done = analyse(harness.linear()[0], {"effects": {"compare": compare}} | UNCHECKED)
    rows = done.effects.query("column in ('a', 'shop')").set_index(["start", "end"]).estimate
    assert rows.to_dict() == pytest.approx({(450, 550): 20, ("east", "north"): 5, ("east", "south"): 11}, rel=0.06)
    terms = {term.term: term.effect.change for term in typed(done).driver("shop").terms}
    assert terms == pytest.approx({"shop[south]": 6, "shop[east]": -5}, rel=0.06)
    assert [each["columns"] for each in done.warnings if each["code"] == "not_compared"] == [["c"]]


@pytest.mark.parametrize(
    ("kind", "settings", "message"),
    [
        ("linear", {"effects.compare.a": "450"}, "effects.compare.a .* a start and an end"),
        ("linear", {"effects.compare.a": "450,450"}, "the same"),
        ("linear", {"effects.compare.shop": "west"}, "effects.compare.shop .* no level 'west'"),
        ("linear", {"effects.horizon": 5}, "for a censored response"),
        ("censored", {"effects.horizon": 5000}, "end of the follow-up"),
        ("censored", {"effects.horizon": "2020-01-01"}, "must be a number"),
    ],
)
def test_a_setting_that_does_not_suit_the_table_says_why(kind, settings, message):
    table, own = harness.KINDS[kind]()
    with pytest.raises(InputError, match=message):
        analyse(table, own | settings)


def test_the_horizon_is_where_chances_are_given():
    table, settings = harness.censored()
    done = analyse(table, settings | {"effects.horizon": 120} | UNCHECKED)
    score = -table.b - 2 * np.log(1.2)
    assert done.summary["effect_on"] == {"measure": "chance", "above": 120, "ratio": "hazard", "horizon": 120}
    assert done.effect("a", 0, 1).estimate == pytest.approx(np.mean(norm.cdf(score + 1) - norm.cdf(score)), abs=0.06)


def test_a_curve_is_compared_stretch_by_stretch_with_a_cut_at_its_bend(analysis):
    driver = typed(analysis("curved")).driver("a")
    assert [stretch.trend for stretch in driver.shape] == ["rises", "flat"]
    assert driver.shape[0].end == pytest.approx(30, abs=6)
    assert driver.shape[0].end in [each.end for each in driver.effects]
    truth = [(min(each.end, 30) - min(each.start, 30)) / 3 for each in driver.effects]
    assert [each.estimate for each in driver.effects] == pytest.approx(truth, abs=0.8)


def test_a_curve_that_turns_has_no_sign_in_the_table_of_coefficients(analysis):
    table, _ = harness.curved()
    effect = typed(analysis("curved")).driver("b").terms[0].effect
    assert effect.both_ways
    assert effect.change == pytest.approx(4 * effect.step * np.abs(table.b).mean(), rel=0.2)


def test_a_line_is_also_told_by_its_shape_when_its_step_falls_where_nothing_happens(analysis):
    table, _ = harness.empty()
    rare = typed(analyse(table.assign(y=table.a + 0.3 * table.y > 1.3), {"model.terms": "lines"} | UNCHECKED))
    assert [stretch.trend for stretch in rare.driver("a").shape][:2] == ["flat", "rises"]
    assert max(effect.estimate for effect in rare.driver("a").effects) > 0.5
    assert not typed(analysis("binary")).driver("a").shape


def test_a_gap_and_a_code_are_findings_with_their_counts(analysis):
    table, _ = harness.gapped()
    (gap,), code = effects_of(analysis("gapped"), "lab"), effects_of(analysis("gapped"), "age")[-1]
    assert (gap.end, gap.rows) == ("(missing)", table.lab.isna().sum())
    assert (code.end, code.rows) == (99999, (table.age == 99999).sum())
    assert gap.estimate == pytest.approx(4, abs=0.3)


def test_a_dates_cycles_go_by_name(analysis):
    cycles = {each.kind: each for each in effects_of(analysis("seasonal"), "when")}
    assert (cycles["season"].start, cycles["season"].end, cycles["weekday"].end) == ("January", "July", "Saturday")
    assert cycles["hour"].end in ("14:00", "15:00", "16:00")
    assert [cycles[kind].estimate for kind in ("season", "weekday", "hour")] == pytest.approx([5, 3, 4], abs=0.5)


def test_a_turn_is_judged_by_the_curves_own_band(analysis, monkeypatch):
    """A comparison of two whole dates takes in their seasons, so it must have no say in the trend's turns."""
    column = SelectedColumn(results := analysis("curved")._results, results.column_names.index("b"))
    monkeypatch.setattr(type(results.effects), "compare", lambda *_: pytest.fail("compared whole values"))
    assert [stretch.trend for stretch in column.driver().shape] == ["falls", "rises"]


def test_counts_and_shuffled_repeated_rows_give_the_same_effects(analysis):
    table, _ = harness.weighted()
    table = table.assign(y=table.y.round(), a=table.a.round())[["a", "y", "times"]]  # so that copies are no surprise
    repeated = table.loc[table.index.repeat(table.times)].assign(times=1).sample(frac=1, random_state=0)
    one, other = (analyse(each, harness.weighted()[1]).effect("a", 0, 1) for each in (table, repeated))
    assert one.estimate == pytest.approx(other.estimate, rel=1e-3)
