"""A saved model on new rows, and what its file gives away."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import rankdex
from rankdex.cli.predicting import predict
from rankdex.core.errors import InputError
from tests.conftest import ROOT

NO_REFITS = {"validation.resamples": 0}
FORMAT_1 = ROOT / "tests/fixtures/format-1"


@pytest.fixture
def saved(tmp_path):
    """Analyse a table, and give its model as read back from its file."""

    def saved(table, settings=NO_REFITS, **options):
        rankdex.analyse(table, "y", settings=settings, **options).save(tmp_path / "report")
        return rankdex.load(tmp_path / "report/model.json")

    return saved


@pytest.fixture
def written(tmp_path):
    def written(text, name="new.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return written


@pytest.fixture
def shops():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"area": rng.uniform(1000, 3000, 300).round(1), "idle": rng.normal(size=300)})
    frame["city"] = rng.choice(["Oslo", "Bergen", "07"], 300)
    premium = frame["city"].map({"Oslo": 5.0, "Bergen": 0.0, "07": -5.0})
    return frame.assign(y=frame["area"] / 100 + premium + rng.normal(size=300))


def test_only_the_rows_with_something_unseen_are_flagged(shops, saved, written):
    model = saved(shops)
    found = model.predict(written("CITY,extra,area\nOslo,x,2000\nBodø,,2000\n,,\n7,,2000\n"))
    assert_allclose(found["prediction"], [25, 20, 20, 15], atol=0.8)
    assert found["unseen"].fillna("").tolist() == ["", "city", "area, city", ""]
    assert found["outside_range"].tolist() == [0, 1, 1, 0]
    with pytest.raises(InputError, match="'area'"):
        model.predict(shops.drop(columns="area"))


def test_new_cells_are_read_as_the_fitted_ones_were(shops, saved, written):
    european = shops.assign(area=[f"{area:,.1f}".translate({44: ".", 46: ","}) for area in shops["area"]])
    model = saved(written(european.to_csv(index=False, sep=";", decimal=","), "fit.csv"), drop=["city"])
    assert model.predict(written("area\n1.250\n"))["prediction"][0] == pytest.approx(12.5, abs=1.5)
    model = saved(written(shops.assign(area=shops["area"].astype(str) + " kg").to_csv(index=False), "fit.csv"))
    with pytest.raises(InputError, match="110 lb"):
        model.predict(written("area,city\n110 lb,Oslo\n"))


def test_settings_say_how_to_read_the_new_rows(shops, saved):
    found = saved(shops).predict(shops.head(1).assign(area=-1.0), {"read.missing": "-1"})
    assert found["unseen"].tolist() == ["area"]


def test_a_model_with_no_columns_still_answers_each_row(shops, saved, written):
    model = saved(shops.assign(y=np.random.default_rng(5).normal(size=300)))
    assert model.selected == []
    assert len(model.predict(shops.head(3))) == len(model.predict(written("z\n1\n2\n3\n"))) == 3


def test_a_count_is_predicted_for_each_rows_exposure(saved):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"risk": rng.normal(size=800), "years": rng.uniform(1, 20, 800)})
    model = saved(frame.assign(y=rng.poisson(frame["years"] * np.exp(0.5 * frame["risk"]))), exposure="years")
    found = model.predict(pd.DataFrame({"risk": 0.0, "years": [10, 100, 0]}))
    assert_allclose(found["rate"], 1, rtol=0.05)
    assert_allclose(found["prediction"], [10, 100, 0], rtol=0.05)
    assert_allclose(found[["lower", "upper"]].iloc[0], [5, 15], atol=1)


def test_a_censored_response_has_a_chance_and_a_flag(saved):
    rng = np.random.default_rng(0)
    health = rng.normal(size=1500)
    time = np.exp(health + 0.5 * rng.normal(size=1500))
    frame = pd.DataFrame({"health": health, "y": np.minimum(time, 3), "died": time < 3})
    model = saved(frame, {**NO_REFITS, "effects.horizon": 1}, event="died")
    found = model.predict(pd.DataFrame({"health": [-0.5, 0, 0.5, 2]}))
    assert_allclose(found["chance_past_horizon"], [0.16, 0.5, 0.84, 1], atol=0.05)
    assert found["beyond_follow_up"].tolist() == [0, 0, 0, 1]


def test_the_next_month_is_not_outside_the_range(saved):
    months = pd.date_range("2015-01-01", periods=61, freq="MS")
    model = saved(pd.DataFrame({"month": months[:60], "y": np.arange(60) + np.random.default_rng(0).normal(size=60)}))
    later = pd.DataFrame({"month": [months[60], pd.Timestamp("2040-01-01")]})
    assert model.predict(later)["outside_range"].tolist() == [0, 1]


def test_shared_files_hold_no_unused_cell_and_no_rare_value(shops, saved, written, tmp_path):
    rows = np.arange(300)
    shops["contact"] = [f"secret{row}@example.org" if row % 9 == 0 else "" for row in rows]
    shops["owner"] = [f"secret-owner{row}@example.org" for row in rows]
    shops["agent"] = [f"secret-agent{row % 4}@example.org" for row in np.random.default_rng(1).permutation(300)]
    shops.loc[:2, "city"] = ["secret-a@example.org", "secret-b@example.org", "secret-b@example.org"]
    model = saved(written(shops.to_csv(index=False)), {"validation.resamples": 10, "rivals": "sir"})
    assert model.selected == ["area", "city"]
    files = {path.name: path.read_text(encoding="utf-8") for path in (tmp_path / "report").iterdir()}
    assert {"summary.json", "report.html", "coefficients.csv"} < set(files) and "Bergen" in files["model.json"]
    assert [name for name, text in files.items() if "secret" in text] == []


def test_a_rare_value_is_predicted_as_the_many_rare_values_were(shops, saved):
    shops["note"] = [f"note {row}" if row % 5 == 0 else None for row in range(300)]
    model = saved(shops.assign(y=shops["y"] + 10 * shops["note"].notna()))
    found = model.predict(pd.DataFrame({"area": 2000, "city": "Bergen", "note": [None, "anything"]}))
    assert_allclose(found["prediction"], [20, 30], atol=1)


def test_a_model_of_format_1_predicts_what_it_did():
    expected = pd.read_csv(FORMAT_1 / "predicted.csv")
    found = rankdex.load(FORMAT_1 / "model.json").predict(FORMAT_1 / "new.csv")
    pd.testing.assert_frame_equal(found[expected.columns], expected, rtol=1e-12)


def test_a_model_of_format_1_takes_a_word_among_numbers_for_a_gap(written):
    model, rows = rankdex.load(FORMAT_1 / "model.json"), "a,b,kind\n" + "0,1,red\n0,2,red\n" * 5
    pd.testing.assert_frame_equal(*(model.predict(written(f"{rows}0,{cell},red\n")) for cell in ("rotary", "")))
    with pytest.raises(InputError, match="'b' must hold numbers, but has 'large'"):
        model.predict(written("a,b,kind\n0,large,red\n"))


@pytest.mark.parametrize(("change", "message"), [({"format": 99}, "Upgrade"), ({"index": {}}, "damaged")])
def test_an_unreadable_model_is_refused(change, message, tmp_path):
    path = shutil.copy(FORMAT_1 / "model.json", tmp_path / "model.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match=message):
        rankdex.load(path)


def test_the_command_writes_what_python_gives(shops, saved, written, tmp_path):
    model, rows = saved(shops), pd.concat([shops] * 70, ignore_index=True)
    rows.loc[20_500, "city"] = "Bodø"
    predict(tmp_path / "report/model.json", written(rows.to_csv(index=False)), tmp_path / "out.csv")
    found, expected = pd.read_csv(tmp_path / "out.csv"), model.predict(rows)
    pd.testing.assert_frame_equal(found.drop(columns="unseen"), expected.drop(columns="unseen"))
    assert found["unseen"].dropna().to_dict() == {20_500: "city"}


def test_words_and_dates_are_predicted_as_such(shops, saved):
    rows = pd.DataFrame({"area": [1100, 2900], "city": ["07", "Oslo"]})
    graded = shops.assign(y=pd.qcut(shops["y"], 3, labels=["low", "mid", "high"]))
    assert saved(graded).predict(rows)["prediction"].tolist() == ["low", "high"]
    dated = shops.assign(y=pd.Timestamp("2000-01-01") + pd.to_timedelta((365 * shops["y"]).round(), "D"))
    assert_allclose(pd.to_datetime(saved(dated).predict(rows)["mean"]).dt.year, [2006, 2034], atol=1)
