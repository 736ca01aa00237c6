"""A few wild cells, such as a code for "unknown", can hold nearly all of a column's variance and hide its effect."""

import numpy as np

from rankdex.core.problem import Floats, Ints, Mask
from rankdex.core.vector_index.candidate import Arena, Candidate

MOST_WILD = 0.02  # of the rows, or else one row
TAME_SD = 0.3  # the other cells' sd is under this share of the whole column's
LEAST_ROWS = 15  # among fewer, no cell can be called wild
BLOCK_CELLS = 1 << 20


def hidden_columns(arena: Arena, best: Candidate, ranges: Floats) -> tuple[Ints, Mask]:
    """Unchosen columns that would earn a place but for their wild cells, and the rows that hold those cells.

    `ranges` holds each column's least and greatest value.
    """
    moments, count = arena.moments, arena.count
    bound = np.sqrt(0.8 * min(1 / MOST_WILD, count - 1))
    suspect = moments.varies & (np.abs(ranges - moments.means).max(axis=0) > bound * moments.sds)
    suspect[arena.columns_of(best.groups)] = False
    suspects, wild_rows = np.flatnonzero(suspect), np.zeros(len(best.pull), dtype=bool)
    if not len(suspects) or count < LEAST_ROWS:
        return suspects, wild_rows
    hidden, pull = [], best.pull / arena.response.weights
    for block in np.array_split(suspects, min(len(suspects), 1 + len(suspects) * len(pull) // BLOCK_CELLS)):
        cells = moments.columns(block)
        wild = np.abs(cells) > bound / 2
        shares = moments.shares[:, None] * ~wild
        cells -= (shares * cells).sum(axis=0) / shares.sum(axis=0)
        variances = (shares * cells * cells).sum(axis=0)
        doubts = (pull * pull) @ (shares * cells * cells)
        gains = count / 2 * (pull @ (shares * cells)) ** 2 / np.maximum(doubts, 1e-300)
        matters = (variances > 1e-28) & (variances < TAME_SD**2) & (gains > arena.column_cost + 2)
        hidden.append(block[matters])
        wild_rows |= wild[:, matters].any(axis=1)
    return np.concatenate(hidden), wild_rows
