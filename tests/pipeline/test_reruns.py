import ast
import os
import shutil

import pytest

from rankdex.pipeline import code
from rankdex.pipeline.code import code_of
from tests.pipeline.harness import ROOT, RUN, STAGES, Watch, published, rankdex, snakemake, summary

CONFIG = "analyses:\n  t:\n    table: ../t.csv\n    response: y\n    validation: {resamples: 0}\n"
REORDERED = (
    "# mine\nanalyses:\n  t:\n    validation:\n      resamples: 0  # few\n    response: y\n    table: ../t.csv\n"
)


@pytest.fixture(params=["rankdex", "snakemake"])
def analyse(request, folder, workspace):
    """Run the analysis through one interface, and give what it printed."""

    def run(c=None, dry=False, config=CONFIG, root=ROOT):
        flags, env = ["--dry-run"] * dry, os.environ | {"PYTHONPATH": str(root / "src")}
        if request.param == "rankdex":
            return rankdex(folder, *RUN, *flags, *["--set", f"l1.c={c}"] * bool(c), env=env).stdout
        (workspace / "config.yaml").write_text(config + f"    l1: {{c: {c}}}\n" * bool(c))
        return snakemake(workspace, *flags, root=root, env=env).stderr

    return run


def test_a_move_a_touch_and_a_reordered_config_recompute_nothing(analyse, folder, workspace):
    watch, before = Watch(workspace), published(workspace)
    (folder / "t.csv").touch()
    shutil.rmtree(workspace / "reports")
    shutil.rmtree(workspace / ".snakemake")
    assert "reused ingest" in analyse(config=REORDERED)
    assert watch.ran() == set()
    assert published(workspace) == before


def test_a_changed_c_reruns_only_what_follows_and_changing_back_reruns_nothing(analyse, workspace):
    watch, before = Watch(workspace), published(workspace)
    assert "will run rank_l1: settings changed (c)" in analyse(c=1.3, dry=True)
    assert (watch.ran(), published(workspace)) == (set(), before)
    assert "ran aggregate: settings changed" in analyse(c=1.3)
    assert watch.ran() == {"rank_l1", "aggregate", "report"}
    assert summary(workspace)["methods"]["rank_l1"]["c"] == 1.3
    analyse()
    assert (watch.ran(), published(workspace)) == (set(), before)


def test_new_content_with_the_same_size_and_time_reruns_everything(analyse, folder, workspace):
    table, watch = folder / "t.csv", Watch(workspace)
    status = table.stat()
    table.write_text(table.read_text().replace("a,b,c", "c,b,a", 1))
    os.utime(table, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert "ran ingest: data changed" in analyse()
    assert watch.ran() == set(STAGES)
    assert sorted(summary(workspace)["selected"]) == ["b", "c"]


def test_edited_code_reruns_what_uses_it(analyse, workspace, tmp_path):
    project, watch = tmp_path / "project", Watch(workspace)
    for part in ("src", "scripts", "workflow", "profiles"):
        shutil.copytree(ROOT / part, project / part)
    shutil.copy(ROOT / "Snakefile", project)
    for file, comment, expected in [
        ("src/rankdex/report/templates/report.html", "{# edit #}", {"report"}),
        ("scripts/rank_ols.py", "# edit", {"rank_ols", "aggregate", "report"}),
        ("src/rankdex/core/l1/reference.py", "# edit", {"rank_l1", "aggregate", "report"}),
    ]:
        with (project / file).open("a") as source:
            source.write(comment + "\n")
        assert f"code changed ({file.removeprefix('src/')})" in analyse(root=project)
        assert watch.ran() == expected


def test_a_damaged_cached_output_is_made_again(folder, workspace):
    watch, before = Watch(workspace), published(workspace)
    (cached,) = workspace.glob("data/cache/report/*/summary.json")
    cached.write_text(cached.read_text().replace('"b"', '"d"'))
    assert "ran report: its cached output is damaged" in rankdex(folder, *RUN).stdout
    assert (watch.ran(), published(workspace)) == ({"report"}, before)


def test_a_stage_depends_on_the_libraries_that_it_reaches_and_no_others():
    assert {"numba", "cvxpy", "numpy"} <= set(code_of(ROOT / "scripts/rank_l1.py").libraries)
    assert not {"matplotlib", "jinja2", "sklearn"} & set(code_of(ROOT / "scripts/refine.py").libraries)


def test_a_forced_stage_takes_what_follows_it_along(folder, workspace):
    watch, before = Watch(workspace), published(workspace)
    shutil.rmtree(workspace / "data/cache/report")
    shutil.rmtree(workspace / "reports")
    for order, stage in enumerate(STAGES):
        for path in (workspace / "data/cache" / stage).rglob("*"):
            os.utime(path, (order, order))
    assert "ran rank_ols, aggregate: Snakemake was told to" in rankdex(folder, *RUN, "--", "-R", "rank_ols").stdout
    assert (watch.ran(), published(workspace)) == ({"rank_ols", "aggregate", "report"}, before)


def test_file_times_in_the_wrong_order_recompute_nothing(folder, workspace):
    watch = Watch(workspace)
    for order, stage in enumerate(reversed(STAGES)):
        for path in (workspace / "data/cache" / stage).rglob("*"):
            os.utime(path, (order, order))
    rankdex(folder, *RUN, "--name", "other")
    assert watch.ran() == {"aggregate", "report"}


def test_code_that_is_edited_during_a_run_caches_nothing_under_the_old_key(tmp_path):
    method = "def fit(problem):\n    open('mine.py', 'a').write('# edit')\n    return problem.x.T @ problem.y\n"
    (tmp_path / "mine.py").write_text(method)
    settings = ["--set=replications=2", "--set=methods.mine=mine.py:fit", "--set=only=linear,mine"]
    assert "edited during the run" in rankdex(tmp_path, "study", "stress", *settings, "--workspace=.", status=2).stderr
    assert not list(tmp_path.glob("data/cache/method/*"))


def test_the_quick_scan_of_our_own_files_finds_every_import():
    for file in [*ROOT.glob("src/**/*.py"), *ROOT.glob("scripts/*.py")]:
        named = {name for node in ast.walk(ast.parse(file.read_bytes())) for name in code._imported(node)}
        assert set(filter(None, map(code.module_file, named))) <= set(code._scan(file)[1]), file
