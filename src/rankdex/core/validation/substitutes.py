"""Columns that could stand in for a chosen one."""

import numpy as np

from rankdex.core.problem import Floats, Ints
from rankdex.core.validation.tangent import LEAST_LEFT, Tangent
from rankdex.core.validation.vector_findings import Finding

NEAR_COPY = 0.95  # a correlation at which a column is a substitute, whatever the response says
SIMILAR = 0.85  # one at which it is a substitute if the swap costs little
CHEAP_SWAP = 4.0  # in units of χ²: about what one chance column would gain
MOST_FINDINGS = 5


def substitutes(tangent: Tangent) -> list[Finding]:
    """Each finding's first group is the chosen one, and the others follow by their correlation with it."""
    problem, model = tangent.problem, tangent.model
    chosen = np.unique(problem.groups[model.selected[~problem.keep[model.selected]]])
    if not len(chosen):
        return []
    # A group's part in the index is one column, even for a factor.
    parts = model.standardized_coef[model.selected, None] * (problem.groups[model.selected, None] == chosen)
    across = tangent.plain.gram_columns(model.selected) @ parts
    sizes = np.sqrt(np.einsum("ij,ij->j", across[model.selected], parts))
    correlations = _by_group(tangent, across / np.maximum(sizes, 1e-300))

    findings: list[Finding] = []
    for place in np.argsort(-sizes, kind="stable"):
        group, closeness = int(chosen[place]), correlations[:, place]
        named = {finding.groups[0] for finding in findings if group in finding.groups}
        similar = [int(other) for other in np.flatnonzero(closeness >= SIMILAR) if other not in {group, *named}]
        cheap = _cheap_swaps(tangent, group) if any(closeness[other] < NEAR_COPY for other in similar) else ()
        others = [other for other in similar if closeness[other] >= NEAR_COPY or other in cheap]
        if others:
            others.sort(key=lambda other: -closeness[other])
            findings.append(Finding("substitutes", [group, *others], {"correlation": float(closeness[others[0]])}))
        if len(findings) == MOST_FINDINGS:
            break
    return findings


def _by_group(tangent: Tangent, correlations: Floats) -> Floats:
    """From correlations with each column, the multiple correlations with each group."""
    groups = tangent.problem.groups
    counts = np.bincount(groups)
    result = np.zeros((len(counts), correlations.shape[1]))
    result[groups] = np.abs(correlations)
    for group in np.flatnonzero(counts > 1):
        members = np.flatnonzero(groups == group)
        solved = np.linalg.solve(_ridged(tangent.plain.gram_block(members)), correlations[members])
        explained = np.einsum("ij,ij->j", correlations[members], solved)
        chance = min(len(members) / tangent.problem.count, 0.99)  # many levels fit anything in part
        result[group] = np.sqrt(np.maximum(explained - chance, 0.0) / (1 - chance))
    return np.minimum(result, 1.0)


def _cheap_swaps(tangent: Tangent, group: int) -> Ints:
    """The groups left out that have a column which fits almost as well in this group's place."""
    working, groups, selected = tangent.working, tangent.problem.groups, tangent.model.selected
    across = working.gram_columns(selected)
    cross = working.cross + across @ (tangent.model.standardized_coef * working.sds / tangent.plain.sds)[selected]
    explained = cross[selected] @ np.linalg.solve(_ridged(across[selected]), cross[selected])

    stays = groups[selected] != group
    across, others = across[:, stays], selected[stays]
    through = across @ np.linalg.inv(_ridged(across[others]))
    left = np.maximum(1 - np.einsum("ij,ij->i", through, across), LEAST_LEFT)
    swapped = cross[others] @ np.linalg.solve(_ridged(across[others]), cross[others])
    swapped = swapped + (cross - through @ cross[others]) ** 2 / left
    return np.setdiff1d(groups[explained - swapped < CHEAP_SWAP * tangent.unit_variance], groups[selected])


def _ridged(gram: Floats) -> Floats:
    return gram + LEAST_LEFT * np.eye(len(gram))
