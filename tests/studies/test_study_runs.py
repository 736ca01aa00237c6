"""Tiny versions of the paper and stress studies, through the command line."""

import csv
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from rankdex import RankL1
from rankdex.simulate.designs import orthonormal
from rankdex.simulate.draw import draw, generator
from rankdex.simulate.paper import tobit
from tests.studies.phone import check_on_a_phone

OWN_METHOD = """
import numpy as np

def fit(problem, power):
    if problem.y[0] > 0:
        raise ValueError("<the first response is positive>")
    return np.linalg.lstsq(problem.x, problem.y**power)[0]
"""


def study(name, workspace, *settings):
    """The metrics by (model, p, method, metric), the page and what the command printed."""
    command = [Path(sys.executable).with_name("rankdex"), "study", name, "--workspace", workspace, "--cores", "2"]
    done = subprocess.run([*command, *(f"--set={each}" for each in settings)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    folder = workspace / "reports" / f"study-{name}"
    with open(folder / "metrics.csv", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert ",".join(rows[0]) == "design,model,p,method,metric,mean,sd,replications"
    means = {(row["model"], int(row["p"]), row["method"], row["metric"]): float(row["mean"]) for row in rows}
    return means, (folder / "report.html").read_text(encoding="utf-8"), done.stdout + done.stderr


def test_the_paper_study_gives_the_published_numbers(tmp_path):
    settings = ["replications=12", "claim_replications=3", "only=tobit,orthonormal"]
    means, page, _ = study("paper", tmp_path, *settings)
    # Tolerances are about four Monte Carlo errors.
    assert means["tobit", 20, "rank_ols", "corr"] == pytest.approx(0.9657, abs=0.013)
    assert means["tobit", 60, "rank_ols", "corr"] == pytest.approx(0.9045, abs=0.02)
    assert means["tobit", 60, "rank_l1", "corr"] == pytest.approx(0.9810, abs=0.016)
    assert means["tobit", 60, "rank_l1", "fpr_cutoff"] < 0.03 < means["tobit", 60, "rank_l1", "fpr"]
    for method, least in {"sir": 0.8034, "mave": 0.8413, "sparse_mave": 0.9764, "sparse_index": 0.99}.items():
        assert means["tobit", 60, method, "corr"] > least
    assert not any(mean for key, mean in means.items() if key[3] == "failed")
    for text in ("Table 2", "Figure 1", "paper .9657", "C matters a great deal", "smaller rate", "Theorem 3.1 holds"):
        assert text in page
    assert "variance, under symmetric noise" in page
    assert "has the least error" in page
    check_on_a_phone(tmp_path / "reports/study-paper/report.html")

    samples = [draw(orthonormal, tobit, 100, 40, generator(0, "orthonormal/tobit/100/40", i)) for i in range(12)]
    indexes = [RankL1(c=1.6, ties="max").fit(each.x, each.y).transform(each.x)[:, 0] for each in samples]
    by_hand = [np.corrcoef(each.x @ each.beta, index)[0, 1] for each, index in zip(samples, indexes, strict=True)]
    assert means["tobit", 40, "rank_l1", "corr"] == pytest.approx(np.mean(by_hand), abs=1e-12)


def test_a_researchers_model_and_method_join_by_a_config_line(tmp_path):
    (tmp_path / "own_method.py").write_text(OWN_METHOD)
    (tmp_path / "own_model.py").write_text("def plain(u, rng):\n    return u\n")
    (tmp_path / "config.yaml").write_text(
        "studies:\n  paper:\n    models: {plain: own_model.py:plain}\n"
        "    methods: {mine: {function: own_method.py:fit, options: {power: 1}}}\n"
    )
    settings = ["replications=8", "claim_replications=0", "only=plain,orthonormal,mine"]
    means, page, _ = study("paper", tmp_path, *settings)
    failed = means["plain", 60, "mine", "failed"]
    assert 0 < failed < 1 and means["plain", 60, "mine", "corr"] == pytest.approx(1 - failed)
    assert f"{round(8 * failed)} failed): &lt;the first response is positive&gt;" in page
    assert study("paper", tmp_path, *settings, "batch_size=5")[0] == means


def test_the_stress_study_stands_beside_its_targets(tmp_path):
    means, page, _ = study("stress", tmp_path, "replications=10", "only=cauchy,square,paired,null")
    assert means["cauchy", 100, "sparse_index", "error"] < 0.005 < means["cauchy", 100, "rank_l1", "error"]
    assert means["square", 50, "sparse_index", "error"] < 0.003 and means["square", 50, "rank_l1", "error"] > 0.8
    assert means["null", 100, "sparse_index", "empty"] >= 0.8
    assert ".0020" in page and "of 2 models" in page
    # x₁ carries half the variance of x₁ + x₂x₃, so no line can correlate with it by more than √½.
    assert means["paired", 30, "rank_l1", "corr"] == pytest.approx(0.5**0.5, abs=0.05)
    assert means["paired", 30, "sparse_index", "corr"] > 0.95 and means["paired", 30, "sparse_index", "exact"] >= 0.7
    assert means["paired", 30, "sparse_index", "nonlinear"] == 1 > means["cauchy", 100, "sparse_index", "nonlinear"]
    assert "u: x₁ + x₂x₃" in page and "Where lines are true" in page
