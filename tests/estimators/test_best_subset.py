import numpy as np
import pandas as pd
import pytest

from rankdex import BestSubset
from rankdex.core.errors import InputError
from tests.subsets.definitions import all_values, table


def test_it_is_least_squares_on_the_best_subset():
    x, y = table(0)
    model = BestSubset("delta", top=3, fit_intercept=False, standardize=False).fit(x, y)
    expected = list(all_values("delta", x, y, intercept=False, standardize=False).items())[:3]
    assert [(each.columns, pytest.approx(each.value)) for each in model.ranking_] == expected
    assert (model.criterion_, model.intercept_, model.exact_) == (model.ranking_[0].value, 0, True)
    assert np.flatnonzero(model.coef_).tolist() == np.flatnonzero(model.support_).tolist() == list(expected[0][0])
    assert model.predict(x) == pytest.approx(x[:, model.support_] @ np.linalg.lstsq(x[:, model.support_], y)[0])


def test_a_text_column_is_chosen_whole_whatever_its_levels_are_called():
    x, y = table(1, n=60, t=3, active=0)
    frame = pd.DataFrame(x, columns=["a", "b", "c"]).assign(kind=np.tile(["p", "q", "r"], 20))
    y += 3 * (frame.kind == "q").to_numpy()
    assert BestSubset(keep="b").fit(frame, y).ranking_[0][::2] == ((1, 3, 4), ("b", "kind"))
    renamed = frame.assign(kind=frame.kind.map({"p": "z", "q": "y", "r": "x"}))
    first, second = (BestSubset("delta").fit(each, y) for each in (frame, renamed))
    assert first.selected_ == second.selected_
    assert first.predict(frame) == pytest.approx(second.predict(renamed))


def test_choosing_nothing_predicts_the_mean():
    x, y = table(2, n=500, t=3, active=0)
    model = BestSubset().fit(x, y)
    assert model.selected_ == []
    assert model.predict(x[:2]) == pytest.approx([y.mean()] * 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"criterion": "BIC"}, "Did you mean 'bic'"),
        ({"top": 0}, "top must be"),
        ({"threads": 0}, "threads must be"),
        ({"max_candidates": 2.5}, "max_candidates must be"),
        ({"keep": range(7)}, "Force fewer columns"),
    ],
)
def test_bad_settings_name_their_cause(options, message):
    with pytest.raises(InputError, match=message):
        BestSubset(**options).fit(*table(3, n=8))


def test_a_fit_whose_columns_are_dependent_names_them():
    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.normal(size=(50, 4)), columns=["x1", "x2", "x3", "x4"]).eval("x5 = x1 + x2")
    y = x.x1 - x.x3 + rng.normal(size=50)
    assert any(
        "exact linear relation" in note and "x1, x2 and x5" in note for note in BestSubset("rss").fit(x, y).notes_
    )
    assert not any("They are" in note for note in BestSubset("bic").fit(x, y).notes_)
