import numpy as np
import pytest
from sklearn.linear_model import lars_path

from rankdex.core.errors import InputError
from rankdex.core.problem import Problem
from rankdex.core.subsets import select
from rankdex.core.subsets.criteria import CRITERIA, delta_jobs
from rankdex.core.subsets.select import best_subsets
from tests.subsets.definitions import all_values, codes, table


def first_to_enter(x, y, count):
    in_use = lars_path((x - x.mean(axis=0)) / x.std(axis=0), y - y.mean(), method="lasso")[2] != 0
    entry = np.where(in_use.any(axis=1), in_use.argmax(axis=1), np.inf)
    return sorted(np.argsort(entry)[:count].tolist())


def rss(x, y):
    return np.linalg.lstsq(np.column_stack([np.ones(len(y)), x]), y)[1][0]


def test_past_the_limit_the_first_to_enter_are_searched_with_the_variance_of_all():
    x, y = table(0, n=60, t=30)
    found = best_subsets(Problem.of(x, y), max_candidates=6)
    first = first_to_enter(x, y, 6)
    for each in found.values():
        assert (each.exact, each.candidates, codes(each)) == (False, first, ["screened"])
        assert "6 of 30" in each.notes[0].message
    assert found["bic"].columns == [first[j] for j in next(iter(all_values("bic", x[:, first], y)))]
    cp = found["cp"]
    assert cp.ranking[0].value == pytest.approx(rss(x[:, cp.columns], y) / rss(x, y) * 29 - 58 + 2 * len(cp.columns))


@pytest.mark.parametrize("p", [29, 30, 500])
def test_with_too_few_rows_the_variance_comes_from_the_screened_columns(p):
    x, y = table(1, n=30, t=p, noise=0.2)
    found = best_subsets(Problem.of(x, y))
    first = first_to_enter(x, y, 8)
    for name, each in found.items():
        subset, value = next(iter(all_values(name, x[:, first], y).items()))
        assert (each.exact, each.candidates, each.columns) == (False, first, [first[j] for j in subset])
        assert each.ranking[0].value == pytest.approx(value)
        assert "too few rows" in each.notes[0].message


def test_forced_columns_do_not_count_against_the_limit():
    found = best_subsets(Problem.of(*table(2, t=9), keep=np.arange(9) < 3), max_candidates=6)
    assert all(each.exact and each.columns[:3] == [0, 1, 2] for each in found.values())


def test_a_default_search_that_would_take_long_takes_fewer_unless_the_user_insists(monkeypatch):
    monkeypatch.setattr(select, "BUDGET", 1e4)
    x, y = table(3, n=30, t=20, active=0)
    for name, each in best_subsets(Problem.of(x, y)).items():
        assert not each.exact
        assert "would take long" in each.notes[0].message
        assert each.ranking == best_subsets(Problem.of(x, y), [name], max_candidates=len(each.candidates))[name].ranking
    assert all(each.exact for each in best_subsets(Problem.of(x, y), max_candidates=20).values())


def test_the_default_limits_are_searched_in_full():
    assert CRITERIA["delta"].max_candidates >= 24
    assert all(each.exact for each in best_subsets(Problem.of(*table(4, n=200, t=24, active=0))).values())
    assert best_subsets(Problem.of(*table(4, n=1000, t=60, active=0)), ["cp"])["cp"].exact


def test_a_delta_search_that_would_never_end_is_refused():
    problem = Problem.of(*table(5, n=200, t=70))
    with pytest.raises(InputError, match="at most 48"):
        best_subsets(problem, ["delta"], max_candidates=70)
    assert best_subsets(problem, ["bic"], max_candidates={"bic": 70})["bic"].exact
    assert [delta_jobs(limit, 36) for limit in (None, 33, 35, 70, {"bic": 70})] == [1, 1, 4, 8, 1]
