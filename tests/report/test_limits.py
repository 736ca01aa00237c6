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
@pytest.mark.parametrize("sign", [1, -1], ids=["below", "above"])
def test_effects_reach_past_a_limit(tmp_path, link, limits, sign):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(2000, 3)), columns=["a", "b", "c"])
    y, limit = link(0.5 * table.a + 0.4 * rng.normal(size=2000)), rng.choice(limits, 2000)
    hidden = np.char.add("<" if sign > 0 else ">", (sign * limit).astype(str))
    table["y"] = np.where(y >= limit, (sign * y).round(3).astype(str), hidden)
    table.to_csv(tmp_path / "assay.csv", index=False)

    analysis = rankdex.analyse(tmp_path / "assay.csv", "y", settings={"validation.resamples": 5})

    assert analysis.summary["effect_on"]["measure"] == "median"
    for start in (-1, 0):
        truth = sign * (link(0.5 * (start + 1)) - link(0.5 * start))
        assert analysis.effect("a", start, start + 1).estimate == pytest.approx(truth, rel=0.12)
    assert not analysis.summary["validation"]["held_out"]["risk_groups"]
    assert analysis.summary["validation"]["held_out"]["methods"]["sparse_index"]["coverage"] > 0.87


@pytest.mark.parametrize(("hidden", "low", "high"), [("<8", 8, np.inf), (">14", -np.inf, 14)])
def test_effects_reach_past_a_limit_on_a_coarse_scale(tmp_path, hidden, low, high):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(2000, 3)), columns=["a", "b", "c"])
    y = ((7.5 if low > 0 else 14.5) + 2 * table.a + 1.5 * rng.normal(size=2000)).round()
    table["y"] = np.where(y.between(low, high), y.astype(int).astype(str), hidden)
    table.to_csv(tmp_path / "assay.csv", index=False)
    analysis = rankdex.analyse(tmp_path / "assay.csv", "y", settings={"validation.resamples": 0})
    assert analysis.effect("a", -0.5, 0.5).estimate == pytest.approx(2, rel=0.12)


@pytest.mark.parametrize(("shift", "warned"), [(0.5, False), (5, True)])
def test_a_level_that_is_always_past_the_limit_has_no_known_size(tmp_path, shift, warned):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.normal(size=400), "site": rng.choice(["mine", "farm", "park"], 400)})
    y = 0.3 * table.a + shift * (table.site == "mine") + 0.3 * rng.normal(size=400)
    table.assign(y=np.where(y < 0.8, y.round(3).astype(str), ">0.8")).to_csv(tmp_path / "assay.csv", index=False)
    warnings = rankdex.analyse(tmp_path / "assay.csv", "y", settings={"validation.resamples": 0}).summary["warnings"]
    assert any("Where site is mine, y is past a limit" in each["message"] for each in warnings) == warned
