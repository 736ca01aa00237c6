"""What a release stored must open in every later one. Add a fixture for a new format; never change an old one."""

import hashlib
import json
import shlex
import shutil

import pandas as pd
import pytest

from rankdex.config_file import load_config
from rankdex.tables.column_options import ColumnOptions
from tests.pipeline.harness import ROOT, frame, rankdex, summary


@pytest.fixture(params=sorted((ROOT / "tests/fixtures").glob("format-*")), ids=lambda folder: folder.name)
def stored(request, tmp_path):
    folder = shutil.copytree(request.param, tmp_path / "stored")
    (folder / "workspace").rename(folder / "rankdex-work")
    return folder


def test_a_stored_workspace_opens_whole_and_goes_on(stored):
    rankdex(stored, "verify")
    new, old = json.loads(rankdex(stored, "log", "t", "--json").stdout)
    changes = json.loads(rankdex(stored, "diff", "t", old["version"], new["version"], "--json").stdout)
    assert changes["data"]["rows"]["removed"] == 5
    assert changes["answer"]["weights"]["a"] == {"old": old["direction"]["a"], "new": new["direction"]["a"]}
    rankdex(stored, "checkout", "t", old["version"], "--output", "old.csv")
    assert hashlib.sha256((stored / "old.csv").read_bytes()).hexdigest() == old["version"]
    rankdex(stored, *shlex.split(old["command"])[1:])
    assert summary(stored / "rankdex-work")["data"]["version"] == old["version"]


def test_a_saved_model_predicts_what_it_did(stored):
    rankdex(stored, "predict", "model.json", "new.csv", "--output", "now.csv")
    now, then = pd.read_csv(stored / "now.csv"), pd.read_csv(stored / "predicted.csv")
    pd.testing.assert_frame_equal(now.iloc[:, : then.shape[1]], then, rtol=1e-12)  # later columns may be added


def test_weights_that_format_1_stored_are_repeated_as_counts(tmp_path):
    folder = shutil.copytree(ROOT / "tests/fixtures/frequencies-1", tmp_path / "rankdex-work")
    assert load_config(folder / "config.yaml").analyses["t"].columns == ColumnOptions(counts="w")
    (record,) = json.loads(rankdex(tmp_path, "log", "t", "--json").stdout)
    assert "columns.counts=w" in shlex.split(record["command"])
    assert (record["settings"]["columns"]["weights"], record["settings"]["columns"]["counts"]) == (None, "w")

    frame().assign(w=2).to_csv(tmp_path / "u.csv", index=False)
    rankdex(tmp_path, "run", "u.csv", "--response", "y", "--weights", "w", "--set", "validation.resamples=0")
    analyses = load_config(folder / "config.yaml").analyses
    assert (analyses["t"].columns, analyses["u"].columns) == (ColumnOptions(counts="w"), ColumnOptions(weights="w"))
