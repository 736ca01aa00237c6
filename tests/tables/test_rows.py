"""Which lines of a file are observations."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rankdex.core.errors import InputError
from rankdex.tables.read import read_table
from rankdex.tables.reading import delimited
from rankdex.tables.reading import rows as spooling

REGIONS = ["East", "North", "South", "West"]


def sales(seed=0, columns=3, whole=False):
    rng = np.random.default_rng(seed)
    values = rng.integers(10, 99, (40, columns)) if whole else rng.normal(np.arange(columns) * 9, 5, (40, columns))
    return pd.DataFrame(values.round(2), index=pd.Index(np.repeat(REGIONS, 10), name="region")).add_prefix("x")


def row(label, values):
    return ",".join([label, *(f"{value:.10g}" for value in np.round(values, 2))])


def lines_of(frame):
    return frame.to_csv().splitlines()


def with_subtotals(frame, above=False):
    groups = [(lines_of(part)[1:], [row(f"{name} Σ", part.sum())]) for name, part in frame.groupby("region")]
    return [line for group in groups for part in group[:: -1 if above else 1] for line in part]


BODIES = {
    "total last": lambda f, body: [*body, row("Yhteensä", f.sum())],
    "total first": lambda f, body: [row("All", f.sum()), *body],
    "total above a footnote": lambda f, body: [*body, row("Total", f.sum()), "Source: our books" + "," * f.shape[1]],
    "total above the mean": lambda f, body: [*body, row("Total", f.sum()), row("Average", f.mean())],
    "mean alone": lambda f, body: [*body, row("", f.mean())],
    "statistics": lambda f, body: [*body, *(row(s, f.agg(s)) for s in ("min", "max", "mean", "median", "std"))],
    "rounded total": lambda f, body: [*body, row("Summa", [float(f"{total:.3g}") for total in f.sum()])],
    "total of one column": lambda f, body: [*body, row("Razem" + "," * (f.shape[1] - 1), f.sum().tail(1))],
    "a sum beside means": lambda f, body: [*body, row("Overall", [f.x0.sum(), *f.mean()[1:]])],
    "whole average": lambda f, body: [*body, row("Average", f.mean().round())],
    "shares under the total": lambda f, body: [*body, row("Σ", f.sum()), row("%", 100 * f.sum() / f.sum().sum())],
    "description": lambda f, body: [*body, *(row(name, values) for name, values in f.describe().iterrows())],
    "subtotals at the end": lambda f, body: [*body, *(row(f"{k} Σ", p.sum()) for k, p in f.groupby("region"))],
    "means of groups": lambda f, body: [
        line for name, part in f.groupby("region") for line in (*lines_of(part)[1:], row(f"Ø {name}", part.mean()))
    ],
    "scales": lambda f, body: ["" + ",(1000 t)" * f.shape[1], *body],
    "years": lambda f, body: ["" + ",2023" * f.shape[1], *body],
    "numbered questions": lambda f, body: [",".join(f"{j + 1}. How many?" for j in range(f.shape[1] + 1)), *body],
    "column numbers after a letter": lambda f, body: [",".join(["A", *map(str, range(1, f.shape[1] + 1))]), *body],
    "subtotals": lambda f, body: with_subtotals(f),
    "subtotals and total": lambda f, body: [*with_subtotals(f), row("Total", f.sum())],
    "subtotals above": lambda f, body: [row("Total", f.sum()), *with_subtotals(f, above=True)],
    "repeated names": lambda f, body: [*body[:20], lines_of(f)[0], *body[20:]],
    "Qualtrics": lambda f, body: [
        ",".join(["Where?", *["How much did you sell in 2024?"] * f.shape[1]]),
        ",".join(f'"{{""ImportId"":""QID{j}""}}"' for j in range(f.shape[1] + 1)),
        *body,
    ],
    "SurveyMonkey": lambda f, body: ["Response,Open-Ended Response" + "," * (f.shape[1] - 1), *body],
    "column numbers": lambda f, body: [",".join(str(j + 1) for j in range(f.shape[1] + 1)), *body],
    "bracketed column numbers": lambda f, body: [",".join(f"({j + 1})" for j in range(f.shape[1] + 1)), *body],
    "counts": lambda f, body: [row("No. Obs", f.count()), *body],
}


@pytest.mark.parametrize("shape", [{}, {"whole": True}, {"columns": 2, "seed": 1}, {"columns": 15, "seed": 2}])
@pytest.mark.parametrize("kind", BODIES)
def test_rows_that_are_no_observations_are_skipped_and_named(kind, shape, read, cells):
    frame = sales(**shape)
    header, *body = lines_of(frame)
    lines = [header, *BODIES[kind](frame, body)]
    table = read("\n".join(lines))
    assert cells(table) == cells(read("\n".join([header, *body])))
    assert [lines[line - 1] for line in table.lines] == body
    assert "skipped" in " ".join(table.notes).lower()


def test_a_statistics_offices_header(read):
    about = ["Unit,Number,Percent", "Collection Month,1,1", "Series Start,Jan-2001,Jan-2001", "No. Obs,30,30"]
    data = [f"{2001 + i}-01-01,{i * i + 7},{i % 7 + 0.5}" for i in range(30)]
    table = read("\n".join([",Jobs,Rate", *about, *data]))
    assert (list(table.columns), table.lines.tolist()) == (["(unnamed)", "Jobs", "Rate"], list(range(6, 36)))


def test_a_second_header_over_words(read):
    table = read("ill,smokes\nAre you ill?,Do you smoke?\n" + "yes,no\nno,no\nno,yes\n" * 5)
    assert table.columns["ill"].levels == ("no", "yes")


def test_subtotals_that_cannot_be_placed_stop_the_reading(read):
    frame = sales().sample(frac=1, random_state=0)
    lines = [*lines_of(frame), *(row(name, sums) for name, sums in frame.groupby("region").sum().iterrows())]
    text = "\n".join([*lines, row("Total", frame.sum())])
    with pytest.raises(InputError, match=r"line 46 .* read\.skip"):
        read(text)
    assert (read(text, skip=(42, 43, 44, 45)).rows, read(text, totals="keep").rows) == (40, 45)


@given(seed=st.integers(0, 10_000), rows=st.sampled_from([8, 30, 300]), columns=st.integers(1, 6))
def test_chance_makes_no_totals(seed, rows, columns, read_text):
    rng = np.random.default_rng(seed)
    kinds = [rng.poisson(2, (rows, columns)), rng.normal(size=(rows, columns)).round(1)]
    kinds += [(rng.lognormal(3, 2, (rows, 1)) * rng.uniform(1, 1.1, (rows, columns))).round()]
    assert read_text(pd.DataFrame(kinds[seed % 3]).add_prefix("x").to_csv(index=False)).rows == rows


def test_a_large_portion_is_no_total(read):
    portions = [row(f"{pieces} pieces", pieces * np.array([44.31, 2.77, 83.19])) for pieces in (4, 6, 10, 20, 40)]
    lines = lines_of(sales())
    assert read("\n".join([*lines[:20], *portions, *lines[20:]])).rows == 45


def test_a_firm_may_be_called_total(read):
    lines = lines_of(sales().set_axis([f"firm {i}" for i in range(40)]))
    assert read("\n".join([*lines, "Total,4.5,2.5,13.5"])).rows == 41
    assert read("\n".join([*lines, "Total,450,2500,13500"])).rows == 40  # of more firms than are shown


@pytest.mark.parametrize("label", ["", "Yhteensä"])
def test_a_total_of_small_counts(label, read):
    frame = sales(whole=True, columns=4) % 2
    assert read("\n".join([*lines_of(frame), row(label, frame.sum())])).rows == 40


def test_subtotals_among_names_that_never_repeat(read):
    lines = [f"shop {i}," + line.partition(",")[2] for i, line in enumerate(with_subtotals(sales()))]
    assert read("\n".join(["shop,a,b,c", *lines])).rows == 40


def test_a_total_of_late_columns_only(read):
    frame = sales(columns=20)
    assert read("\n".join([*lines_of(frame), row("Σ" + "," * 18, frame.sum().tail(2))])).rows == 40


def test_the_centre_point_of_an_experiment_is_no_mean(read):
    corners = [f"{a},{b},{c},{a * b + c}" for a in (150, 200) for b in (10, 60) for c in (300, 700)]
    assert read("\n".join(["heat,time,speed,yield", *corners * 2, "175,35,500,5120"])).rows == 17


def test_a_row_of_words_that_observations_hold_too_is_kept(read):
    assert read("a,b\n" + "1,2\n2,unsure\nunsure,1\n2,1\n1,1\nunsure,unsure\n2,2\n" * 5).rows == 35


@pytest.mark.parametrize("separator", [",", "\t"])
@pytest.mark.parametrize(("second", "closing"), [(42, '"ok'), (42, '12"'), (13, '"ok')])
def test_stray_quotes_swallow_no_rows(separator, second, closing, read):
    notes = {12: '"fine', second: closing}
    text = "\n".join(["y,note,x", *(f"{i * i},{notes.get(i, 'a')},{i % 7}" for i in range(2, 62))])
    with pytest.raises(InputError, match=rf"line 12 closes on line {second}.*read\.quotes=keep"):
        read(text.replace(",", separator))
    assert read(text.replace(",", separator), quotes="keep").rows == 60


def test_a_stray_quote_among_the_names(read):
    with pytest.raises(InputError, match="line 1 closes on line 12"):
        read('y,"note\n' + "1,a\n" * 10 + '2,"b\n' + "3,c\n" * 10)


def test_a_comment_of_two_lines_is_one_cell(read):
    assert read("y,note\n" + "".join(f'{i * i},"good\nbut slow, sadly"\n' for i in range(20))).rows == 20


def test_a_large_file_waits_on_disk(cars_path, cells, tmp_path, monkeypatch):
    in_memory = cells(read_table(cars_path))
    monkeypatch.setattr(spooling, "_BYTES_IN_MEMORY", 0)
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 3000)
    assert cells(read_table(cars_path, scratch=tmp_path)) == in_memory
    with pytest.raises(FileNotFoundError, match="absent"):
        read_table(cars_path, scratch=tmp_path / "absent")


@pytest.mark.parametrize("size", [1, 7, 40, 1000])
def test_blocks_of_any_size_give_one_table(size, read, cells, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", size)
    table = read('Title\n\na,b,c\n1,x,2.5\n\n2,"two\nlines",3\n,,\n3,"say ""y""",1\n4, "p, q"\n5,z,"1,200"\nThe end\n')
    assert cells(table) == {
        "a": ["1", "2", "3", "4", "5"],
        "b": ["x", "two lines", 'say "y"', "p, q", "z"],
        "c": ["2.5", "3", "1", "", "1200"],
    }
    assert table.lines.tolist() == [4, 6, 9, 10, 11]
    assert {"Skipped lines 5 and 8: blank.", "Skipped line 12: a remark, with no values."} < set(table.notes)
