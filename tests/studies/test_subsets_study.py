import numpy as np
import pandas as pd
import pytest

from rankdex import BestSubset
from rankdex.studies.subsets.designs import DESIGNS, WANG_X, draw_tables
from rankdex.studies.subsets.every_subset import all_subsets, choices, tabulate
from rankdex.studies.subsets.measures import measure_batch
from rankdex.studies.subsets.results import SubsetMeans
from tests.studies.phone import check_on_a_phone
from tests.studies.test_study_runs import study
from tests.subsets.definitions import t_and_b

SIGMAS = np.array([0.1, 1.0])


@pytest.mark.parametrize("design", DESIGNS)
def test_the_study_picks_what_the_search_picks(design):
    beta = np.array(DESIGNS[design].beta)
    x, y = draw_tables(design, SIGMAS, 0, range(10))
    table = tabulate(x, y, beta, SIGMAS)
    for rule in ("delta", "cp", "sp", "press", "bic"):
        for (draw, sigma), number in np.ndenumerate(choices(table, rule)):
            model = BestSubset(rule, fit_intercept=False, standardize=False).fit(x[draw], y[draw, :, sigma])
            assert model.support_.tolist() == all_subsets(len(beta))[number].tolist()
            assert model.criterion_ == pytest.approx(table[rule][draw, sigma, number])
            assert np.sum((model.coef_ - beta) ** 2) == pytest.approx(table["whole_error"][draw, sigma, number])


def test_the_oracle_follows_its_definition():
    beta = np.array(DESIGNS["wang"].beta)
    table = tabulate(*draw_tables("wang", SIGMAS, 0, range(1)), beta, SIGMAS)
    for number, kept in enumerate(all_subsets(6)[:-1]):
        t, b = t_and_b(WANG_X, kept)
        expected = SIGMAS**2 * np.trace(t @ np.linalg.solve(b, t.T)) - np.sum((t @ beta[~kept]) ** 2)
        assert table["oracle_delta"][0, :, number] == pytest.approx(expected)


def test_a_draw_does_not_depend_on_its_batch():
    whole = SubsetMeans([measure_batch([1.0], 0, range(9))], [1.0], 0)
    split = SubsetMeans([measure_batch([1.0], 0, numbers) for numbers in (range(4), range(4, 9))], [1.0], 0)
    assert pd.DataFrame(split.metrics())[["mean", "sd"]].to_numpy() == pytest.approx(
        pd.DataFrame(whole.metrics())[["mean", "sd"]].to_numpy(), abs=1e-7
    )


def test_a_small_run_bears_out_the_theorem_and_the_rules_trade(tmp_path):
    _, page, _ = study("subsets", tmp_path, "replications=400", "sigmas=0.1")
    metrics = pd.read_csv(tmp_path / "reports" / "study-subsets" / "metrics.csv")
    theorem = metrics[metrics.method == "theorem_1"]
    assert len(theorem) == 6
    assert (abs(theorem["mean"] - 1) < 4 * theorem.sd / 20).all()
    means = metrics.set_index(["design", "method", "metric"])["mean"]
    full_fit = 0.01 * np.trace(np.linalg.inv(WANG_X.T @ WANG_X))
    assert means["wang", "full", "whole_error"] == pytest.approx(full_fit, rel=0.2)
    kept = means["wang", :, "kept_error"]
    assert kept["oracle_delta"] < kept["delta"] < kept["cp"] < kept["full"]
    assert means["equicorrelated", "delta", "whole_error"] > 10 * means["equicorrelated", "cp", "whole_error"]
    assert "It loses to one or more of them in 1 of 3 settings (Dense equicorrelated" in page
    assert "has the least squared error of the whole vector" in page and "BIC, which the paper does not try" in page
    check_on_a_phone(tmp_path / "reports/study-subsets/report.html")
