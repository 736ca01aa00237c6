"""One table in many forms reads as its clean form does."""

import bz2
import gzip
import io
import lzma
import zipfile
from datetime import date, time
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rankdex.core.errors import InputError
from rankdex.tables import limits
from rankdex.tables.options import ReadOptions
from rankdex.tables.read import read_batches, read_table
from rankdex.tables.size import guess_shape

CLEAN = pd.DataFrame(
    {
        "price": [1234.5, 20.25, 3.125, 45678.0, -5.5, 6.0],
        "count": [1000, 2, 30000, 4, 1500, 6],
        "town": ["Zürich", "None", "a, b; c", "Zürich", 'say "€"', "Orléans"],
        "gappy": [1.5, np.nan, 3.0, np.nan, 5.0, 6.0],
    }
)
CSV = CLEAN.to_csv(index=False)
HEADER, *LINES = CSV.splitlines()


def grouped(decimal, thousands, separator):
    def spell(number):
        return "" if number != number else f"{number:,}".translate({ord(","): thousands, ord("."): decimal})

    spelt = CLEAN.assign(**{name: CLEAN[name].map(spell) for name in ("price", "count", "gappy")})
    return spelt.to_csv(index=False, sep=separator)


def saved(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def workbook(**sheets):
    def write(buffer):
        with pd.ExcelWriter(buffer, engine="openpyxl") as book:
            for name, frame in sheets.items():
                frame.to_excel(book, sheet_name=name, index=False, startrow=2, startcol=1)

    return saved(write)


FORMS = {
    "tabs": lambda: CLEAN.to_csv(index=False, sep="\t"),
    "bars": lambda: CLEAN.to_csv(index=False, sep="|"),
    "decimal commas": lambda: CLEAN.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": lambda: CLEAN.to_csv(index=False, decimal=","),
    "thousands commas": lambda: grouped(".", ",", ","),
    "thousands points": lambda: grouped(",", ".", ";"),
    "thousands spaces": lambda: grouped(",", "\u00a0", ";"),
    "thousands apostrophes": lambda: grouped(".", "’", ";"),
    "BOM": lambda: CSV.encode("utf-8-sig"),
    "UTF-16": lambda: CSV.encode("utf-16"),
    "UTF-16 with no mark": lambda: CSV.encode("utf-16-le"),
    "bzip2": lambda: bz2.compress(CSV.encode()),
    "xz": lambda: lzma.compress(CSV.encode()),
    "Windows-1252": lambda: CSV.encode("cp1252"),
    "CRLF": lambda: CSV.replace("\n", "\r\n"),
    "CR": lambda: CSV.replace("\n", "\r"),
    "title": lambda: "Sales, by town\n\n" + CSV,
    "padded title": lambda: "Sales,,,\nExported,2024-01-05,,\n,,,\n" + CSV,
    "separator line": lambda: "sep=;\n" + CLEAN.to_csv(index=False, sep=";"),
    "group names": lambda: "Money,,Place,\n" + CSV,
    "units": lambda: "\n".join([HEADER, "EUR,pieces,,kg", *LINES]),
    "blank rows": lambda: "\n".join(["", HEADER, "", *LINES[:3], ",,,", "  ", *LINES[3:], ",,,", ""]),
    "padded cells": lambda: CLEAN.astype("string").fillna("").map(lambda cell: f"  {cell} ").to_csv(index=False),
    "space before quotes": lambda: CSV.replace(',"', ', "'),
    "final separators": lambda: CSV.replace("\n", ",\n"),
    "final separators on data only": lambda: "\n".join([HEADER, *(line + "," for line in LINES)]),
    "totals": lambda: CSV + "Total,32512,,15.5\n",
    "unlabelled totals": lambda: CSV + "46936.375,32512,,\n",
    "footnote": lambda: CSV + "\nSource: our books\n",
    "gzip": lambda: gzip.compress(CSV.encode()),
    "Parquet": lambda: saved(CLEAN.to_parquet),
    "Stata": lambda: saved(lambda file: CLEAN.to_stata(file, write_index=False, version=118)),
    "Stata labels": lambda: saved(
        lambda file: CLEAN.astype({"town": "category"}).to_stata(file, write_index=False, version=118)
    ),
    "Excel": lambda: workbook(data=CLEAN),
    "Excel with a cover": lambda: workbook(cover=pd.DataFrame({"About": ["Made by us"], "": ["today"]}), data=CLEAN),
}


@pytest.mark.parametrize("form", FORMS)
def test_form_reads_as_the_clean_table(form, read, cells):
    table = read(FORMS[form]())
    assert list(table.columns) == list(CLEAN)
    assert cells(table)["town"] == CLEAN["town"].tolist()
    for name in ("price", "count", "gappy"):
        np.testing.assert_array_equal(table.columns[name].values, CLEAN[name])


@pytest.mark.parametrize(
    ("form", "said"),
    [("title", "row 3"), ("totals", "totals"), ("units", "row 2"), ("Windows-1252", "1252"), ("footnote", "line 9")],
)
def test_what_was_skipped_or_guessed_is_noted(form, said, read):
    assert said in " ".join(read(FORMS[form]()).notes)


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("y\n1\n2\n", ["y"], 2),
        ("a,b\n1,2\n", ["a", "b"], 1),
        ("a,b\nx\0y,2\nz,3\n", ["a", "b"], 2),
        ("y\n1,5\n2\n-3,25\n", ["y"], 3),
        ("Sales, 2024\n\na,b\nx,1\ny,2\nz,3\n", ["a", "b"], 3),
        ("Sales\n\n,a,b\n0,x,\n", ["(unnamed)", "a", "b"], 1),
        ("a,b,c\n,,x\n1,2,y\n3,4,z\n", ["a", "b", "c"], 3),
        ("a,b,c\n?,?,?\n1,2,3\n3,4,5\n", ["a", "b", "c"], 3),
        (",a,b\n1,NA,NA\n2,2,3\n3,4,5\n", ["(unnamed)", "a", "b"], 3),
        ("a,b\nx,tbd\ny,2\nz,3\nw,4\n", ["a", "b"], 4),
        ("Mg,Na,None\n1,2,3\n4,5,6\n", ["Mg", "Na", "None"], 2),
        ("y,a,,\n1,2,3,4\n5,6,7,8\n", ["y", "a", "(unnamed 1)", "(unnamed 2)"], 2),
        ("land,2019,2020\nx,1,2\ny,3,4\n", ["land", "2019", "2020"], 2),
        ("Harvest\nland,2019,2020\nx,1,2\ny,3,4\n", ["land", "2019", "2020"], 2),
        ("Harvest, final\n\na,b\n1,2\n3,4\n5,6\n", ["a", "b"], 3),
        ("Poll\nBy,us\na,b,c,d\nx,y,z,w\nx,y,z,w\n", ["a", "b", "c", "d"], 2),
        ("a,b\nr1,1,2\nr2,3,4\n", ["(unnamed)", "a", "b"], 2),
        ('"two\nlines",価格\n1,2\n3,4\n', ["two lines", "価格"], 2),
        ("y;a\n1,5;2,5\n3,5;4,5\n", ["y", "a"], 2),
        ("y, net;a, b\n" + "1,5;2,5\n3,5;4,5\n" * 6, ["y, net", "a, b"], 12),
        ("a,b\n1,x;y;z\n2,u;v;w\n", ["a", "b"], 2),
    ],
)
def test_names_are_found(text, names, rows, read):
    table = read(text)
    assert (list(table.columns), table.rows) == (names, rows)


def test_a_plain_file_has_no_notes(read, cars_path):
    assert read("k,v\n" + "1,5 mg\n2,7 mg\n" * 9).notes == read_table(cars_path).notes == []


def test_options_overrule_the_file(read, cells):
    assert cells(read("1,2\n3,4\n", header=0)) == {"column 1": ["1", "3"], "column 2": ["2", "4"]}
    assert cells(read("a,b\nc,d\n1,2\n", header=2)) == {"c": ["1"], "d": ["2"]}
    assert cells(read("a   b \n1  2\n", separator="space")) == {"a": ["1"], "b": ["2"]}
    assert cells(read("цена,b\n1,2\n".encode("cp1251"), encoding="cp1251")) == {"цена": ["1"], "b": ["2"]}
    assert cells(read('"a, b",c\n1,2\n'.encode("utf-8-sig"), encoding="utf-8")) == {"a, b": ["1"], "c": ["2"]}
    assert cells(read("価格,b\n1,2\n".encode("shift_jis"), encoding="shift_jis")) == {"価格": ["1"], "b": ["2"]}


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("价格,城市\n1,北京\n2,上海\n", "gbk"),
        ("price,place\n£5,Café\n£7,Café\n", "cp1252"),
        ("prix,durée\n1,Orléans\n2,Nîmes\n", "cp1252"),
        ("é,b\n1,x\n", "utf-8-sig"),
    ],
)
def test_other_encodings_are_found_or_named(text, encoding, read, cells):
    assert (
        cells(read(text.encode(encoding))) == cells(read(text.encode(encoding), encoding=encoding)) == cells(read(text))
    )


def test_sheet_is_chosen_by_name_or_number(read):
    book = workbook(first=CLEAN, Second=CLEAN.head(3))
    assert [read(book, sheet=sheet).rows for sheet in (None, "Second", "2")] == [6, 3, 3]
    assert "'Second'" in read(book).notes[0]
    with pytest.raises(InputError, match="Did you mean 'Second'"):
        read(book, sheet="secnd")


def test_rows_to_predict_keep_their_places(tmp_path):
    (tmp_path / "new").write_text("a,b\n1,2\n,\n3,4\n,\n")
    assert next(read_batches(tmp_path / "new", ReadOptions(), {"a": None})).rows == 4


def test_parquet_types(read, cells):
    table = pa.table(
        {
            "nested": [{"a": 1, "b": 2}, None],
            "flag": [True, None],
            "money": [Decimal("1.25"), None],
            "day": [date(2024, 2, 29), None],
            "moment": pa.array([0, 90_000], pa.timestamp("s", "UTC")),
            "clock": [time(6, 30), None],
            "small": pa.array([None, 7], pa.int8()),
            "order_id": [2**60, 2**60 + 1],
        }
    )
    assert cells(read(saved(lambda file: pq.write_table(table, file, row_group_size=1)))) == {
        "nested": ["", ""],
        "flag": ["true", ""],
        "money": ["1.25", ""],
        "day": ["2024-02-29", ""],
        "moment": ["1970-01-01", "1970-01-02 01:00:00"],
        "clock": ["6.5", ""],
        "small": ["", "7"],
        "order_id": [str(2**60), str(2**60 + 1)],
    }


def zipped(content):
    def write(buffer):
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("table.csv", content)

    return saved(write)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: "", "empty"),
        (lambda: "a,b\n", "no rows"),
        (lambda: "a,b, a\n1,2,3\n", "more than one column is called 'a'"),
        (lambda: "a,b\n1,2\n3,4\n1,234,5\n6,7\n", "Line 4 has 3 cells"),
        (lambda: 'a,b\n1,x\n2,"y\n3,z\n', "Line 3 opens a quote"),
        (lambda: bytes(range(256)) * 4, "read.encoding"),
        (lambda: gzip.compress(CSV.encode())[:-20], "cut short"),
        (lambda: saved(CLEAN.to_parquet)[:-20], "cut short"),
        (lambda: workbook(data=CLEAN)[:-200], "workbook"),
        (lambda: workbook(data=pd.DataFrame()), "empty"),
        (lambda: FORMS["Stata"]()[:400], "Stata"),
        (lambda: zipped(CSV), "zip archive"),
        (lambda: lzma.compress(CSV.encode())[:-20], "cut short"),
        (lambda: CLEAN.to_json(), "JSON"),
        (lambda: CLEAN.to_json(orient="records"), "JSON"),
        (lambda: gzip.compress(CLEAN.to_json().encode()), "JSON"),
        (lambda: saved(CLEAN.to_pickle), "pickle"),
        (lambda: saved(lambda file: CLEAN.to_csv(file, compression="tar")), "tar archive"),
        (lambda: CLEAN.to_html(), "HTML"),
        (lambda: b"$FL2 and no more", "SPSS"),
    ],
)
def test_bad_file_names_its_fault(content, message, read):
    with pytest.raises(InputError, match=message):
        read(content())


def test_missing_file_and_bad_options(tmp_path, read):
    with pytest.raises(InputError, match="No such file"):
        read_table(tmp_path / "absent.csv")
    for option in ({"encoding": "utf-9"}, {"separator": "ab"}, {"header": 99}, {"header": -1}, {"sheet": "1"}):
        with pytest.raises(InputError, match=next(iter(option))):
            read(CSV, **option)


@pytest.mark.parametrize(
    ("limit", "content"),
    [
        ("MOST_ROWS", lambda: "a,b\n" + "1,2\n" * 5000),
        ("MOST_ROWS", lambda: gzip.compress(b"a,b\n" + b"1,2\n" * 5000)),
        ("MOST_ROWS", lambda: saved(pd.DataFrame({"a": range(5000)}).to_parquet)),
        ("MOST_COLUMNS", lambda: "a," * 5000 + "\n" + "1," * 5000),
        ("MOST_CELLS", lambda: "a,b,c\n" + "1,2,3\n" * 900),
        ("MOST_UNPACKED_BYTES", lambda: zipped("a" * 5000)),
    ],
)
def test_limits(limit, content, read, monkeypatch):
    monkeypatch.setattr(limits, limit, 1000)
    with pytest.raises(InputError, match="limit"):
        read(content())


def test_shape_is_guessed_without_reading(tmp_path, cars, cars_path):
    assert guess_shape(cars_path) == (94, 27)
    cars.to_parquet(tmp_path / "stored")
    assert guess_shape(tmp_path / "stored") == (93, 27)
    (tmp_path / "stored").write_bytes(b"PAR1\x15 and no more")
    assert guess_shape(tmp_path / "stored") == guess_shape(tmp_path / "absent") == (1, 1)
