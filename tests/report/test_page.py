import re
import shutil

import numpy as np
import pytest

from rankdex import RankL1
from rankdex.analysis.exhibits import exhibits
from rankdex.pipeline.code import code_of
from rankdex.pipeline.stages import SCRIPTS
from rankdex.report.fit_plots import link_plot
from tests.report import harness
from tests.report.harness import HOSTILE, KINDS, UNCHECKED, analyse

CLIPPED_LABELS = """[...document.querySelectorAll('svg text')].filter(text => {
    const label = text.getBoundingClientRect(), plot = text.closest('svg').getBoundingClientRect();
    return label.left < plot.left - 1 || label.right > plot.right + 1 || label.bottom > plot.bottom + 1;
}).map(text => text.textContent)"""


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium")
    if program is None:
        pytest.skip("chromium is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def phone(browser, saved):
    """Opens a report at 390 px. Any error, dialog or further request fails the test."""
    page, trouble = browser.new_page(viewport={"width": 390, "height": 800}), []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda what: trouble.append(what))
    page.on("request", lambda request: request.url.endswith("/report.html") or trouble.append(request))

    def show(kind):
        page.goto((saved(kind) / "report.html").as_uri())
        page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
        return page

    yield show
    page.close()
    assert not trouble


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_page_is_whole_and_fits_a_phone(analysis, phone, kind):
    summary, page = analysis(kind).summary, phone(kind)
    answer, provenance = page.inner_text("#answer"), page.inner_text("#data").replace("\xa0", " ")
    assert all(warning["message"] in answer for warning in summary["warnings"])
    assert all(name[:40] in answer for name in summary["selected"][:8])
    assert page.inner_text("pre") == summary["run"]["command"]
    assert summary["data"]["version"] in provenance
    assert all(f"{name} {version}" in provenance for name, version in summary["run"]["software"].items())
    for section in ("#answer .drivers", "#effects h3", "#weights tbody b", ".comparison tbody", ".overview tbody"):
        names = [name for name in page.locator(f"{section} bdi").all_inner_texts() if name in summary["selected"]]
        assert kind in ("panel", "hostile") or list(dict.fromkeys(names)) == summary["selected"][: len(set(names))]
    assert all(page.locator(".effect").nth(at).locator("svg").count() for at in range(page.locator(".effect").count()))
    assert page.locator(".effect").count() >= min(len(summary["headline"]) - (kind == "panel"), 10)
    assert page.locator("#effects .cards svg").count() == len(summary["pairs"])
    assert page.evaluate(CLIPPED_LABELS) == []
    assert page.locator(".card").count() == len(summary["subsets"])
    assert page.evaluate("[...document.links].every(link => document.querySelector(link.hash))")
    assert not {"None", "nan", "inf", "unset"} & set(page.inner_text("main").replace("None of", "").split())
    assert not re.search(r"&#?\w+;|<(bdi|sub|wbr)>", page.inner_text("body"))  # markup escaped once too often
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.evaluate("[...document.querySelectorAll('.scroll')].every(box => box.scrollWidth <= box.clientWidth)")
    page.set_viewport_size({"width": 660, "height": 800})  # just too wide for the phone's layout
    assert page.evaluate("document.documentElement.scrollWidth") == 660


def test_names_stay_text(phone):
    page = phone("hostile")
    assert page.title() == "What drives </title><img src=x>?"
    assert page.locator("script, img").count() == 0
    assert all(name in page.inner_text("#weights") for name in HOSTILE[:5])
    assert {"poor $x_", "fair <b>", "良い"} <= set(phone("ordered").locator("svg text").all_text_contents())


def test_the_grids_show_the_summarys_subsets(analysis, phone):
    summary, page = analysis("weak").summary, phone("weak")
    read = "rows => rows.map(row => [...row.cells].map(cell => cell.innerText))"

    def subsets(rows):
        names, *columns = zip(*rows.evaluate_all(read), strict=True)
        return [{name for name, mark in zip(names, column, strict=True) if mark} for column in columns]

    best = [set(summary["selected"]), *(set(each["variables"]) for each in summary["subsets"].values())]
    assert subsets(page.locator(".overview tbody tr")) == best
    for card, result in zip(page.locator(".card").all(), summary["subsets"].values(), strict=True):
        ranked = [set(each["variables"]) for each in (result, *result["runners_up"])]
        assert subsets(card.locator("tbody tr")) == [each - set.intersection(*ranked) for each in ranked]


def test_the_page_says_what_a_search_or_a_rival_could_not_do(analysis, phone, tmp_path):
    wide = phone("wide").inner_text("main")
    assert analysis("wide").summary["subsets"]["bic"]["notes"][0]["message"] in wide
    assert "SIR gave no answer" in wide
    assert "1.6 selects nothing" in phone("binary").inner_text("#methods")
    assert "1.6 selects nothing" not in phone("linear").inner_text("#methods")

    table, _ = harness.exact()
    orthogonal = analyse(table.head(16).assign(a=[0, 1] * 8, b=[0, 0, 1, 1] * 4).eval("y = 0.1 * y + a + b"), UNCHECKED)
    orthogonal.save(tmp_path)
    (note,) = orthogonal.summary["subsets"]["delta"]["notes"]
    assert note["code"] == "no_preference"
    assert note["message"] in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_page_shows_counts_definitions_and_each_fields_plot(phone):
    table, _ = harness.linear()
    page = phone("linear")
    assert f"east ({(table.shop == 'east').sum()})" in page.locator("#effects svg text").all_text_contents()
    assert "a likely one in at least" in page.inner_text("#answer")
    assert "validation.resamples 10" in page.inner_text(".settings")
    assert "Gradient boosting" in page.inner_text(".errors")
    assert phone("binary").locator("#prediction svg").count() == 1
    assert "Kaplan-Meier" in phone("censored").inner_text("#prediction figure")


def test_in_a_notebook_the_report_keeps_its_styles_to_itself(analysis, browser):
    page = browser.new_page()
    page.set_content(f"<style>h1 {{ color: red }}</style><h1>Notes</h1>{analysis('hostile')._repr_html_()}")
    inner = page.frame_locator("iframe").locator("h1")
    assert inner.inner_text() == "What drives </title><img src=x>?"
    assert page.evaluate("getComputedStyle(document.body).maxWidth") == "none"
    assert page.locator("style, main, script, img").count() == 1
    page.close()


def test_the_papers_c_is_marked_where_the_estimator_stops(analysis):
    table, _ = harness.dated()
    fit = RankL1(c=1.6).fit(table[list("abcde")], table.y.rank())
    assert exhibits(analysis("dated")._results).path.paper == pytest.approx(np.abs(fit.standardized_coef_).sum())


def test_a_long_table_is_drawn_from_an_even_sample(analysis, saved):
    table, _ = harness.skewed()
    link, levels = exhibits(analysis("skewed")._results).link, [0.05, 0.5, 0.95]
    assert len(link.y) == 1000
    assert [np.mean(table.y < each) for each in np.quantile(link.y, levels)] == pytest.approx(levels, abs=0.02)
    assert (saved("skewed") / "report.html").stat().st_size < 400_000


def test_a_wild_value_is_pinned_to_the_edge_of_the_plot(analysis):
    link = exhibits(analysis("linear")._results).link
    assert link_plot(link, "number", []).pinned == 0
    link.y[7] = -1e9
    assert link_plot(link, "number", []).pinned == 1


def test_templates_and_plots_belong_to_the_report_stage_alone():
    gathering, drawing = (code_of(SCRIPTS / f"{stage}.py") for stage in ("aggregate", "report"))
    assert "rankdex/report/templates/style.css" in drawing.files
    assert not [name for name in gathering.files if "templates" in name]
    assert not {"matplotlib", "jinja2"} & gathering.libraries.keys()
