"""Apply the rule of `evidence` to a round's offer, and read the new selection off the swept equations."""

from dataclasses import replace

import numpy as np

from rankdex.core.index.equations import Equations
from rankdex.core.index.evidence import Costs, Offer, select
from rankdex.core.index.selection import LEAVING, Selection
from rankdex.core.index.working import KNOWN, Working
from rankdex.core.problem import Floats

LENIENT = 0.5  # of the costs. Columns that matter only together get in so, and are then judged in full


def apply_rule(
    offered: Selection, offer: Offer, costs: Costs, working: Working, equations: Equations, lenient: bool
) -> Selection:
    count = max(working.count - float(offered.sizes @ offer.unshrunk) - offered.fixed_effects, 3.0)  # as in REML
    matrix, precisions, penalty = _swept(offered, offer, costs, count, equations, lenient)
    inside = precisions < np.inf
    entries, variances = inside.repeat(offered.sizes), np.maximum(-matrix.diagonal()[:-1], 1e-30)
    weights = matrix[-1, :-1] * entries
    alphas = np.where(offer.unshrunk | ~inside, 0.0, precisions).repeat(offered.sizes)
    prior, fitted = float(alphas @ weights**2), float(weights @ equations.matrix[:-1, :-1] @ weights)
    freedom = float(entries.sum() - alphas @ variances)
    dispersion = max(float(matrix[-1, -1]) / count, 1e-10) if working.count < KNOWN else 1.0
    tests = np.bincount(np.arange(len(inside)).repeat(offered.sizes), weights**2 / variances, len(inside))

    absorbed = offered.absorbed if offered.absorbed and offered.absorbed.precision < LEAVING else None
    if absorbed:
        mass = np.bincount(absorbed.feature.nearest, working.information, len(absorbed.effects))
        kept = mass / (mass + absorbed.precision + 1e-300)
        effects = equations.absorbed_effects(weights - offered.weights, kept)
        absorbed, freedom = replace(absorbed, effects=effects), freedom + float(kept.sum())
        prior, fitted = prior + absorbed.precision * float(effects @ effects), fitted + float(mass @ effects**2)
        penalty += float(np.log1p(mass / absorbed.precision).sum()) / 2 if absorbed.precision else 0.0
    chosen_lines = np.flatnonzero((inside & ~offer.unshrunk)[: offered.line_parts])
    return replace(
        offered,
        precisions=precisions / dispersion,
        weights=weights,
        absorbed=absorbed,
        freedom=freedom,
        penalty=penalty + prior / dispersion / 2,
        reliability=fitted / (fitted + prior + 1e-300),
        tests=tests[chosen_lines] / dispersion,
        averaged=False,
    ).only(inside)


def _swept(
    offered: Selection, offer: Offer, costs: Costs, count: float, equations: Equations, lenient: bool
) -> tuple[Floats, Floats, float]:
    """The matrix, the precisions, and the costs with the log determinant, from the better of the strictnesses."""
    results = []
    for strictness in ([1.0], [LENIENT, 1.0])[: 1 + lenient]:
        matrix, precisions = equations.matrix.copy(), offered.precisions.copy()
        penalty = sum(select(matrix, offer, costs, count, offered.weights, precisions, np.array(strictness)))
        loss = count / 2 * np.log(max(matrix[-1, -1] / equations.matrix[-1, -1], 1e-10)) + penalty
        results.append((round(loss, 3), matrix, precisions, penalty))
    return min(results, key=lambda result: result[0])[1:]
