from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from benchmarks.trust_tables import CLEAN
from rankdex.core.effects.effects import Effects
from rankdex.core.errors import InputError
from rankdex.core.index.fit import fit_index
from rankdex.core.problem import Problem
from rankdex.core.validation import validate as validating
from rankdex.core.validation.refits import default_resamples
from rankdex.core.validation.results import Validation
from rankdex.core.validation.validate import Part, run_part, summarise, validate
from tests.validation.harness import OPTIONS, checked, codes, table


def assert_same(result, expected, columns=slice(None)):
    assert_array_equal(result.frequency, expected.frequency[columns])
    assert_allclose([result.lower, result.upper], [expected.lower[columns], expected.upper[columns]], atol=1e-3)
    assert codes(result) == codes(expected)
    for name, errors in expected.held_out.methods.items():
        found = result.held_out.methods[name].model_dump(exclude_none=True)
        assert found == pytest.approx(errors.model_dump(exclude_none=True), rel=1e-3), name


def test_jobs_and_threads_change_nothing_and_the_seed_does():
    problem = Problem.of(*table(120)[:2])
    model = fit_index(problem)
    whole = validate(problem, model, OPTIONS).model_dump_json()
    parts = [run_part(problem, OPTIONS, part=(i, 3), threads=2).model_dump_json() for i in (2, 0, 1)]
    assert summarise(problem, model, OPTIONS, 0, list(map(Part.model_validate_json, parts))).model_dump_json() == whole
    assert Validation.model_validate_json(whole).model_dump_json() == whole
    assert validate(problem, model, OPTIONS, seed=1).model_dump_json() != whole


def test_row_and_column_order_change_nothing():
    x, y, rng = table(120)
    rows, columns, units, censored = rng.permutation(120), rng.permutation(8), np.arange(120) // 4, x[:, 7] > 1
    expected = checked(replace(Problem.of(x, y, censored=censored), units=units), 10)
    moved = replace(Problem.of(x[rows][:, columns], y[rows], censored=censored[rows]), units=29 - units[rows])
    assert_same(checked(moved, 10), expected, columns)


def test_weights_are_repeated_rows():
    x, y, rng = table(70)
    counts = rng.integers(1, 4, 70)
    expected = checked(Problem.of(x.repeat(counts, axis=0), y.repeat(counts)), 10)
    assert_same(checked(Problem.of(x, y, weights=counts), 10), expected)


def test_frequencies_tell_drivers_from_idle_columns():
    x, y, _ = table()
    result = checked(Problem.of(x, y, keep=np.arange(8) == 7))
    assert result.frequency[[0, 1, 7]].tolist() == [1, 1, 1]
    assert result.frequency[2:7].max() < 0.5
    assert [result.confidence[column] for column in (0, 1, 7)] == ["firm", "firm", "forced"]
    assert result.lower[0] > 0 > result.upper[1]
    assert (result.lower[2:7] <= 0).all()
    assert (result.upper[2:7] >= 0).all()
    assert (result.upper - result.lower > 0.02).all()
    assert not result.unstable


def test_both_columns_of_a_pair_are_firm_though_neither_acts_alone():
    x, _, rng = table(500, 5)
    result = checked(Problem.of(x, x[:, 0] + x[:, 1] * x[:, 2] + 0.5 * rng.normal(size=500)), 10)
    assert [result.confidence[column] for column in range(3)] == ["firm"] * 3
    assert (result.upper - result.lower).max() < 0.3


def test_too_few_refits_make_nothing_firm():
    result = checked(Problem.of(*table(100)[:2]), 3)
    assert (result.resamples, result.confidence[0], result.held_out.folds) == (3, "likely", 5)


def test_a_column_that_only_predicts_the_treatment_is_not_firm():
    x, y, _ = table()
    x[:, 2] += 2 * x[:, 3]
    problem = Problem.of(x, y, keep=np.arange(8) == 2)
    model = fit_index(problem)
    assert 3 in model.adjusters
    assert validate(problem, model, OPTIONS, 10).confidence[3] == "tentative"


def test_columns_that_take_turns_are_named_together_and_are_not_firm():
    rng = np.random.default_rng(0)
    cause, x = rng.normal(size=100), rng.normal(size=(100, 80))
    x[:, :40] = cause[:, None] + 0.35 * x[:, :40]
    results = [checked(Problem.of(x, cause + 1.5 * rng.normal(size=100))) for _ in range(6)]
    # No column is the cause, and one that wins by luck also wins most refits.
    assert max(result.frequency.max() for result in results) >= 0.8
    assert sum("firm" in result.confidence.values() for result in results) <= 1
    groups = [(result, result.alternates[0]) for result in results if result.unstable and result.alternates]
    assert groups
    for result, group in groups:
        assert max(group.columns) < 40
        assert group.frequency > result.frequency[list(group.columns)].max()


def test_the_weights_intervals_cover_and_stay_narrow():
    covered, widths = [], []
    for seed in range(15):
        problem, beta = CLEAN["weak effects"].draw(np.random.default_rng(seed))
        result, true, weights = checked(problem, 10), beta != 0, beta * 0.5**0.5
        covered.extend(((result.lower <= weights) & (weights <= result.upper))[true])
        widths.extend((result.upper - result.lower)[true])
    assert np.mean(covered) >= 0.88
    assert np.median(widths) < 0.35


def test_larger_tables_get_fewer_refits():
    counts = [default_resamples(Problem.of(np.empty((1, p)), [0]), n) for n, p in [(93, 25), (2000, 80), (2930, 74)]]
    assert counts == [20, 15, 10]


def test_without_resampling_nothing_is_refitted_and_a_long_table_is_sampled(monkeypatch):
    x, y, _ = table(30_000, 3)
    monkeypatch.setattr(validating, "refit", None)
    result = checked(Problem.of(x, y), 0)
    assert (result.frequency, result.lower, result.held_out, result.confidence) == (None, None, None, {})
    assert len(result.sample.rows) == 10_000
    assert sorted(result.headline) == [0, 1]


@pytest.mark.parametrize("arguments", [{"resamples": -1}, {"seed": -1}])
def test_negative_settings_are_refused(arguments):
    with pytest.raises(InputError, match="negative"):
        checked(Problem.of(*table(30)[:2]), **arguments)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(40))
def test_tiny_and_degenerate_tables_give_finite_results(seed):
    rng = np.random.default_rng(seed)
    n, p = rng.choice([4, 6, 12, 30]), rng.choice([1, 3, 40])
    x = rng.integers(0, rng.choice([2, 50]), (n, p)).astype(float)
    y = [x[:, 0] + (np.arange(n) == 0) / 2, 1.0 * (np.arange(n) == 1), rng.normal(size=n)][seed % 3]
    weights = rng.uniform(1, 3, n) if seed % 4 == 0 else None
    censored = y > np.median(y) if seed % 5 == 0 else None
    x[:2, 0] = 0, 1
    x[2, -1] = np.nan if seed % 7 == 0 else x[2, -1]
    problem = Problem.of(x, y, keep=np.arange(p) < seed % 2, weights=weights, censored=censored)
    model = fit_index(problem)
    result = validate(problem, model, OPTIONS, 6)
    Validation.model_validate_json(result.model_dump_json())
    assert ((result.lower <= model.standardized_coef) & (model.standardized_coef <= result.upper)).all()
    effects = Effects(problem, model, result)
    for column in model.selected.tolist():
        assert all(each.lower <= each.estimate <= each.upper for each in effects.defaults(column))
        assert np.isfinite(effects.curve(column).upper).all()
