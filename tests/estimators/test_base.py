import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from rankdex import RankL1
from rankdex.core.errors import InputError


@pytest.fixture
def cars():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(120, 3)), columns=["power", "width", "idle"])
    frame["kind"] = rng.choice(["van", "small", "large"], 120, p=[0.2, 0.5, 0.3])
    return frame, 2 * frame["power"] + 3 * (frame["kind"] == "large") + 0.1 * rng.normal(size=120)


def test_text_columns_become_named_indicators(cars):
    frame, y = cars
    fit = RankL1().fit(frame, y)
    assert fit.selected_ == ["power", "kind"]
    weights = dict(zip(fit.column_names_, fit.coef_, strict=True))
    assert weights["kind[large]"] / weights["power"] == pytest.approx(1.5, rel=0.15)


@pytest.mark.parametrize("left_out", [[], ["kind"]])
def test_new_rows_are_matched_by_name(cars, left_out):
    frame, y = cars[0].drop(columns=left_out), cars[1]
    fit = RankL1().fit(frame, y)
    shuffled = frame.drop(columns="idle").assign(note="new").iloc[:, ::-1]
    assert_allclose(fit.transform(shuffled), fit.transform(frame))
    with pytest.raises(InputError, match="'power'"):
        fit.transform(frame.drop(columns="power"))


@pytest.mark.parametrize("keep", ["idle", ["idle"], 2, [-2], np.array([False, False, True, False])])
def test_keep_takes_names_positions_or_a_mask(cars, keep):
    assert RankL1(keep=keep).fit(*cars).selected_ == ["power", "idle", "kind"]


def test_a_gap_in_a_frame_is_its_columns_median(cars):
    frame, y = cars[0].drop(columns="kind"), cars[1]
    frame.loc[3, "power"] = np.nan
    assert_allclose(RankL1().fit(frame, y).coef_, RankL1().fit(frame.fillna(frame.median()), y).coef_)


def test_an_ordered_response_may_be_words(cars):
    frame, y = cars
    words = pd.qcut(y, 3, labels=["low", "middle", "high"])
    assert_allclose(RankL1().fit(frame, words).coef_, RankL1().fit(frame, words.cat.codes).coef_)
    with pytest.raises(InputError, match="words have no order"):
        RankL1().fit(frame, words.astype(str))


@pytest.mark.parametrize(
    ("keep", "arguments", "message"),
    [
        ("powr", {}, "Did you mean 'power'"),
        (4, {}, "positions from 0 to 3"),
        (None, {"y": np.ones(120)}, "constant"),
        (None, {"sample_weight": np.full(120, 1 / 120)}, "add up to only 1 rows"),
        (None, {"sample_weight": -np.ones(120)}, "negative"),
        (None, {"censored": np.ones(120)}, "censored in every row"),
        (None, {"censored": np.ones(7)}, "each of the 120 rows"),
    ],
)
def test_bad_input_names_its_cause(cars, keep, arguments, message):
    with pytest.raises(InputError, match=message):
        RankL1(keep=keep).fit(cars[0], **{"y": cars[1], **arguments})
