from dataclasses import replace

import numpy as np
import pytest

from benchmarks.trust_tables import CLEAN, FLAWED
from rankdex.core.index.fit import fit_index
from rankdex.core.index.options import ModelOptions
from rankdex.core.problem import Problem
from rankdex.core.validation.columns import Columns
from rankdex.core.validation.second_direction import second_direction
from tests.validation.harness import checked, codes, table


def fired(problem, code, **arguments):
    return [finding for finding in checked(problem, 0, **arguments).warnings if finding.code == code]


def findings(name):
    code, draw = FLAWED[name]
    return [finding for seed in range(5) for finding in fired(draw(np.random.default_rng(seed)), code)]


@pytest.mark.parametrize("name", FLAWED)
def test_each_warning_fires_on_a_table_built_for_it(name):
    found = findings(name)
    assert len(found) >= 4
    for finding in found:
        message = finding.describe([f"<{column}>" for column in range(20)])
        assert all(f"<{column}>" in message for column in finding.columns[:4])


def test_warnings_name_the_right_columns_and_rows():
    assert findings("a column is exp(y + 0.1e)")[0].columns == (5,)
    assert findings("y = x₁ + x₂ + x₁x₂x₃ + 0.5e")[0].columns == (0, 1, 2)
    assert findings("y = x₁ + x₂ + exp(x₃)·e/2")[0].columns == (2,)
    assert sorted(findings("a true column has a copy with correlation 0.99")[0].columns) == [0, 5]
    few = findings("three rows are extreme in y and an idle column")[0]
    assert (few.columns, few.rows, few.change) == ((5,), (0, 1, 2), "dropped")
    assert "Just 3 rows decide part of the answer (lines 2, 3 and 4, where f is" in few.describe(
        "abcdef", where="lines 2, 3 and 4"
    )


def test_wild_cells_that_hide_a_column_are_named():
    x, y, _ = table(100)
    x[:2, 0] = 40, -55
    (found,) = fired(Problem.of(x, y), "few_rows", options=ModelOptions(terms="lines"))
    assert (found.columns, found.rows, found.range) == ((0,), (0, 1), (-55, 40))


def test_clean_tables_seldom_raise_a_warning():
    names = ["linear", "cauchy", "censored", "binary", "40 rows", "skewed columns", "right-censored", "clusters of 8"]
    results = [checked(CLEAN[name].draw(np.random.default_rng(seed))[0], 0) for name in names for seed in range(12)]
    assert np.mean([bool(result.warnings) for result in results]) <= 0.07


@pytest.mark.parametrize(
    ("term", "pattern", "columns"),
    [(lambda x: x[:, 2] ** 2, "curve", (2,)), (lambda x: x[:, 2] * x[:, 3], "interaction", (2, 3))],
)
def test_a_bend_or_a_pair_is_a_warning_only_if_the_model_lacks_it(term, pattern, columns):
    x, y, _ = table(500)
    problem = Problem.of(x, y + term(x))
    assert not fired(problem, "second_direction")
    (found,) = fired(problem, "second_direction", options=ModelOptions(terms="lines"))
    assert (found.pattern, found.columns) == (pattern, columns)


def test_a_factor_is_never_said_to_bend():
    x, y, rng = table(600, 3)
    x[:, 2] = level = rng.integers(0, 5, 600)
    problem = replace(Problem.of(x, y + level), levels=np.array([0, 0, 5]))
    misfit = replace(problem, y=problem.y + (level - 2) ** 2 / 2)
    found = second_direction(Columns(misfit, fit_index(problem)), None)
    assert ("curve", (2,)) not in [(each.pattern, each.columns) for each in found]


@pytest.mark.parametrize("seed", range(3))
def test_a_table_of_few_distinct_rows_raises_no_false_pattern(seed):
    rng = np.random.default_rng(seed)
    x = rng.integers(0, 4, (4000, 2))
    assert not fired(Problem.of(x, x[:, 0] + rng.logistic(size=4000) > 1.5), "second_direction")


def test_a_pattern_too_small_to_matter_is_no_warning():
    x, y, _ = table(10_000, 3)
    assert not fired(Problem.of(x, y + 0.05 * x[:, 2] ** 2), "second_direction", options=ModelOptions(terms="lines"))


def test_a_forced_column_is_not_mistaken_for_a_signal():
    x, y, rng = table(120)
    assert codes(checked(Problem.of(x, rng.normal(size=120), keep=np.arange(8) == 0), 0)) == ["no_signal"]
    assert not fired(Problem.of(x[:, :1], y, keep=[True]), "no_signal")


def test_two_columns_that_are_both_in_the_model_are_no_substitutes():
    x, y, _ = table(2000, 3)
    x[:, 1] = x[:, 0] + 0.25 * x[:, 1]
    result = checked(Problem.of(x, y), 0)
    assert {0, 1} <= {step.column for step in result.ladder}
    assert "substitutes" not in codes(result)


def test_a_factor_can_leak_and_be_a_substitute():
    x, y, rng = table(400)

    def with_bands(values):
        bands = rng.permutation(10)[np.argsort(np.argsort(values)) // 40]
        return replace(Problem.of(np.column_stack([x, bands]), y), levels=np.array([0] * 8 + [10]))

    assert [each.columns for each in fired(with_bands(y), "leak")] == [(8,)]
    assert [each.columns for each in fired(with_bands(x[:, 0]), "substitutes")] == [(0, 8)]


def test_an_exposure_is_no_leak_but_a_copy_of_a_count_is():
    problem = FLAWED["a count is in proportion to a column"][1](np.random.default_rng(0))
    assert codes(checked(problem, 0)) == ["exposure"]
    assert not {"leak", "exposure"} & set(codes(checked(replace(problem, exposure=problem.x[:, 5]), 0)))
    problem.x[:, 5] = 3 * problem.y + 0.1
    (leak,) = fired(problem, "leak")
    assert "drop" not in leak.describe("abcdef")
