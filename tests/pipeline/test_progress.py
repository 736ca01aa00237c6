import numpy as np

from rankdex.core import progress
from rankdex.core.index.fit import fit_index
from rankdex.core.index.options import ModelOptions
from rankdex.core.problem import Problem
from rankdex.core.validation.validate import run_part
from rankdex.pipeline import stage


def test_a_fit_tells_its_rounds_unless_it_is_one_of_many(monkeypatch, capsys):
    monkeypatch.setattr(stage, "_SECONDS_BETWEEN_REPORTS", -1)
    monkeypatch.setattr(progress, "listeners", [stage._ProgressLog()])
    x = np.random.default_rng(0).normal(size=(100, 3))
    problem = Problem.of(x[:, :2], x[:, 0] + x[:, 2])
    fit_index(problem)
    assert "progress: 1 of the search's rounds done" in capsys.readouterr().err
    run_part(problem, ModelOptions(), resamples=5)
    told = capsys.readouterr().err
    assert "progress: 2 of 5 refits" in told
    assert "rounds" not in told
