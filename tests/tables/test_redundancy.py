import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rankdex.tables.standardise import standardise


def rank(x):
    return np.linalg.matrix_rank((x - x.mean(axis=0)) / x.std(axis=0))


def test_copies_and_totals_go_and_their_sources_are_named(frame, design):
    frame = frame.assign(
        a_fahrenheit=frame["a"] * 1.8 + 32,
        t=frame["b"] + frame["c"],
        colour_code=frame["colour"].map({"red": "k", "green": "m", "blue": "l"}),
        is_blue=frame["colour"] == "blue",
    )
    assert design(frame).account.dropped_columns == {
        "a_fahrenheit": "a copy, up to scale or labels, of 'a'",
        "colour_code": "a copy, up to scale or labels, of 'colour'",
        "t": "an exact linear combination of 'b' and 'c'",
        "is_blue": "an exact linear combination of 'colour'",
    }


def test_a_combination_survives_the_15_digits_of_a_spreadsheet(frame, read):
    frame = frame.assign(a=frame["a"] + 1e5, total=frame["a"] + 1e5 + frame["b"])
    design = standardise(read(frame.to_csv(index=False, float_format="%.15g")), "y")
    assert list(design.account.dropped_columns) == ["total"]


def test_kept_columns_and_copies_of_the_response_outlast_the_rest(frame, design):
    frame["total"] = frame["a"] + frame["b"]
    assert "total" in design(frame, keep=["total"]).schema.column_names
    leaking = design(frame.assign(y=np.exp(frame["total"])))
    assert "total" in leaking.schema.column_names
    assert len(leaking.account.dropped_columns) == 1
    assert "again" in design(frame.assign(again=frame["y"])).schema.column_names


def test_a_full_set_of_indicators_loses_its_commonest(frame, design):
    assert list(design(pd.get_dummies(frame[["y", "colour"]])).account.dropped_columns) == ["colour_red"]


def test_a_treatment_outlasts_the_subjects_that_imply_it(design):
    subject = np.arange(120) % 20
    frame = pd.DataFrame({"y": np.random.default_rng(0).standard_normal(120), "subject": subject, "dose": subject % 3})
    found = design(frame, factors=("subject",))
    assert found.schema.column_names == ["subject", "dose"]
    assert rank(found.linear.x) == len(found.linear_names()) == 19
    assert "can be told from 'dose'" in " ".join(found.account.notes)


@pytest.mark.parametrize("repeats", [1, 5])
def test_wide_tables_lose_only_copies(repeats, design):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.standard_normal((30, 100)).repeat(repeats, axis=0)).add_prefix("g")
    frame = frame.assign(y=rng.random(30 * repeats), visit=rng.random(30 * repeats), again=-2 * frame["g7"])
    assert list(design(frame).account.dropped_columns) == ["again"]


@pytest.mark.parametrize(("x", "degree"), [(np.linspace(-8.8, -3.1, 82), 10), (np.arange(21.0), 5)])
def test_ill_conditioned_powers_all_stay(x, degree, design):
    frame = pd.DataFrame({f"x{power}": x**power for power in range(1, degree + 1)}).assign(y=np.sin(x))
    assert len(design(frame).linear_names()) == degree


@pytest.mark.parametrize(
    ("name", "degree"), [("nist_filip.csv", 10), ("nist_wampler5.csv", 5), ("nist_longley.csv", 1)]
)
def test_nist_sets_keep_every_term(name, degree, public_table, design):
    frame = pd.read_csv(public_table(name))
    frame = frame.assign(**{f"x{power}": frame["x"].astype(float) ** power for power in range(2, degree + 1)})
    assert design(frame).account.dropped_columns == {}


@given(seed=st.integers(0, 10_000))
def test_what_stays_is_a_basis_and_ignores_position(seed, design):
    rng = np.random.default_rng(seed)
    base = rng.standard_normal((40, 8))
    recipes = rng.integers(-2, 3, (8, 5)) * (rng.random((8, 5)) < 0.4)
    frame = pd.DataFrame(np.c_[base, base @ recipes]).add_prefix("v").assign(y=rng.standard_normal(40))
    found = design(frame)
    assert rank(found.linear.x) == len(found.linear_names()) == 8
    assert set(design(frame.iloc[::-1, ::-1]).linear_names()) == set(found.linear_names())
