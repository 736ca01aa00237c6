"""How much of a model's gain its best one, two, three columns give.

The rungs are nested least-squares fits of the index on its own terms, read through the model's link, so they cost no
refit. Each fold orders its own columns on its training rows: the held-out rows help to choose nothing.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.polynomial.hermite_e import hermegauss

from rankdex.core.index.model import IndexModel
from rankdex.core.problem import Floats, Ints, Mask, Problem
from rankdex.core.scores import normal_scores, weighted_quantiles
from rankdex.core.validation.results import LadderStep
from rankdex.core.validation.working import RIDGE

HEADLINE = 0.9
CUTS = np.linspace(0.025, 0.975, 20)  # the quantiles at which a response is cut into classes, for its expected score
NODES = 5  # of Gauss-Hermite quadrature, which is ample for a smooth link
GRID_POINTS = 200  # of the index, at which that score is worked out


@dataclass(frozen=True)
class Nested:
    order: Ints  # of the model's selected columns
    weights: Floats  # (terms, columns + 1): for the first 0, 1, 2, ... columns, on the centred contributions
    means: Floats  # of the contributions
    left: Floats  # the sd of the rest of the index, for each of those fits

    def indices(self, contributions: Floats) -> Floats:
        return self.means.sum() + (contributions - self.means) @ self.weights


def nested_fits(model: IndexModel, rows: Problem, forced: Mask) -> Nested:
    """Forced columns first, then always the one that adds most. A pair needs both its columns."""
    contributions = model.contributions(rows.x)
    weights = rows.row_weights * (1.0 if rows.exposure is None else rows.exposure)  # a rate's evidence is its exposure
    means = np.average(contributions, axis=0, weights=weights)
    centred = (contributions - means) * np.sqrt(weights)[:, None]
    gram = centred.T @ centred
    cross, floor = gram.sum(axis=1), RIDGE * gram.diagonal().max() + np.finfo(float).tiny
    needs = np.array([np.isin(model.selected, term.columns) for term in model.terms]).reshape(len(gram), -1)
    out, order, fits = np.ones(len(model.selected), dtype=bool), [], []
    while True:
        waiting = needs @ out.astype(int)
        used = waiting == 0
        through = np.linalg.solve(gram[np.ix_(used, used)] + floor * np.eye(used.sum()), gram[used])
        fits.append(np.zeros(len(gram)))
        fits[-1][used] = through.sum(axis=1)
        if not out.any():
            break
        left = gram.diagonal() - np.einsum("ij,ij->j", gram[used], through)
        gains = (cross - gram @ fits[-1]) ** 2 / np.maximum(left, floor)
        candidates = np.flatnonzero(out & forced if (out & forced).any() else out)
        order.append(candidates[(gains / np.maximum(waiting, 1) @ needs)[candidates].argmax()])
        out[order[-1]] = False
    left = np.sqrt(np.maximum(cross.sum() - np.array(fits) @ cross, 0.0) / weights.sum())
    return Nested(np.array(order, dtype=np.int64), np.array(fits).T, means, left)


def held_out_gains(model: IndexModel | None, train: Problem, held: Problem, forced: Mask) -> Floats:
    """The fall in squared error with the first 0, 1, 2, ... columns. The problems hold only the model's columns."""
    if model is None or not model.terms:
        return np.zeros(1)
    nested = nested_fits(model, train, forced)
    # A rung's prediction is the link's mean over what the later columns add, which is taken to be normal.
    nodes, masses = hermegauss(NODES)
    indices = nested.indices(model.contributions(held.x))[..., None] + nested.left[:, None] * nodes
    masses /= masses.sum()
    if held.exposure is not None:
        # The square root steadies a count's variance, so that the largest exposures do not decide alone.
        assert train.exposure is not None
        expected = model.predict_at(indices.ravel()).reshape(indices.shape) @ masses
        expected[:, 0] = train.row_weights @ train.y / (train.row_weights @ train.exposure)
        errors = np.sqrt(held.y)[:, None] - np.sqrt(expected * held.exposure[:, None])
    else:
        score, expectation = _scoring(model, train)
        grid = np.linspace(indices.min(), indices.max(), GRID_POINTS)
        expected = np.interp(indices, grid, expectation(grid)) @ masses
        expected[:, 0] = np.average(score(train), weights=train.weights)
        errors = score(held)[:, None] - expected
    losses = held.row_weights @ errors**2
    return losses[0] - losses


def ladder(sample: Problem, model: IndexModel, folds: Sequence[Floats]) -> tuple[list[LadderStep], list[int]]:
    """The steps, and the headline's columns. Without a held-out gain, the index's own variance sets the headline."""
    if not model.terms:
        return [], []
    forced = sample.keep[model.selected]
    nested = nested_fits(model, sample, forced)
    count = len(nested.order)
    # A fold with more columns than the model gives them all to the last step; one with fewer stays level.
    gains = sum(np.append(fold[np.arange(1, count).clip(max=len(fold) - 1)], fold[-1]) for fold in folds)
    measured = bool(len(folds) and np.ravel(gains)[-1] > 0)
    reached = np.ravel(gains) if measured else nested.left[0] ** 2 - nested.left[1:] ** 2
    shares = np.maximum.accumulate(reached / (reached[-1] or 1.0)).clip(0, 1)
    columns = model.selected[nested.order].tolist()
    steps = [
        LadderStep(column=column, share=share if measured else None)
        for column, share in zip(columns, shares, strict=True)
    ]
    return steps, columns[: max(np.count_nonzero(shares < HEADLINE) + 1, forced.sum())]


def _scoring(model: IndexModel, train: Problem) -> tuple[Callable[[Problem], Floats], Callable[[Floats], Floats]]:
    """A response's normal score by classes, which skew, ties and outliers leave alone; and its mean given the index."""
    weights, distinct = train.row_weights, np.unique(train.y)
    above = np.searchsorted(distinct, weighted_quantiles(train.y, weights, CUTS), side="right")
    above = np.unique(above.clip(1, len(distinct) - 1))
    cuts = distinct[above - 1] / 2 + distinct[above] / 2
    classes = np.searchsorted(cuts, train.y)
    scores = normal_scores(train.y, train.weights, train.censored)
    scores = np.abs(scores) if model.shape == "spread" else scores
    censored = np.zeros(len(scores), dtype=bool) if train.censored is None else train.censored

    def by_class(chosen: Floats) -> Floats:
        mass = np.bincount(classes, chosen, len(cuts) + 1)
        filled = np.flatnonzero(mass)
        return np.interp(np.arange(len(mass)), filled, np.bincount(classes, chosen * scores)[filled] / mass[filled])

    known = by_class(weights * (~censored | (classes == len(cuts))))
    unknown = by_class(weights * censored) if censored.any() else known

    def score(rows: Problem) -> Floats:
        place = np.searchsorted(cuts, rows.y)
        return known[place] if rows.censored is None else np.where(rows.censored, unknown[place], known[place])

    def expectation(index: Floats) -> Floats:
        return known[0] + np.diff(known) @ np.array([model.chance_above_at(index, cut) for cut in cuts])

    return score, expectation
