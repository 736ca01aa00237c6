import numpy as np
import pytest

from rankdex.core.problem import Problem
from rankdex.tables.column_options import ColumnOptions
from rankdex.tables.design_file import read_batch, read_design, read_problems, write_batch, writing
from rankdex.tables.frames import from_frame
from rankdex.tables.schema import Number
from rankdex.tables.standardise import standardise


@pytest.mark.parametrize(
    "changes",
    [
        lambda cars: cars,
        lambda cars: cars.assign(Again=cars["Weight"] * 2).iloc[:, ::-1],  # the later columns move up
        lambda cars: cars[["Price", "Manufacturer", "Type", "Weight", "Origin", "w", "open"]],
    ],
)
@pytest.mark.parametrize("unit", [None, "Manufacturer"])
def test_a_streamed_design_is_the_one_made_in_memory(changes, unit, cars, tmp_path):
    table = from_frame(changes(cars.assign(w=np.arange(93) % 3 + 1, open=np.arange(93) % 5 == 0)))
    arguments = table, "Price", (), ["Type"], ColumnOptions(weights="w", censored="open", fold_group=unit)
    with writing(tmp_path / "design") as file:
        file.add_design(standardise(*arguments, file.stack))
    loaded, expected = read_design(tmp_path / "design"), standardise(*arguments)
    for problem in ("problem", "linear"):
        np.testing.assert_equal(vars(getattr(loaded, problem)), vars(getattr(expected, problem)))
    assert (loaded.schema, loaded.account) == (expected.schema, expected.account)
    assert loaded.linear_names() == expected.linear_names()
    np.testing.assert_array_equal(loaded.lines, expected.lines)
    np.testing.assert_array_equal(read_problems(tmp_path / "design")[0].x, expected.linear.x)
    assert not loaded.problem.x.flags.owndata


def test_gap_free_numbers_are_stored_once(frame, tmp_path):
    with writing(tmp_path / "design") as file:
        file.add_design(standardise(from_frame(frame), "y", ["colour"], stack=file.stack))
    design = read_design(tmp_path / "design")
    assert np.shares_memory(design.problem.x, design.linear.x)


def test_a_batch_comes_back_as_it_was(tmp_path):
    x = np.random.default_rng(0).standard_normal((30, 7))
    batch = [(Problem.of(x, x[:, 0]), Number(name="rows")), (Problem.of(x.T, x[0]), Number(name="columns"))]
    write_batch(tmp_path / "batch", iter(batch))
    for (problem, note), (written, expected) in zip(read_batch(tmp_path / "batch", Number), batch, strict=True):
        np.testing.assert_equal(vars(problem), vars(written))
        assert note == expected
