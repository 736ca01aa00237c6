import shutil

import pytest

from rankdex.pipeline.garbage import collect_garbage
from rankdex.store.workspace import Workspace


def files(*folders):
    return {path for folder in folders for path in folder.rglob("*") if path.is_file()}


def test_gc_removes_all_that_rankdex_cached_and_nothing_of_the_users(workspace):
    (report,) = (path for path in workspace.glob("data/cache/report/*") if path.is_dir())
    names = ["cache/mine.json", "cache/own/a.csv", "cache/refine/notes.json", "cache/last-run/mine.json"]
    names += ["logs/field.log", "logs/ingest/mine.log"]
    mine = {report / "draft.html", *(workspace / "data" / name for name in names)}
    for path in mine:
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")
    assert collect_garbage(Workspace(workspace)) > 10_000
    assert files(workspace / "data/cache", workspace / "data/logs") == mine


@pytest.mark.parametrize("linked", ["data/cache", "data/cache/report", "data/logs"])
def test_gc_empties_a_linked_folder_and_keeps_the_link(workspace, tmp_path, linked):
    elsewhere = shutil.move(workspace / linked, tmp_path / "scratch")
    (workspace / linked).symlink_to(elsewhere)
    collect_garbage(Workspace(workspace))
    assert (workspace / linked).is_symlink()
    assert list(elsewhere.iterdir()) == []
