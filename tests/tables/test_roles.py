"""Weights, exposure, units, time, limits, codes and serial numbers."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from rankdex.core.errors import InputError
from rankdex.tables.standardise import standardise


@pytest.fixture
def visits():
    """150 patients of 4 visits each, who differ much more than their visits do."""
    rng = np.random.default_rng(0)
    patient = np.arange(600) // 4
    frame = pd.DataFrame({"dose": rng.normal(size=600), "born": rng.normal(size=150)[patient], "patient": patient})
    return frame.assign(y=frame["dose"] + 2 * rng.normal(size=150)[patient] + rng.normal(size=600))


@pytest.mark.parametrize("scale", [1e-9, 1, 1e200])
def test_sampling_weights_add_up_to_kishs_size_at_any_scale(scale, frame, design):
    found = design(frame.assign(w=scale * np.array([1.0, 3.0] * 30)), weights="w")
    assert_allclose(found.problem.weights, [0.4, 1.2] * 30)  # 120² / 300 = 48 in all
    assert found.problem.sampled and found.account.weights == "sampling"


def test_weights_and_counts_together_are_weights_of_the_repeated_rows(frame, design):
    frame = frame.assign(w=[1.0, 3.0] * 30, k=[1, 2, 3] * 20)
    repeated = frame["w"].repeat(frame["k"])
    both = design(frame, weights="w", counts="k").problem
    assert both.count == pytest.approx(repeated.sum() ** 2 / (repeated**2).sum())


def test_exposure_is_no_predictor_and_the_linear_methods_get_the_rate(frame, design):
    frame = frame.assign(y=np.arange(60) % 7, years=np.arange(60) % 4)
    found, used = design(frame, exposure="years"), frame[frame["years"] > 0]
    assert "years" not in found.schema.column_names
    assert_array_equal(found.problem.exposure, used["years"])
    assert_allclose(found.linear.y, used["y"] / used["years"])
    with pytest.raises(InputError, match="must be a count"):
        design(frame.assign(y=frame["a"]), exposure="years")


def test_the_time_stays_a_predictor_unless_it_is_dropped(frame, design):
    frame["step7"] = np.r_[np.nan, np.arange(59)]
    found = design(frame, time="step7")
    assert_array_equal(found.problem.times, np.arange(59))
    assert "step7" in found.schema.column_names
    assert "step7" not in design(frame, time="step7", drop=["step7"]).schema.column_names
    with pytest.raises(InputError, match="dates or numbers"):
        design(frame, time="colour")


def test_a_kept_unit_has_a_level_for_each_value_and_absorbs_what_it_determines(visits, design):
    found = design(visits.iloc[3:], keep=["patient"], fold_group="patient")
    assert found.schema.column_names == ["dose", "patient"]
    assert found.problem.levels.tolist() == [0, 150]
    assert len(set(zip(found.problem.units, found.problem.x[:, 1], strict=True))) == 150
    assert "each level of 'patient'" in found.account.dropped_columns["born"]


@pytest.mark.parametrize("spell", [lambda number: 3 * number + 11, lambda number: f"P{number}"])
@pytest.mark.parametrize("drop", [[], ["patient"]])
def test_the_unit_is_found_among_predictors_and_columns_set_aside(spell, drop, visits, design):
    found = design(visits.assign(patient=visits["patient"].map(spell)).sample(frac=1, random_state=0), drop=drop)
    assert found.account.unit == "patient" and found.problem.units.max() == 149
    assert found.schema.column_names == ["dose", "born"]


@pytest.mark.parametrize("fold_group", [None, "patient"])
def test_another_name_for_the_unit_goes_with_it(fold_group, visits, design):
    found = design(visits.assign(name=visits["patient"].map("Person {}".format)), fold_group=fold_group)
    assert found.schema.column_names == ["dose", "born"]


def test_copied_rows_count_once_and_the_rest_is_screened_again(frame, design):
    frame["name"] = [f"n{row}" for row in range(60)]
    once, thrice = design(frame), design(pd.concat([frame] * 3))
    assert_array_equal(thrice.problem.x, once.problem.x)
    assert thrice.account.dropped_columns == once.account.dropped_columns
    assert design(pd.concat([frame] * 3).assign(k=1), counts="k").account.rows_used == 180


def test_a_factor_is_not_cut_and_its_relabelled_copy_goes(design):
    rng = np.random.default_rng(0)
    town = rng.permutation(np.arange(1200) % 400)
    frame = pd.DataFrame({"y": rng.normal(size=1200), "town": town, "town_code": rng.permutation(400)[town]})
    found = design(frame, factors=("town", "town_code"))
    assert found.schema.column_names == ["town"]
    assert (len(found.schema.names), len(found.linear_names())) == (399, 100)


def test_a_box_that_is_ticked_or_blank_is_a_factor(frame, design):
    assert "ticked[(missing)]" in design(frame.assign(ticked=[1, np.nan, np.nan] * 20)).schema.names


def test_limits_in_the_response_are_bounds_and_censoring(frame, read):
    frame["y"] = ["<0.9", "1.5", "2.5", ">4", "3.1", "1.7"] * 10
    problem = standardise(read(frame.to_csv(index=False)), "y").problem
    assert problem.bounds[:4].tolist() == [[-np.inf, 0.9], [1.5, 1.5], [2.5, 2.5], [4, 4]]
    assert_array_equal(problem.censored, frame["y"] == ">4")


def test_each_row_knows_its_line(frame, read):
    frame.loc[1, "y"] = np.nan
    assert standardise(read(frame.to_csv(index=False)), "y").lines[:3].tolist() == [2, 4, 5]


@pytest.mark.parametrize("code", [-200, 99999])
def test_a_code_in_the_response_stops_the_run(code, frame, design):
    frame.loc[:2, "y"] = code
    with pytest.raises(InputError, match=f"'y' is {code} in 3 rows.*read.missing={code}.*far_responses=keep"):
        design(frame)
    assert design(frame, far_responses="keep").account.rows_used == 60


@pytest.mark.parametrize(("value", "rows"), [(0, 10), (0.01, 10), (1, 10), (99999, 1), (1000 * np.pi, 5), (900, 40)])
def test_a_floor_or_a_far_measurement_is_no_code(value, rows, frame, design):
    frame["y"] += 500
    frame.loc[: rows - 1, "y"] = value
    assert design(frame).account.rows_used == 60


@pytest.mark.parametrize(
    ("numbers", "serial"),
    [
        (lambda rng: 70_000 + np.cumsum(rng.integers(1, 6, 400)), True),
        (lambda rng: rng.choice(2000, 400, replace=False), True),
        (lambda rng: np.where(rng.random(400) < 0.1, np.nan, np.arange(400)), True),
        (lambda rng: 10_000 * (1 + np.arange(400) // 50) + np.arange(400) % 50, True),
        (lambda rng: rng.integers(0, 2000, 400), False),
        (lambda rng: rng.choice(200_000, 400, replace=False), False),  # incomes may well all differ
        (lambda rng: 1620 + np.arange(400), False),
        (lambda rng: 25 * np.arange(400), False),
    ],
)
def test_a_serial_number_is_known_by_its_values(numbers, serial, design):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"y": rng.normal(size=400), "a": rng.normal(size=400), "v": numbers(rng)})
    assert ("v" in design(frame).account.dropped_columns) == serial


def test_a_relation_in_a_long_table_is_found_and_one_in_its_trial_rows_is_not(design):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(30_000, 4)), columns=list("yabc"))
    frame = frame.assign(total=frame["a"] + frame["b"], nearly=frame["c"] + (frame.index == 1))
    assert list(design(frame).account.dropped_columns) == ["total"]
