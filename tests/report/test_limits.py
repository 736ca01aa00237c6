"""A response such as "<0.9" gives the effects of the values that it hides."""

import numpy as np
import pandas as pd
import pytest

import rankdex


@pytest.mark.parametrize(
    ("link", "limits"),
    [(np.exp, [0.9]), (np.exp, [1.5]), (np.exp, [0.5, 0.9]), (lambda u: 0.2 + u, [0.1])],
    ids=["half hidden", "most hidden", "two limits", "negative values hidden"],
)
def test_effects_reach_below_a_limit(tmp_path, link, limits):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(2000, 3)), columns=["a", "b", "c"])
    y, limit = link(0.5 * table.a + 0.4 * rng.normal(size=2000)), rng.choice(limits, 2000)
    table["y"] = [f"{value:.3f}" if value >= least else f"<{least}" for value, least in zip(y, limit, strict=True)]
    table.to_csv(tmp_path / "assay.csv", index=False)

    analysis = rankdex.analyse(tmp_path / "assay.csv", "y", settings={"validation.resamples": 5})

    assert analysis.summary["effect_on"]["measure"] == "median"
    for start in (-1, 0):
        truth = link(0.5 * (start + 1)) - link(0.5 * start)
        assert analysis.effect("a", start, start + 1).estimate == pytest.approx(truth, rel=0.12)
    assert analysis.summary["validation"]["held_out"]["methods"]["sparse_index"]["coverage"] > 0.87
