from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy.signal import lfilter

from rankdex.core.dependence.columns import Column
from rankdex.core.dependence.record import Structure
from rankdex.core.dependence.structure import find_structure
from rankdex.core.problem import Problem

seeds, quick = st.integers(0, 10_000), settings(max_examples=15, deadline=None, derandomize=True)


def search(y, numbers, *others, aside=(), rows=slice(None)):
    columns = [*(Column(f"x{number}", values) for number, values in enumerate(numbers)), *others]
    columns, aside = ([replace(each, values=1.0 * each.values[rows]) for each in some] for some in (columns, aside))
    problem = Problem.of(np.column_stack([column.values for column in columns]), y[rows])
    return find_structure(
        replace(problem, levels=np.array([len(each.labels or ()) for each in columns])), columns, aside
    )


def found(*arguments, **options):
    return search(*arguments, **options)[0]


def words(count):
    return [chr(97 + number % 26) + chr(97 + number // 26) for number in range(count)]


def grouped(labels, size=15, balanced=True):
    rng = np.random.default_rng(0)
    codes = rng.permutation(np.arange(labels * size) % labels) if balanced else rng.integers(0, labels, labels * size)
    return codes, rng.normal(size=labels)[codes] + rng.normal(size=len(codes)), rng.normal(size=(3, len(codes))), rng


@quick
@given(seeds, st.sampled_from(["y", "x", "rounded x", "factor", "factor, y", "factor, x", "two factors", "near y"]))
def test_a_sorted_table_has_no_order(seed, key):
    rng = np.random.default_rng(seed)
    x, first, second = rng.normal(size=(4, 400)), rng.integers(0, 8, 400), rng.integers(0, 5, 400)
    x[2] = x[0] ** 2
    y = np.sin(5 * x[0]) + 2 * x[1] + rng.normal(size=(8, 5))[first, second] + 0.1 * rng.normal(size=400)
    keys = {"y": -y, "x": x[0], "rounded x": x[3].round(), "factor": rng.permutation(8)[first]}
    keys |= {"factor, y": 100 * first + y, "factor, x": 100 * first + x[0], "two factors": 5 * first + second}
    keys["near y"] = y + 0.5 * rng.normal(size=400)
    factors = Column("a", first, words(8)), Column("b", second, words(5))
    serial = Column("row", np.argsort(order := np.argsort(keys[key], kind="stable")))
    assert found(y, [*x, x[3].round()], *factors, aside=[serial], rows=order) == Structure()


def test_independent_rows_are_seldom_suspected():
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(100):
        x = rng.normal(size=(4, 100))
        others = Column("id", np.arange(100) // 5, identifier=True), Column("when", rng.random(100), date=True)
        alarms += found(x[0] + rng.normal(size=100), x, *others) != Structure()
    assert alarms <= 3


@pytest.mark.parametrize(
    ("labels", "balanced", "described", "unit", "set_aside"),
    [
        ([f"P{number}" for number in range(40)], True, False, "g", True),
        ([f"P{number}" for number in range(40)], False, True, "g", True),
        ([f"level {number}" for number in range(40)], False, False, None, False),
        (words(40), True, False, None, False),
        (words(40), False, True, None, False),
        (None, True, False, "g", True),
        (None, False, False, None, False),
    ],
)
def test_labels_that_name_things_are_the_unit_and_others_stay_predictors(labels, balanced, described, unit, set_aside):
    codes, y, x, rng = grouped(40, balanced=balanced)
    structure = found(y, [*x, *[rng.normal(size=40)[codes]] * described], Column("g", codes, labels))
    assert (structure.unit, structure.unit_set_aside) == (unit, set_aside)


def test_the_unit_may_be_a_named_or_a_dropped_column():
    codes, y, x, _ = grouped(40, balanced=False)
    structure, units, times = search(y, x, Column("id", codes**2, identifier=True))
    assert_array_equal(units, codes)
    assert times is None
    within = np.var(y - (np.bincount(codes, y) / np.bincount(codes))[codes], ddof=40)
    assert structure.unit_correlation == pytest.approx(1 - within / y.var(), abs=0.06)
    assert "'id'" in structure.sentences()[0]
    assert found(y, x, aside=[Column("town", codes, words(40))]).unit == "town"


def test_quantities_codes_and_bands_of_the_response_are_no_unit():
    codes, y, x, rng = grouped(40)
    assert found(y, x, Column("zip", rng.integers(10_000, 99_999, 40)[codes])).unit is None
    assert found(np.abs(codes % 13 - 6) + x[0], x, Column("dose", codes)).unit is None
    assert found(y, x, aside=[Column("band", np.argsort(np.argsort(y)) // 30, words(20))]).unit is None


@pytest.mark.parametrize("rows", [60, 300, 30_000])
def test_random_walks_are_found_in_the_files_order_or_by_their_date(rows):
    rng = np.random.default_rng(rows)
    y, *x = rng.normal(size=(8, rows)).cumsum(axis=1)
    assert found(y, x).file_order
    assert found(y, [*x, np.linspace(0, 1, rows)]).file_order
    assert found(y, x, rows=rng.permutation(rows)) == Structure()
    order = np.argsort(y)
    structure, _, times = search(y, x, Column("when", np.arange(rows), date=True), rows=order)
    assert structure.order == "when"
    assert_array_equal(times, order)


def test_mild_dependence_in_the_files_order_counts_only_beside_a_drifting_column():
    rng = np.random.default_rng(0)
    y, x = lfilter([1], [1, -0.35], rng.normal(size=1000)), rng.normal(size=(3, 1000))
    assert not found(y, x.cumsum(axis=1).repeat(20, axis=1)[:, :1000]).file_order  # batches of equal rows
    assert found(y, x.cumsum(axis=1)).file_order


@pytest.mark.parametrize("dated", [True, False])
def test_each_city_is_a_series_and_stays_a_predictor(dated):
    rng = np.random.default_rng(0)
    y, *x = rng.normal(size=(3, 8, 60)).cumsum(axis=2).reshape(3, -1)
    city, month = np.divmod(np.arange(480), 60)
    structure, units, times = search(y, x, Column("city", city, words(8)), *[Column("month", month)] * dated)
    assert (structure.unit, structure.unit_set_aside, structure.file_order) == ("city", False, not dated)
    assert_array_equal(units, city)
    assert_array_equal(times, month)


def test_rows_that_share_a_date_are_counted_by_it():
    days, y, x, rng = grouped(60, balanced=False)
    structure = found(y, [*x, *rng.normal(size=(2, 60))[:, days]], Column("when", days, date=True))
    assert (structure.unit, structure.order) == (None, "when")


def test_a_day_of_the_month_is_no_order():
    rng = np.random.default_rng(0)
    day = rng.integers(1, 32, 2000)
    y = rng.normal(size=32).cumsum()[day] + 0.2 * rng.normal(size=2000)
    assert found(y, rng.normal(size=(2, 2000)), Column("day", day)) == Structure()


@settings(max_examples=100, deadline=None, derandomize=True)
@given(seeds, st.integers(20, 80), st.booleans())
def test_any_small_table_with_gaps_and_ties_gets_an_answer(seed, rows, in_order):
    rng = np.random.default_rng(seed)

    def cells():
        values = rng.integers(0, rng.choice([2, 5, 12, 1000]), rows) * 1.0
        values[2:][rng.random(rows - 2) < rng.choice([0, 0.04, 0.6])] = np.nan
        return np.sort(values) if in_order and rng.random() < 0.5 else values

    others = Column("a", cells(), words(1000)), Column("id", cells(), identifier=True), Column("year", 1990 + cells())
    y = np.append(rng.integers(0, rng.choice([2, 100]), rows - 1), -1).cumsum() % 50.0
    structure, units, times = search(y, [cells()], *others, aside=[Column("when", cells(), date=True)])
    assert (units is None) == (structure.unit is None)
    assert times is None or np.isfinite(times).all()
