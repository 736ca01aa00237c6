"""The parts of a study, without Snakemake."""

from pathlib import Path

import numpy as np
import pytest

from rankdex.core.errors import InputError
from rankdex.core.fits import Failure, Fit
from rankdex.core.problem import Problem
from rankdex.core.rank_ols import rank_ols
from rankdex.pipeline.step import in_order
from rankdex.settings import validate
from rankdex.simulate import paper
from rankdex.simulate.designs import autoregressive, gaussian, orthonormal
from rankdex.simulate.draw import draw, generator
from rankdex.studies.batches import replications
from rankdex.studies.catalog import plan_study
from rankdex.studies.claims.target import rank_slope
from rankdex.studies.page import Cell, TableBlock, write_page
from rankdex.studies.plan import batch_ranges
from rankdex.studies.settings import Paper
from rankdex.studies.tally import Failures, Tally
from rankdex.studies.winner import winner

TOBIT = ["tobit", "rankdex.simulate.paper:tobit"]
DESIGNS = [[name, f"rankdex.simulate.designs:{name}"] for name in ("orthonormal", "gaussian")]


def steps(workspace=Path(), **settings):
    return {step.key: step for step in in_order(plan_study("paper", validate(Paper, settings), workspace))}


def added(before, after):
    return [step for key, step in after.items() if key not in before and step.stage not in ("tally", "paper_report")]


def test_designs_have_their_stated_moments():
    beta, rng = np.array([1.0, 0, -1, 0]), generator(0, "moments", 0)
    x, u = orthonormal(30, beta, rng)
    np.testing.assert_allclose(np.cov(x.T) * 29, np.eye(4), atol=1e-12)
    np.testing.assert_allclose([x.sum(), u @ u], [0, 2], atol=1e-12)
    x, u = autoregressive(50_000, beta, rng)
    np.testing.assert_allclose(np.cov(x.T)[1], [0.5, 1, 0.5, 0.25], atol=0.02)
    assert u.std() == pytest.approx(1)


def test_the_theorems_target_is_the_limit_of_rank_ols():
    sample = draw(gaussian, paper.exp_inner, 200_000, 6, generator(0, "target", 0))
    slope = rank_ols(Problem.of(sample.x, sample.y)).standardized_coef
    np.testing.assert_allclose(slope, rank_slope(sample.beta, 1.0), atol=1e-3)


def test_a_replication_depends_only_on_its_setting_and_number():
    whole = list(replications(TOBIT, DESIGNS, 30, [6, 8], 5, 0, range(4)))
    (alone,) = replications(TOBIT, DESIGNS[1:], 30, [8], 5, 0, range(3, 4))
    (reseeded,) = replications(TOBIT, DESIGNS[1:], 30, [8], 5, 1, range(3, 4))
    np.testing.assert_array_equal(alone[0].x, whole[-1][0].x)
    assert alone[1].model_dump() == whole[-1][1].model_dump() and alone[1].setting.formula == "max(u + ε, 0)"
    assert len({problem.x[0, 0] for problem, _ in (*whole, reseeded)}) == 17


@pytest.mark.parametrize("wrong", [lambda u, rng: u[1:], lambda u, rng: u * np.nan])
def test_a_model_must_give_a_finite_response_for_each_row(wrong):
    with pytest.raises(InputError, match="20 finite responses"):
        draw(gaussian, wrong, 20, 6, generator(0, "wrong", 0))


def test_the_orthonormal_design_refuses_more_columns_than_it_can_hold():
    with pytest.raises(InputError, match="p < n"):
        draw(orthonormal, paper.tobit, 20, 20, generator(0, "wide", 0))


def test_batches_cover_the_replications_once():
    assert [each.stop for each in batch_ranges(1000, 200)] == [50, 100, 200, 400, 600, 800, 1000]
    assert [number for each in batch_ranges(23, 7) for number in each] == list(range(23))


def test_more_replications_add_only_later_batches():
    new = added(steps(replications=100), steps(replications=200))
    assert len(new) == 6 * 9 and all(step.label.endswith(" 101-200") for step in new)


def test_a_new_method_or_model_adds_only_its_own_steps(tmp_path):
    (tmp_path / "mine.py").write_text("def fit(problem): ...")
    before, method = steps(tmp_path, replications=5), {"methods": {"mine": "mine.py:fit"}}
    first = steps(tmp_path, replications=5, **method)
    assert [step.label.split()[0] for step in added(before, first)] == ["mine"] * 6
    (tmp_path / "shape.py").write_text("def cubic(u, rng): ...")
    new = added(first, steps(tmp_path, replications=5, models={"cubic": "shape.py:cubic"}, **method))
    assert len(new) == 10 and all("cubic" in step.label for step in new)


def test_an_entry_without_a_function_amends_the_default():
    method = validate(Paper, {"methods": {"rank_l1": {"options": {"c": "2"}}}}).methods["rank_l1"]
    assert (method.options, method.cutoff) == ({"c": 2, "ties": "max"}, 0.1)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"only": "tobbit"}, "Did you mean 'tobit'"),
        ({"methods": "sir"}, "only=NAME"),
        ({"methods": {"<b>": "a.py:f"}}, "starts with a letter"),
        ({"methods": {"mine": "absent.py:f"}}, "Cannot find"),
        ({"p": "3"}, "5 true columns"),
        ({"replications": "0"}, "replications"),
    ],
)
def test_unusable_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        steps(**settings)


def test_a_failed_fit_counts_as_empty_and_a_cutoff_drops_small_weights():
    designs = list(replications(TOBIT, DESIGNS[:1], 100, [10], 5, 0, range(2)))
    coef = np.full(10, 0.009)
    coef[designs[0][1].columns] = designs[0][1].weights
    tally = Tally()
    tally.add(designs, [Fit(coef=coef, standardized_coef=coef), Failure(failure="why")], "mine", 0.1)
    result = tally.result()
    expected = {"corr": 0.5 / np.hypot(1, 0.009), "tpr": 0.5, "fpr": 0.5, "fpr_cutoff": 0, "failed": 0.5, "empty": 0.5}
    assert {row.metric: row.mean for row in result.metrics if row.metric in expected} == pytest.approx(expected)
    assert result.failures == [Failures(method="mine", model="tobit", cause="why", count=1)]


def test_text_stays_text_on_the_page(tmp_path):
    write_page(tmp_path, "t", ["<script>", TableBlock("c", ["a|b"], [[Cell("<i>", "<u>")]])])
    html, markdown = ((tmp_path / name).read_text(encoding="utf-8") for name in ("report.html", "report.md"))
    assert not any(tag in html for tag in ("<script>", "<i>", "<u>")) and "&lt;script&gt;" in html
    assert "| a\\|b |" in markdown


def test_the_winner_is_judged_by_ratios_and_its_margin_is_given():
    means = {"a": [0.4, 0.001, 0.01], "b": [0.2, 0.008, 0.16], "c": [0.9, 0.9, 0.9]}  # b has the least plain mean
    lead, text = winner("error", means, dict.fromkeys(means, (0.01, 0.01, 0.01)))
    assert lead == "a has the least error."
    assert "b, has 0.063, or 4.0 times that" in text and "2 of 3 settings (b in 1), and clearly ahead of b in 1" in text
    assert "not clearly" in winner("error", means, dict.fromkeys(means, (1, 1, 1)))[0]
