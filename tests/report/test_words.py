import pytest
from hypothesis import given
from hypothesis import strategies as st

from rankdex.cli.answer import show_answer
from rankdex.report.sentences import Wording
from rankdex.report.words import duration, fixed, joined, number, percent, plain, short
from tests.report.harness import KINDS


def test_figures_read_as_a_person_writes_them():
    assert [number(each) for each in (1234567, -0.012345, 99.96, -0.0, 3e-9)] == [
        "1,230,000",
        "−0.0123",
        "100",
        "0",
        "3e-09",
    ]
    assert (number(4, 2, sign=True, zeros=True), fixed(-0.001)) == ("+4.0", "0.00")
    assert [percent(each) for each in (0, 0.001, 0.5, 0.999, 1)] == ["0%", "<1%", "50%", ">99%", "100%"]
    assert [duration(each) for each in (730, 30, 1, 0.25)] == ["2 years", "30 days", "1 day", "6 hours"]
    assert (joined("abc"), joined("abcdef", most=3)) == ("a, b and c", "a, b and 4 others")
    assert short("a question, asked at length, in wave 2", 21) == "a question, a… wave 2"


@given(st.floats(-1e300, 1e300, allow_subnormal=False))
def test_a_figure_keeps_its_digits(value):
    assert float(number(value).replace(",", "").replace("−", "-")) == pytest.approx(value, rel=0.00501, abs=0)


@pytest.mark.parametrize(
    ("kind", "column", "start", "end"),
    [
        ("linear", "a", "When a is 50 higher, y is about", "higher."),
        ("linear", "b", "When b is 1 higher, y is about", "lower."),
        ("linear", "shop", "When shop is south rather than north, y is about", "higher."),
        ("linear", "opened", "When opened is 1 year later, y is about 3.", "higher."),
        ("linear", "flag", "When flag is 1 rather than 0, y is about", "higher."),
        ("binary", "b", "When b is 1 higher, the chance that y is yes is about", "percentage points lower."),
        ("ordered", "a", "When a is 1 higher, the chance that y is 良い or above is", "percentage points higher."),
        ("censored", "a", "When a is 1 higher, the chance that y exceeds", "percentage points higher."),
        ("dated", "a", "When a is 1 higher, y is about", "days later."),
        ("curved", "a", "When a is 1 higher, y changes by about", "up in some rows, down in others."),
        ("spread", "a", "When a is 1 higher, the range that holds 9 in 10 values of y", "wider."),
    ],
)
def test_an_effect_is_worded_for_its_kind_of_column_and_response(analysis, kind, column, start, end):
    summary = analysis(kind).summary
    sentence = plain(Wording(summary).driver(summary["drivers"][summary["selected"].index(column)]))
    assert sentence.startswith(start)
    assert sentence.endswith(end)


def test_the_headline_claims_no_more_than_the_repeats_show(analysis):
    summary = analysis("binary").summary
    a, b = summary["drivers"]
    assert plain(Wording(summary).headline()) == "y is firmly linked to 2 of the 5 columns examined: a and b."
    b["frequency"] = 0.5
    assert plain(Wording(summary).headline()).startswith("y is firmly linked to a. Of the 5 columns examined, one more")
    a["terms"][0]["lower"] = 0.0
    assert plain(Wording(summary).headline()).startswith("y appears to be linked to 2 of")
    assert [Wording(summary).confidence(driver) for driver in (a, b)] == ["Likely", "Tentative"]
    assert Wording(summary).evidence(a).endswith("size unsure")
    assert "appears" in Wording(analysis("skewed").summary).headline()
    assert plain(Wording(analysis("empty").summary).headline()).startswith("None of the 5 columns")
    assert plain(Wording(analysis("forced").summary).headline()) == "The model holds only c, included on request."


def test_a_baseline_that_predicts_better_is_admitted(analysis):
    summary = analysis("linear").summary
    assert "did better" not in Wording(summary).prediction()
    methods = summary["validation"]["held_out"]["methods"]
    for name, error in {"constant": 10, "sparse_index": 6, "lasso": 4, "least_squares": 7}.items():
        methods[name]["mae"] = error
    assert "remove 40% of the error. A standard method (lasso) did better here" in Wording(summary).prediction()


@pytest.mark.parametrize("kind", KINDS)
def test_the_terminal_gives_the_answer_in_bounded_space(analysis, kind, capsys):
    summary = analysis(kind).summary
    show_answer(analysis(kind).folder)
    printed = capsys.readouterr().out
    text = " ".join(printed.split())
    assert len(printed.splitlines()) < 100
    assert "\\u2068" not in printed
    assert all(warning["message"] in text for warning in summary["warnings"])
    assert all(name[:10] in text for name in summary["selected"][:40])
    assert all(name in text for name in list(summary["data"]["dropped_columns"])[:12])
    assert ("Held-out error" in text) == (summary["validation"]["resamples"] > 0)
