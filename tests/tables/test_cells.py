"""What a column of strings is taken for."""

import csv
import io

import numpy as np
import pandas as pd
import pytest

from rankdex.tables.frames import from_frame

NAN = np.nan


@pytest.fixture
def column(read):
    def column(words, delimiter=",", **options):
        text = io.StringIO()
        csv.writer(text, delimiter=delimiter).writerows([("k", "v"), *enumerate(words)])
        return read(text.getvalue(), **options).columns["v"]

    return column


@pytest.mark.parametrize(
    ("words", "values"),
    [
        (["1", "NA", "n/a", "?", "", "-", "None", "2e3"], [1, NAN, NAN, NAN, NAN, NAN, NAN, 2000]),
        (["$1,200.50", "-$3", "$-4", "($5.00)", "6"], [1200.5, -3, -4, -5, 6]),
        (["12 %", "−7.5%", "+3%"], [12, -7.5, 3]),
        (["3 kg", "4.5kg", "6 kg", "7"], [3, 4.5, 6, 7]),
        (["1,200", "950", "12,34,567"], [1200, 950, 1234567]),
        (["1,200", "950"], [1200, 950]),
        (["1,200", "0,125"], [1.2, 0.125]),
        (["1.5", "2.25", "3,5"], [1.5, 2.25, 3.5]),
        (["１２", "3"], [12, 3]),
        (["TRUE", "false", "NA"], [1, 0, NAN]),
        (["6:30", "18:45:00"], [6.5, 18.75]),
        (["4", "6", "4", "8", "rotary", "6"], [4, 6, 4, 8, NAN, 6]),
        (["1", "2", "3", "4", "5", "6 kg"], [1, 2, 3, 4, 5, NAN]),
        (["1", "Inf", "-inf", "NA"], [1, np.inf, -np.inf, NAN]),
    ],
)
def test_numbers(words, values, column):
    found = column(words)
    assert found.kind == "number"
    np.testing.assert_array_equal(found.values, values)


@pytest.mark.parametrize(
    "words",
    [
        ["1st", "2nd", "3rd"],
        ["5 kg", "300 g", "2 t", "7 lb"],
        ["0", "1", "2"] * 20 + ["3+"] * 5,
        ["18-24", "25-34", "35-44"],
        ["2019-20", "2020-21"],
        ["A1", "A2", "B1"],
        ["1", "2", "low", "high"],
        ["1.2.3", "1.4.0"],
        ["None"],
    ],
)
def test_words_with_digits_stay_levels(words, column):
    found = column(words)
    assert (found.kind, set(found.levels)) == ("text", set(words))


def test_stray_words_among_many_numbers_are_named_gaps(column):
    found = column([str(i / 7) for i in range(200)] + ["refused"] * 300 + ["<0.01", "tbd"])
    assert (found.kind, np.isnan(found.values).sum()) == ("number", 302)
    assert all(word in found.notes[0] for word in ("refused", "<0.01", "tbd", "302"))


@pytest.mark.parametrize(("words", "point", "comma"), [(["1,200", "5"], 1200, 1.2), (["1.200", "5"], 1.2, 1200)])
def test_an_unclear_mark_is_not_guessed(words, point, comma, column):
    assert "read.decimal" in column(words, ";").doubt
    assert column(words, ";", decimal=".").values[0] == point
    assert column(words, ";", decimal=",").values[0] == comma


def test_another_column_settles_the_mark(read):
    assert read("a;b\n1.200;0,5\n3;1\n").columns["a"].values[0] == 1200
    assert read("a;b\n1.200;0.5\n3;1\n").columns["a"].values[0] == 1.2
    assert read("a\tb\n1,200\t0.5\n3\t1\n").columns["a"].values[0] == 1200


@pytest.mark.parametrize(
    "words",
    [
        ["2024-02-01", "2024-01-31"],
        ["2024/2/1", "2024/1/31"],
        ["01/02/2024", "31/01/2024"],
        ["2/1/24", "1/31/24"],
        ["01.02.2024", "31.01.2024"],
        ["1 Feb 2024", "31-Jan-24"],
        ["February 1, 2024", "Jan 31st, 2024"],
        ["2024-02-01T01:00:00+01:00", "2024-01-31T00:00:00Z"],
        ["2/1/2024 12:00 AM", "1/31/2024 12:00 AM"],
    ],
)
def test_dates_are_days_since_1970(words, column):
    found = column(words)
    assert (found.kind, found.values.tolist()) == ("date", [19754, 19753])


def test_unclear_dates_are_not_guessed(column):
    words = ["01/02/2024", "03/04/2024"]
    assert "read.dates" in column(words).doubt
    assert [column(words, dates=order).values[0] for order in ("dmy", "mdy")] == [19754, 19724]


def test_levels_that_differ_in_case_or_spaces_are_one(column):
    found = column(["New York", "new york ", "NEW  YORK", "New York", "None", "NA", "Cafe\u0301", "Café"])
    assert found.levels == ("Café", "New York", "None")
    np.testing.assert_array_equal(found.values, [1, 1, 1, 1, 2, NAN, 0, 0])
    assert "'NEW YORK' is 'New York'" in found.notes[0]


def test_markup_stays_text_and_terminal_codes_go(column):
    assert column(["<script>", "=1+1", "\x1b[31mred\x07"]).levels == ("<script>", "=1+1", "red")


def test_the_users_codes_for_a_gap(column):
    np.testing.assert_array_equal(column(["1", "-999.0", "inf"], missing=("-999", "inf")).values, [1, NAN, NAN])
    assert column(["a", "Unknown"], missing=("unknown",)).levels == ("a",)


def test_frame_types(cells):
    frame = pd.DataFrame(
        {
            "whole": pd.array([1, None], dtype="Int64"),
            "mixed": ["a", 2],
            "label": pd.Categorical([8, 4]),
            "band": pd.cut([1, 7], [0, 5, 10]),
            "month": pd.period_range("2024-01", periods=2, freq="M"),
        }
    )
    table = from_frame(frame)
    assert [column.kind for column in table.columns.values()] == ["number", "text", "text", "text", "date"]
    assert list(cells(table).values()) == [
        ["1", ""],
        ["a", "2"],
        ["8", "4"],
        ["(0, 5]", "(5, 10]"],
        ["2024-01-01", "2024-02-01"],
    ]
    assert from_frame(frame[[]]).rows == 2


def test_few_numbers_with_a_common_word_are_levels_and_say_why(column):
    words = ["1", "2", "3", "unsure"] * 10
    assert "'unsure'" in column(words).notes[0]
    assert [column(words, missing=missing).kind for missing in ((), ("unsure",))] == ["text", "number"]
