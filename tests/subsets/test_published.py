"""Answers from the literature, and NIST's certified values."""

import numpy as np
import pandas as pd
import pytest

from rankdex import BestSubset


def read(path, response):
    frame = pd.read_csv(path).dropna()
    return frame.drop(columns=response), frame[response]


def test_hald(public_table):
    x, y = read(public_table("hald.csv"), "y")
    cp = {each.variables: each.value for each in BestSubset("cp", top=16).fit(x, y).ranking_}
    assert next(iter(cp)) == ("x1", "x2")
    subsets = [("x1", "x2"), ("x4",), ("x1", "x4"), ("x1", "x2", "x4")]
    assert [round(cp[subset], 6) for subset in subsets] == [2.678242, 138.730833, 5.495851, 3.018233]
    sp, press, full = (BestSubset(name).fit(x, y) for name in ("sp", "press", "rss"))
    assert (sp.selected_, round(sp.criterion_, 6)) == (["x1", "x2"], 0.643383)
    assert (press.selected_, round(press.criterion_, 3)) == (["x1", "x2", "x4"], 85.351)
    assert np.round([full.intercept_, *full.coef_], 4).tolist() == [62.4054, 1.5511, 0.5102, 0.1019, -0.1441]


def test_hitters(public_table):
    x, y = read(public_table("hitters.csv"), "Salary")
    bic = BestSubset().fit(x, y)
    assert bic.selected_ == ["AtBat", "Hits", "Walks", "CRBI", "Division", "PutOuts"]
    assert round(bic.score(x, y), 7) == 0.5087146
    assert [len(BestSubset(name).fit(x, y).selected_) for name in ("cp", "adj_r2")] == [10, 11]
    seven = BestSubset("rss").fit(x, y).best_by_size_[7]
    assert seven.variables == ("Hits", "Walks", "CAtBat", "CHits", "CHmRun", "Division", "PutOuts")


@pytest.mark.parametrize("forced", [False, True])
@pytest.mark.parametrize(("name", "degree", "digits"), [("longley", 0, 9), ("filip", 10, 6), ("wampler5", 5, 5)])
def test_nist_digits(public_table, name, degree, digits, forced):
    x, y = read(public_table(f"nist_{name}.csv"), "y")
    x = x.to_numpy(float) ** (np.arange(1, degree + 1) if degree else 1)
    certified = pd.read_csv(public_table("nist_certified.csv"))
    *coef, sd = certified[certified.iloc[:, 0].str.contains(name)].iloc[:, -1]
    model = (BestSubset(keep=range(x.shape[1])) if forced else BestSubset("rss")).fit(x, y.to_numpy(float))
    assert [model.intercept_, *model.coef_] == pytest.approx(coef, rel=10.0**-digits, abs=0)
    assert forced or np.sqrt(model.criterion_ / (len(y) - len(coef))) == pytest.approx(sd, rel=10.0**-digits)
