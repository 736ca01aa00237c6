import hashlib
import json
import shutil
import sys

import numpy as np
import pandas as pd
import pytest

from rankdex import BestSubset, RankL1, RankOLS, SparseIndex
from rankdex.cli.main import main
from rankdex.config import Options
from rankdex.config_file import load_config
from rankdex.pipeline import sizing
from tests.pipeline.harness import ROOT, RUN, call, frame, published, rankdex, snakemake, summary

TERMS = ["a", "b", "c", "d"]


def test_the_shipped_config_analyses_all_the_cars(tmp_path):
    shutil.copy(ROOT / "config.yaml", tmp_path)
    shutil.copytree(ROOT / "data/example", tmp_path / "data/example")
    snakemake(tmp_path)
    answer = summary(tmp_path, "cars")
    assert answer["data"]["rows_used"] == 93
    assert answer["direction"]["Horsepower"] > 0
    assert {"Min.Price", "Max.Price"} <= set(answer["data"]["dropped_columns"])
    assert "Horsepower" in (tmp_path / "reports/cars/report.html").read_text()


def test_the_shipped_config_shows_the_true_defaults():
    cars = load_config(ROOT / "config.yaml").analyses["cars"]
    assert cars.resolved() == Options(response="Price", drop=("Min.Price", "Max.Price")).resolved()


def test_a_run_finds_the_drivers_and_says_so(original):
    answer, printed = summary(original / "rankdex-work"), (original / "stdout.txt").read_text()
    assert sorted(answer["selected"]) == ["a", "b"]
    assert answer["direction"]["b"] / answer["direction"]["a"] == pytest.approx(-0.7, abs=0.06)
    assert answer["data"]["version"] == hashlib.sha256((original / "t.csv").read_bytes()).hexdigest()
    assert "rankdex-work/reports/t/report.html" in printed
    assert "rule " not in printed


def test_the_pipeline_and_the_estimators_give_the_same_numbers(original):
    answer, table = summary(original / "rankdex-work"), frame()
    x, y = table.drop(columns="y"), table.y
    for estimator, result in [
        (SparseIndex(), answer),
        (RankOLS(), answer["methods"]["rank_ols"]),
        (RankL1(), answer["methods"]["rank_l1"]),
    ]:
        expected = estimator.fit(x, y).coef_[:4]
        np.testing.assert_allclose([result["direction"].get(term, 0) for term in TERMS], expected, atol=1e-9)
    best = BestSubset(criterion="bic").fit(x, y.rank() / len(y))
    assert answer["subsets"]["bic"]["value"] == pytest.approx(best.criterion_)


def test_predict_matches_the_estimator_on_reordered_rows_with_other_columns(folder, workspace):
    table, new = frame(), frame(seed=1, rows=8)
    new.loc[7, "a"] = 50
    new[["b", "a"]].assign(extra="x").rename(columns=str.upper).to_csv(
        folder / "new.csv", index=False, sep=";", decimal=","
    )
    rankdex(folder, "predict", workspace / "reports/t/model.json", "new.csv", "--output", "out.csv")
    out, model = pd.read_csv(folder / "out.csv"), SparseIndex().fit(table.drop(columns="y"), table.y)
    np.testing.assert_allclose(out.prediction, model.predict(new.drop(columns="y")), rtol=1e-7)
    np.testing.assert_allclose(out[["lower", "upper"]], model.predict_interval(new.drop(columns="y")), rtol=1e-7)
    assert out.outside_range[7] == 1
    assert out.outside_range.sum() < 4


def test_awkward_names_a_rival_and_an_ordered_response(tmp_path):
    table = frame().rename(columns={"a": "$(x) {0}", "b": "重さ"})
    table["001"] = pd.qcut(table.pop("y"), 3, labels=["low", "mid", "high"])
    name = 'it\'s "a" {b} $HOME'
    table.to_csv(tmp_path / f"{name}.csv", index=False)
    options = ["--order", "low,mid,high", "--set", "rivals=sir", "--set", "validation.resamples=0"]
    rankdex(tmp_path, "run", f"{name}.csv", "--response", "001", "--workspace", "w {x} $y", *options)
    answer = summary(tmp_path / "w {x} $y", name)
    assert answer["direction"]["$(x) {0}"] > 0 > answer["direction"]["重さ"]
    assert "重さ" in answer["methods"]["sir"]["direction"]
    rankdex(tmp_path, "predict", f"w {{x}} $y/reports/{name}/model.json", f"{name}.csv", "--output", "out.csv")
    assert (pd.read_csv(tmp_path / "out.csv").prediction == table["001"]).mean() > 0.75


def test_a_stage_runs_by_hand(folder, workspace):
    (design,) = workspace.glob("data/cache/standardise/*.design")
    script = [sys.executable, ROOT / "scripts/rank_l1.py"]
    assert "--ties" in call([*script, "--help"], folder).stdout
    call([*script, "--design", design, "--c", "1.2", "--output", "fit.json"], folder)
    assert json.loads((folder / "fit.json").read_text())[0]["c"] == 1.2


def test_split_jobs_give_the_same_numbers_as_one(tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(150, 12)).cumsum(axis=1)).add_prefix("x")
    table.assign(y=table.x3 - table.x7 + rng.normal(size=150)).to_csv(tmp_path / "t.csv", index=False)
    run = [*RUN[:-1], "validation.resamples=20"]
    rankdex(tmp_path, *run, "--workspace", "whole", "--cores", "1")
    monkeypatch.setattr(sizing, "_SECONDS_A_LOCAL_JOB", 0.01)
    monkeypatch.setattr(sizing, "delta_jobs", lambda *_: 2)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match="0"):
        main([*run, "--workspace", "split", "--cores", "2"])
    for stage in ("validate", "criteria"):
        assert len(list(tmp_path.glob(f"split/data/logs/{stage}/*.log"))) == 3
    assert published(tmp_path / "split") == published(tmp_path / "whole")
