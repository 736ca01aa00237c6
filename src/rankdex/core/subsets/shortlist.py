"""The best few subsets that a tree has met. They are scored again, stably, before they are ranked."""

import numpy as np

from rankdex.core.compiled import kernel
from rankdex.core.problem import Floats, Mask

ROOM_FOR_TIES = 16


def empty_shortlists(lists: int, top: int, candidates: int) -> tuple[Floats, Mask]:
    room = min(top + ROOM_FOR_TIES, 2**candidates)
    return np.full((lists, room), np.inf), np.zeros((lists, room, candidates), dtype=bool)


@kernel(_nrt=False)
def offer(scores: Floats, subsets: Mask, which: int, score: float, subset: Mask, top: int, slack: float) -> float:
    """Put a subset on a list, the least score first, and return the score that the next one must beat."""
    last = scores.shape[1] - 1
    if score < scores[which, last] and not _holds(scores, subsets, which, subset):
        place = last
        while place > 0 and score < scores[which, place - 1]:
            scores[which, place] = scores[which, place - 1]
            for candidate in range(len(subset)):
                subsets[which, place, candidate] = subsets[which, place - 1, candidate]
            place -= 1
        scores[which, place] = score
        for candidate in range(len(subset)):
            subsets[which, place, candidate] = subset[candidate]

    wanted, worst = scores[which, top - 1 if top <= last else last], scores[which, last]
    cutoff = wanted + slack * abs(wanted) + 1e-300
    if worst < cutoff:  # a list that is full of ties takes no more of them
        return worst - 1e-14 * abs(worst)
    return cutoff


@kernel(_nrt=False)
def _holds(scores: Floats, subsets: Mask, which: int, subset: Mask) -> bool:
    for place in range(scores.shape[1]):
        candidate = 0
        while candidate < len(subset) and subsets[which, place, candidate] == subset[candidate]:
            candidate += 1
        if candidate == len(subset) and scores[which, place] < np.inf:
            return True
    return False
