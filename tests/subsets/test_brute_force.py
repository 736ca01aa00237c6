import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rankdex.core.problem import Problem
from rankdex.core.subsets import delta, press
from rankdex.core.subsets.criteria import CRITERIA
from rankdex.core.subsets.select import best_subsets
from tests.subsets.definitions import all_values, table


def assert_matches(name, x, y, groups=None, keep=(), intercept=True, standardize=True, top=5):
    labels = np.arange(x.shape[1]) if groups is None else groups
    problem = Problem.of(x, y, labels, np.isin(labels, keep))
    found = best_subsets(problem, [name], top, intercept, standardize)[name]
    expected = list(all_values(name, x, y, labels, keep, intercept, standardize).items())[:top]
    assert found.exact
    assert [tuple(subset.groups) for subset in found.ranking] == [subset for subset, _ in expected]
    assert [subset.value for subset in found.ranking] == pytest.approx([value for _, value in expected], rel=1e-7)
    fit = np.linalg.lstsq(np.column_stack([x[:, found.columns], np.full(len(y), float(intercept))]), y)[0]
    assert [*found.coef, found.intercept] == pytest.approx(fit, rel=1e-7, abs=1e-9)


@pytest.mark.parametrize("name", CRITERIA)
def test_twelve_columns(name):
    assert_matches(name, *table(1, n=30, t=12))


@given(
    seed=st.integers(0, 10**6),
    widths=st.lists(st.sampled_from([1, 1, 1, 2, 4]), min_size=2, max_size=6),
    spare_rows=st.sampled_from([2, 3, 10, 100]),
    rho=st.sampled_from([0.0, 0.7, 0.99]),
    forced=st.integers(0, 2),
    intercept=st.booleans(),
    standardize=st.booleans(),
)
def test_groups_forced_columns_and_intercepts(seed, widths, spare_rows, rho, forced, intercept, standardize):
    groups = np.random.default_rng(seed).permutation(np.repeat(np.arange(len(widths)), widths))
    x, y = table(seed, n=len(groups) + spare_rows + 1, t=len(groups), rho=rho, active=seed % 3)
    for name in CRITERIA:
        assert_matches(name, x, y, groups, tuple(range(forced)), intercept, standardize)


@pytest.mark.parametrize("widths", [[1] * 10, [1, 3, 1, 2, 2, 1, 4, 1, 1]])
@pytest.mark.parametrize("active", [0, 3, 9])
def test_the_best_of_every_size(widths, active):
    groups = np.repeat(np.arange(len(widths)), widths)
    x, y = table(active, t=len(groups), active=active)
    expected = {}
    for subset in all_values("rss", x, y, groups):
        expected.setdefault(np.isin(groups, subset).sum(), []).append(list(subset))
    found = best_subsets(Problem.of(x, y, groups), ["rss"], top=3)["rss"].by_size
    assert {size: [each.groups for each in found[size]] for size in found} == {k: v[:3] for k, v in expected.items()}


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("keep", [(), (1,)])
def test_the_delta_tree_with_wide_candidates_in_its_tail(monkeypatch, keep, standardize):
    monkeypatch.setattr(delta, "LANE_BITS", 2)
    monkeypatch.setattr(delta, "TAIL_CANDIDATES", 5)
    groups = np.repeat(np.arange(9), [1, 3, 2, 2, 3, 1, 4, 2, 2])
    assert_matches("delta", *table(3, n=60, t=len(groups)), groups, keep, standardize=standardize, top=10)


@pytest.mark.parametrize("seed", range(12))
def test_delta_keeps_every_column_when_every_drop_does_harm(monkeypatch, seed):
    monkeypatch.setattr(delta, "LANE_BITS", 1)
    found = best_subsets(Problem.of(*table(seed, t=9, active=9, noise=1e-4)), ["delta"], top=1)["delta"]
    assert (found.columns, found.ranking[0].value) == (list(range(9)), 0)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("seed", range(4))
def test_press_by_its_lower_bound_with_skewed_columns_and_uneven_noise(monkeypatch, seed, intercept):
    monkeypatch.setattr(press, "TALL", 0)
    x, y = table(seed, n=[25, 300][seed % 2], t=9)
    x[:, ::3] = np.exp(x[:, ::3] / 2)
    y += np.random.default_rng(seed).standard_t(3, len(y)) * x[:, 1] / 3
    assert_matches("press", x, y, np.array([0, 1, 2, 3, 3, 4, 5, 6, 7]), (1,) * (seed > 1), intercept)


def test_press_is_the_error_of_refits_without_each_row():
    x, y = table(5, n=15, t=4)
    best = best_subsets(Problem.of(x, y), ["press"])["press"].ranking[0]
    design = np.column_stack([np.ones(15), x[:, best.columns]])
    errors = [y[i] - design[i] @ np.linalg.lstsq(np.delete(design, i, 0), np.delete(y, i))[0] for i in range(15)]
    assert best.value == pytest.approx(np.sum(np.square(errors)))


@pytest.mark.parametrize("noise", [1e-3, 0.3, 3.0])
@pytest.mark.parametrize("rho", [0.0, 0.3, 0.8])
@pytest.mark.parametrize("seed", range(3))
def test_the_bound_on_delta_prunes_none_of_the_best(monkeypatch, seed, rho, noise):
    """With few lanes, it prunes as it does in a large search."""
    monkeypatch.setattr(delta, "LANE_BITS", 0)
    monkeypatch.setattr(delta, "TAIL_CANDIDATES", 7)
    assert_matches("delta", *table(seed, n=200, t=10, rho=rho, noise=noise), top=1 + seed)
