"""What the page draws beyond the summary, at a size that depends on neither the rows nor the columns."""

from typing import Any

import numpy as np

from rankdex.core.problem import Floats, unit_length
from rankdex.report.results import Results

PAPER_C = 1.6
CURVE_POINTS = 200
COMPARED_TERMS = 24


def exhibits(results: Results) -> dict[str, Any]:
    return {
        "link": _link(results) if results.importance else None,
        "path": _path(results),
        "comparison": _comparison(results),
    }


def _link(results: Results) -> dict[str, Any]:
    model, sample, censored = results.model, results.sample, results.design.problem.censored
    # Half the points follow the rows, so that a far outlier cannot leave the bulk of the curve coarse.
    levels = np.linspace(0, 1, CURVE_POINTS // 2)
    grid = np.union1d(np.quantile(sample.index, levels), np.interp(levels, [0, 1], sample.index[[0, -1]]))
    lower, upper = model.interval_at(grid).T
    return {
        "index": sample.index,
        "y": sample.y if model.outcomes is None else 1.0 * (sample.y == model.outcomes[1]),
        "weights": sample.weights,
        "censored": np.zeros(len(sample.y), dtype=bool) if censored is None else censored[sample.rows],
        "grid": grid,
        "centre": model.predict_at(grid),
        "lower": lower,
        "upper": upper,
    }


def _path(results: Results) -> dict[str, Any]:
    """The ℓ1 path against ‖β‖₁, with the place of the paper's C on it (None where C is undefined or beyond its end)."""
    path = results.methods["rank_l1"]["details"]["path"]
    norms, penalties, paper = np.array(path["norms"]), np.array(path["penalties"]), None
    if path["c"] is not None and path["c"][-1] <= PAPER_C:
        # Between knots, C² is linear in the squared penalty, and the norm in the penalty.
        penalty = np.sqrt(np.interp(-(PAPER_C**2), -np.square(path["c"]), penalties**2))
        paper = float(np.interp(-penalty, -penalties, norms))
    return {
        "terms": [results.design.names[column] for column in path["columns"]],
        "coefs": path["coefs"],
        "norms": norms,
        "chosen": path["chosen"],
        "paper": paper,
    }


def _comparison(results: Results) -> dict[str, Any]:
    """Each method's standardised weights at length 1, for the terms to which the sparse methods give most."""
    weights = {"sparse_index": unit_length(results.model.standardized_coef)}
    weights |= {name: _standardised(results, fit) for name, fit in results.methods.items() if "coef" in fit}
    sparse = np.maximum(np.abs(weights["sparse_index"]), np.abs(weights["rank_l1"]))
    largest = np.abs(list(weights.values())).max(axis=0)
    order = np.lexsort((-largest, -sparse))[: np.count_nonzero(largest)]
    shown = order[:COMPARED_TERMS]
    return {
        "terms": [results.design.names[column] for column in shown],
        "weights": {name: each[shown] for name, each in weights.items()},
        "omitted": len(order) - len(shown),
    }


def _standardised(results: Results, fit: dict[str, Any]) -> Floats:
    return unit_length(np.array(fit["details"]["standardized_coef"]))
