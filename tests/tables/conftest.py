from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rankdex.tables.column_options import ColumnOptions
from rankdex.tables.frames import from_frame
from rankdex.tables.options import ReadOptions
from rankdex.tables.read import read_table
from rankdex.tables.standardise import standardise


@pytest.fixture(scope="session")
def cars_path():
    return Path(__file__).parents[2] / "data" / "example" / "cars93.csv"


@pytest.fixture
def cars(cars_path):
    return pd.read_csv(cars_path, keep_default_na=False, na_values=[""])


@pytest.fixture
def read(tmp_path):
    """Read text or bytes from a file with no telling name."""

    def read(content, **options):
        path = tmp_path / "stored"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, ReadOptions(**options))

    return read


@pytest.fixture(scope="session")
def read_text(tmp_path_factory):
    """As `read`, for properties, which cannot take a new folder for each example."""
    path = tmp_path_factory.mktemp("text") / "stored"
    return lambda text: path.write_text(text) and read_table(path)


@pytest.fixture(scope="session")
def cells():
    """A table's contents as plain lists of strings."""
    return lambda table: {name: [column.label(v) for v in column.values] for name, column in table.columns.items()}


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    a, b, c, noise = rng.standard_normal((4, 60))
    colour = rng.permutation(["red"] * 30 + ["green"] * 20 + ["blue"] * 10)
    return pd.DataFrame({"y": a - b + noise, "a": a, "b": b, "c": c, "colour": colour})


@pytest.fixture(scope="session")
def design():
    def design(frame, response="y", drop=(), keep=(), **options):
        return standardise(from_frame(frame), response, drop, keep, ColumnOptions(**options))

    return design
