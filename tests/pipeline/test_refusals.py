import json
import shlex

import pytest

from rankdex.cli.main import main
from rankdex.config import Options
from rankdex.config_file import load_config
from rankdex.settings import assign, split_assignments, validate
from tests.pipeline.harness import RUN, frame, snakemake


@pytest.fixture
def refusal(capsys, folder, monkeypatch):
    monkeypatch.chdir(folder)

    def message(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(list(arguments))
        lines = capsys.readouterr().err.splitlines()
        assert (stop.value.code, len(lines)) == (2, 1), lines
        return lines[0]

    return message


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["run", "tt.csv", "--response", "y"], "no file tt.csv. Did you mean 't.csv'?"),
        (["run", ".", "--response", "y"], "not a regular file"),
        (["run", "t.csv"], "--response"),
        ([*RUN, "--set", "l1.cc=2"], "Did you mean 'l1.c'?"),
        ([*RUN, "--set", "resamples=2"], "Did you mean 'validation.resamples'?"),
        ([*RUN, "--set", "read.decimals=,"], "Did you mean 'read.decimal'?"),
        ([*RUN, "--set", "l1.c=0.5"], "at least 1"),
        ([*RUN, "--set", "l1.c=nan"], "at least 1"),
        ([*RUN, "--set", "model.max_columns=0"], "at least 1"),
        ([*RUN, "--set", "effects.horizon=soon"], "or a date"),
        ([*RUN, "--set", "seed"], "KEY=VALUE"),
        ([*RUN, "--name", "../up"], "cannot be called"),
        ([*RUN, "--name", "study-paper"], "belongs to a study"),
        ([*RUN, "--drop", "knid"], "Did you mean 'kind'?"),
        ([*RUN, "--", "--no-such-option"], "--no-such-option"),
        (["run", "t@ffffffff", "--response", "y"], "no version"),
        (["study", "papers"], "paper"),
        (["study", "paper", "--set", "replicates=3"], "Did you mean 'replications'?"),
        (["log", "tt"], "Did you mean 't'?"),
        (["verify", "--workspace", "nowhere"], "not a rankdex workspace"),
        (["predict", "t.csv", "t.csv", "--output", "o.csv"], "not a rankdex model"),
        (["predict", "rankdex-work/reports/t/summary.json", "t.csv", "--output", "o.csv"], "not a rankdex model"),
        (["predict", "rankdex-work/reports/t/model.json", "t.csv", "--output", "t.csv"], "exists"),
    ],
)
def test_a_mistake_gets_one_message(refusal, arguments, expected):
    assert expected in refusal(*arguments)


@pytest.mark.parametrize(
    ("table", "expected"), [(frame().assign(y=0.1), "constant"), (frame(rows=2), "rows")], ids=["constant", "short"]
)
def test_a_table_that_cannot_be_analysed_gets_one_message(refusal, folder, table, expected):
    table.to_csv(folder / "t.csv", index=False)
    assert expected in refusal(*RUN)


def test_predict_names_a_missing_column_and_refuses_a_newer_model(refusal, folder, workspace):
    frame().drop(columns="b").to_csv(folder / "new.csv", index=False)
    model = workspace / "reports/t/model.json"
    assert "lack 'b'" in refusal("predict", str(model), "new.csv", "--output", "o.csv")
    model.write_text(json.dumps(json.loads(model.read_text()) | {"format": 99}))
    assert "newer rankdex" in refusal("predict", str(model), "t.csv", "--output", "o.csv")
    assert not (folder / "o.csv").exists()


def test_plain_snakemake_refuses_an_unknown_key_without_a_traceback(tmp_path):
    (tmp_path / "config.yaml").write_text("analyses:\n  t: {table: t.csv, response: y, l1: {cc: 2}}\n")
    message = snakemake(tmp_path, status=2).stderr
    assert "Did you mean 'l1.c'?" in message
    assert "Traceback" not in message


def test_names_that_look_like_numbers_stay_as_typed(tmp_path):
    (tmp_path / "config.yaml").write_text("analyses:\n  2024: {table: t.csv, response: 001, drop: [no, 1.50]}\n")
    analysis = load_config(tmp_path / "config.yaml").analyses["2024"]
    assert (analysis.response, analysis.drop) == ("001", ("1.50", "no"))


def test_the_recorded_command_restates_every_setting():
    given = [
        "l1.c=1.25",
        "columns.order=[\"a,b\", '[c']",
        "columns.weights=[w]",
        "subsets.standardize=no",
        "read.header=0",
        "effects.compare.MPG.city=20,30",
        "subsets.max_candidates.bic=70",
    ]
    options = validate(Options, assign(Options, {"response": "it's"}, given))
    words = shlex.split(options.command("t", "0" * 64))
    again = [value for flag, value in zip(words[3::2], words[4::2], strict=True) if flag == "--set"]
    assert validate(Options, assign(Options, {"response": words[4]}, again)) == options
    assert options.columns.order == ("a,b", "[c")


@pytest.mark.parametrize("column", ["MPG.city", "a=b", " padded"])
def test_keywords_and_typed_values_give_the_options_of_their_command(column):
    settings = {f"effects.compare.{column}": (20, 30), "model": {"max_columns": 5}}
    options = Options.of("y", settings, drop="note", order=[3, 1], counts="n")
    assert (options.effects.compare, options.drop, options.model.max_columns) == ({column: "20,30"}, ("note",), 5)
    words = shlex.split(options.command("t", "0" * 64))
    again = [value for flag, value in zip(words[3::2], words[4::2], strict=True) if flag == "--set"]
    assert Options.of("y", split_assignments(again), drop=["note"]) == options
