"""Through the whole chain: idle columns stay out, and a true one is found at its size."""

import numpy as np
import pandas as pd
import pytest

import rankdex
from benchmarks.dependence import DESIGNS, SLOPE, SLOPES, analysed, panel
from rankdex.core.index.fit import fit_index
from rankdex.tables.column_options import ColumnOptions
from rankdex.tables.frames import from_frame
from rankdex.tables.standardise import standardise

FEW = {"validation.resamples": 12}


def fitted(table, keep=(), **options):
    design = standardise(from_frame(table), "y", keep=keep, options=ColumnOptions(**options))
    return design, fit_index(design.problem)


@pytest.mark.parametrize("name", DESIGNS)
def test_idle_columns_are_seldom_selected_and_a_true_one_usually_is(name):
    false = found = 0
    for run in range(10):
        case = DESIGNS[name](np.random.default_rng([run, 2]), run % 2 * SLOPES.get(name, SLOPE))
        design, model = fitted(case.table, **case.options)
        selected = {design.schema.column_names[column] for column in model.selected}
        false += any(column.startswith("idle") or (column == "x" and not case.effect) for column in selected)
        found += run % 2 and "x" in selected
    assert false <= 2
    assert found >= 4


@pytest.mark.parametrize(
    ("name", "said", "by_group", "forward"),
    [
        ("visits", "'patient'", True, False),
        ("random walks", "file's order", False, True),
        ("bad join", "200 rows that only copy", False, False),
    ],
)
def test_the_answer_says_what_it_found_and_validates_accordingly(name, said, by_group, forward):
    case = DESIGNS[name](np.random.default_rng(0), 1.0)
    analysis, firm = analysed(case, 12)
    effect, held_out = analysis.effect("x", 0, 1), analysis.summary["validation"]["held_out"]
    assert firm == {"x"}
    assert abs(effect.estimate - 1) < effect.upper - effect.lower < 1
    assert said in " ".join(str(analysis).split())
    assert (held_out["by_group"], held_out["forward"]) == (by_group, forward)


def test_sorting_changes_nothing():
    table = DESIGNS["visits, unequal"](np.random.default_rng(0), SLOPE).table
    plain, *others = (
        rankdex.analyse(each, "y", settings=FEW).effect("x", 0, 1)
        for each in (table, table.sort_values("y"), table.sort_values(["code", "x"]))
    )
    for other in others:
        assert (other.estimate, other.lower) == pytest.approx((plain.estimate, plain.lower), rel=1e-3)


def test_a_kept_unit_gives_the_within_estimate_and_its_clustered_error():
    table = panel(np.random.default_rng(0), 0.2, units=300, years=6).table[["firm_id", "year", "x", "y"]]
    x, y = (table[name] - table.groupby("firm_id")[name].transform("mean") for name in "xy")
    slope = x @ y / (x @ x)
    error = np.linalg.norm((x * (y - slope * x)).groupby(table.firm_id).sum()) / (x @ x)
    effect = rankdex.analyse(table, "y", keep=["firm_id", "x"], fold_group="firm_id", settings=FEW).effect("x", 0, 1)
    assert effect.estimate == pytest.approx(slope, abs=error / 4)
    assert 0.9 < (effect.upper - effect.lower) / (2 * 1.96 * error) < 1.5


def test_serial_dependence_does_not_hide_a_trend_and_a_season():
    hours = pd.date_range("2020-01-01", periods=1000, freq="h")
    y = np.sin(2 * np.pi * hours.hour / 24) + np.linspace(0, 3, 1000) + np.random.default_rng(0).normal(0, 0.5, 1000)
    _, model = fitted(pd.DataFrame({"when": hours, "y": y}), time="when")
    assert "hour" in {term.form for term in model.terms}


def test_a_season_with_hardly_any_noise_is_found_and_firm():
    days = np.arange(0, 3650, 6)
    y = np.sin(2 * np.pi * days / 365.25) + np.random.default_rng(0).normal(0, 0.04, len(days))
    analysis = rankdex.analyse(pd.DataFrame({"when": days.astype("M8[D]"), "y": y}), "y", settings=FEW)
    assert [(each["column"], each["confidence"]) for each in analysis.summary["drivers"]] == [("when", "firm")]


def test_each_series_keeps_its_level():
    table = panel(np.random.default_rng(0), 0.0, units=12, years=60).table
    table = table.assign(city=[chr(97 + firm) * 3 for firm in table.firm_id], y=table.y + 2 * table.firm_id)
    design, model = fitted(table[["city", "year", "idle0", "y"]])
    assert design.structure.unit == "city"
    assert np.abs(model.predict(design.problem.x) - table.y).mean() < 1
    assert not len(model.adjusters)


def test_a_slight_factor_is_not_lost_in_the_overdispersion_that_it_causes():
    found = 0
    for run in range(10):
        rng, cells = np.random.default_rng(run), np.indices((4, 4, 3)).reshape(3, -1)
        exposure = rng.lognormal(5, 1.5, 48)
        counts = rng.poisson(0.2 * exposure * np.exp([0.3, 0.25, 0.15] @ cells))
        table = pd.DataFrame(dict(zip("abc", np.array([*"pqrs"])[cells], strict=True)) | {"n": exposure, "y": counts})
        found += len(fitted(table, exposure="n")[1].selected) == 3
    assert found >= 9


def test_postal_codes_are_levels_and_a_wavy_dose_is_a_curve():
    for run in range(6):
        rng = np.random.default_rng(run)
        table = DESIGNS["zip codes"](rng, SLOPE).table.assign(dose=rng.integers(0, 30, 600) * 5)
        design, model = fitted(table.assign(y=table.y + 1.5 * np.sin(table.dose / 15)))
        forms = [model.form_of(design.schema.column_names.index(name)) for name in ("zip", "dose")]
        assert forms == ["levels", "curve"]


def test_kept_units_may_be_the_whole_model():
    table = panel(np.random.default_rng(0), 0.0, units=120, years=4).table[["firm_id", "idle0", "y"]]
    analysis = rankdex.analyse(table, "y", keep=["firm_id"], fold_group="firm_id", settings=FEW)
    assert analysis.selected == ["firm_id"]
