from pathlib import Path

import pytest

from rankdex.cli.answer import describe_change
from rankdex.report.changes import Change, effect_moves
from rankdex.report.stored import read_summary
from tests.report import harness
from tests.report.harness import analyse, typed

FORMAT_1 = sorted((Path(__file__).parent.parent / "fixtures/format-1").rglob("summary.json"))


def told(old, new):
    change = Change(entered=[], left=[], effects=effect_moves(old, new), weights={}, other_changes={})
    return "\n".join(describe_change(change, [old, new]))


def test_only_an_effect_that_really_moved_exceeds_its_interval(analysis):
    table, _ = harness.linear()
    table = table.assign(y=table.y + 2 * table.b).drop(table.index[table.shop == "north"][:130])  # a new reference
    old, new = typed(analysis("linear")), typed(analyse(table, {}))
    moves = effect_moves(old, new)
    assert new.driver("shop").effects[0].start != old.driver("shop").effects[0].start
    assert [move.effect.column for move in moves].count("shop") == 2
    assert [(move.effect.column, round(move.old), round(move.new)) for move in moves if move.exceeds] == [("b", -4, -2)]
    assert "beyond their 95% intervals (*): b." in told(old, new)
    assert "No effect moved." in told(old, old)


def test_curves_are_compared_over_the_same_stretches(analysis):
    table, _ = harness.curved()
    new = analyse(table.assign(y=table.y + table.a / 10).query("a > 2"), harness.UNCHECKED)
    moves = [move for move in effect_moves(typed(analysis("curved")), typed(new)) if move.effect.column == "a"]
    rises = [(move.effect.end - move.effect.start) / 10 for move in moves]
    assert len(moves) > 1
    assert [move.new - move.old for move in moves] == pytest.approx(rises, abs=0.7)


def test_effects_on_different_things_are_not_compared(analysis):
    assert "cannot be compared" in told(typed(analysis("linear")), typed(analysis("binary")))


def test_runs_of_format_1_are_compared_without_intervals():
    old, new = map(read_summary, FORMAT_1)
    (move,) = (each for each in effect_moves(old, new) if each.effect.column == "a")
    assert (move.old, move.new) == tuple(each.driver("a").terms[0].effect.change for each in (old, new))
    assert "Neither run has intervals" in told(old, new)
