import json
import subprocess
import sys

import pandas as pd
import pytest

import rankdex
from rankdex.core.errors import InputError
from rankdex.pipeline.stages import REPORT_FILES
from rankdex.store.versions import identify
from tests.report import harness
from tests.report.harness import UNCHECKED, analyse


def test_the_numbers_and_the_answer_are_the_pipelines(tmp_path, monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    table, _ = harness.linear()
    table.assign(part=table.index % 60).to_csv(file := tmp_path / "t.csv", index=False)
    settings = {"validation.resamples": 10, "rivals": "sir", "effects.compare.a": "450,550", "seed": 3}
    flags = [
        "--response=y",
        "--drop=e",
        "--keep=c",
        "--fold-group=part",
        *(f"--set={k}={v}" for k, v in settings.items()),
    ]
    command = [sys.executable, "-m", "rankdex", "run", file, *flags, "--workspace", tmp_path / "w"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    done = rankdex.analyse(file, "y", drop=["e"], keep=["c"], fold_group="part", settings=settings)
    done.save(tmp_path / "saved")

    theirs = json.loads((tmp_path / "w/reports/t/summary.json").read_text())
    theirs["run"]["command"] = done.summary["run"]["command"]
    assert done.summary == theirs
    for name in ("effects.csv", "coefficients.csv"):
        assert (tmp_path / "saved" / name).read_bytes() == (tmp_path / "w/reports/t" / name).read_bytes()
    assert str(done) in printed
    assert len(printed.splitlines()) <= 40
    pd.testing.assert_frame_equal(done.predict(file), rankdex.load(tmp_path / "w/reports/t/model.json").predict(file))


def test_it_writes_nothing_and_draws_only_when_asked(tmp_path):
    script = (
        "import sys, numpy, pandas, rankdex\n"
        "table = pandas.DataFrame(numpy.random.default_rng(0).normal(size=(50, 3)), columns=list('aby'))\n"
        "print(rankdex.analyse(table.assign(y=table.a + table.y / 2), 'y', settings={'validation.resamples': 0}))\n"
        "assert not {'matplotlib', 'snakemake', 'jinja2'} & sys.modules.keys()"
    )
    printed = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "linked to 1 of the 2 columns examined: a." in printed.stdout
    assert not list(tmp_path.iterdir())


def test_the_call_in_the_report_gives_the_same_analysis():
    table, settings = harness.ordered()
    done = analyse(table, settings | {"keep": ["b"], "effects.compare.a": "0,2"} | UNCHECKED)
    assert eval(done.summary["run"]["command"], {"rankdex": rankdex, "table": table}).summary == done.summary


def test_effects_is_the_csv(analysis, saved):
    written = pd.read_csv(saved("curved") / "effects.csv")
    assert ",".join(written) == "column,start,end,estimate,lower,upper,ratio,ratio_lower,ratio_upper"
    pd.testing.assert_frame_equal(written, analysis("curved").effects)
    assert analysis("empty").effects.shape == (0, 9)


def test_a_plot_shows_the_effect_that_the_analysis_gives(analysis):
    (axes,) = analysis("curved").plot("a").axes
    x, y = axes.lines[0].get_data()
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("a", "y")
    assert y[-1] - y[0] == pytest.approx(analysis("curved").effect("a", x[0], x[-1]).estimate)
    assert len(analysis("seasonal").plot("when").axes) >= 3
    assert analysis("hostile").plot(harness.HOSTILE[2])._repr_png_().startswith(b"\x89PNG")
    with pytest.raises(InputError, match="not in the model"):
        analysis("linear").plot("e")


def test_saving_loses_none_of_the_users_files(analysis, tmp_path):
    analysis("exact").save(tmp_path)
    (tmp_path / "effects.csv").write_text("edited")
    analysis("empty").save(tmp_path)
    assert {path.name for path in tmp_path.glob("[!.]*")} == {*REPORT_FILES, "effects.edited-1.csv"}
    (tmp_path / "other").mkdir()
    (tmp_path / "other/summary.json").write_text("mine")
    with pytest.raises(InputError, match="not made by rankdex"):
        analysis("empty").save(tmp_path / "other")


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ([[1, 2]], {}, "DataFrame, or a file's path"),
        ("nowhere.csv", {}, "nowhere.csv"),
        (None, {"cores": 0}, "cores"),
        (None, {"settings": {"model.max_column": 1}}, "model.max_columns"),
    ],
)
def test_bad_input_is_named(table, options, message):
    with pytest.raises(InputError, match=message):
        rankdex.analyse(harness.exact()[0] if table is None else table, "y", **options)


def test_a_folders_version_is_the_one_that_a_workspace_gives_it(tmp_path):
    table, _ = harness.linear()
    table.assign(half=table.index % 2).to_parquet(tmp_path / "parts", partition_cols=["half"])
    done = rankdex.analyse(tmp_path / "parts", "y", settings=UNCHECKED)
    assert done.summary["run"]["version"] == identify(tmp_path / "parts")
