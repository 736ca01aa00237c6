"""What workbooks, Parquet and the statistical packages say about their own columns."""

import io
import zipfile
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

from rankdex.core.errors import InputError
from rankdex.tables.options import ReadOptions
from rankdex.tables.read import read_batches, read_table
from rankdex.tables.size import guess_shape


def test_a_sheet_reads_as_it_is_shown(read, cells, tmp_path):
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.append(["site", "took", "share", "level"])
    for i in range(6):
        sheet.append([{0: "north", 3: "south"}.get(i), timedelta(hours=10 * i, minutes=30), 0.067 * i, 1.125])
        sheet.cell(i + 2, 2).number_format, sheet.cell(i + 2, 3).number_format = "[h]:mm", "0.0%"
    sheet.merge_cells("A2:A4")
    sheet.merge_cells("A5:A7")
    book.save(file := io.BytesIO())
    table = read(file.getvalue())
    assert cells(table) == {
        "site": ["north"] * 3 + ["south"] * 3,
        "took": ["0.5", "10.5", "20.5", "30.5", "40.5", "50.5"],
        "share": ["0", "6.7", "13.4", "20.1", "26.8", "33.5"],
        "level": ["1.125"] * 6,
    }
    assert (table.columns["share"].format.unit, table.lines.tolist()) == ("%", [2, 3, 4, 5, 6, 7])
    assert next(read_batches(tmp_path / "stored", ReadOptions(), {"share": None})).columns["share"].values[1] == 0.067
    assert read(file.getvalue(), skip=(3,)).lines.tolist() == [2, 4, 5, 6, 7]


@pytest.mark.parametrize("name", ["shown.xls", "shown.ods"])
def test_every_kind_of_workbook_reads_as_it_is_shown(name, cells):
    """LibreOffice saved these from a sheet like the one above."""
    shares = ["0", "6.7", "13.4", "20.1", "26.8", "33.5"]
    assert cells(read_table(Path(__file__).parents[1] / "fixtures" / "workbooks" / name)) == {
        "site": ["north"] * 3 + ["south"] * 3,
        "took": ["0.5", "10.5", "20.5", "30.5", "40.5", "50.5"],
        "share": shares,
        "twin": shares,
        "level": ["1.125"] * 6,
        "day": [f"2024-01-0{day}" for day in range(1, 7)],
    }


def test_merged_cells_in_open_document(read, cells):
    def row(first, value):
        number = f'<table:table-cell office:value-type="float" office:value="{value}"/>'
        return f"<table:table-row>{first}{number}</table:table-row>"

    def word(text, rows=1):
        about = f'office:value-type="string" table:number-rows-spanned="{rows}"'
        return f"<table:table-cell {about}><text:p>{text}</text:p></table:table-cell>"

    covered, empty = "<table:covered-table-cell/>", "<table:table-cell/>"
    firsts = [word("north", 2), covered, empty, word("south", 3), covered, covered]
    body = f"<table:table-row>{word('site')}{word('y')}</table:table-row>" + "".join(
        map(row, firsts, [5, 3, 9, 1, 7, 2])
    )
    spaces = " ".join(f'xmlns:{k}="urn:oasis:names:tc:opendocument:xmlns:{k}:1.0"' for k in ("office", "table", "text"))
    sheet = f'<office:spreadsheet><table:table table:name="a">{body}</table:table></office:spreadsheet>'
    with zipfile.ZipFile(file := io.BytesIO(), "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr("content.xml", f"<office:document-content {spaces}>{sheet}</office:document-content>")
    assert cells(read(file.getvalue()))["site"] == ["north", "north", "", "south", "south", "south"]


def test_a_refusal_is_no_step_of_a_scale(tmp_path):
    labels = {"rating": {1: "bad", 2: "fair", 3: "good", 9: "Refused"}}
    pyreadstat.write_dta(pd.DataFrame({"rating": [1, 2, 3, 9]}), str(tmp_path / "stored"), variable_value_labels=labels)
    assert not read_table(tmp_path / "stored").columns["rating"].ordered
    settled = read_table(tmp_path / "stored", ReadOptions(missing=("Refused",))).columns["rating"]
    assert (settled.levels, settled.ordered) == (("bad", "fair", "good"), True)


@pytest.mark.parametrize("form", ["dta", "sav"])
def test_labelled_numbers(form, tmp_path, cells):
    frame = pd.DataFrame({"scale": [0, 5, 10, 99], "fate": [1, 0, 1, 0], "twice": [1, 2, 3, 3]})
    labels = {
        "scale": {0: "left", 10: "right", 99: "Refused"},
        "fate": {0: "survived", 1: "died"},
        "twice": {1: "other", 2: "other", 3: "own"},
    }
    getattr(pyreadstat, f"write_{form}")(frame, str(tmp_path / "stored"), variable_value_labels=labels)
    table = read_table(tmp_path / "stored")
    assert cells(table)["scale"] == ["0", "5", "10", ""]
    assert (table.columns["fate"].levels, table.columns["fate"].ordered) == (("survived", "died"), True)
    assert table.columns["twice"].levels == ("other (1)", "other (2)", "own")
    assert read_table(tmp_path / "stored", ReadOptions(missing=("3",))).columns["twice"].values[:2].tolist() == [0, 1]


@pytest.mark.parametrize("use_dictionary", [True, False])
def test_parquet_keeps_what_pandas_wrote(use_dictionary, tmp_path):
    grade = pd.Categorical(["hi", "lo", "mid"], ["lo", "mid", "hi"], ordered=True)
    frame = pd.DataFrame({"grade": grade, "code": pd.Categorical([30, 4, 30])}, index=[5, 2, 9])
    frame.to_parquet(tmp_path / "stored", use_dictionary=use_dictionary, row_group_size=2)
    columns = read_table(tmp_path / "stored").columns
    assert (list(columns), set(columns["code"].levels)) == (["grade", "code"], {"4", "30"})
    assert columns["grade"].ordered == use_dictionary  # without the dictionary, the file does not hold the order
    assert columns["grade"].levels == (("lo", "mid", "hi") if use_dictionary else ("hi", "lo", "mid"))


def test_parquet_far_dates_and_single_precision_codes(tmp_path, cells):
    table = pa.table({"until": [datetime(9999, 12, 31)] * 2, "x": pa.array([-999.9, 1.5], pa.float32())})
    pq.write_table(table, tmp_path / "stored", use_deprecated_int96_timestamps=True)
    found = cells(read_table(tmp_path / "stored", ReadOptions(missing=("-999.9",))))
    assert found == {"until": ["9999-12-31"] * 2, "x": ["", "1.5"]}


def test_a_folder_of_parquet_files_is_one_table(tmp_path, cars, cells):
    cars.assign(year=2000 + np.arange(93) % 2).to_parquet(tmp_path / "parts", partition_cols=["Origin", "year"])
    (tmp_path / "parts" / "_SUCCESS").touch()
    table = read_table(tmp_path / "parts")
    found = pd.DataFrame(cells(table)).set_index("Make").loc[cars.Make]
    assert (found.Origin.tolist(), found.Price.astype(float).tolist()) == (cars.Origin.tolist(), cars.Price.tolist())
    assert (table.columns["year"].kind, guess_shape(tmp_path / "parts")[0]) == ("number", 93)
    batches = read_batches(tmp_path / "parts", ReadOptions(), {"Origin": None})
    assert [cell for batch in batches for cell in cells(batch)["Origin"]] == cells(table)["Origin"]


def test_a_folder_that_is_not_one_table(tmp_path, cars):
    with pytest.raises(InputError, match="no Parquet files"):
        read_table(tmp_path)
    cars.to_parquet(tmp_path / "a")
    for other, message in ((cars.drop(columns="Type"), "different columns"), (cars.assign(Price="x"), "Price")):
        other.to_parquet(tmp_path / "b")
        with pytest.raises(InputError, match=message):
            read_table(tmp_path)
    (tmp_path / "b").write_text("notes")
    with pytest.raises(InputError, match=r"not one Parquet table.*/b'"):
        read_table(tmp_path)
