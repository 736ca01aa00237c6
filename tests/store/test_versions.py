import hashlib
import json
import shutil
from itertools import pairwise

import pytest

from rankdex.core.errors import InputError
from rankdex.store import history, upkeep, versions
from rankdex.store.workspace import Workspace


@pytest.fixture
def workspace(tmp_path):
    place = Workspace(tmp_path / "work")
    place.lock().close()
    return place


def store(workspace, content, name="t"):
    table = workspace.root.parent / "t.csv"
    table.write_bytes(content)
    version = versions.identify(table)
    versions.keep_version(workspace, table, version)
    history.note_version(workspace, name, version, table)
    return version


def flip(path, position=0):
    content = bytearray(path.read_bytes())
    content[position] ^= 1
    path.chmod(0o644)
    path.write_bytes(content)


def test_a_file_is_kept_once_and_read_only_under_its_hash(workspace):
    version = store(workspace, b"a,b\r\n1,2\r\n")
    store(workspace, b"a,b\r\n1,2\r\n")
    store(workspace, b"a,b\r\n1,2\r\n", name="other")
    (kept,) = (workspace.root / versions.VERSIONS).iterdir()
    assert kept.name == version == hashlib.sha256(b"a,b\r\n1,2\r\n").hexdigest()
    assert kept.stat().st_mode & 0o222 == 0
    assert len(history.entries(workspace, "t")) == 1


def test_a_file_that_changes_while_it_is_copied_is_not_stored(workspace, monkeypatch):
    copy = shutil.copyfile

    def copy_after_a_write(source, target):
        source.write_bytes(b"a,b\n1,3\n")
        copy(source, target)

    monkeypatch.setattr(shutil, "copyfile", copy_after_a_write)
    with pytest.raises(InputError, match="changed while it was being read"):
        store(workspace, b"a,b\n1,2\n")
    assert not list((workspace.root / versions.VERSIONS).iterdir())


def test_a_damaged_version_is_found_refused_and_mended(workspace):
    version = store(workspace, b"a,b\n1,2\n")
    flip(workspace.root / versions.VERSIONS / version)
    assert [version in line for line in upkeep.find_damage(workspace)] == [True]
    with pytest.raises(InputError, match="damaged"):
        versions.stored_file(workspace, version)
    store(workspace, b"a,b\n1,2\n")
    assert not list(upkeep.find_damage(workspace))


def test_a_missing_version_is_found(workspace):
    (workspace.root / versions.VERSIONS / store(workspace, b"a\n")).unlink()
    assert "missing" in next(upkeep.find_damage(workspace))


def test_any_flipped_byte_of_a_history_entry_is_found(workspace):
    store(workspace, b"a\n")
    (entry,) = (workspace.root / history.HISTORY / "t").iterdir()
    for position in range(entry.stat().st_size):
        flip(entry, position)
        assert list(upkeep.find_damage(workspace)), position
        flip(entry, position)


def test_a_prefix_must_name_one_version(workspace):
    stored = sorted(store(workspace, b"%d" % number) for number in range(17))
    shared = next(a[0] for a, b in pairwise(stored) if a[0] == b[0])
    assert history.resolve_version(workspace, "t", stored[3][:8].upper()) == stored[3]
    with pytest.raises(InputError, match="several"):
        history.resolve_version(workspace, "t", shared)
    with pytest.raises(InputError, match="no version"):
        history.resolve_version(workspace, "t", "")
    with pytest.raises(InputError, match="no analysis"):
        history.resolve_version(workspace, "../t", stored[0])


@pytest.mark.parametrize("file", ["workspace.json", "history/t/000001.json"])
def test_a_newer_format_is_refused(workspace, file):
    store(workspace, b"a\n")
    path = workspace.store / file
    path.chmod(0o644)
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 2}))
    with pytest.raises(InputError, match="newer rankdex"):
        history.entries(Workspace(workspace.root), "t")


def test_a_folder_that_gc_would_empty_must_not_be_the_users(tmp_path):
    (tmp_path / "data/cache").mkdir(parents=True)
    (tmp_path / "data/cache/mine.txt").touch()
    with pytest.raises(InputError, match="did not make"):
        Workspace(tmp_path).lock()
