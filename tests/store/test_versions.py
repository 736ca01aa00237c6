import hashlib
import json
import shutil
from itertools import pairwise

import pytest

from rankdex.core.errors import InputError
from rankdex.store import history, upkeep, versions
from rankdex.store.files import remove
from rankdex.store.workspace import Workspace


@pytest.fixture
def workspace(tmp_path):
    place = Workspace(tmp_path / "work")
    place.lock().close()
    return place


def store(workspace, content, name="t"):
    table = workspace.root.parent / "t.csv"
    table.write_bytes(content)
    history.begin(workspace, name)
    stored = versions.keep_version(workspace, table)
    history.note_version(workspace, name, stored, table.name)
    return stored.name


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
    copy = versions._copy_and_hash

    def copy_after_a_write(source, target):
        source.write_bytes(b"a,b\n1,30\n")
        return copy(source, target)

    monkeypatch.setattr(versions, "_copy_and_hash", copy_after_a_write)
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
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 99}))
    with pytest.raises(InputError, match="newer rankdex"):
        history.entries(Workspace(workspace.root), "t")


def test_a_new_workspace_does_not_take_over_the_users_cache(tmp_path):
    (tmp_path / "data/cache").mkdir(parents=True)
    (tmp_path / "data/cache/mine.txt").touch()
    with pytest.raises(InputError, match="did not make"):
        Workspace(tmp_path).lock()


@pytest.mark.parametrize("counted", [True, False], ids=["counted", "from before counts"])
@pytest.mark.parametrize("lost", ["t/000001.json", "t/000002.json", "t/000003.json", "t", "."])
def test_a_lost_part_of_the_history_is_found(workspace, lost, counted):
    for number in range(3):
        store(workspace, b"%d" % number)
    if not counted:
        shutil.rmtree(workspace.root / history.LATEST)
    assert not list(upkeep.find_damage(workspace))
    remove(workspace.root / history.HISTORY / lost)
    assert "missing" in next(upkeep.find_damage(workspace))


def test_a_lost_entry_stays_missed_after_later_ones(workspace):
    store(workspace, b"1")
    history.entry_file(workspace, "t", 1).unlink()
    store(workspace, b"2")
    assert ["000001.json is missing" in line for line in upkeep.find_damage(workspace)] == [True]


def test_a_damaged_entry_leaves_the_others_in_reach(workspace, capsys):
    _, second = store(workspace, b"1"), store(workspace, b"2")
    flip(history.entry_file(workspace, "t", 1), 40)
    assert history.resolve_version(workspace, "t", second[:6]) == second
    assert "000001.json is damaged" in capsys.readouterr().err


def test_a_folder_of_parquet_files_is_one_version(workspace, tmp_path):
    table = tmp_path / "sales"
    for name in ("year=1/part.parquet", "year=2/part.parquet", "_SUCCESS", ".part.crc"):
        (table / name).parent.mkdir(parents=True, exist_ok=True)
        (table / name).write_bytes(b"PAR1" + name.encode())
    stored = versions.keep_version(workspace, table)
    assert stored.name == versions.identify(table) and versions.is_intact(stored)
    versions.check_out(workspace, stored.name, tmp_path / "again")
    assert (tmp_path / "again/year=2/part.parquet").read_bytes() == b"PAR1year=2/part.parquet"

    (table / "year=2").rename(table / "year=3")
    assert versions.identify(table) != stored.name
    flip(stored / "year=1/part.parquet", 6)
    assert not versions.is_intact(stored)
    assert versions.is_intact(versions.keep_version(workspace, tmp_path / "again"))
    (table / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match=r"notes\.txt is not one"):
        versions.check_table(table)
