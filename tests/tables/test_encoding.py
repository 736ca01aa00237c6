"""A fitted encoding on new rows."""

import json

import numpy as np
import pytest

from rankdex.core.errors import InputError
from rankdex.tables.encoding import Encoding
from rankdex.tables.read import read_table
from rankdex.tables.standardise import standardise


@pytest.fixture
def encoding(read):
    rows = [
        f"{i},{['red', 'red', 'None'][i % 3]},{['01', '02', '3+', '02'][i % 4]},2024-01-{i + 1:02}" for i in range(25)
    ]
    fitted = Encoding.fit(read("\n".join(["size,colour,kids,day", *rows])))
    assert fitted.names == ["size", "colour[None]", "kids[01]", "kids[3+]", "day"]
    return Encoding.from_dict(json.loads(json.dumps(fitted.to_dict())))


def test_the_fitted_rows_give_the_fitted_matrix(cars_path):
    table = read_table(cars_path)
    design = standardise(table, "Price")
    np.testing.assert_array_equal(Encoding.from_dict(design.info["encoding"]).apply(table), design.problem.x)


def test_new_rows_may_lack_levels_reorder_and_add_columns(encoding, read):
    rows = read("extra,day,kids,colour,size\nx,1970-01-03,01, NONE,7\n,,,,\n", keep_empty_rows=True)
    assert encoding.apply(rows).tolist() == [[7, 1, 1, 0, 2], [12, 0, 0, 0, 19735]]


def test_a_level_is_known_however_the_new_column_is_typed(encoding, read):
    rows = read("kids\n" + "02\n" * 30 + "3+\n")
    assert rows.columns["kids"].kind == "number"
    assert encoding.apply(rows, needed=["kids"])[-2:, 2:4].tolist() == [[0, 0], [0, 1]]
    assert encoding.apply(read("size,z\n?,1\n"), needed=["size"])[0, 0] == 12


@pytest.mark.parametrize(
    ("text", "needed", "message"),
    [
        ("colour\nredd\n", ["colour"], "'colour' has the unknown level 'redd'.*Did you mean 'red'"),
        ("kids\n7\n", ["kids"], "unknown level '7'"),
        ("color,size\nred,1\n", ["colour", "size"], "lack 'colour'.*Did you mean 'color'"),
        ("size,z\nlarge,1\n", ["size"], "'size' must hold numbers, but has 'large'"),
        ("day\n45000\n", ["day"], "'day' must hold dates"),
        ("size\ninf\n", ["size"], "infinity"),
    ],
)
def test_unusable_new_rows_are_named(text, needed, message, encoding, read):
    with pytest.raises(InputError, match=message):
        encoding.apply(read(text), needed)


def test_a_newer_encoding_is_refused(encoding):
    with pytest.raises(InputError, match="Upgrade"):
        Encoding.from_dict({**encoding.to_dict(), "format": 99})
