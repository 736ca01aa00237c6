import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from rankdex.core.dependence.copies import find_copies
from rankdex.core.problem import Problem

seeds, quick = st.integers(0, 10_000), settings(max_examples=20, deadline=None, derandomize=True)


def copies_in(cells):
    return find_copies(Problem.of(cells[:, 1:], cells[:, 0]))


@quick
@given(seeds, st.sampled_from([1, 10, 100]))
def test_every_copy_after_the_first_is_found(seed, copied):
    rng = np.random.default_rng(seed)
    cells = np.column_stack([rng.integers(0, 2, 100), rng.normal(size=(100, 8))])
    cells[rng.random(100) < 0.2, 3] = np.nan
    rows = rng.permutation(np.concatenate([np.arange(100), rng.integers(0, 100, copied)]))
    firsts = np.unique(rows, return_index=True)[1]
    assert_array_equal(copies_in(cells[rows]), np.setdiff1d(np.arange(len(rows)), firsts))


@quick
@given(seeds, st.sampled_from([3, 8, 16, 30]), st.sampled_from([0, 1, 4]), st.sampled_from([100, 3000]))
def test_a_table_of_categories_keeps_its_repeats(seed, columns, agreement, rows):
    rng = np.random.default_rng(seed)
    votes = agreement * rng.normal(size=(rows, 1)) + rng.normal(size=(rows, columns)) > 0
    assert copies_in(1.0 + votes) is None


def test_categories_that_were_all_tripled_count_once():
    cells = 1.0 * np.random.default_rng(0).integers(1, 3, (100, 7))
    assert len(copies_in(cells.repeat(3, axis=0))) == 200


@pytest.mark.parametrize("also_copied", [0, 40])
def test_rows_of_zeros_are_no_copies(also_copied):
    cells = np.random.default_rng(0).exponential(size=(300, 6))
    cells[100:] = 0
    found = copies_in(np.vstack([cells, cells[:also_copied]]))
    assert_array_equal([] if found is None else found, 300 + np.arange(also_copied))


def test_one_pair_of_rounded_measurements_may_be_chance():
    cells = np.random.default_rng(0).normal(5, 1, (150, 4)).round(1)
    assert copies_in(np.vstack([cells, cells[:1]])) is None
