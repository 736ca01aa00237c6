"""Long tables. A pilot fit to a sample finds the link and most of the terms, so that few rounds need every row."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from rankdex.core.index.blocks import Catalogue
from rankdex.core.index.candidates import ABSORBED_FROM
from rankdex.core.index.response import Response
from rankdex.core.index.search import Search, State
from rankdex.core.index.selection import Selection
from rankdex.core.index.transformed import Transformed
from rankdex.core.problem import Problem

PILOT_ROWS = 3000
LONG = 3 * PILOT_ROWS  # below this a pilot saves nothing
WIDE_ROWS = 20  # for each column: a pilot with fewer would be a wide table, and choose as badly


def piloted(
    search: Search, used: Problem, terms: str, fit: Callable[[Search, Problem], tuple[object, State]]
) -> tuple[Transformed, State] | None:
    """None where the table is short, or where a sample would lose its structure or its few events."""
    predictors, response = search.predictors, search.predictors.response
    size = max(PILOT_ROWS, min(WIDE_ROWS * len(predictors.groups), 4 * PILOT_ROWS))
    structured = search.layout is not None or used.exposure is not None or predictors.levels.max() > ABSORBED_FROM
    if structured or predictors.count < size * LONG / PILOT_ROWS or response.seen.max() > 0.98 * response.seen.sum():
        return None
    rows = predictors.sample(size)
    sample = replace(used.rows(rows), weights=None)
    if sample.censored is not None and sample.censored.mean() > 0.98:
        return None
    catalogue = Catalogue(predictors.part(rows, Response(sample)))
    most = int(search.costs.most_columns)
    pilot, state = fit(Search(catalogue, None, search.allowed, search.forced, most), sample)
    assert isinstance(pilot, Transformed)
    if not (selection := _moved(state.selection, search.catalogue)):
        return None

    family, curves = Transformed(predictors, pilot.limits), state.working.link
    near = [scale for scale in family.scales if scale.name in {each.name for each in (curves.scale, *pilot.scales)}]
    family.scales = near or family.scales
    scale = next((each for each in near if each.name == curves.scale.name), family.scales[0])
    last = replace(state.working, link=replace(curves.moved(-selection.mean, 1.0), scale=scale))
    state = search.linked(family, selection, selection.index(predictors), last, search=True)
    # The pilot's errors would show in the residuals as many terms worth a look, so its weights are mended first.
    if selection := search.ruled(state.selection, state.working):
        state = search.linked(family, selection, selection.index(predictors), state.working, search=False)
    return family, search.climb(family, state, terms if family.limits.rising else "lines")


def _moved(selection: Selection, catalogue: Catalogue) -> Selection:
    """The same weights on the whole table's blocks. Whole numbers are read anew, since the sample lacks some."""
    blocks = [catalogue.block(block.columns, block.kind, block.band) for block in selection.blocks]
    same = [new is not None and len(new) == len(old) for new, old in zip(blocks, selection.blocks, strict=True)]
    kept = selection.only(np.array([True] * selection.line_parts + same, dtype=bool), absorbed=False)
    return replace(kept, blocks=tuple(block for block, fits in zip(blocks, same, strict=True) if block and fits))
