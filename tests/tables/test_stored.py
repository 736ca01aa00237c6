"""The files that tables and designs are written to."""

import csv
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from rankdex.tables import table as table_module
from rankdex.tables.options import ReadOptions
from rankdex.tables.read import read_table
from rankdex.tables.reading import cells as typing_cells
from rankdex.tables.stored import load_table, store_table
from rankdex.tables.write import write_batches, write_csv


@pytest.mark.parametrize("cells_held", [10, 10_000])
def test_a_loaded_table_is_the_one_that_was_read(cells_held, cars, tmp_path, monkeypatch):
    monkeypatch.setattr(table_module, "_CELLS_HELD", cells_held)
    source, stored = tmp_path / "source", tmp_path / "table"
    source.write_text("Title\n\n" + cars.assign(lead=["<0.9", *range(1, 93)]).to_csv(index=False))
    store_table(source, stored, ReadOptions())
    table, loaded = read_table(source), load_table(stored, source)
    assert (loaded.notes, loaded.lines.tolist()) == (table.notes, list(range(4, 97)))
    np.testing.assert_equal(*({name: vars(c) for name, c in each.columns.items()} for each in (loaded, table)))


def test_parquet_is_not_copied(tmp_path):
    source, stored = tmp_path / "source", tmp_path / "table"
    pd.DataFrame({"x": np.arange(50_000) / 7}).to_parquet(source)
    store_table(source, stored, ReadOptions(missing=("1",)))
    assert stored.stat().st_size < 2_000
    assert np.flatnonzero(np.isnan(load_table(stored, source).columns["x"].values)).tolist() == [7]


def test_of_very_many_words_only_those_that_repeat_are_stored(tmp_path, monkeypatch):
    monkeypatch.setattr(typing_cells, "CELLS_AT_ONCE", 32)
    (tmp_path / "source").write_text("y,note\n" + "".join(f"{i * i},{'ok' if i < 9 else f'n{i}'}\n" for i in range(99)))
    store_table(tmp_path / "source", tmp_path / "stored", ReadOptions())
    note = load_table(tmp_path / "stored", tmp_path / "source").columns["note"]
    assert (len(set(note.values)), set(note.levels), note.label(note.values[0])) == (91, {"", "ok"}, "ok")


def test_the_stages_do_not_load_pandas_for_a_plain_file(cars_path, tmp_path):
    program = """
import pathlib, sys
from rankdex.tables import design_file, options, standardise, stored
source = pathlib.Path(sys.argv[1])
stored.store_table(source, pathlib.Path("table"), options.ReadOptions())
design_file.write_design("design", standardise.standardise(stored.load_table("table", source), "Price"))
design_file.read_design("design")
sys.exit("pandas" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", program, cars_path], cwd=tmp_path).returncode == 0


def test_text_in_a_csv_cannot_become_a_formula(tmp_path):
    write_csv(tmp_path / "out", ["=a", "b"], [["=1+1", np.float64(-0.1)], [" @x", np.nan], ["-2", -2], ["<b>", None]])
    with open(tmp_path / "out", newline="") as file:
        assert list(csv.reader(file)) == [["'=a", "b"], ["'=1+1", "-0.1"], ["' @x", ""], ["'-2", "-2"], ["<b>", ""]]


def test_batches_keep_every_digit_and_the_guard_against_formulas(tmp_path):
    numbers = np.random.default_rng(0).standard_normal((4, 2)) * [1e-300, 1e300]
    numbers[1, 0] = np.nan
    words = np.array(["=1+1", None, 'a, "b"\nc', " @x"], dtype=object)
    batch = {"=a": numbers[:, 0], "b": numbers[:, 1], "c": np.arange(4), "d": words}
    write_batches(tmp_path / "out", list(batch), [batch, batch | {"d": np.full(4, None)}])
    with open(tmp_path / "out", newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["'=a", "b", "c", "d"]
    assert rows[1][0] == ""
    np.testing.assert_array_equal([[float(cell or "nan") for cell in row[:2]] for row in rows[4:]], numbers)
    assert [row[2] for row in rows] == list("01230123")
    assert [row[3] for row in rows] == ["'=1+1", "", 'a, "b"\nc', "' @x", "", "", "", ""]
