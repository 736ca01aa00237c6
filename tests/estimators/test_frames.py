"""DataFrames and other awkward input, in `fit` and as new rows."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import r2_score
from sklearn.model_selection import cross_val_score

from rankdex import BestSubset, RankL1, SparseIndex
from rankdex.core.errors import InputError
from tests.conftest import ROOT

ESTIMATORS = [SparseIndex, RankL1, BestSubset]


@pytest.fixture
def homes():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(300, 3)), columns=["area", "age", "idle"])
    frame["city"] = rng.choice(["Oslo", "Bergen", "Bodø"], 300, p=[0.5, 0.3, 0.2])
    premium = frame["city"].map({"Oslo": 3.0, "Bergen": 0.0, "Bodø": -3.0})
    return frame, 2 * frame["area"] - frame["age"] + premium + 0.3 * rng.normal(size=300)


def test_the_example_cars_can_be_cross_validated():
    cars = pd.read_csv(ROOT / "data/example/cars93.csv", keep_default_na=False, na_values=[""])
    scores = cross_val_score(SparseIndex(), cars.drop(columns=["Price", "Min.Price", "Max.Price"]), cars["Price"])
    assert np.isfinite(scores).all() and scores.mean() > 0.3


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_an_unseen_level_or_a_first_gap_is_typical(estimator, homes):
    frame, y = homes
    fit = estimator().fit(frame, y)
    for name, value in (("city", "Tromsø"), ("city", None), ("area", np.nan)):
        moved = fit.transform(frame.assign(**{name: value})).mean() - fit.transform(frame).mean()
        assert abs(moved) < 0.1 * fit.transform(frame).std()


def test_only_the_row_with_something_unseen_is_flagged(homes):
    frame, y = homes
    fit = SparseIndex().fit(frame, y)
    rows = pd.DataFrame({"area": [0, 0, np.nan, 0], "age": 0.0, "city": ["Oslo", "Tromsø", "Oslo", " oslo"]})
    assert fit.outside(rows).tolist() == [False, True, True, False]


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("columns", [["area", "age", "idle"], ["area", "age", "idle", "city"]])
def test_integer_labels_are_matched_by_name(estimator, columns, homes):
    frame = homes[0][columns].set_axis([7, 0, 3, 1][: len(columns)], axis=1)
    fit = estimator().fit(frame, homes[1])
    assert_allclose(fit.transform(frame.iloc[:, ::-1]), fit.transform(frame))


def test_a_categorical_of_floats_is_a_factor(homes):
    frame, y = homes
    doses = frame.assign(city=frame["city"].map({"Oslo": 0.5, "Bergen": 2.0, "Bodø": 1.0}).astype("category"))
    fit = SparseIndex().fit(doses, y)
    assert_allclose(fit.predict(doses), SparseIndex().fit(frame, y).predict(frame), atol=1e-4)
    assert_allclose(fit.predict(doses.astype(float)), fit.predict(doses))


def test_polars_gives_what_pandas_does(homes):
    polars = pytest.importorskip("polars")
    frame, y = homes
    theirs = polars.from_pandas(frame)
    fit = SparseIndex().fit(theirs, polars.Series(y.to_numpy()))
    assert fit.selected_ == ["area", "age", "city"]
    assert_allclose(fit.predict(theirs), SparseIndex().fit(frame, y).predict(frame))
    assert_allclose(fit.predict(frame), fit.predict(theirs))


def test_a_few_new_dates_are_read_as_the_fitted_ones_were():
    days = pd.date_range("2024-01-01", periods=200)
    frame = pd.DataFrame({"day": days.strftime("%d/%m/%Y")})
    fit = SparseIndex().fit(frame, np.arange(200) + np.random.default_rng(0).normal(size=200))
    assert_allclose(fit.predict(frame.head(3)), fit.predict(frame)[:3])


def test_the_score_does_not_depend_on_the_labels(homes):
    frame, y = homes
    high = (y + np.random.default_rng(1).normal(size=300) > 1).astype(int)
    expected = r2_score(high, SparseIndex().fit(frame, high).predict(frame))
    for labels in (high + 1, 10 * high - 5, high == 1):
        assert SparseIndex().fit(frame, labels).score(frame, labels) == pytest.approx(expected)
    for estimator in (SparseIndex, BestSubset):
        codes = pd.qcut(y, 4, labels=False)
        expected = r2_score(codes, estimator().fit(frame, codes).predict(frame))
        for names in (list("dcba"), [10, 20, 30, 70]):
            words = pd.qcut(y, 4, labels=names)
            assert estimator().fit(frame, words).score(frame, words) == pytest.approx(expected)


def test_gaps_in_y_are_refused_however_they_are_marked(homes):
    frame, y = homes
    days = pd.Series(pd.date_range("2024-01-01", periods=300))
    for gappy in (days.where(y > 0), (days - days[0]).where(y > 0), np.ma.masked_less(y.to_numpy(), 0)):
        with pytest.raises(InputError, match="gap"):
            SparseIndex().fit(frame, gappy)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_masked_entries_of_x_are_gaps(estimator, homes):
    frame, y = homes[0].drop(columns="city"), homes[1]
    frame.loc[:19, "area"] = np.nan
    masked = np.ma.masked_equal(frame.fillna(-999).to_numpy(), -999)
    assert_allclose(estimator().fit(masked, y).transform(masked), estimator().fit(frame, y).transform(frame))


def test_terms_are_named_and_add_up_to_the_index():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(600, 5)), columns=list("abcde"), index=np.arange(600) + 10)
    frame.insert(0, "note", [f"n{row}" for row in range(600)])
    y = 2 * np.sin(2 * frame["a"]) + frame["b"] + frame["c"] * frame["d"] + 0.3 * rng.normal(size=600)
    fit = pickle.loads(pickle.dumps(SparseIndex().fit(frame, y)))
    assert fit.selected_ == list("abcd") and "a" in fit.curved_ and ("c", "d") in fit.pairs_
    parts = fit.contributions(frame)
    assert {"a", "b", "c × d"} <= set(parts) and parts.index.equals(frame.index)
    assert_allclose(parts.sum(axis=1), fit.transform(frame)[:, 0], atol=1e-12)
    assert SparseIndex(terms="curves").fit(frame, y).pairs_ == []
    assert len(SparseIndex(max_columns=2).fit(frame, y).selected_) == 2
    lines = SparseIndex(terms="lines").fit(frame, y)
    assert_allclose(lines.transform(frame)[:, 0], frame[list("abcde")] @ lines.coef_, atol=1e-12)


def test_the_mean_of_a_skewed_response_lies_above_its_median():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(3000, 3))
    fit = SparseIndex().fit(x, np.exp(x[:, 0] + 0.8 * rng.normal(size=3000)))
    assert fit.predict_mean(np.zeros((1, 3))) == pytest.approx(np.exp(0.8**2 / 2), rel=0.08)
    assert fit.predict(np.zeros((1, 3))) == pytest.approx(1, rel=0.08)


@pytest.mark.parametrize("settings", [{"terms": "cubes"}, {"link": "falling"}, {"max_columns": 0}, {"keep": "note"}])
def test_an_unusable_setting_is_named(settings, homes):
    with pytest.raises(InputError, match=next(iter(settings))):
        SparseIndex(**settings).fit(homes[0].assign(note="same"), homes[1])
