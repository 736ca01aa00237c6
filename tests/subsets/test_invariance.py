import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rankdex.core.problem import Problem
from rankdex.core.subsets import delta, press, space
from rankdex.core.subsets.select import best_subsets, search_delta_part
from tests.subsets.definitions import table

seeds = st.integers(0, 10**6)


def assert_same(first, second):
    for name in first:
        assert [each.groups for each in first[name].ranking] == [each.groups for each in second[name].ranking], name
        assert [each.value for each in first[name].ranking] == pytest.approx([e.value for e in second[name].ranking])
        assert (first[name].exact, first[name].candidates) == (second[name].exact, second[name].candidates)


@given(seeds, st.sampled_from([(40, 9, None), (40, 20, 6), (20, 50, None)]))
def test_units_and_order_change_nothing_with_or_without_screening(seed, shape):
    n, p, limit = shape
    rng, (x, y) = np.random.default_rng(seed), table(seed, n, p)
    rows, columns, groups = rng.permutation(n), rng.permutation(p), np.maximum(np.arange(p) - 2, 0)
    moved = x * rng.choice([-1, 1], p) * 10 ** rng.uniform(-2, 6, p) + rng.normal(size=p) * 100
    assert_same(
        best_subsets(Problem.of(x, y, groups), max_candidates=limit),
        best_subsets(Problem.of(moved[rows][:, columns], y[rows], groups[columns]), max_candidates=limit),
    )


@given(seeds)
def test_a_factors_reference_level_changes_nothing(seed):
    x, y = table(seed, t=4)
    levels = np.eye(4)[np.argsort(np.argsort(x[:, 0] + y)) // 12]
    first, second = (np.column_stack([x, np.delete(levels, reference, 1)]) for reference in (0, 1 + seed % 3))
    assert_same(*(best_subsets(Problem.of(each, y, [0, 1, 2, 3, 4, 4, 4])) for each in (first, second)))


@pytest.mark.parametrize("tall", [0, np.inf])
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize(("n", "p"), [(30, 8), (12, 20)])
def test_weights_are_repeated_rows(monkeypatch, n, p, intercept, tall):
    monkeypatch.setattr(press, "TALL", tall)
    x, y = table(n, n, p)
    weights = np.random.default_rng(0).integers(1, 5, n)
    repeated = Problem.of(x.repeat(weights, axis=0), y.repeat(weights))
    assert_same(
        *(best_subsets(each, fit_intercept=intercept) for each in (Problem.of(x, y, weights=weights), repeated))
    )


def test_threads_and_other_criteria_change_nothing():
    problem = Problem.of(*table(1, n=60, t=80))
    together = best_subsets(problem, threads=3)
    for name, found in together.items():
        assert best_subsets(problem, [name])[name].ranking == found.ranking


def test_pausing_the_trees_changes_nothing(monkeypatch):
    problem = Problem.of(*table(3, n=40, t=16), groups=np.arange(16) * 3 // 4)
    at_a_stretch = best_subsets(problem)
    monkeypatch.setattr(space, "INSTALMENT", 1.0)
    assert_same(best_subsets(problem), at_a_stretch)


@pytest.mark.parametrize("parts", [2, 3, 50])
def test_the_parts_of_a_delta_search_join_to_the_whole(monkeypatch, parts):
    monkeypatch.setattr(delta, "TAIL_CANDIDATES", 4)
    problem = Problem.of(*table(2, n=80, t=25), keep=np.arange(25) == 3)
    pieces = [search_delta_part(problem, (part, parts), max_candidates=15) for part in range(parts)]
    finalists = [subset for piece in pieces for subset in piece]
    assert len({tuple(subset) for subset in finalists}) == len(finalists) > len(pieces[0])
    joined = best_subsets(problem, ["delta"], max_candidates=15, delta_finalists=finalists)["delta"]
    assert joined.ranking == best_subsets(problem, ["delta"], max_candidates=15, threads=2)["delta"].ranking
