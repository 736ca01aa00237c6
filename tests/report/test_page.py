import json
import re
import shutil

import numpy as np
import pytest

from rankdex import RankL1
from rankdex.pipeline.code import WORKFLOW_ROOT, code_of
from rankdex.report.figures import link_plot
from tests.report import harness
from tests.report.harness import HOSTILE, KINDS


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium")
    if program is None:
        pytest.skip("chromium is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def phone(browser):
    """Opens a report at 400 px. Any error, dialog or further request fails the test."""
    page, trouble = browser.new_page(viewport={"width": 400, "height": 800}), []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda what: trouble.append(what))
    page.on("request", lambda request: request.url.endswith("/report.html") or trouble.append(request))

    def show(done):
        page.goto((done.folder / "report.html").as_uri())
        return page

    yield show
    page.close()
    assert not trouble


def exhibits(done):
    return json.loads((done.folder.parent / "aggregate" / "exhibits.json").read_text())


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_page_is_whole_and_fits_a_phone(analysis, phone, kind):
    summary, page = analysis(kind).summary, phone(analysis(kind))
    answer, provenance = page.inner_text("#answer"), page.inner_text("#data").replace("\xa0", " ")
    assert all(warning["message"] in answer for warning in summary["warnings"])
    assert all(name[:40] in answer for name in summary["selected"][:8])
    assert page.inner_text("pre") == summary["run"]["command"]
    assert summary["data"]["version"] in provenance
    assert all(f"{name} {version}" in provenance for name, version in summary["run"]["software"].items())
    assert page.locator("svg").count() == 1 + bool(summary["selected"])
    assert page.locator(".card").count() == len(summary["subsets"])
    assert page.evaluate("[...document.links].every(link => document.querySelector(link.hash))")
    assert not {"None", "nan", "inf"} & set(page.inner_text("#answer ~ section").split())
    assert not re.search(r"&#?\w+;|<(bdi|sub|wbr)>", page.inner_text("body"))  # markup escaped once too often
    assert page.evaluate("document.documentElement.scrollWidth") == 400
    page.set_viewport_size({"width": 660, "height": 800})  # just too wide for the phone's layout
    assert page.evaluate("document.documentElement.scrollWidth") == 660


def test_names_stay_text(analysis, phone):
    page = phone(analysis("hostile"))
    assert page.title() == "What drives </title><img src=x>?"
    assert page.locator("script, img").count() == 0
    assert all(name in page.inner_text("#weights") for name in HOSTILE[:5])
    assert {"poor $x_", "fair <b>", "良い"} <= set(phone(analysis("ordered")).locator("svg text").all_text_contents())


def test_the_grids_show_the_summarys_subsets(analysis, phone):
    summary, page = analysis("weak").summary, phone(analysis("weak"))
    read = "rows => rows.map(row => [...row.cells].map(cell => cell.innerText))"

    def subsets(rows):
        names, *columns = zip(*rows.evaluate_all(read), strict=True)
        return [{name for name, mark in zip(names, column, strict=True) if mark} for column in columns]

    best = [set(summary["selected"]), *(set(each["variables"]) for each in summary["subsets"].values())]
    assert subsets(page.locator(".overview tbody tr")) == best
    for card, result in zip(page.locator(".card").all(), summary["subsets"].values(), strict=True):
        ranked = [set(each["variables"]) for each in (result, *result["runners_up"])]
        assert subsets(card.locator("tbody tr")) == [each - set.intersection(*ranked) for each in ranked]


def test_the_page_says_what_a_search_or_a_rival_could_not_do(analysis, analyse_table):
    assert analysis("wide").summary["subsets"]["bic"]["notes"][0]["message"] in analysis("wide").html
    assert "SIR gave no answer" in analysis("wide").html
    assert "1.6 selects nothing" in analysis("binary").html
    assert "1.6 selects nothing" not in analysis("linear").html

    table, _ = harness.exact()
    table = table.head(16).assign(a=[0, 1] * 8, b=[0, 0, 1, 1] * 4).eval("y = 0.1 * y + a + b")
    orthogonal = analyse_table(table, validation={"resamples": 0})
    (note,) = orthogonal.summary["subsets"]["delta"]["notes"]
    assert note["code"] == "no_preference"
    assert note["message"] in orthogonal.html


def test_the_papers_c_is_marked_where_the_estimator_stops(analysis):
    table, _ = harness.dated()
    fit = RankL1(c=1.6).fit(table[list("abcde")], table.y.rank())
    assert exhibits(analysis("dated"))["path"]["paper"] == pytest.approx(np.abs(fit.standardized_coef_).sum())


def test_a_long_table_is_drawn_from_an_even_sample(analysis):
    table, _ = harness.skewed()
    link, levels = exhibits(analysis("skewed"))["link"], [0.05, 0.5, 0.95]
    assert len(link["y"]) == 2000
    assert [np.mean(table.y < each) for each in np.quantile(link["y"], levels)] == pytest.approx(levels, abs=0.02)
    assert len(analysis("skewed").html) < 400_000


def test_a_wild_value_is_pinned_to_the_edge_of_the_plot(analysis):
    link = exhibits(analysis("linear"))["link"]
    assert link_plot(link, "number", []).pinned == 0
    link["y"][7] = -1e9
    assert link_plot(link, "number", []).pinned == 1


def test_templates_and_plots_belong_to_the_report_stage_alone():
    gathering, drawing = (code_of(WORKFLOW_ROOT / "scripts" / f"{stage}.py") for stage in ("aggregate", "report"))
    assert "rankdex/report/templates/style.css" in drawing.files
    assert not [name for name in gathering.files if "templates" in name]
    assert not {"matplotlib", "pandas", "numba", "scipy"} & gathering.libraries.keys()
