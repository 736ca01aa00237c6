"""The workflow as a Snakemake user meets it."""

import os
import re
import shlex
import shutil
import sys

import pytest

from rankdex.pipeline.stages import STAGES as ENDINGS
from tests.pipeline.harness import ROOT, RUN, STAGES, Watch, call, published, rankdex, snakemake, summary

ANALYSIS = "{table: ../t.csv, response: y, validation: {resamples: 0}}"


def test_each_stage_has_a_rule_that_names_its_script_and_its_output():
    text = "".join(file.read_text() for file in ROOT.glob("workflow/rules/*.smk"))
    rules = dict(re.findall(r"^rule (\w+):(.*?)(?=^rule |\Z)", text, re.MULTILINE | re.DOTALL))
    assert {script.stem for script in ROOT.glob("scripts/*.py")} == {*ENDINGS, "publish"}
    for stage, ending in ENDINGS.items():
        assert f'"data/cache/{stage}/{{key}}{ending}"' in rules[stage]
        assert f'"scripts/{stage}.py"' in rules[stage]


def test_in_a_copied_workspace_snakemake_sees_the_whole_chain_and_nothing_to_do(workspace):
    edges = snakemake(workspace, "--rulegraph").stdout
    assert all(f'"{stage}"' in edges for stage in STAGES)
    assert not re.search(r"^(local)?rule (?!all|publish)", snakemake(workspace, "--dry-run").stdout, re.MULTILINE)


@pytest.mark.parametrize(("options", "skipped"), [(["--forceall"], 0), (["-R", "standardise"], 1)])
def test_forcing_in_a_copied_workspace_runs_all_that_was_asked_for(folder, workspace, options, skipped):
    watch, before = Watch(workspace), published(workspace)
    rankdex(folder, *RUN, "--", *options)
    assert (watch.ran(), published(workspace)) == (set(STAGES[skipped:]), before)


def test_a_report_as_the_target_follows_the_config_and_keeps_an_edited_file(workspace):
    report, before = workspace / "reports/t/report.html", published(workspace)
    (workspace / "config.yaml").write_text(f"analyses: {{t: {ANALYSIS[:-1]}, l1: {{c: 1.3}}}}}}")
    report.write_text("my edit")
    printed = snakemake(workspace, "reports/t/report.html", "--printshellcmds").stderr
    assert not os.path.exists(os.path.dirname(re.search(r"fork_client\.py (\S+)", printed)[1]))  # forked, and tidied
    assert summary(workspace)["run"]["settings"]["l1"]["c"] == 1.3
    assert report.with_stem("report.edited-1").read_text() == "my edit"
    report.with_stem("report.edited-1").unlink()

    (workspace / "config.yaml").write_text(f"analyses: {{t: {ANALYSIS}}}")
    snakemake(workspace, "reports/t/summary.json")
    assert published(workspace) == before
    assert "Nothing to be done" in snakemake(workspace, "reports/t/report.html").stderr


def test_a_cached_file_as_the_target(workspace):
    (cached,) = workspace.glob("data/cache/rank_l1/*.json")
    content, watch = cached.read_bytes(), Watch(workspace)
    cached.unlink()
    snakemake(workspace, cached.relative_to(workspace))
    assert (watch.ran(), cached.read_bytes()) == ({"rank_l1"}, content)
    message = snakemake(workspace, f"data/cache/rank_l1/{'0' * 24}.json", status=2).stderr
    assert "No analysis or study" in message and "Traceback" not in message


def test_as_a_module_it_publishes_for_the_users_own_rule(workspace):
    shutil.rmtree(workspace / "reports")
    (workspace / "mine.yaml").write_text(f"samples: [a]\nanalyses: {{u: {ANALYSIS}}}")
    (workspace / "Snakefile").write_text(
        f"""configfile: "mine.yaml"
module rankdex:
    snakefile: "{ROOT / "Snakefile"}"
    config: config
use rule * from rankdex as rankdex_*
rule mine:
    input: "reports/u/summary.json"
    output: "copy.json"
    shell: "cp {{input:q}} {{output}}"
"""
    )
    call([sys.executable, "-m", "snakemake", "copy.json", "--cores", "2"], workspace)
    assert (workspace / "copy.json").read_bytes() == published(workspace, "u")["summary.json"].replace(
        b'resamples=0"', b'resamples=0 --workspace ."'
    )
    assert "selected" in rankdex(workspace, "log", "u", "--workspace", ".").stdout


def test_several_config_files_are_laid_over_each_other(workspace):
    (workspace / "a.yaml").write_text(f"analyses: {{t: {ANALYSIS}}}")
    (workspace / "b.yaml").write_text("analyses: {t: {l1: {c: 1.3}}}")
    told = snakemake(workspace, "--dry-run", "--configfile", "a.yaml", "b.yaml").stderr
    assert "will run rank_l1: settings changed (c)" in told


@pytest.mark.parametrize(
    "arguments",
    [
        ["study", "subsets", "--", "--config", "replications=2"],
        [*RUN, "--", "--configfile", "rankdex-work/config.yaml"],
    ],
)
def test_snakemakes_config_options_are_not_ignored(folder, arguments):
    assert "Use --set" in rankdex(folder, *arguments, status=2).stderr


def test_a_profile_in_the_environment_sends_nothing_to_a_cluster(folder, workspace):
    (folder / "profile").mkdir()
    (folder / "profile/config.yaml").write_text("executor: no-such-cluster\n")
    shutil.rmtree(workspace / "data/cache/report")
    assert "ran report" in rankdex(folder, *RUN, env=os.environ | {"SNAKEMAKE_PROFILE": f"{folder}/profile"}).stdout


def test_the_reports_command_runs_as_printed_wherever_the_workspace_is(folder, workspace):
    moved = workspace.rename(folder / "it's <here>")
    watch = Watch(moved)
    rankdex(folder, *RUN, "--workspace", moved.name)
    command = summary(moved)["run"]["command"]
    assert "s &lt;here&gt;" in (moved / "reports/t/report.html").read_text()
    shutil.rmtree(moved / "reports")
    rankdex(folder, *shlex.split(command)[1:])
    assert (watch.ran(), summary(moved)["run"]["command"]) == (set(), command)


def test_a_name_with_braces_is_published(workspace):
    (workspace / "config.yaml").write_text(f"analyses: {{'a {{b}} $c': {ANALYSIS}}}")
    snakemake(workspace)
    assert sorted(summary(workspace, "a {b} $c")["selected"]) == ["a", "b"]
