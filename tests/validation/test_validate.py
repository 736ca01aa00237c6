import json
from dataclasses import asdict

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from benchmarks.trust import CLEAN, FLAWED
from rankdex.core.problem import Problem
from rankdex.core.validation.validate import run_part, summarise, validate
from rankdex.core.validation.vector_findings import describe
from rankdex.core.vector_index.fit import fit_index


def checked(problem, resamples=30, **options):
    return validate(problem, fit_index(problem), resamples, **options)


def as_json(result):
    return json.dumps(asdict(result), default=np.ndarray.tolist, allow_nan=False)


def table(n=120):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(n, 8))
    return x, np.exp(x[:, 0] - x[:, 1] + 0.2 * x[:, 2] + 0.6 * rng.normal(size=n)), rng


def assert_same(result, expected, columns=slice(None)):
    assert_array_equal(result.frequency, expected.frequency[columns])
    assert_allclose([result.lower, result.upper], [expected.lower[columns], expected.upper[columns]], atol=1e-4)
    assert [finding.code for finding in result.warnings] == [finding.code for finding in expected.warnings]
    for name, errors in expected.held_out["methods"].items():
        for measure in ("mae", "rmse", "coverage", "width"):
            assert result.held_out["methods"][name][measure] == pytest.approx(errors[measure], rel=1e-4)


def test_jobs_and_threads_change_nothing_and_the_seed_does():
    problem = Problem.of(*table()[:2])
    model = fit_index(problem)
    whole = as_json(validate(problem, model, 20))
    parts = [json.loads(json.dumps(run_part(problem, model, 20, part=(i, 3), threads=2))) for i in (2, 0, 1)]
    assert as_json(summarise(problem, model, parts)) == whole
    assert as_json(validate(problem, model, 20, seed=1)) != whole


def test_row_and_column_order_change_nothing():
    x, y, rng = table()
    rows, columns, clusters, censored = rng.permutation(120), rng.permutation(8), np.arange(120) // 4, x[:, 7] > 1
    expected = checked(Problem.of(x, y, censored=censored), fold_groups=clusters)
    moved = Problem.of(x[rows][:, columns], y[rows], censored=censored[rows])
    assert_same(checked(moved, fold_groups=50 - clusters[rows]), expected, columns)


def test_weights_are_repeated_rows():
    x, y, rng = table(70)
    counts = rng.integers(1, 4, 70)
    expected = checked(Problem.of(x.repeat(counts, axis=0), y.repeat(counts)))
    assert_same(checked(Problem.of(x, y, weights=counts)), expected)


def test_frequencies_tell_drivers_from_idle_columns():
    x, y, _ = table(300)
    result = checked(Problem.of(x, y, groups=[0, 1, 2, 3, 3, 4, 5, 6], keep=np.arange(8) == 7))
    assert result.frequency[[0, 1, 6]].tolist() == [1, 1, 1]
    assert result.frequency[3:6].max() < 0.3
    assert result.lower[0] > 0 > result.upper[1]
    assert (result.lower[3:7] <= 0).all()
    assert (result.upper[3:7] >= 0).all()


@pytest.mark.parametrize(
    ("name", "strength", "widest"), [("one column", 0.5**0.5, 0.45), ("weak effects", 0.5**0.5, 0.35)]
)
def test_intervals_cover_and_stay_narrow(name, strength, widest):
    covered, widths = [], []
    for seed in range(40):
        problem, _, beta = CLEAN[name].draw(np.random.default_rng(seed))
        result, true = checked(problem, 20), beta != 0
        covered.extend(((result.lower <= beta * strength) & (beta * strength <= result.upper))[true])
        widths.extend((result.upper - result.lower)[true])
    assert np.mean(covered) >= 0.9
    assert np.median(widths) < widest


@pytest.mark.parametrize("name", FLAWED)
def test_each_warning_fires_on_a_table_built_for_it(name):
    code, draw = FLAWED[name]
    results = [checked(draw(np.random.default_rng(seed)), 0) for seed in range(5)]
    fired = [finding for result in results for finding in result.warnings if finding.code == code]
    assert len(fired) >= 4
    for finding in fired:
        message = describe(finding, [f"<{group}>" for group in range(20)])
        assert all(f"<{group}>" in message for group in finding.groups[:4])
    assert all(result.frequency is None and as_json(result) for result in results)


def test_warnings_name_the_right_columns_and_rows():
    def only(name):
        code, draw = FLAWED[name]
        return next(each for each in checked(draw(np.random.default_rng(0)), 0).warnings if each.code == code)

    assert only("a column is exp(y + 0.1e)").groups == [5]
    assert only("y = x₁ + x₂x₃ + 0.5e").groups == [1, 2]
    assert sorted(only("a true column has a copy with correlation 0.99").groups) == [0, 5]
    hidden = only("two cells of a true column hold 999")
    assert (hidden.groups, hidden.figures["rows"]) == ([0], [0, 1])
    assert "2 rows were left out of the fit (where dose is 999)" in describe(hidden, ["dose"])


def test_wild_rows_that_the_fit_left_out_do_not_spoil_its_intervals():
    problem = FLAWED["two cells of a true column hold 999"][1](np.random.default_rng(0))
    result = checked(problem)
    assert result.frequency[0] > 0.8
    assert 0.2 < result.lower[0] < 3.25**-0.5 < result.upper[0] < 0.9


def test_clean_tables_seldom_raise_a_warning():
    names = ["linear", "cauchy", "censored", "binary", "40 rows", "skewed columns", "right-censored"]
    results = [checked(CLEAN[name].draw(np.random.default_rng(seed))[0], 0) for name in names for seed in range(15)]
    assert np.mean([bool(result.warnings) for result in results]) <= 0.06


def test_a_forced_column_is_not_mistaken_for_a_signal():
    x, y, rng = table()
    keep = np.arange(8) == 0
    assert [each.code for each in checked(Problem.of(x, rng.normal(size=120), keep=keep), 0).warnings] == ["no_signal"]
    assert "no_signal" not in [each.code for each in checked(Problem.of(x[:, :1], y, keep=[True]), 0).warnings]


def test_a_factor_can_leak_and_be_a_substitute():
    x, y, _ = table(400)
    bands = np.eye(10)[np.argsort(np.argsort(y)) // 40][:, 1:]
    leaky = checked(Problem.of(np.hstack([x, bands]), y, groups=[*range(8), *[8] * 9]), 0)
    assert [each.groups for each in leaky.warnings if each.code == "leak"] == [[8]]
    bands = np.eye(10)[np.argsort(np.argsort(x[:, 0])) // 40][:, 1:]
    twice = checked(Problem.of(np.hstack([x, bands]), y, groups=[*range(8), *[8] * 9]), 0)
    assert [each.groups for each in twice.warnings if each.code == "substitutes"] == [[0, 8]]


@pytest.mark.parametrize("seed", range(40))
def test_tiny_and_degenerate_tables_give_finite_results(seed):
    rng = np.random.default_rng(seed)
    n, p = rng.choice([4, 6, 12, 30]), rng.choice([1, 3, 40])
    x = rng.integers(0, rng.choice([2, 50]), (n, p)).astype(float)
    y = [x[:, 0] + (np.arange(n) == 0) / 2, 1.0 * (np.arange(n) == 1), rng.normal(size=n)][seed % 3]
    weights = rng.uniform(1, 3, n) if seed % 4 == 0 else None
    censored = y > np.median(y) if seed % 5 == 0 else None
    result = checked(Problem.of(x, y, keep=np.arange(p) < seed % 2, weights=weights, censored=censored), 6)
    assert as_json(result)
    assert ((result.lower <= result.estimate) & (result.estimate <= result.upper)).all()
