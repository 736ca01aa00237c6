"""What must stay beside a forced column for its effect to be believed."""

import numpy as np

from rankdex.core.dependence.correlation import Layout
from rankdex.core.index.blocks import Catalogue
from rankdex.core.index.search import Search
from rankdex.core.index.working import Normal
from rankdex.core.problem import Floats, Ints, Mask

MOST_ARMS = 8  # a forced factor of more levels is a set of controls, such as the units of a panel, and no treatment


def with_adjusters(catalogue: Catalogue, layout: Layout | None, kept: Mask, certain: Mask, most: int) -> Mask:
    """The `certain` groups, and at most so many that predict a kept one (double selection: Belloni and others 2014).

    A confounder that is strong for the treatment and weak for the response would otherwise be left out.
    """
    predictors, forced = catalogue.predictors, certain.copy()
    strengths = np.zeros(len(kept))
    for column in np.flatnonzero(kept[predictors.groups]).tolist() if not forced.all() else ():
        others = np.arange(len(kept)) != predictors.groups[column]
        search = Search(catalogue, layout, others, forced & others, most)
        for treatment in _treatments(catalogue, column):
            family = Normal(treatment, predictors.weights)
            selection = search.climb(family, search.empty(family), "lines").selection
            np.add.at(strengths, predictors.groups[selection.columns], selection.strengths())
    strengths[forced] = 0.0
    forced[np.argsort(-strengths, kind="stable")[: np.count_nonzero(strengths)][:most]] = True
    return forced


def _treatments(catalogue: Catalogue, column: int) -> list[Floats]:
    if catalogue.predictors.is_line[column]:
        return [catalogue.predictors.lines(np.array([column]))[0]]
    feature = catalogue.feature(column, "levels") if catalogue.predictors.levels[column] else None
    arms = [] if feature is None else np.flatnonzero(feature.mass).tolist()
    if feature is None or len(arms) > MOST_ARMS:
        return []
    return [(feature.nearest == arm) * 1.0 for arm in (arms[1:] if len(arms) == 2 else arms)]


def unit_factors(catalogue: Catalogue, units: Ints | None) -> Mask:
    """By group: the factors that have one level for each unit."""
    predictors = catalogue.predictors
    found = np.zeros(predictors.groups.max() + 1, dtype=bool)
    if units is None:
        return found
    count = np.count_nonzero(np.bincount(units))
    for column in np.flatnonzero(predictors.levels >= count).tolist():
        if (feature := catalogue.feature(column, "levels")) and np.count_nonzero(feature.mass) == count:
            found[predictors.groups[column]] |= len(np.unique(units * feature.axis.cells + feature.nearest)) == count
    return found


def units_differ(catalogue: Catalogue, layout: Layout) -> bool:
    """Whether each unit keeps to a level of its own. A factor that names them would then lose to their working
    correlation, which explains the same differences and predicts none of them."""
    parts, _ = layout.dependence(catalogue.predictors.response.scores, catalogue.predictors.weights)
    return parts.unit > 0 or (parts.serial > 0 and parts.memory > float(np.ptp(layout.cell_times)) / 4)
