import json
import shlex
import shutil

import pandas as pd
import pytest

from tests.pipeline.harness import RUN, STAGES, Watch, frame, published, rankdex, summary


def log(folder):
    return json.loads(rankdex(folder, "log", "t", "--json").stdout)


def test_a_record_matches_its_summary_and_gives_the_report_again_after_gc(folder, workspace):
    (record,), before, watch = log(folder), published(workspace), Watch(workspace)
    for key in ("version", "settings", "seed", "software", "command"):
        assert record[key] == summary(workspace)["run"][key]
    stored = sorted(workspace.glob("data/store/**/*"))
    rankdex(folder, "gc")
    assert sorted(workspace.glob("data/store/**/*")) == stored
    assert (workspace / record["report"] / "report.html").read_bytes() == before["report.html"]

    (folder / "t.csv").unlink()
    shutil.rmtree(workspace / "reports")
    rankdex(folder, *shlex.split(record["command"])[1:])
    assert (watch.ran(), published(workspace)) == (set(STAGES), before)
    assert [entry["number"] for entry in log(folder)] == [3, 2]


def test_diff_and_checkout_of_two_versions(folder, original):
    table = frame()
    table.assign(e=table.b, b=frame(seed=5).b).drop(columns="d").to_csv(folder / "t.csv", index=False)
    rankdex(folder, *RUN)
    new, old = (entry["version"][:10] for entry in log(folder))
    answer = json.loads(rankdex(folder, "diff", "t", old, new, "--json").stdout)["answer"]
    assert (answer["entered"], answer["left"], answer["other_changes"]) == (["e"], ["b"], {})
    assert answer["weights"]["e"]["new"] == pytest.approx(answer["weights"]["b"]["old"], abs=1e-3)
    assert "No longer selected: b" in rankdex(folder, "diff", "t", old, new).stdout

    assert "exists" in rankdex(folder, "checkout", "t", old, "--output", "t.csv", status=2).stderr
    rankdex(folder, "checkout", "t", old, "--output", "t.csv", "--force")
    assert (folder / "t.csv").read_bytes() == (original / "t.csv").read_bytes()


def test_no_run_uses_a_damaged_version(folder, workspace):
    (stored,) = workspace.glob("data/store/versions/*")
    stored.chmod(0o644)
    stored.write_bytes(stored.read_bytes().replace(b"1", b"0", 1))
    assert stored.name in rankdex(folder, "verify", status=2).stderr
    assert "damaged" in rankdex(folder, "run", f"t@{stored.name[:8]}", *RUN[2:], status=2).stderr
    rankdex(folder, *RUN)
    rankdex(folder, "verify")


def test_the_workspace_config_runs_again_and_is_left_alone_once_edited(folder, workspace):
    watch, config = Watch(workspace), workspace / "config.yaml"
    rankdex(folder, "run")
    assert watch.ran() == set()
    edited = config.read_text() + "# mine\n"
    config.write_text(edited)
    rankdex(folder, *RUN, "--name", "other")
    assert config.read_text() == edited
    assert watch.ran() == {"aggregate", "report"}


def test_a_private_table_leaves_no_readable_copy(tmp_path):
    frame().to_csv(tmp_path / "t.csv", index=False)
    (tmp_path / "t.csv").chmod(0o600)
    rankdex(tmp_path, *RUN)
    files = [path for path in (tmp_path / "rankdex-work").rglob("*") if path.is_file()]
    assert {path.name for path in files if path.stat().st_mode & 0o044} <= {".lock", "workspace.json"}
    assert len(files) > 20


def test_a_folder_of_parquet_files_is_analysed_and_given_back(tmp_path):
    frame().to_parquet(tmp_path / "t", partition_cols=["kind"])
    rankdex(tmp_path, "run", "t/", *RUN[2:])
    answer = summary(tmp_path / "rankdex-work")
    assert (sorted(answer["selected"]), answer["data"]["rows_used"]) == (["a", "b"], 120)
    rankdex(tmp_path, "checkout", "t", answer["data"]["version"], "--output", "again")
    assert pd.read_parquet(tmp_path / "again").equals(pd.read_parquet(tmp_path / "t"))
    rankdex(tmp_path, "verify")
