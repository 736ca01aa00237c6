"""What a column of strings is taken for."""

import csv
import io
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest

from rankdex.tables.frames import from_frame
from rankdex.tables.levels import positions_among
from rankdex.tables.reading import cells as typing_cells

NAN, INF = np.nan, np.inf
MANY = [str(i / 8) for i in range(40)]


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
        (["1", "2", "Refused", "don't know", "#DIV/0!", "3"], [1, 2, NAN, NAN, NAN, 3]),
        (["$1,200.50", "-$3", "$-4", "($5.00)", "6"], [1200.5, -3, -4, -5, 6]),
        (["$(17.57)", "17.57-", "$ 3.00"], [-17.57, -17.57, 3]),
        (["12 %", "−7.5%", "+3%", "0", "45"], [12, -7.5, 3, 0, 45]),
        (["3 kg", "4.5kg", "6 KG", "7"], [3, 4.5, 6, 7]),
        (["$12.50/hr", "$9/hr"], [12.5, 9]),
        (["1 year", "2 years"], [1, 2]),
        (["1200 sq ft", "950 sq. ft."], [1200, 950]),
        (["85 m²", "120 m²"], [85, 120]),
        (["5 m", "1.5m"], [5, 1.5]),
        (["300 K", "295 K"], [300, 295]),
        (["$1.2M", "$950,000", "$3bn", "$4.1k"], [1.2e6, 950_000, 3e9, 4100]),
        (["£1.2m", "£950,000"], [1.2e6, 950_000]),
        (["1.1k", "950", "2M", "1.5 million"], [1100, 950, 2e6, 1.5e6]),
        (["130¹", "125", "140*", "99²³"], [130, 125, 140, 99]),
        (["130[1]", "¹125", "69①", "7 (a)", "8ᵇ"], [130, 125, 69, 7, 8]),
        (["6.5%¹", "7 percent"], [6.5, 7]),
        (["$1.2 M", "$950 K", "$2T", "$5"], [1.2e6, 950_000, 2e12, 5]),
        (["1.5 lakh", "2 Million", "3.5万", "950"], [150_000, 2e6, 35_000, 950]),
        (["kr 120", "kr 95,-"], [120, 95]),
        (["7.5 l/100km", "6 l/100km"], [7.5, 6]),
        (["-1:30", "10000:15", "0:01.5"], [-1.5, 10000.25, 0.025]),
        (['="12"', '="7"'], [12, 7]),
        (["1,200", "950", "12,34,567"], [1200, 950, 1234567]),
        (["1,200", "950"], [1200, 950]),
        (["1,200", "0,125"], [1.2, 0.125]),
        (["1.5", "2.25", "3,5"], [1.5, 2.25, 3.5]),
        (["１２", "3"], [12, 3]),
        (["TRUE", "false", "NA"], [1, 0, NAN]),
        (["6:30", "18:45:00", "6:30 PM", "36:00", "12:00 UTC+02:00"], [6.5, 18.75, 18.5, 36, 10]),
        (["1", "Inf", "-inf", "NA"], [1, INF, -INF, NAN]),
        (["1,000.5", "Inf", "-inf"], [1000.5, INF, -INF]),
        (["50000000000000000", "120000000000000000"], [5e16, 1.2e17]),
    ],
)
def test_numbers(words, values, column):
    found = column(words)
    assert (found.kind, found.bounds) == ("number", None)
    np.testing.assert_array_equal(found.values, values)


@pytest.mark.parametrize(
    "words",
    [
        ["1st", "2nd", "3rd"] * 2,
        ["0", "1", "2"] * 20 + ["3+"] * 5,
        ["4", "6", "8"] * 20 + ["rotary"],
        ["18-24", "25-34", "35-44", "<18"],
        [f"{low}-{low + 4}" for low in range(0, 150, 5)],
        ["2019-20", "2020-21"],
        ["A1", "A2", "B1"],
        ["1A", "1B", "2A"] * 2,
        ["1", "2", "3", "3,1"],
        [f"{year} Q{quarter}" for year in range(2000, 2010) for quarter in range(1, 5)],
        [*map(str, range(98101, 98150)), "98115-4820"],
        [*map(str, range(100, 1200, 10)), "c168", "c118", "c204"],
        [*map(str, range(1, 150)), "136A"],
        [*(f"{code:03}" for code in range(50)), "X"],
        ["50-", "55-", "60-"] * 2,
        ["2. Married"],
        [f"{row}{seat}" for row in range(1, 20) for seat in "ACD"],
        ["1", "2", "low", "high"],
        ["1.2.3", "1.4.0"],
        ["None"],
        [str(2**60), str(2**60 + 1)],
        ["AA", "Aa", "aa"],
        ["AABB", "Aabb", "aabb", "AaBb"],
        ["mW", "MW"],
        ["Na", "K", "Cl"],
        ["<script>", "=1+1"],
    ],
)
def test_words_stay_levels(words, column):
    found = column(words)
    assert (found.kind, set(found.levels), found.doubt) == ("text", set(words), None)


@pytest.mark.parametrize(
    ("words", "cell", "setting"),
    [
        ([*MANY, "trace"], "trace", "read.missing"),
        ([*map(str, range(18, 90)), "4O"], "4O", "read.missing"),
        ([f"{value} ± 0.2" for value in MANY], "0.0 ± 0.2", "columns.factors"),
        ([*MANY, "none"], "none", "read.missing"),
        ([*MANY, *["ND"] * 100], "ND", "read.missing"),
        ([*MANY, "10⁵"], "10⁵", "read.missing"),
        ([*MANY, "6₂"], "6₂", "read.missing"),
        ([*MANY, *(f"~{value}" for value in range(40))], "~0", "read.missing"),
        ([f"{i // 12} ft {i % 12} in" for i in range(60, 90)], "5 ft 0 in", "columns.factors"),
        (["1.2 M", "3.5 M", "9"], "9", "columns.factors"),
        (["1.2m", "3.5m", "950000"], "950000", "columns.factors"),
        (["45 pct", "0.45", "12 pct"], "0.45", "read.percent"),
        ([f"24-03-{day:02}" for day in range(1, 29)], "24-03-01", "read.dates=ymd"),
        ([*MANY, "6 kg"], "6 kg", "columns.factors"),
        (["70 kg", "80 kg", "110 lb", "65 kg"], "110 lb", "columns.factors"),
        (["$5", "$6", "€7", "$8"], "€7", "columns.factors"),
        (["45%", "0.45", "12%"], "0.45", "read.percent"),
        (["01/02/2024", "03/04/2024"], "01/02/2024", "read.dates"),
        (["3/14/55", "7/1/99"], "3/14/55", "read.first_year"),
        (["15-Jan-70", "2-Feb-41"], "2-Feb-41", "read.first_year"),
        ([*(f"2024-02-{day}" for day in range(10, 31))], "2024-02-30", "read.missing"),
        (["1.5", "2,25", "1,200"], "1,200", "read.decimal"),
    ],
)
def test_a_cell_that_would_be_lost_is_named_with_its_setting(words, cell, setting, column):
    found = column(words)
    assert repr(cell) in found.doubt
    assert setting in found.doubt
    assert (found.as_text().doubt, set(found.as_text().levels)) == (None, set(words))


def test_settings_settle_those_doubts(column):
    assert np.isnan(column([*MANY, "Trace"], missing=("trace",)).values).sum() == 1
    assert column(["45%", "0.07"], percent="fraction").values.tolist() == [45, 7]
    assert column(["45%", "0.07"], percent="points").values.tolist() == [45, 0.07]
    assert [column(["01/02/2024"], dates=order).values[0] for order in ("dmy", "mdy")] == [19754, 19724]
    assert column(["24-01-31", "24-02-01"], dates="ymd").values.tolist() == [19753, 19754]
    births = column(["3/14/55", "15-Jan-70", "1/1/05"], first_year=1930)
    assert list(map(births.label, births.values)) == ["1955-03-14", "1970-01-15", "2005-01-01"]


def test_limits_are_bounds(column):
    found = column(["<0.9", "1.5", "> 4", "1-9", "", "2", "3", "≤ 0.5", "2.5", "3.5"])
    np.testing.assert_array_equal(found.values[:5], [0.9, 1.5, 4, 5, NAN])
    np.testing.assert_array_equal(found.bounds[:5], [[-INF, 0.9], [1.5, 1.5], [4, INF], [1, 9], [NAN, NAN]])
    assert {"<0.9", "1.5", ">4", "1-9"} < set(found.as_text().levels)
    assert column(["<10", "20", "40", "80"] * 9).bounds[0].tolist() == [-INF, 10]


@pytest.mark.parametrize(("words", "point", "comma"), [(["1,200", "5"], 1200, 1.2), (["1.200", "5"], 1.2, 1200)])
def test_an_unclear_mark_is_not_guessed(words, point, comma, column):
    assert "read.decimal" in column(words, ";").doubt
    assert column(words, ";", decimal=".").values[0] == point
    assert column(words, ";", decimal=",").values[0] == comma


def test_another_column_settles_the_mark(read):
    assert read("a;b\n1.200;0,5\n3;1\n").columns["a"].values[0] == 1200
    assert read("a;b\n1.200;0.5\n3;1\n").columns["a"].values[0] == 1.2
    assert read("a\tb\n1,200\t0.5\n3\t1\n").columns["a"].values[0] == 1200


def test_ticked_boxes_are_no_decimals(read, cells):
    assert cells(read('a,b\n630,1\n"5,128","2,3"\n')) == {"a": ["630", "5128"], "b": ["1", "2,3"]}
    assert cells(read('a,b\n"0,5",1\n"5,128","2,3"\n')) == {"a": ["0.5", "5.128"], "b": ["1", "2.3"]}
    assert cells(read("a;b\nx;1\ny;2,3\n"))["b"] == ["1", "2.3"]


@pytest.mark.parametrize(
    "words",
    [
        ["2024-02-01", "2024-01-31"],
        ["2024/2/1", "2024/1/31"],
        ["2024年02月01日", "2024年1月31日"],
        ["01/02/2024", "31/01/2024"],
        ["2/1/24", "1/31/24"],
        ["01.02.2024", "31.01.2024"],
        ["1 Feb 2024", "31-Jan-24"],
        ["01FEB2024", "Wed, 31 Jan 2024 00:00:00 GMT"],
        ["February 1, 2024", "Jan 31st, 2024"],
        ["2024-02-01T01:00:00+01:00", "2024-01-31T00:00:00Z"],
        ["2024-02-01 02:00 UTC+02:00", "2024-01-30 19:00 GMT-5"],
        ["2024-02-01 01:00 CET", "2024-01-30 16:00:00.000 PST"],
        ["2024-02-01 02:00 (UTC+02:00)", "2024-01-30 21:00 UTC−03:00"],
        ["Thu Feb 01 2024 02:00:00 GMT+0200 (Eastern European Time)", "Jan 31, 2024 at 12:00\u202fAM"],
        ["2024年2月1日 0時00分", "31JAN2024:00:00:00"],
        ["2/1/2024 12:00 AM", "1/31/2024 12:00 AM"],
    ],
)
def test_dates_are_days_since_1970(words, column):
    found = column(words)
    assert (found.kind, found.values.tolist()) == ("date", [19754, 19753])


def test_a_word_in_several_styles_is_one_level(column):
    found = column(["New York", "new york ", "NEW  YORK", "New York", "None", "NA", "Cafe\u0301", "Café"])
    assert found.levels == ("Café", "New York", "None")
    np.testing.assert_array_equal(found.values, [1, 1, 1, 1, 2, NAN, 0, 0])
    assert column(["Yes", "yes", "YES", "Yes", "No", "no", "No"]).levels == ("No", "Yes")


@pytest.mark.parametrize("form", ["${:,}.50", "user {:x}", "<{}", "2024-01-01 0:{:02} UTC+2"])
@pytest.mark.parametrize("odd", ["NA", "7"])
def test_a_long_column_reads_in_parts_as_it_does_whole(form, odd, column, monkeypatch):
    words = [form.format(i * 7 % 60) if i % 3 == 0 or form[0] != "<" else f"{i}.5" for i in range(200)]
    words[101], words[150] = odd, ""
    whole = column(words)
    monkeypatch.setattr(typing_cells, "CELLS_AT_ONCE", 64)
    parts = column(words)
    assert (parts.kind, list(parts.levels), bool(parts.doubt)) == (whole.kind, list(whole.levels), bool(whole.doubt))
    np.testing.assert_array_equal(parts.values, whole.values)
    np.testing.assert_array_equal(parts.bounds, whole.bounds)


def test_terminal_codes_go(column):
    assert column(["blue", "\x1b[31mred\x07"]).levels == ("blue", "red")


def test_the_user_says_what_is_a_gap(column):
    np.testing.assert_array_equal(column(["1", "-999.0", "inf"], missing=("-999", "inf")).values, [1, NAN, NAN])
    assert np.isnan(column(["2024-01-01", "1900-01-01"], missing=("1900-01-01",)).values).tolist() == [False, True]
    assert column(["a", "Unknown"], missing=("unknown",)).levels == ("a",)
    assert "read.not_missing=NA" in column(["EU", "NA", "AS"]).notes[0]
    assert column(["EU", "NA", "AS"], not_missing=("NA",)).levels == ("AS", "EU", "NA")


def test_notes_and_formats_hold_no_cell(read):
    text = "y,v,w,x\nSecret unit,Secret question,,Secret\n" + "1,Secret,1,2\n2,SECRET,Secret,3\n" * 9 + "Secret note\n"
    table = read(text)
    said = [*table.notes, *(f"{c.notes} {c.format}" for c in table.columns.values())]
    assert len(table.notes) >= 2
    assert "secret" not in " ".join(said).lower()


def test_a_frames_types_are_trusted(cells):
    frame = pd.DataFrame(
        {
            "whole": pd.array([1, None, 1, 1], dtype="Int64"),
            "mixed": ["a", 2] * 2,
            "label": pd.Categorical([8, 4] * 2),
            "dose": pd.Categorical([0.5, 1.0] * 2),
            "case": pd.Categorical(["Yes", "yes", "NA", "yes "]),
            "word": ["Yes", "yes", "NA", None],
            "zip": ["02134", "10001"] * 2,
            "band": pd.cut([1, 7] * 2, [0, 5, 10]),
            "month": pd.period_range("2024-01", periods=4, freq="M"),
            7: pd.arrays.SparseArray([0, 0, 1, 0]),
        }
    )
    table = from_frame(frame)
    assert [column.kind for column in table.columns.values()] == ["number", *["text"] * 7, "date", "number"]
    assert list(cells(table).values()) == [
        ["1", "", "1", "1"],
        ["a", "2"] * 2,
        ["8", "4"] * 2,
        ["0.5", "1"] * 2,
        ["Yes", "yes", "NA", "'yes '"],
        ["Yes", "yes", "NA", ""],
        ["02134", "10001"] * 2,
        ["(0, 5]", "(5, 10]"] * 2,
        ["2024-01-01", "2024-02-01", "2024-03-01", "2024-04-01"],
        ["0", "0", "1", "0"],
    ]
    assert (from_frame(frame[[]]).rows, from_frame(frame[:0]).rows) == (4, 0)


def test_polars(cells):
    grade = pl.Series(["low", "high", None], dtype=pl.Enum(["low", "high"]))
    kind = pl.Series(["b", "a", "b"], dtype=pl.Categorical)
    table = from_frame(pl.DataFrame({"s": ["x", None, "y"], "g": grade, "k": kind, "d": [date(2024, 2, 1)] * 3}))
    assert list(cells(table).values()) == [["x", "", "y"], ["low", "high", ""], ["b", "a", "b"], ["2024-02-01"] * 3]
    assert (table.columns["g"].levels, table.columns["g"].ordered) == (("low", "high"), True)


def test_new_levels_find_the_fitted_ones_where_that_is_clear():
    found = positions_among(["Aa", "aA", "VAN", "1.0", "Bb", "TRUE"], ["AA", "Aa", "Van", "1", "BB", "true"])
    np.testing.assert_array_equal(found, [1, NAN, 2, 3, NAN, 5])
