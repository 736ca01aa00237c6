"""Too little signal to believe, and too much."""

from collections.abc import Sequence

import numpy as np
from scipy.special import chdtri

from rankdex.core.index.model import IndexModel
from rankdex.core.problem import Floats, Problem
from rankdex.core.scores import rank_scores
from rankdex.core.validation.columns import column_parts, standardised
from rankdex.core.validation.findings import Leak, LikelyExposure, NoSignal
from rankdex.core.validation.results import Refit
from rankdex.core.validation.working import score_and_information

FALSE_SIGNALS = 0.02  # the level of the test that forced columns must pass
LEAK_ALONE = 0.97  # the agreement with the response at which one column is suspect; honest measurements seldom reach it
LEAK_TOGETHER = 0.9995  # the same for a few columns together, as when the response is their sum
MOST_TOGETHER = 3
FEW_VALUES = 10  # a response with no more is often separated perfectly by honest columns together
ROWS_A_LEVEL = 5  # with fewer, a factor's own levels reproduce any response
LUCKY_AGREEMENTS = 0.05  # the chance that any column agrees so well in so few rows
SMALL_COUNT = 10  # whole numbers that come down to this are counts, and not prices or scores
PROPORTIONAL = 0.25  # how far from 1 a count's elasticity to its exposure may be, since the rate varies too


def no_signal(problem: Problem, sample: Problem, model: IndexModel, refits: Sequence[Refit]) -> list[NoSignal]:
    selected = tuple(model.selected.tolist())
    if not selected:
        return [NoSignal(columns=())]
    forced = tuple(column for column in selected if problem.keep[column])
    if len(forced) + len(model.adjusters) == len(selected):
        information, index = score_and_information(sample, model)[1], model.index(sample.x)
        wald = information @ (index - np.average(index, weights=information)) ** 2 * problem.count / sample.count
        return [NoSignal(columns=forced)] * bool(wald < chdtri(max(np.count_nonzero(model.coef), 1), FALSE_SIGNALS))
    empty = sum(not len(refit.columns) for refit in refits) / max(len(refits), 1)
    return [NoSignal(columns=selected, empty_share=empty)] if empty > 0.5 else []


def leaks(problem: Problem, model: IndexModel) -> list[Leak | LikelyExposure]:
    """Among the selected columns: one that gives the response away is the first to be chosen."""
    seen = np.ones(len(problem.y), dtype=bool) if problem.censored is None else ~problem.censored
    y, weights = (
        (problem.y if problem.exposure is None else problem.y / problem.exposure)[seen],
        problem.row_weights[seen],
    )
    if not model.terms or not len(y) or not np.ptp(y):
        return []
    ranks = rank_scores(y, weights)

    def agreement(values: Floats) -> float:
        """Spearman's correlation, but able to reach 1 when the response has ties: for two values it is 2·AUC − 1.
        It is 0 where so few rows could agree by chance."""
        others = rank_scores(values[seen], weights)
        product, own = (weights * ranks) @ others, (weights * ranks) @ ranks
        evidence = weights.sum() * product**2 / (own * ((weights * others) @ others) or np.inf)
        lucky = evidence < 2 * np.log(problem.x.shape[1] / LUCKY_AGREEMENTS)
        return 0.0 if lucky else min(float(abs(product) / own), 1.0)

    levels, parts = problem.level_counts, column_parts(model, problem.x, with_pairs=False)
    found = {
        column: agreement(part)
        for column, part in zip(model.selected.tolist(), parts.T, strict=True)
        if not (levels[column] and (problem.keep[column] or ROWS_A_LEVEL * levels[column] > problem.count))
    }
    suspects = sorted((column for column in found if found[column] >= LEAK_ALONE), key=lambda column: -found[column])
    if suspects and _is_like_an_exposure(problem, suspects[0]):
        return [LikelyExposure(columns=(suspects[0],))]
    if suspects:
        return [Leak(columns=tuple(suspects), agreement=found[suspects[0]], together=False)]
    few = 2 <= len(found) == len(model.selected) <= MOST_TOGETHER and len(np.unique(y)) > FEW_VALUES
    if few and (together := agreement(model.index(problem.x))) >= LEAK_TOGETHER:
        return [Leak(columns=tuple(found), agreement=together, together=True)]
    return []


def _is_like_an_exposure(problem: Problem, column: int) -> bool:
    """The response is a count, about proportional to this positive column, and scatters as much as a count must."""
    y, size, weights = problem.y, problem.x[:, column], problem.row_weights
    counts = (y == y.round()).all() and 0 <= y.min() <= SMALL_COUNT < y.max()
    if problem.exposure is not None or problem.level_counts[column] or not counts or not (size > 0).all():
        return False
    expected = size * (weights @ y) / (weights @ size)
    # Poisson regression's first step from an elasticity of 1.
    log_size = standardised(np.log(size)[:, None], weights * expected)[:, 0]
    step = (weights * (y - expected)) @ log_size / ((weights * expected * log_size) @ np.log(size))
    dispersion = np.average((y - expected) ** 2 / expected, weights=weights)
    return bool(abs(step) < PROPORTIONAL and dispersion > 1 / 2)
