from itertools import count

import pytest

from rankdex.core.errors import InputError
from rankdex.store import reports
from rankdex.store.files import visible_files


@pytest.fixture
def run(tmp_path):
    def make(text, names=("report.html", "summary.json")):
        folder = tmp_path / text
        folder.mkdir(exist_ok=True)
        for name in names:
            (folder / name).write_text(text)
        return folder

    return make


def contents(folder):
    return {file.name: file.read_text() for file in visible_files(folder)}


def test_publishing_replaces_the_last_run_and_keeps_the_users_files(tmp_path, run):
    shown = tmp_path / "shown"
    reports.publish(run("first", ["report.html", "old.csv"]), shown)
    (shown / "notes.txt").write_text("mine")
    reports.publish(run("second"), shown)
    assert contents(shown) == {"report.html": "second", "summary.json": "second", "notes.txt": "mine"}


def test_an_edited_file_is_set_aside(tmp_path, run):
    shown = tmp_path / "shown"
    for edit in ("one", "two"):
        reports.publish(run("first", ["report.html"]), shown)
        (shown / "report.html").write_text(edit)
    reports.publish(run("first", ["report.html"]), shown)
    assert contents(shown) == {"report.html": "first", "report.edited-1.html": "one", "report.edited-2.html": "two"}


def test_a_file_that_rankdex_did_not_make_is_not_overwritten(run):
    mine = run("mine", ["report.html"])
    with pytest.raises(InputError, match="not made by rankdex"):
        reports.publish(run("first"), mine)
    assert contents(mine) == {"report.html": "mine"}


@pytest.mark.parametrize("moment", [0, 1])
def test_an_interrupted_publication_never_mixes_runs_and_is_finished_later(tmp_path, run, monkeypatch, moment):
    shown, calls, commit = tmp_path / "shown", count(), reports.commit
    reports.publish(run("first"), shown)

    def interrupted(*paths):
        if next(calls) == moment:
            raise KeyboardInterrupt
        commit(*paths)

    monkeypatch.setattr(reports, "commit", interrupted)
    with pytest.raises(KeyboardInterrupt):
        reports.publish(run("second"), shown)
    assert "first" not in contents(shown).values()
    assert reports.publish(run("third"), shown) == []
    assert contents(shown) == {"report.html": "third", "summary.json": "third"}
