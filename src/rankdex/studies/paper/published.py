"""The published figures, and how near to them a reproduction must come."""

import csv
from functools import cache
from pathlib import Path
from typing import NamedTuple

from rankdex.studies.results import Setting, StudyResults

DESIGN = "orthonormal"  # the design that gives the published tables
ROWS = 100
OPTIONS = {"rank_ols": {"ties": "max"}, "rank_l1": {"c": 1.6, "ties": "max"}}
TOLERANCES = {"rank_ols": 0.003, "rank_l1": 0.015}  # either way
RIVAL_SHORTFALL = 0.02  # a rival may be any amount better than published
EQUATIONS = {"tobit": 12, "tobit_exp": 13, "sin_add": 14, "sin_inner": 15, "exp_add": 16, "exp_inner": 17}
TOBIT_MODELS = ("tobit", "tobit_exp")


class Published(NamedTuple):
    mean: float
    sd: float | None


def published(results: StudyResults, setting: Setting, method: str, metric: str) -> Published | None:
    """The paper's figure for a cell, unless the study was run with another n or other options."""
    if results.settings[setting].n != ROWS or results.options.get(method) != OPTIONS.get(method, {}):
        return None
    return _figures().get((setting.model, setting.p, method, metric.removesuffix("_cutoff")))


def excess(results: StudyResults, setting: Setting, method: str, metric: str) -> float | None:
    """By how much a cell misses what is asked of it (0 or less if it does not); None if nothing is asked."""
    found, figure = results.get(setting, method, metric), published(results, setting, method, metric)
    if found is None or setting.design != DESIGN:
        return None
    if method == "sparse_index" and results.settings[setting].n == ROWS:
        if (setting.model, setting.p, "rank_ols", "corr") not in _figures():
            return None
        corr = 0.9975 if setting.model in TOBIT_MODELS else 0.9983
        return {"corr": corr - found.mean, "tpr": 0.999 - found.mean, "fpr": found.mean - 0.003}.get(metric)
    if figure is None or metric != "corr":
        return None
    if method in TOLERANCES:
        return abs(found.mean - figure.mean) - TOLERANCES[method]
    return figure.mean - found.mean - RIVAL_SHORTFALL


@cache
def _figures() -> dict[tuple[str, int, str, str], Published]:
    lines = (Path(__file__).parent / "zhu2010.csv").read_text(encoding="utf-8").splitlines()
    return {
        (row["model"], int(row["p"]), row["method"], row["metric"]): Published(
            float(row["mean"]), float(row["sd"]) if row["sd"] else None
        )
        for row in csv.DictReader(line for line in lines if not line.startswith("#"))
    }
