import csv
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rankdex import RankL1, RankOLS, SparseIndex
from rankdex.analysis.summarise import summarise
from rankdex.core.errors import InputError
from rankdex.core.validation.findings import FewRows
from rankdex.pipeline.stages import REPORT_FILES
from rankdex.report.stored import read_summary
from rankdex.store.models import SavedModel
from tests.report import harness
from tests.report.harness import HOSTILE, KINDS, UNCHECKED, analyse, typed

FIXTURES = Path(__file__).parent.parent / "fixtures"


def keys(value, path=""):
    """Every key's path, but for those that are a user's names."""
    if isinstance(value, list):
        return {key for each in value for key in keys(each, path)}
    if not isinstance(value, dict) or path.endswith(("direction", "coefficients", "settings", "software")):
        return {path}
    return {path}.union(*(keys(each, f"{path}.{key}") for key, each in value.items()))


def codes(done):
    return [warning["code"] for warning in done.summary["warnings"]]


@pytest.mark.parametrize("kind", KINDS)
def test_the_published_files_agree_with_each_other(analysis, saved, kind):
    folder = saved(kind)
    assert sorted(path.name for path in folder.glob("[!.]*")) == sorted(REPORT_FILES)
    summary = json.loads((folder / "summary.json").read_text(), parse_constant=pytest.fail)
    assert summary == analysis(kind).summary == read_summary(folder / "summary.json").model_dump(mode="json")
    assert summary["data"]["version"] == summary["run"]["version"]
    assert {"delta", "cp", "sp", "press", "bic"} <= summary["subsets"].keys()
    for answer in (summary, *filter(None, summary["methods"].values())):
        weights = list(answer["direction"].values())
        assert all(weights)
        assert np.linalg.norm(weights) == pytest.approx(1 if answer["selected"] else 0)

    order = summary["selected"]
    assert [each["column"] for each in summary["drivers"]] == [each["column"] for each in summary["ladder"]] == order
    assert order[: len(summary["headline"])] == summary["headline"]
    assert list(analysis(kind).effects.column.unique()) == order
    assert sorted(SavedModel.load(folder / "model.json").variables.column_names) == sorted(order)
    table = pd.read_csv(folder / "coefficients.csv")
    assert sorted(table.direction[table.direction != 0]) == pytest.approx(sorted(summary["direction"].values()))


def test_every_key_of_format_1_is_still_there(analysis):
    old = json.loads(next((FIXTURES / "format-1").rglob("summary.json")).read_text())
    assert keys(old) <= keys(analysis("linear").summary)


@pytest.mark.parametrize("path", sorted(FIXTURES.rglob("summary.json")), ids=lambda path: path.parent.name[:8])
def test_a_stored_summary_opens_whole(path):
    stored, read = json.loads(path.read_text()), read_summary(path).model_dump(mode="json")
    assert keys(stored) <= keys(read)
    assert all(read[key] == stored[key] for key in ("selected", "direction", "methods", "subsets", "run"))
    assert [each["terms"] for each in read["drivers"]] == [each["terms"] for each in stored["drivers"]]


@pytest.mark.parametrize(("text", "message"), [('{"format": 3}', "newer rankdex"), ('{"format": 1}', "damaged")])
def test_a_summary_that_cannot_be_read_says_why(tmp_path, text, message):
    (tmp_path / "summary.json").write_text(text)
    with pytest.raises(InputError, match=message):
        read_summary(tmp_path / "summary.json")


def test_no_shared_file_holds_an_unused_columns_cell_or_a_rare_value(analysis, saved):
    assert set(analysis("private").selected) == {"a", "shop"}
    assert any(term.startswith("ward[") for term in analysis("private").summary["methods"]["rank_ols"]["direction"])
    assert not [name for name in REPORT_FILES if "secret" in (saved("private") / name).read_text(encoding="utf-8")]


def test_a_panels_units_do_not_swell_the_page_or_the_tables(analysis, saved):
    summary = typed(analysis("panel"))
    assert summary.driver("firm").levels == 1500
    assert len(summary.driver("firm").terms) <= 100
    assert len(analysis("panel").effects) <= 102
    assert (saved("panel") / "report.html").stat().st_size < 400_000


def test_rows_to_check_are_named_by_their_lines(tmp_path):
    table, _ = harness.exact()
    table.assign(y=table.y.mask(table.index < 3)).to_csv(tmp_path / "t.csv", index=False)
    results = analyse(tmp_path / "t.csv", UNCHECKED)._results
    finding = FewRows(columns=(0,), change="dropped", rows=(4, 0), count=2)
    (warning,) = summarise(
        replace(results, validation=results.validation.model_copy(update={"warnings": (finding,)}))
    ).warnings
    assert "lines 5 and 9 of the file" in warning.message  # after the header, and three rows with no response
    assert warning.figures["lines"] == [5, 9]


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


def test_a_columns_importance_is_the_sd_of_its_part_with_a_factor_measured_whole(analysis):
    table, _ = harness.linear()
    days = (table.opened - table.opened.min()).dt.days
    shop = table.shop.map({"north": 0, "south": 6, "east": -5})
    parts = {"a": 0.2 * table.a, "b": 4 * table.b, "shop": shop, "opened": 0.01 * days, "flag": 3 * table.flag}
    summary = analysis("linear").summary
    sizes = {driver["column"]: driver["importance"] for driver in summary["drivers"]}
    assert sizes == pytest.approx({name: part.std() / table.y.std() for name, part in parts.items()}, abs=0.015)


def test_the_same_run_gives_the_same_bytes(saved, tmp_path):
    analyse(*harness.paired()).save(tmp_path)
    for name in REPORT_FILES:
        assert (tmp_path / name).read_bytes() == (saved("paired") / name).read_bytes()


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


@pytest.mark.parametrize("name", ["coefficients.csv", "effects.csv"])
def test_names_cannot_become_formulas_in_the_csv(analysis, saved, name):
    with open(saved("hostile") / name, encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert "'=1+1" in [row["column"] for row in rows]
    assert not any(cell.startswith("=") for row in rows for cell in row.values())
    assert sorted(analysis("hostile").summary["selected"]) == sorted(HOSTILE)


def test_an_exact_tie_is_one_warning_however_many_methods_meet_it(analysis):
    results = analysis("binary")._results
    model, fit = (each.model_copy(update={"ties": [[0, 3]]}) for each in (results.model, results.rank_l1))
    warnings = summarise(replace(results, model=model, rank_l1=fit)).warnings
    assert [warning.columns for warning in warnings if warning.code == "exact_tie"] == [["a", "d"]]
