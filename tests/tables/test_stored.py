"""The files that tables and designs are written to."""

import csv
import subprocess
import sys

import numpy as np
import pytest

from rankdex.core.errors import InputError
from rankdex.tables import parquet
from rankdex.tables import table as table_module
from rankdex.tables.read import read_table
from rankdex.tables.standardise import standardise
from rankdex.tables.table import Table
from rankdex.tables.write import write_csv


@pytest.mark.parametrize("rows_at_once", [10, 1000])
def test_a_loaded_table_gives_the_same_design(rows_at_once, cars_path, tmp_path, cells, monkeypatch):
    monkeypatch.setattr(table_module, "_ROWS_READ_AT_ONCE", rows_at_once)
    table = read_table(cars_path)
    table.write(tmp_path / "table")
    loaded = Table.load(tmp_path / "table")
    assert cells(loaded) == cells(table)
    assert "rotary" in loaded.columns["Cylinders"].as_text().levels
    assert standardise(loaded, "Price").account == standardise(table, "Price").account


def test_a_newer_file_is_refused(cars_path, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(parquet, "FORMAT", 99)
        read_table(cars_path).write(tmp_path / "table")
    with pytest.raises(InputError, match="format 99"):
        Table.load(tmp_path / "table")


def test_the_stages_do_not_load_pandas_for_a_plain_file(cars_path, tmp_path):
    program = """
import sys
from rankdex.tables import design_file, read, standardise, table
read.read_table(sys.argv[1]).write("table")
design_file.write_design("design", standardise.standardise(table.Table.load("table"), "Price"))
design_file.read_design("design")
sys.exit("pandas" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", program, cars_path], cwd=tmp_path).returncode == 0


def test_text_in_a_csv_cannot_become_a_formula(tmp_path):
    write_csv(tmp_path / "out", ["=a", "b"], [["=1+1", np.float64(-0.1)], [" @x", np.nan], ["-2", -2], ["<b>", None]])
    with open(tmp_path / "out", newline="") as file:
        assert list(csv.reader(file)) == [["'=a", "b"], ["'=1+1", "-0.1"], ["' @x", ""], ["'-2", "-2"], ["<b>", ""]]
