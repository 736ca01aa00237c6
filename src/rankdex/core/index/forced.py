"""What must stay beside a forced column for its effect to be believed."""

import numpy as np

from rankdex.core.dependence.correlation import Layout
from rankdex.core.index.blocks import Catalogue
from rankdex.core.index.search import Search
from rankdex.core.index.working import Normal
from rankdex.core.problem import Floats, Ints, Mask

MOST_ARMS = 8  # a forced factor of more levels is a set of controls, such as the units of a panel, and no treatment


def with_adjusters(catalogue: Catalogue, layout: Layout | None, units: Ints | None, kept: Mask, most: int) -> Mask:
    """The kept groups, and at most so many that predict one of them (double selection: Belloni and others 2014).

    A confounder that is strong for the treatment and weak for the response would otherwise be left out.
    """
    predictors, forced = catalogue.predictors, kept | _unit_factors(catalogue, units, len(kept))
    strengths = np.zeros(len(kept))
    for column in np.flatnonzero(kept[predictors.groups]).tolist() if not forced.all() else ():
        others = np.arange(len(kept)) != predictors.groups[column]
        search = Search(catalogue, layout, others, forced & others, most)
        for treatment in _treatments(catalogue, column):
            family = Normal(treatment, predictors.weights)
            selection = search.climb(family, search.empty(family), "lines").selection
            np.add.at(strengths, predictors.groups[selection.columns], search.strengths(selection))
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


def _unit_factors(catalogue: Catalogue, units: Ints | None, groups: int) -> Mask:
    """A factor that names the units. Left to compete with their working correlation, it would lose each unit's level."""
    predictors, found = catalogue.predictors, np.zeros(groups, dtype=bool)
    for column in np.flatnonzero(predictors.levels).tolist() if units is not None else ():
        if (feature := catalogue.feature(column, "levels")) and units is not None:
            count = np.count_nonzero(feature.mass)
            same = (
                count
                == np.count_nonzero(np.bincount(units))
                == len(np.unique(units * feature.axis.cells + feature.nearest))
            )
            found[predictors.groups[column]] |= same
    return found
