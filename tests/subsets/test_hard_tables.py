"""Dependent columns, exact fits, ties, few rows and ill conditioning."""

from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pytest

from rankdex.core.problem import Problem
from rankdex.core.subsets.criteria import CRITERIA
from rankdex.core.subsets.select import best_subsets
from tests.subsets.definitions import all_values, codes, table

FACTORIAL = np.array(list(product([-1.0, 1.0], repeat=4)))
PREDICTIVE = [name for name in CRITERIA if name != "delta"]


def test_a_copied_column_is_reported_as_a_tie():
    x, y = table(0, t=5, noise=0.1)
    plain = best_subsets(Problem.of(x, y))
    copied = plain["bic"].columns[0]
    found = best_subsets(Problem.of(np.column_stack([x, 1e5 - 3 * x[:, copied]]), y), top=1)
    for name in PREDICTIVE:
        assert found[name].exact
        assert found[name].ranking[0].value == pytest.approx(plain[name].ranking[0].value)
        assert sorted({*plain[name].columns, 5} - {copied}) in [found[name].columns, *found[name].ties]
        assert codes(found[name]) == ["ties"]
    assert codes(found["delta"]) == ["dependent"]
    assert not found["delta"].exact
    assert found["delta"].ranking[0].value == pytest.approx(plain["delta"].ranking[0].value)


@pytest.mark.parametrize("name", PREDICTIVE)
def test_a_sum_of_two_columns_can_stand_for_both(name):
    x, noise = table(2, t=5, active=0)
    x = np.column_stack([x, x[:, 0] + x[:, 1]])
    y = 2 * x[:, 5] + noise
    found = best_subsets(Problem.of(x, y), [name], top=4)[name]
    assert [each.value for each in found.ranking] == pytest.approx(list(all_values(name, x, y).values())[:4])
    assert name != "bic" or found.columns == [5]


def test_constants_and_a_full_set_of_indicators_cost_nothing():
    x, y = table(2, n=60, t=3)
    indicators = np.repeat(np.eye(3), [30, 20, 10], axis=0)
    y += indicators @ [0, 2, 4]
    plain = best_subsets(Problem.of(np.column_stack([x, indicators[:, 1:]]), y, [0, 1, 2, 3, 3]))
    found = best_subsets(Problem.of(np.column_stack([x, indicators, np.full(60, 0.1)]), y, [0, 1, 2, 3, 3, 3, 4]))
    for name in CRITERIA:
        assert found[name].exact
        assert [each.groups for each in found[name].ranking] == [each.groups for each in plain[name].ranking]
        assert found[name].coef == pytest.approx(plain[name].coef)


def test_without_an_intercept_a_constant_is_a_column_like_any_other():
    x, y = table(3, t=3)
    x, y = np.column_stack([x, np.ones(40)]), y + 50
    for name, found in best_subsets(Problem.of(x, y), fit_intercept=False).items():
        assert tuple(found.columns) == next(iter(all_values(name, x, y, intercept=False)))


@pytest.mark.parametrize("copied", [False, True])
@pytest.mark.parametrize(("n", "t"), [(50, 20), (5000, 12)])
def test_an_exact_fit_gives_the_smallest_subset_that_fits(n, t, copied):
    x = table(4, n, t)[0]
    x[:, 1] = x[:, 0] if copied else x[:, 1]
    found = best_subsets(Problem.of(x, 3 + x[:, [2, 7, 9]] @ [1.0, -2.0, 1e-3]))
    for name in PREDICTIVE:
        assert found[name].columns == [2, 7, 9], name
        assert [*found[name].coef, found[name].intercept] == pytest.approx([1, -2, 1e-3, 3])
    assert {2, 7, 9} <= set(found["delta"].columns)
    assert all("exact_fit" in codes(each) and np.isfinite(each.ranking[0].value) for each in found.values())


def test_delta_has_no_preference_among_orthogonal_columns():
    x = np.linalg.qr(np.column_stack([np.ones(30), table(5, n=30)[0]]))[0][:, 1:]
    found = best_subsets(Problem.of(x * np.arange(1, 8) + 5, table(5, n=30)[1]), ["delta"])["delta"]
    assert [(each.columns, each.value) for each in found.ranking] == [(list(range(7)), 0.0)]
    assert codes(found) == ["no_preference"]
    assert found.exact


def test_delta_drops_the_columns_that_make_no_difference_to_it():
    x, y = table(6, n=60, t=14, rho=0.8, active=0)
    x[:, 5:] = np.linalg.qr(np.column_stack([np.ones(60), x]))[0][:, 6:]
    found, without = (best_subsets(Problem.of(each, y), ["delta"])["delta"] for each in (x, x[:, :5]))
    assert found.columns == without.columns
    assert codes(found) == ["ties"]


def test_equal_effects_in_a_factorial_design_tie():
    y = FACTORIAL @ [3, 1, 1, 0] + FACTORIAL.prod(axis=1)
    found = best_subsets(Problem.of(FACTORIAL, y), ["rss"], top=2)["rss"]
    assert [each.columns for each in found.by_size[2]] == [[0, 1], [0, 2]]
    assert found.columns == [0, 1, 2, 3]


def test_press_passes_over_a_column_that_fits_one_row():
    x, y = table(7, t=4)
    x[:, 0], y[0] = np.arange(40) == 0, 100
    found = best_subsets(Problem.of(x, y), ["press", "bic"])
    assert 0 in found["bic"].columns
    assert tuple(found["press"].columns) == next(iter(all_values("press", x, y)))
    forced = best_subsets(Problem.of(x, y, keep=np.arange(4) == 0), ["press"])["press"]
    assert (forced.ranking, codes(forced)) == ([], ["undefined"])


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("forced", [0, 1, 3])
@pytest.mark.parametrize(("n", "p"), [(3, 3), (4, 3), (5, 3), (3, 40), (6, 40), (9, 8)])
def test_every_criterion_answers_or_says_why_not_on_a_few_rows(n, p, forced, intercept):
    problem = Problem.of(*table(8, n, p), keep=np.arange(p) < forced)
    for found in best_subsets(problem, fit_intercept=intercept).values():
        assert bool(found.ranking) != ("undefined" in codes(found))
        assert all(np.isfinite(each.value) and len(each.columns) + intercept < n for each in found.ranking)
        assert all(each.columns[:forced] == list(range(forced)) for each in found.ranking)


def test_units_from_tiny_to_huge():
    x, y = table(9)
    plain, scaled = (best_subsets(Problem.of(each, y)) for each in (x, x * np.logspace(-150, 150, 7)))
    for name in CRITERIA:
        assert scaled[name].columns == plain[name].columns
        assert scaled[name].ranking[0].value == pytest.approx(plain[name].ranking[0].value)


def exact_fit(products, columns):
    """RSS, the coefficients and the diagonal of (XᵀX)⁻¹ in rational arithmetic. Column 0 is the constant."""
    matrix = products[np.ix_(*[[0, *columns, -1]] * 2)]
    for j in range(len(matrix) - 1):
        pivot, row, column = matrix[j, j], matrix[j].copy(), matrix[:, j].copy()
        matrix = matrix - np.outer(column, row) / pivot
        matrix[j], matrix[:, j], matrix[j, j] = row / pivot, -column / pivot, 1 / pivot
    return matrix[-1, -1], matrix[1:-1, -1], matrix.diagonal()[1:-1]


def test_a_polynomial_whose_gram_matrix_is_singular_in_double_precision():
    rng = np.random.default_rng(0)
    u = rng.integers(400, 520, 40)
    x = np.column_stack([u**power for power in range(1, 6)]).astype(float)
    x = np.column_stack([x, (u - 460.0) ** 6 / 4 + x[:, 4] * 32, rng.integers(9, size=40) + u])
    y = np.round(1000 * np.sin(u / 15) + 30 * rng.normal(size=40))
    assert np.linalg.cond((x - x.mean(axis=0)) / x.std(axis=0)) > 5e6
    whole = np.vectorize(Fraction)(np.column_stack([np.ones(40), x, y]))
    subsets = [subset for size in range(1, 8) for subset in combinations(range(7), size)]
    products = whole.T @ whole
    fits = {subset: exact_fit(products, np.add(subset, 1)) for subset in subsets}
    full_rss, full_coef, full_variances = fits[tuple(range(7))]
    variance, expected = full_rss / 32, {"cp": {}, "delta": {}}
    for subset, (rss, coef, variances) in fits.items():
        spread = variance * sum(full_variances[list(subset)] - variances)
        shift = sum((coef - full_coef[list(subset)]) ** 2)
        expected["delta"][subset] = float(spread - shift**2 / (shift + 5 * spread)) if spread else 0.0
        expected["cp"][subset] = float(rss / variance - 40 + 2 * (len(subset) + 1))
    for name, found in best_subsets(Problem.of(x, y), expected, standardize=False).items():
        best = sorted(expected[name].values(), reverse=name == "delta")[:5]
        assert [each.value for each in found.ranking] == pytest.approx(best, rel=1e-5)
