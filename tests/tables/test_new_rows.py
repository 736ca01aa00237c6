"""A table reads the same from every form, and new rows are read as the fit's were."""

import io
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rankdex.core.errors import InputError
from rankdex.tables.cell_format import CellFormat
from rankdex.tables.frames import from_frame
from rankdex.tables.options import ReadOptions
from rankdex.tables.read import read_batches, read_table
from rankdex.tables.reading import delimited, parquet_files


def formats_of(table):
    return {name: CellFormat.model_validate_json(c.format.model_dump_json()) for name, c in table.columns.items()}


@pytest.fixture
def new(read, tmp_path, cells):
    def new(fitted, rows, **options):
        formats = formats_of(read(fitted))
        formats = {"x": formats["x"]}
        if isinstance(rows, str):
            (tmp_path / "new").write_text(rows)
            return cells(next(read_batches(tmp_path / "new", ReadOptions(**options), formats)))["x"]
        return cells(from_frame(pd.DataFrame({"x": rows}), ReadOptions(**options), formats))["x"]

    return new


@pytest.mark.parametrize(
    ("fitted", "rows", "expected"),
    [
        ("x;y\n1.100;0,5\n", "x\n1.250\n", ["1250"]),
        ("x;y\n1.100;0,5\n", "x\n1,250\n2,5\n", ["1.25", "2.5"]),
        ("x;y\n1.100;0,5\n", "X;z\n1.250;a\n", ["1250"]),
        ("x;y\n1.100;0,5\n", "x,z\n1.250,a\n", ["1.25"]),
        ("x;y\n1.100;0,5\n", "x\n1.250\n0.5\n", ["1.25", "0.5"]),
        ("x;y\n1.100;0,5\n", ["1.250"], ["1250"]),
        ("x,y\n70 kg,1\n", "x\n80\n90 KG\n75\n", ["80", "90", "75"]),
        ("x,y\n31/01/2024,1\n", ["01/02/2024", None], ["2024-02-01", ""]),
        ("x,y\n31/01/2024,1\n", "x\n2024-03-04\n", ["2024-03-04"]),
        ("x,y\n31/01/2024,1\n", [np.nan], [""]),
        ("x,y\n007,1\nA1,2\nB2,3\n", "x\n007\n", ["007"]),
        ("x,y\n5,1\n", 'x\n1\n""\n\n2\n', ["1", "", "2"]),
        ("x,y\n5%,1\n", [6.5], ["6.5"]),
        ("x,y\n5,1\n", pd.Categorical([6.5]), ["6.5"]),
    ],
)
def test_new_rows_follow_the_fit(fitted, rows, expected, new):
    assert new(fitted, rows) == expected


@pytest.mark.parametrize(
    ("fitted", "rows", "message"),
    [
        ("x,y\n70 kg,1\n", "x\n110 lb\n", "'110 lb'.* kg"),
        ("x,y\n$5,1\n", ["€5"], "'€5'"),
        ("x,y\n5%,1\n", [0.067], "0.067.*read.percent"),
        ("x,y\n5%,1\n", "x\n0.067\n", "0.067.*read.percent"),
        ("x,y\n0.05,1\n", "x\n6.7%\n", "'6.7%'.*read.percent"),
        ("x,y\n5,1\n", "x\nfive\n", "'five'"),
        ("x,y\n2024-01-01,1\n", [45000], "fitted on.* date"),
        ("x,y\n5,1\n", "z,y\n1,2\n", "lack 'x'"),
    ],
)
def test_new_rows_that_do_not_fit_are_refused(fitted, rows, message, new):
    with pytest.raises(InputError, match=message) as refusal:
        new(fitted, rows)
    assert "--" not in str(refusal.value)


def test_a_setting_brings_percentages_to_the_fits_scale(new):
    assert new("x,y\n5%,1\n", [0.067], percent="fraction") == ["6.7"]
    assert new("x,y\n5%,1\n", "x\n0.067\nrefused\n", percent="fraction") == ["6.7", ""]
    assert new("x,y\n0.05,1\n", "x\n6.7%\n", percent="fraction") == ["0.067"]


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_batches_add_up_to_the_table(form, cars, tmp_path, cells, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 500)
    monkeypatch.setattr(parquet_files, "BATCH_CELLS", 100)
    getattr(cars, f"to_{form}")(tmp_path / "cars", index=False)
    whole = read_table(tmp_path / "cars")
    formats = {name: formats_of(whole)[name] for name in ("Luggage.room", "Cylinders", "Price")}
    batches = list(read_batches(tmp_path / "cars", ReadOptions(), formats))
    assert len(batches) > 5
    assert sum(batch.rows for batch in read_batches(tmp_path / "cars", ReadOptions(), {})) == 93
    assert from_frame(cars, formats={}).rows == 93
    assert np.concatenate([batch.lines for batch in batches]).tolist() == whole.lines.tolist()
    for name in formats:
        assert [cell for batch in batches for cell in cells(batch)[name]] == cells(whole)[name]


@pytest.mark.parametrize(
    ("early", "late", "message"), [("01/02/2024", "01/31/2024", "read.dates"), ("70 kg", "110 lb", "110 lb")]
)
def test_a_later_batch_cannot_change_the_format(early, late, message, tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 1)
    (tmp_path / "new").write_text(f"x\n{early}\n{early}\n{late}\n")
    fitted = CellFormat(kind="date", dates="dmy") if "/" in early else CellFormat()
    with pytest.raises(InputError, match=message):
        list(read_batches(tmp_path / "new", ReadOptions(), {"x": fitted}))


CELLS = {
    "amount": st.builds(lambda whole, places: whole / 10**places, st.integers(-(10**8), 10**8), st.integers(0, 4)),
    "count": st.integers(0, 10**6).map(float),
    "day": st.dates(date(1930, 1, 1), date(2060, 1, 1)),
    "word": st.sampled_from(["AA", "Aa", "aa", "Zürich", "a, b; c", 'say "x"', "None"]),
}
TEXT_FORMS = st.tuples(
    st.sampled_from(",;\t|"),
    st.sampled_from([(".", ""), (".", ","), (".", "'"), (",", ""), (",", "."), (",", "\u202f")]),
    st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from([None, "gzip", "bz2", "xz"]),
)
FORMS = TEXT_FORMS | st.sampled_from(["xlsx", "parquet", "dta", "sav", "xport", "pandas", "polars"])


@st.composite
def frames(draw):
    rows = draw(st.integers(12, 20))
    columns = {name: draw(st.lists(cell, min_size=rows, max_size=rows)) for name, cell in CELLS.items()}
    columns["count"][draw(st.integers(0, rows - 1))] = np.nan
    return pd.DataFrame(columns)


def read_as(frame, form, path, formats=None):
    if form in ("pandas", "polars"):
        return from_frame(frame if form == "pandas" else pl.from_pandas(frame), formats=formats)
    if form == "xlsx":
        frame.to_excel(book := io.BytesIO(), index=False)
        path.write_bytes(book.getvalue())
    elif form == "parquet":
        frame.to_parquet(path)
    elif isinstance(form, str):
        getattr(pyreadstat, f"write_{form}")(frame, str(path))
    else:
        separator, (decimal, thousands), dates, encoding, compression = form
        marks = {ord(","): thousands, ord("."): decimal}

        def spell(number):
            return "" if np.isnan(number) else f"{number:,}".removesuffix(".0").translate(marks)

        spelt = frame.assign(amount=frame.amount.map(spell), count=frame["count"].map(spell))
        spelt["day"] = [day.strftime(dates) for day in frame.day]
        spelt.to_csv(path, sep=separator, index=False, encoding=encoding, compression=compression)
    return next(read_batches(path, ReadOptions(), formats)) if formats else read_table(path, ReadOptions(totals="keep"))


def is_unclear(frame, form):
    """Whether a person could not tell either: marks against the separator's custom, or dates with no day above 12."""
    if isinstance(form, str):
        return False
    fractions = frame.amount[frame.amount % 1 != 0]
    proven = any(len(repr(value).partition(".")[2]) != 3 or not 1 <= abs(value) < 1000 for value in fractions)
    return not proven or all(day.day <= 12 for day in frame.day)


@pytest.mark.filterwarnings("ignore:.*will not write the byte order mark")
@settings(max_examples=60)
@given(frame=frames(), first=FORMS, second=FORMS)
def test_any_form_reads_back_equal_and_serves_a_fit_on_any_other(frame, first, second, tmp_path_factory, cells):
    path, expected, formats = tmp_path_factory.getbasetemp() / "form", cells(from_frame(frame)), None
    assert expected["word"] == frame.word.tolist()
    assert expected["day"] == [day.isoformat() for day in frame.day]
    for form in (first, second):
        if is_unclear(frame, form):
            return
        table = read_as(frame, form, path, formats)
        assert cells(table) == expected
        np.testing.assert_array_equal(table.columns["amount"].values, frame.amount)
        formats = formats_of(table)
