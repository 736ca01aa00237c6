import io
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rankdex.core.errors import InputError
from rankdex.tables.diff import describe, diff_tables
from rankdex.tables.frames import from_frame


def diff(old, new, id_column=None):
    return json.loads(json.dumps(diff_tables(from_frame(old), from_frame(new), id_column), allow_nan=False))


def counts(difference):
    return [difference["rows"][what] for what in ("added", "removed", "changed")]


def test_another_format_and_order_is_the_same_table(frame, read):
    book = io.BytesIO()
    frame.iloc[::-1, ::-1].to_excel(book, index=False)
    difference = diff_tables(read(frame.to_csv(index=False, sep=";", decimal=",")), read(book.getvalue()))
    assert describe(difference) == ["The two files hold the same table."]


def test_columns_added_removed_and_retyped(frame):
    old = frame.assign(size=[1.5, 2.0] * 30)
    difference = diff(old, old.drop(columns="c").assign(d=1, size=["1.50", "big"] * 30))
    assert difference["columns"] == {
        "added": ["d"],
        "removed": ["c"],
        "retyped": {"size": {"from": "number", "to": "text"}},
    }
    assert difference["rows"]["changed_by_column"] == {"size": 30}


@pytest.mark.parametrize("id_column", [None, "Make"])
def test_rows_added_removed_and_changed(id_column, cars):
    new = cars.drop(index=[3, 50])
    new.loc[10, "Price"] = 1.5
    new.loc[20, ["Price", "Type", "Luggage.room"]] = [2.5, "Van", np.nan]
    difference = diff(cars.drop(index=92), new.sample(frac=1, random_state=0), id_column)
    assert counts(difference) == [1, 2, 2]
    assert difference["rows"]["changed_by_column"] == {"Price": 2, "Type": 1, "Luggage.room": 1}
    assert difference["rows"]["first_removed"] == (["Audi 100", "Lincoln Continental"] if id_column else [4, 51])
    assert "'Price': '40.1' -> '1.5'" in "\n".join(describe(difference))


def test_another_unit_or_a_limit_is_a_change(read):
    text = "id,cost\na,$5\nb,$7\nc,$8\n"
    euros = diff_tables(read(text), read(text.replace("$", "€")))
    assert describe(euros) == ["Column 'cost' was retyped from number in $ to number in €."]
    limit = diff_tables(read(text), read(text.replace("$5", "<$5")))
    assert limit["rows"]["first_changes"] == [{"row": 1, "column": "cost", "from": "5", "to": "<5"}]


def test_repeated_rows_are_counted(frame):
    assert counts(diff(frame, pd.concat([frame, frame.head(2), frame.head(1)]))) == [3, 0, 0]


@given(seed=st.integers(0, 10_000), width=st.sampled_from([6, 40, 150]))
def test_changes_are_found_in_shuffled_rows(seed, width):
    rng = np.random.default_rng(seed)
    old = pd.DataFrame(rng.standard_normal((50, width))).add_prefix("v")
    new = pd.concat([old.iloc[4:], pd.DataFrame(rng.standard_normal((3, width)), columns=old.columns)])
    rescaled = rng.choice(old.columns, 2, replace=False).tolist()
    new[rescaled] *= 2
    difference = diff(old, new.iloc[rng.permutation(len(new))])
    assert counts(difference) == [3, 4, 46]
    assert difference["rows"]["changed_by_column"] == dict.fromkeys(rescaled, 46)


def test_tables_with_nothing_in_common(frame):
    assert counts(diff(frame, frame.add_prefix("new "))) == [60, 60, 0]


@pytest.mark.parametrize(("name", "message"), [("colour", "repeats 'red'"), ("gappy", "gaps"), ("color", "'colour'")])
def test_an_id_must_identify(name, message, frame):
    frame["gappy"] = [np.nan, *range(59)]
    with pytest.raises(InputError, match=message):
        diff(frame, frame, name)
