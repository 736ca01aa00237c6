"""Error on rows that a fit has not seen. Gaps, scaling, ranks, selection and link are all learnt inside each fold."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rankdex.core.errors import InputError
from rankdex.core.moments import Moments
from rankdex.core.problem import Floats, Ints, Problem
from rankdex.core.scores import rank_bounds, weighted_quantiles
from rankdex.core.validation import baselines
from rankdex.core.validation.pool import Pool
from rankdex.core.validation.resample import refit

FOLDS = 5
MOST_ROWS = 100_000  # more would not change the comparison
METHODS = ("sparse_index", "least_squares", "lasso", "constant")


@dataclass(frozen=True)
class Fold:
    number: int
    train: Pool
    held: Pool
    horizon: float | None  # with censoring, responses and predictions are compared up to this value
    scored: Floats  # the weight of each held-out row in the errors
    outcomes: Floats | None  # of a two-valued response, which is scored as 0 or 1 against a probability


def plan_folds(pool: Pool, seed: int) -> list[Fold]:
    if pool.cluster_count == 1:
        raise InputError("Folds by group need at least two groups, but every row is in the same one.")
    rng = np.random.default_rng([seed, 1])
    table, pool = pool.table, pool.at_most(MOST_ROWS, rng)
    y, horizon, boost = table.y[pool.rows], None, np.ones(len(table.y))
    if table.censored is not None and table.censored.any():
        horizon = float(weighted_quantiles(y, pool.weights, np.array([0.9]))[0])
        boost[pool.rows] = _uncensored_weights(y, pool.weights, table.censored[pool.rows], horizon) / pool.weights
    ends = np.array([table.y.min(), table.y.max()])
    outcomes = ends if horizon is None and np.isin(table.y, ends).all() else None
    return [
        Fold(number, train, held, horizon, held.weights * boost[held.rows], outcomes)
        for number, (train, held) in enumerate(pool.folds(FOLDS, rng))
    ]


def hold_out(fold: Fold, seed: int, gaps: dict[int, Ints]) -> dict[str, Any]:
    """For each method, sums over the fold's rows: absolute error, squared error, rows covered, interval width, and
    rows on the right side of ½."""
    train, held = fold.train.problem(), fold.held.problem()
    _fill_gaps(fold, train.x, held.x, gaps)
    y = held.y
    if fold.outcomes is not None:
        train, y = replace(train, y=1.0 * (train.y == fold.outcomes[1])), 1.0 * (y == fold.outcomes[1])

    predictions = _baselines(fold, train, held.x, seed)
    model = refit(train)
    predictions["sparse_index"] = (
        predictions["constant"]
        if model is None
        else np.column_stack([model.predict(held.x), model.interval(held.x, baselines.LEVEL)])
    )
    low, high = (0.0, 1.0) if fold.outcomes is not None else (None, fold.horizon)
    sums = {
        name: None if each is None else _sums(np.clip(y, low, high), np.clip(each, low, high), fold.scored)
        for name, each in predictions.items()
    }
    return {
        "number": fold.number,
        "rows": held.count,
        "weight": float(fold.scored.sum()),
        "horizon": fold.horizon,
        "two_valued": fold.outcomes is not None,
        "sums": sums,
    }


def pooled_errors(folds: list[dict[str, Any]], by_group: bool) -> dict[str, Any]:
    total, two_valued = sum(fold["weight"] for fold in folds), folds[0]["two_valued"]
    methods: dict[str, Any] = dict.fromkeys(METHODS)
    for name in METHODS:
        if all(fold["sums"][name] is not None for fold in folds):
            means = np.sum([fold["sums"][name] for fold in folds], axis=0) / total
            mae, mse, coverage, width, accuracy = means.tolist()
            methods[name] = {"mae": mae, "rmse": mse**0.5, "coverage": coverage, "width": width, "accuracy": accuracy}
            methods[name] |= dict.fromkeys(["coverage", "width"] if two_valued else ["accuracy"])
    rows = sum(fold["rows"] for fold in folds)
    return {"folds": len(folds), "by_group": by_group, "rows": rows, "horizon": folds[0]["horizon"], "methods": methods}


def _baselines(fold: Fold, train: Problem, x: Floats, seed: int) -> dict[str, Floats | None]:
    pool = replace(fold.train, rows=np.arange(len(train.y)))
    if fold.horizon is not None and train.censored is not None:
        # They know nothing of censoring, so they get the complete rows, weighted to stand for all (Stute 1993).
        weights = _uncensored_weights(train.y, pool.weights, train.censored, fold.horizon)
        train = replace(train, y=np.minimum(train.y, fold.horizon), censored=None)
        if weights.any():
            pool = replace(pool, piece_weight=weights / pool.pieces).take(pool.pieces * (weights > 0))
            train = replace(pool, table=train).problem()
            pool = replace(pool, rows=np.arange(len(train.y)))
    moments = Moments(train.x, train.y, train.weights)
    rng = np.random.default_rng([seed, 2, fold.number])
    return {
        "least_squares": baselines.ordinary(moments, train, x),
        "lasso": baselines.lasso(moments, train, x, rng, replace(pool, table=train)),
        "constant": baselines.constant(train, x, fold.outcomes is not None),
    }


def _uncensored_weights(y: Floats, weights: Floats, censored: np.ndarray, horizon: float) -> Floats:
    """Kaplan-Meier weights for min(y, horizon): a row censored before it hands its weight to the rows above."""
    y, unknown = np.minimum(y, horizon), censored & (y < horizon)
    lower, upper = rank_bounds(y, weights, unknown)
    known, level = np.where(unknown, 0.0, weights), np.unique(y, return_inverse=True)[1]
    return known / np.maximum(np.bincount(level, known)[level], 1e-300) * (upper - lower) * weights.sum()


def _fill_gaps(fold: Fold, train_x: Floats, held_x: Floats, gaps: dict[int, Ints]) -> None:
    """Replace the whole table's medians by the training rows' own."""
    for column, rows in gaps.items():
        missing = np.isin(fold.train.rows, rows)
        if not missing.all():
            median = weighted_quantiles(train_x[~missing, column], fold.train.weights[~missing], np.array([0.5]))[0]
            train_x[missing, column] = held_x[np.isin(fold.held.rows, rows), column] = median


def _sums(y: Floats, predictions: Floats, weights: Floats) -> list[float]:
    prediction, lower, upper = predictions.T
    slack = 1e-12 * np.abs(y)  # an end of the interval may be a tied response itself
    covered = (lower - slack <= y) & (y <= upper + slack)
    error = np.abs(y - prediction)
    right = (1 + np.sign(0.5 - error.round(9))) / 2  # a toss-up is half right
    return [float(weights @ each) for each in (error, error**2, covered, upper - lower, right)]
