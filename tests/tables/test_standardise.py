import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rankdex.core.errors import InputError
from rankdex.tables.read import read_table
from rankdex.tables.schema import Response
from rankdex.tables.standardise import standardise


def notes(design):
    return " ".join(design.account.notes)


def test_cars_uses_every_row(cars_path, cars):
    assert cars["AirBags"].value_counts().to_dict() == {"Driver only": 43, "None": 34, "Driver & Passenger": 16}
    design = standardise(read_table(cars_path), "Price", drop=["Min.Price", "Max.Price"])
    info = json.loads(design.account.model_dump_json())
    assert (info["rows_read"], info["rows_used"]) == (93, 93)
    assert set(info["dropped_columns"]) == {"Min.Price", "Max.Price", "Model", "Make"}
    assert info["dropped_columns"]["Make"] == "a different value in every row"
    assert info["filled"] == {"Rear.seat.room": 2, "Luggage.room": 11}
    assert design.linear.x[:, design.linear_names().index("AirBags[None]")].sum() == 34
    assert all(word in notes(design) for word in ("Luggage.room", "pooled"))


def test_gaps_cost_no_rows_unless_asked(frame, design):
    frame.loc[:23, "a"] = np.nan
    frame.loc[58:, "y"] = np.nan
    frame["empty"] = np.nan
    filled = design(frame)
    assert (filled.account.rows_read, filled.account.rows_used) == (60, 58)
    np.testing.assert_array_equal(np.flatnonzero(np.isnan(filled.problem.x[:, 0])), np.arange(24))
    np.testing.assert_allclose(filled.linear.x[:24, 0], frame["a"][:58].median())
    assert "2 rows with no 'y'" in notes(filled)

    complete = design(frame, gaps="complete")
    np.testing.assert_array_equal(complete.problem.y, frame["y"][24:58])
    assert not complete.account.filled
    assert "24 rows with a gap" in notes(complete)


def test_factor_has_commonest_reference_a_pool_and_a_level_for_gaps(frame, design):
    frame["colour"] = ["z"] * 25 + ["b"] * 20 + [None] * 8 + ["p"] * 4 + ["q"] * 3
    found = design(frame)
    assert found.linear_names()[3:] == ["colour[b]", "colour[(missing)]", "colour[(other)]"]
    assert found.linear.x[:, 3:].sum(axis=0).tolist() == [20, 8, 7]
    assert found.linear.groups.tolist() == [0, 1, 2, 3, 3, 3]


def test_many_small_levels_are_still_a_factor(frame, design):
    frame["plot"] = [f"p{row % 20}" for row in range(60)]
    assert sum(name.startswith("plot[") for name in design(frame).linear_names()) == 19


def test_numbers_become_levels_on_request(cars, design):
    found = design(cars, "Price", factors=("Cylinders",))
    (factor,) = (column for column in found.schema.columns if column.name == "Cylinders")
    assert [(level.label, level.rows) for level in factor.levels] == [("4", 49), ("6", 31), ("8", 7), ("(other)", 6)]
    assert factor.levels[-1].rare == ("3", "5", "rotary")


@pytest.mark.parametrize(
    "name", ["id", "CustomerID", "patient_id", "Unnamed: 0", "", "Row", "index", "Case no", "pid", "v7"]
)
def test_identifiers_are_set_aside(name, frame, design, read):
    frame.insert(0, name, np.random.default_rng(1).permutation(60) + 1)
    (reason,) = standardise(read(frame.to_csv(index=False)), "y").account.dropped_columns.values()
    assert "identifier" in reason


@pytest.mark.parametrize("name", ["year", "dose", "Dose (mg)", "days since start", "age", "rank"])
def test_distinct_numbers_are_not_identifiers(name, frame, design):
    assert name in design(frame.assign(**{name: np.arange(60) + 1})).schema.column_names


def test_a_kept_identifier_stays(frame, design):
    found = design(frame.assign(id=range(60)), keep=["id", "colour"])
    assert [
        name for name, kept in zip(found.linear_names(), found.linear.keep, strict=True) if kept
    ] == found.linear_names()[3:]
    assert found.linear_names()[-1] == "id"


def test_constants_are_set_aside(frame, design):
    found = design(frame.assign(tenth=0.1, rounded=[0.3, 0.1 + 0.2] * 30, word="same", far=1e12 + np.arange(60) % 2))
    assert found.account.dropped_columns == dict.fromkeys(["tenth", "rounded", "word"], "the same value in every row")


@pytest.mark.parametrize(
    ("words", "order", "kind", "labels"),
    [
        (["Yes", "no", "yes"], (), "binary", ["no", "Yes"]),
        (["true", "false", "true"], (), "binary", ["false", "true"]),
        (["churned", "not churned", "churned"], (), "binary", ["not churned", "churned"]),
        (["7", "3", "7"], (), "binary", ["3", "7"]),
        (["bad", "good", "bad"], ("good", "bad"), "binary", ["good", "bad"]),
        (["High", "low", "mid"], ("low", "mid", "high"), "ordered", ["low", "mid", "High"]),
    ],
)
def test_response_in_words(words, order, kind, labels, frame, design):
    found = design(frame.assign(y=words * 20), order=order)
    assert found.schema.response == Response(name="y", kind=kind, labels=labels)
    assert (found.problem.y[0], found.problem.y[1]) == (found.problem.y.max(), found.problem.y.min())


def test_an_ordered_categorical_brings_its_order(frame, design):
    frame["y"] = pd.Categorical(["mid", "low", "high"] * 20, ["low", "mid", "high"], ordered=True)
    assert design(frame).problem.y[:3].tolist() == [1, 0, 2]


def test_weights_censoring_and_fold_groups(frame, design):
    frame = frame.assign(w=[0, 1, 2] * 20, alive=["yes", "no"] * 30, site=list("pqrs") * 15)
    found = design(frame, counts="w", censored="alive", fold_group="site")
    used = frame[frame["w"] > 0]
    assert found.schema.column_names == ["a", "b", "c", "colour"]
    np.testing.assert_array_equal(found.problem.weights, used["w"])
    np.testing.assert_array_equal(found.problem.censored, used["alive"] == "yes")
    np.testing.assert_array_equal(found.problem.units, used["site"].factorize(sort=True)[0])


def test_weights_are_repeated_rows(cars, design):
    cars = cars.drop(columns=["Make", "Model"])
    repeats = np.random.default_rng(2).integers(0, 4, len(cars))
    weighted = design(cars.assign(w=repeats), "Price", counts="w")
    repeated = design(cars.loc[cars.index.repeat(repeats)].assign(w=1), "Price", counts="w")
    assert weighted.linear_names() == repeated.linear_names()
    np.testing.assert_array_equal(weighted.linear.x.repeat(repeats[repeats > 0], axis=0), repeated.linear.x)


@given(seed=st.integers(0, 10_000))
def test_names_units_and_order_change_nothing(seed, design):
    rng = np.random.default_rng(seed)
    a, b, c, y = rng.standard_normal((4, 72))
    site = np.arange(72) % 6
    frame = pd.DataFrame(
        {"y": y, "a": a, "b": b, "sum": a + b, "twin": -b, "c": np.where(c > 1, np.nan, c), "north": site < 2}
    ).assign(site=site, arm=rng.permutation(72) % 4, unit=np.arange(72) % 18)
    factors = ["site", "arm", "unit"]
    other = frame.assign(y=-np.exp(y))
    for name in ("a", "b", "sum", "twin", "c"):
        other[name] = (other[name] + rng.uniform(-50, 50)) * 10 ** rng.uniform(-8, 8)
    for name in factors:
        other[name] = rng.permutation(18)[other[name]]
    rows = rng.permutation(72)
    first, second = (design(f, factors=factors) for f in (frame, other.iloc[rows, rng.permutation(other.shape[1])]))

    def columns(found, order):
        x = found.linear.x[order]
        z = ((x - x.mean(axis=0)) / x.std(axis=0)).T
        return sorted(
            (found.schema.column_names[g], round(float(v @ y), 6)) for g, v in zip(found.linear.groups, z, strict=True)
        )

    assert columns(first, slice(None)) == columns(second, np.argsort(rows))
    assert first.account.dropped_columns == second.account.dropped_columns


@pytest.mark.parametrize(
    ("changes", "arguments", "message"),
    [
        ({}, {"response": "yy"}, "no column 'yy'.*Did you mean 'y'"),
        ({"Ab": 1, "aB": 2}, {"response": "ab"}, "no column 'ab'"),
        ({}, {"drop": ["color"]}, "Did you mean 'colour'"),
        ({}, {"keep": ["zzz"]}, "The columns are 'y', 'a'"),
        ({}, {"drop": ["y"]}, "cannot be dropped"),
        ({}, {"drop": ["a"], "keep": ["a"]}, "cannot be kept"),
        ({}, {"drop": ["a", "b", "c", "colour"]}, "No column is left"),
        ({}, {"response": "colour"}, "no order.*--order"),
        ({}, {"response": "colour", "order": ("red", "gren", "blue")}, "has 'green'"),
        ({}, {"weights": "y"}, "both the response and"),
        ({}, {"weights": "a"}, "0 or more"),
        ({"w": 1 / 60}, {"counts": "w"}, "add up to 1"),
        ({"s": [1, 2] * 30}, {"censored": "s"}, "must hold 1 or yes"),
        ({"s": 1}, {"censored": "s"}, "Every row is censored"),
        ({"s": 1}, {"fold_group": "s"}, "one value"),
        ({"k": 1}, {"keep": ["k"]}, "same value"),
        ({"y": 3.0}, {}, "constant"),
        ({"y": "yes"}, {}, "constant"),
        ({"y": np.nan}, {}, "Too few rows: 0"),
        ({"y": [1, 2, 3] + [np.nan] * 57}, {}, "Too few rows: 3.*57 rows with no 'y'"),
        ({"a": [1, 2] + [np.nan] * 58}, {"gaps": "complete"}, "Too few rows: 2.*'a'"),
        ({"a": [np.inf] + [1.0] * 59}, {}, "'a' holds infinity in 1 row"),
        ({"day": ["01/02/2024", "03/04/2024"] * 30}, {}, "'day'.*read.dates"),
    ],
)
def test_refusal_names_the_cause(changes, arguments, message, frame, design):
    with pytest.raises(InputError, match=message):
        design(frame.assign(**changes), **arguments)


def test_a_dropped_column_need_not_be_readable(frame, design):
    frame = frame.assign(day=["01/02/2024", "03/04/2024"] * 30, ratio=np.inf)
    assert design(frame, drop=["day", "ratio"]).schema.column_names == ["a", "b", "c", "colour"]


def test_notes_stay_short_in_a_wide_table(design):
    x = np.random.default_rng(3).standard_normal((20, 300)).astype(str)
    x[0, 1:] = "refused"
    found = design(pd.DataFrame(x).add_prefix("v"), "v0")
    assert len(found.account.notes) < 40
    assert len(found.account.column_notes) == len(found.account.filled) == 299


@pytest.mark.parametrize(("seen", "unseen"), [(1, 0), ("yes", "no"), ("event", "censored")])
def test_an_event_column_is_the_reverse_of_a_censoring_column(frame, design, seen, unseen):
    ended = np.arange(len(frame)) % 4 > 0
    found = design(frame.assign(status=np.where(ended, seen, unseen)), event="status")
    np.testing.assert_array_equal(found.problem.censored, ~ended)
    assert not any("--censored" in note for note in found.account.notes)


def test_a_status_that_looks_the_wrong_way_round_is_pointed_out(frame, design):
    found = design(frame.assign(status=np.arange(len(frame)) % 4 > 0), censored="status")
    assert any("use --event" in note for note in found.account.notes)
    assert not design(frame.assign(died=np.arange(len(frame)) % 4 == 0), event="died").account.notes


def test_a_name_may_be_typed_in_another_case(frame, design):
    found = design(frame, response="Y", drop=["COLOUR"])
    assert found.schema.response.name == "y"
    assert "colour" in found.account.dropped_columns
