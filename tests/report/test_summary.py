import csv
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from rankdex import RankL1, RankOLS, SparseIndex
from rankdex.pipeline.analysis import REPORT_FILES
from rankdex.pipeline.results import read_result
from rankdex.report.results import Results
from rankdex.report.summary import summarise
from rankdex.store.models import SavedModel
from rankdex.tables.interim import read_designs
from tests.report import harness
from tests.report.harness import HOSTILE, KINDS


def codes(done):
    return [warning["code"] for warning in done.summary["warnings"]]


@pytest.mark.parametrize("kind", KINDS)
def test_the_published_files_agree_with_each_other(analysis, kind):
    done = analysis(kind)
    assert sorted(path.name for path in done.folder.iterdir()) == sorted(REPORT_FILES)
    summary = json.loads((done.folder / "summary.json").read_text(), parse_constant=pytest.fail)
    assert summary["format"] == 1
    assert summary["data"]["version"] == summary["run"]["version"]
    assert {"delta", "cp", "sp", "press", "bic"} <= summary["subsets"].keys()
    for answer in (summary, *filter(None, summary["methods"].values())):
        weights = list(answer["direction"].values())
        assert all(weights)
        assert np.linalg.norm(weights) == pytest.approx(1 if answer["selected"] else 0)

    saved = SavedModel.load(done.folder / "model.json")
    assert sorted(saved.selected) == sorted(summary["selected"])
    table = pd.read_csv(done.folder / "coefficients.csv")
    assert table.direction.tolist() == pytest.approx(saved.index.coef)
    assert {saved.encoding.names[row]: saved.index.coef[row] for row in saved.index.selected} == summary["direction"]


def test_the_summary_holds_the_estimators_numbers(analysis):
    table, _ = harness.curved()
    summary = analysis("curved").summary
    for answer, estimator in [
        (summary, SparseIndex()),
        (summary["methods"]["rank_ols"], RankOLS()),
        (summary["methods"]["rank_l1"], RankL1()),
    ]:
        coef = estimator.fit(table[list("abcde")], table.y).coef_
        assert [answer["direction"].get(name, 0) for name in "abcde"] == pytest.approx(coef, abs=1e-7)


def test_columns_come_strongest_first_with_a_factor_measured_whole(analysis):
    table, _ = harness.linear()
    days = (table.opened - table.opened.min()).dt.days
    shop = table.shop.map({"north": 0, "south": 6, "east": -5})
    parts = {"a": 0.2 * table.a, "b": 4 * table.b, "shop": shop, "opened": 0.01 * days, "flag": 3 * table.flag}
    summary = analysis("linear").summary
    sizes = {driver["column"]: driver["importance"] for driver in summary["drivers"]}
    assert sizes == pytest.approx({name: part.std() / table.y.std() for name, part in parts.items()}, abs=0.015)
    assert summary["selected"] == sorted(sizes, key=sizes.get, reverse=True)


def test_the_same_run_gives_the_same_bytes(analysis, analyse_table):
    again = analyse_table(harness.linear()[0])
    for name in REPORT_FILES:
        assert (again.folder / name).read_bytes() == (analysis("linear").folder / name).read_bytes()


def test_with_more_columns_than_rows_what_is_undefined_is_null_and_explained(analysis):
    summary = analysis("wide").summary
    assert summary["methods"]["rank_ols"] is summary["methods"]["sir"] is summary["methods"]["rank_l1"]["c"] is None
    assert summary["failures"].keys() == {"rank_ols", "sir"}
    assert "rival_failed" in codes(analysis("wide"))
    assert not any(subset["exact"] for subset in summary["subsets"].values())


def test_a_fixed_c_that_selects_nothing_is_a_warning_with_the_reason(analysis):
    table, _ = harness.weak()
    ranks, x = table.y.rank() - table.y.rank().mean(), table[list("abcde")] - table[list("abcde")].mean()
    ratio = np.sqrt(ranks @ ranks / np.linalg.lstsq(x, ranks)[1][0])
    (warning,) = [each for each in analysis("weak").summary["warnings"] if each["code"] == "l1_empty"]
    assert f"only {ratio:.4g} times" in warning["message"]
    assert "l1_empty" in codes(analysis("forced"))
    assert "l1_empty" not in codes(analysis("empty"))


def test_rivals_keep_their_own_names(analysis):
    methods = analysis("weak").summary["methods"]
    assert list(methods) == ["rank_ols", "rank_l1", "mave", "naik_tsai", "sir"]
    assert len(methods["sir"]["selected"]) == 5 > len(methods["naik_tsai"]["selected"])


def test_names_cannot_become_formulas_in_the_csv(analysis):
    with open(analysis("hostile").folder / "coefficients.csv", encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert "'=1+1" in [row["column"] for row in rows]
    assert not any(cell.startswith("=") for row in rows for cell in row.values())
    assert sorted(analysis("hostile").summary["selected"]) == sorted(HOSTILE)


def test_an_exact_tie_is_one_warning_however_many_methods_meet_it(analysis):
    done = analysis("binary")
    stages = done.folder.parent
    methods = {name: read_result(stages / f"{name}.json")[0] for name in ("rank_ols", "rank_l1")}
    methods["rank_l1"]["details"]["ties"] = [[0, 3]]
    model = replace(SavedModel.load(done.folder / "model.json").index, ties=[[0, 3]])
    others = [read_result(stages / f"{name}.json") for name in ("criteria", "validate")]
    results = Results(read_designs(stages / "standardise.arrow")[0], model, methods, *others, done.summary["run"])
    ties = [warning for warning in summarise(results)["warnings"] if warning["code"] == "exact_tie"]
    assert [warning["columns"] for warning in ties] == [["a", "d"]]
