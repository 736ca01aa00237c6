"""An index of lines under a link that turns, or that moves only the scatter."""

import numpy as np

from rankdex.core.index.forms import BENT, Complexity, Curves, Limits
from rankdex.core.index.search import Search, State
from rankdex.core.index.selection import Selection
from rankdex.core.index.starts import turning_starts
from rankdex.core.index.transformed import Transformed
from rankdex.core.problem import Floats

ROOM = 0.6  # lines that explain this share of the scores' variance leave no room for another index to do better
TURN = 0.02  # a centre is curved when this share of its variance goes against its main direction
FAR_BETTER = 10.0  # in marginal likelihood, which also pays for the many starts that were tried
MUCH_MORE = {"curved": 0.02, "spread": 2.0}  # and this share more than the rising fit gained. A median matters first


def far_better_turning(
    search: Search, lines: State, turning_gain: float, rising: float, null: float
) -> tuple[Transformed, State] | None:
    """`lines` is the best fit of lines under a rising link, and `turning_gain` what that link would gain by turning.

    `rising` is the evidence for the best rising fit of any terms, and `null` for no index.
    """
    predictors, starts = search.predictors, []
    free = np.flatnonzero(predictors.is_line & search.candidates.allowed)
    if turning_gain > FAR_BETTER + (rising - lines.evidence) / 2 and len(lines.selection.lines):
        weights = np.zeros(len(predictors.groups))
        weights[lines.selection.lines] = lines.selection.weights[: len(lines.selection.lines)]
        starts.append((weights, BENT))
    weighted = predictors.weights * predictors.response.scores
    explained, total = (weighted @ lines.working.index) ** 2 / predictors.count, weighted @ predictors.response.scores
    if explained < ROOM * total and len(free) and search.costs.most_columns + search.costs.forced > 0:
        starts += turning_starts(predictors, free, rising - null)
    # Where the rising fit found a signal, a start whose link rises all the same only finds that signal again.
    fits = [
        (family, search.climb(family, state, "lines"))
        for family, state in (_from_start(search, weights, complexity) for weights, complexity in starts)
        if rising - null < FAR_BETTER or _shape(state, predictors.weights) != "rising"
    ]
    winners = [(family, state) for family, state in fits if _is_far_better(family, state, rising, null)]
    return max(winners, key=lambda fit: fit[1].evidence, default=None)


def _from_start(search: Search, weights: Floats, complexity: Complexity) -> tuple[Transformed, State]:
    predictors, family = search.predictors, Transformed(search.predictors, Limits(rising=False), complexity)
    strengths = np.bincount(predictors.groups, weights**2)
    count = min(np.count_nonzero(strengths), max(int(search.costs.most_columns), 1))
    groups = np.argsort(-strengths, kind="stable")[:count]
    lines, sizes = search.candidates.lines_of(groups)
    selection = Selection(lines, (), sizes, 1 / strengths[groups], weights[lines], freedom=len(lines), penalty=np.inf)
    return family, search.linked(family, selection, selection.index(predictors), family.start(), search=True)


def _shape(state: State, weights: Floats) -> str:
    return shape_of(state.working.link, state.working.index, weights) if state.selection else "rising"


def _is_far_better(family: Transformed, turning: State, rising: float, null: float) -> bool:
    curves, predictors = turning.working.link, family.predictors
    if (shape := _shape(turning, predictors.weights)) == "rising":
        return False
    # Heavy tails, or another scale, would gain as much with no index.
    plain = family.without_index(curves.scale, curves.tail) + curves.scale.log_jacobian * predictors.count
    null = max(null, plain - curves.scale.parameters)
    return turning.evidence - null > FAR_BETTER + (1 + MUCH_MORE[shape]) * max(rising - null, 0.0)


def shape_of(curves: Curves, index: Floats, weights: Floats) -> str:
    order = np.argsort(index)
    index, shares = index[order], weights[order]
    mass = np.cumsum(shares) / shares.sum()
    inner = (mass > 0.0101) & (mass - shares / shares.sum() < 0.9899)  # the ends of a curve rest on few rows
    index, shares = index[inner], shares[inner]
    centre, log_spread = curves.centre_at(index)[0], curves.log_spread_at(index)[0]
    if np.ptp(centre) < 0.5 * np.exp(shares @ log_spread / shares.sum()) * min(np.ptp(log_spread), 2.0):
        return "spread"
    centre = centre.clip(2 * curves.scale.values[0], 2 * curves.scale.values[-1])  # beyond, a wobble says nothing
    centre -= shares @ centre / shares.sum()
    centre *= 1.0 if (shares * index) @ centre >= 0 else -1.0
    reversals = (np.maximum.accumulate(centre) - np.minimum.accumulate(centre[::-1])[::-1]) / 2
    return "curved" if shares @ reversals**2 > TURN * (shares @ centre**2) else "rising"
