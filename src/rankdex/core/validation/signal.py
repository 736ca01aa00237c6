"""Too little signal to believe, and too much."""

from typing import Any

import numpy as np
from scipy.special import chdtri

from rankdex.core.problem import Floats, Ints
from rankdex.core.scores import rank_scores
from rankdex.core.validation.tangent import Tangent, projection
from rankdex.core.validation.vector_findings import Finding

LEAK_ALONE = 0.97  # the agreement with the response at which one column is suspect
LEAK_TOGETHER = 0.9995  # the same for an index of two or three columns, as when the response is their sum
LEAK_CANDIDATES = 10


def no_signal(tangent: Tangent, draws: list[dict[str, Any]]) -> list[Finding]:
    problem, selected = tangent.problem, tangent.model.selected
    groups = np.unique(problem.groups[selected]).tolist()
    if not len(selected):
        return [Finding("no_signal", [])]
    if problem.keep[selected].all():
        unexplained = tangent.plain.shares @ tangent.residual**2 / tangent.target_variance
        evidence = -(problem.count - len(selected) / 2 - 2) * np.log(unexplained + 1e-300)
        return [Finding("no_signal", groups)] if evidence < chdtri(len(selected), 0.02) else []
    empty = sum(not draw["columns"] for draw in draws) / max(len(draws), 1)
    return [Finding("no_signal", groups, {"empty_share": empty})] if empty > 0.5 else []


def leaks(tangent: Tangent) -> list[Finding]:
    problem = tangent.problem
    seen = np.ones(len(problem.y), dtype=bool) if problem.censored is None else ~problem.censored
    weights = tangent.weights[seen]
    ranks = rank_scores(problem.y[seen], weights)
    if not np.ptp(ranks):
        return []

    def agreement(values: Floats) -> float:
        """Spearman's correlation, but able to reach 1 when the response has ties: for two values it is 2·AUC − 1.
        It is 0 where so few rows could agree by chance."""
        others = rank_scores(values[seen], weights)
        product, own = (weights * ranks) @ others, (weights * ranks) @ ranks
        evidence = weights.sum() * product**2 / (own * ((weights * others) @ others) + 1e-300)
        return min(float(abs(product) / own), 1.0) if evidence > 2 * np.log(20 * len(problem.groups)) else 0.0

    chosen = np.unique(problem.groups[tangent.model.selected])
    strongest = problem.groups[_candidates(tangent)]
    found = {int(group): agreement(_one_column(tangent, group)) for group in np.union1d(chosen, strongest)}
    suspects = sorted((group for group in found if found[group] >= LEAK_ALONE), key=lambda group: -found[group])
    if suspects:
        return [Finding("leak", suspects, {"agreement": found[suspects[0]], "together": False})]
    untied = len(np.unique(ranks)) > 10
    if untied and 2 <= len(chosen) <= 3 and (together := agreement(tangent.index.round(9))) >= LEAK_TOGETHER:
        return [Finding("leak", chosen.tolist(), {"agreement": together, "together": True})]
    return []


def _candidates(tangent: Tangent) -> Ints:
    """The columns most correlated with the scores, as they are and cut at their medians (for very skewed ones)."""
    rows = slice(None, None, 1 + len(tangent.scores) // 500)
    x = tangent.problem.x[rows]
    by_halves = tangent.scores[rows] @ np.sign(x - np.median(x, axis=0))
    return np.concatenate([np.argsort(-np.abs(each))[:LEAK_CANDIDATES] for each in (tangent.plain.cross, by_halves)])


def _one_column(tangent: Tangent, group: int) -> Floats:
    """A column itself, or for a factor the mean score of each row's level."""
    members: Ints = np.flatnonzero(tangent.problem.groups == group)
    if len(members) == 1:
        return tangent.problem.x[:, members[0]]
    block = tangent.plain.columns(members)
    few_rows_a_level = 5 * len(members) > tangent.problem.count
    return (block @ projection(block, tangent.scores, tangent.weights)).round(9) * (not few_rows_a_level)
