"""Error on rows that a fit has not seen. Gaps, ranks, selection, shapes and link are all learnt inside each fold."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from rankdex.core.arrays import FloatArray, Record
from rankdex.core.errors import InputError
from rankdex.core.index.options import ModelOptions
from rankdex.core.problem import Floats, Mask, Problem
from rankdex.core.scores import rank_bounds, weighted_quantiles
from rankdex.core.validation.baselines import LEVEL, LinearBaselines, Predictions, Training, constant
from rankdex.core.validation.boosting import boosting
from rankdex.core.validation.discrimination import calibration, ordered_pairs, risk_groups
from rankdex.core.validation.ladder import held_out_gains
from rankdex.core.validation.naive import NaiveGuess
from rankdex.core.validation.refits import refit
from rankdex.core.validation.results import Errors, HeldOut, Method, Refit
from rankdex.core.validation.sampling import Sampler

FOLDS = 5
MOST_ROWS = 100_000  # more would not change the comparison
ENOUGH_HELD = 10_000  # held-out rows give an error to about 1%, so further folds are not fitted
HORIZON = 0.9  # the quantile of the observed times beyond which too few rows are followed to score a prediction


class Sums(Record):
    """Over a fold's rows, for one method."""

    absolute: float
    squared: float
    right: float  # on the right side of ½
    covered: float | None
    width: float | None
    ordered_pairs: float
    pairs: float


class Fold(Record):
    number: int
    refit: Refit
    held_out_by: Literal["rows", "units", "time"]
    horizon: float | None
    two_valued: bool
    total: float  # of the weights in the sums
    sums: dict[Method, Sums | None]
    gains: FloatArray  # along the ladder
    naive_lag: int | None
    # For each held-out row:
    y: FloatArray
    censored: FloatArray
    weights: FloatArray
    index: FloatArray
    prediction: FloatArray


class Folds:
    def __init__(self, whole: Sampler, seed: int) -> None:
        rng, self.seed = np.random.default_rng([seed, 1]), seed
        self.problem = problem = whole.at_most(MOST_ROWS, rng)[0]
        if problem.units is not None and not np.ptp(problem.units):
            raise InputError("Folds by group need at least two groups, but every row is in the same one.")
        sampler = Sampler.of(problem)
        self.held_out_by, splits = sampler.held_out_by, sampler.folds(FOLDS, rng)
        self.share = 1 - 1 / max(len(splits), 2)
        self.splits = splits[-int(np.ceil(ENOUGH_HELD / len(problem.y) * FOLDS)) :]
        self.are_resamples = len(problem.y) == len(whole.rows) and self.held_out_by == whole.drawn_by

        self.horizon, self.emphasis = None, np.ones(len(problem.y))
        if problem.censored is not None and problem.censored.any():
            self.horizon = float(weighted_quantiles(problem.y, problem.row_weights, np.array([HORIZON]))[0])
            self.emphasis = censoring_weights(problem.y, problem.row_weights, problem.censored, self.horizon)
        self.two_valued = self.horizon is None and problem.exposure is None and len(np.unique(problem.y)) == 2

    def run(self, number: int, options: ModelOptions) -> Fold:
        split = self.splits[number]
        train, held = (replace(self.problem.rows(each > 0), weights=each[each > 0]) for each in split)
        fitted = refit(self.problem, split.train, self.share, options)
        predictions, naive_lag = self._baselines(number, train, held, fitted)
        model, x = fitted.model, held.x[:, fitted.columns]
        index = np.zeros(len(x)) if model is None else model.index(x)
        ours = predictions["constant"]
        if model is not None:
            ours = Predictions(model.predict_at(index), model.interval_at(index, LEVEL, held.exposure))
        assert ours is not None
        # A median beyond the follow-up, or a chance near 0, is tied where the index is not.
        ranking = index if model is not None and model.shape == "rising" else ours.values
        weights = held.row_weights * self.emphasis[split.held > 0]
        sums: dict[Method, Sums | None] = {"sparse_index": self._sums(held, weights, ours, ranking)}
        for name, each in predictions.items():
            sums[name] = None if each is None else self._sums(held, weights, each, each.values)
        narrow_train = replace(train, x=train.x[:, fitted.columns])
        shown = slice(None if self.two_valued or self.horizon is not None else 0)
        return Fold(
            number=number,
            refit=fitted,
            held_out_by=self.held_out_by,
            horizon=self.horizon,
            two_valued=self.two_valued,
            total=weights.sum(),
            sums=sums,
            gains=held_out_gains(model, narrow_train, replace(held, x=x), train.keep[fitted.columns]),
            naive_lag=naive_lag,
            y=self._scored(held.y)[shown] if self.two_valued else held.y[shown],
            censored=np.zeros(0) if held.censored is None else held.censored[shown].astype(float),
            weights=held.row_weights,
            index=index[shown],
            prediction=ours.values[shown],
        )

    def _baselines(
        self, number: int, rows: Problem, held: Problem, fitted: Refit
    ) -> tuple[dict[Method, Predictions | None], int | None]:
        y, emphasis = self._scored(rows.y), np.ones(len(rows.y))
        if self.horizon is not None and rows.censored is not None:
            # They get the complete rows, weighted to stand for all (Stute 1993).
            complete = censoring_weights(rows.y, rows.row_weights, rows.censored, self.horizon)
            emphasis = complete if complete.any() else emphasis
        if rows.exposure is not None:
            y, emphasis = y / rows.exposure, emphasis * rows.exposure / np.average(rows.exposure, weights=rows.weights)
        train = Training(rows, y, emphasis, self.two_valued)
        linear, same = LinearBaselines(train, held.x), constant(train, len(held.y))
        predictions: dict[Method, Predictions | None] = {
            "least_squares": linear.least_squares(),
            "lasso": linear.lasso(np.random.default_rng([self.seed, 2, number])),
            "boosting": boosting(train, held.x, fitted.columns),
            "constant": same,
        }
        if self.held_out_by != "time" or self.horizon is not None:
            return predictions, None
        naive, split = NaiveGuess(replace(self.problem, y=self._scored(self.problem.y))), self.splits[number]
        lag = naive.best_lag(split.train, same.values[0])
        return predictions | {"naive": Predictions(naive.at(lag, same.values[0])[split.held > 0])}, lag

    def _scored(self, y: Floats) -> Floats:
        return 1.0 * (y == self.problem.y.max()) if self.two_valued else np.clip(y, None, self.horizon)

    def _sums(self, held: Problem, weights: Floats, predictions: Predictions, ranking: Floats) -> Sums:
        """A rate is scored as the count that it predicts. Within a response's limits, any prediction is right."""
        y, exposure = self._scored(held.y), np.ones(len(held.y)) if held.exposure is None else held.exposure
        low, high = (0, 1) if self.two_valued else (None if held.exposure is None else 0, self.horizon)
        least, most = (y, y) if held.bounds is None or self.two_valued else self._scored(held.bounds).T
        predicted = np.clip(predictions.values * exposure, low, high)
        error = np.abs(predicted.clip(least, most) - predicted)
        covered = width = None
        if predictions.interval is not None and not self.two_valued:
            lower, upper = np.clip(predictions.interval.T * exposure, low, high)
            slack = 1e-12 * np.abs(y)  # an end of the interval may be a tied response itself
            covered, width = weights @ ((lower - slack <= most) & (least <= upper + slack)), weights @ (upper - lower)
        ranked = self.two_valued or self.horizon is not None
        right_pairs, pairs = ordered_pairs(held.y, held.censored, ranking, held.row_weights) if ranked else (0.0, 0.0)
        return Sums(
            absolute=float(weights @ error),
            squared=weights @ error**2,
            right=weights @ (1 + np.sign(0.5 - error.round(9))) / 2 if self.two_valued else 0.0,  # a toss-up is half
            covered=covered,
            width=width,
            ordered_pairs=right_pairs,
            pairs=pairs,
        )


def pooled(folds: Sequence[Fold], limited: bool = False) -> HeldOut:
    """A response that is `limited` is no time, so it has no survival curves."""
    first = folds[0]
    y, censored, weights, predictions = (
        np.concatenate([getattr(fold, name) for fold in folds]) for name in ("y", "censored", "weights", "prediction")
    )

    def chance_above(time: float) -> Floats:
        return np.concatenate([model.chance_above_at(index, time) for model, index in models])

    models = [(fold.refit.model, fold.index) for fold in folds if fold.refit.model is not None]
    survival = first.horizon is not None and len(models) == len(folds) and not limited
    return HeldOut(
        folds=len(folds),
        by_group=first.held_out_by == "units",
        forward=first.held_out_by == "time",
        rows=weights.sum(),
        horizon=first.horizon,
        methods={name: _errors(folds, name) for name in first.sums},
        naive_lag=folds[-1].naive_lag,
        base_rate=np.average(y, weights=weights) if first.two_valued else None,
        calibration=calibration(y, predictions, weights) if first.two_valued else (),
        risk_groups=risk_groups(y, censored > 0, weights, chance_above) if survival else (),
    )


def _errors(folds: Sequence[Fold], method: Method) -> Errors | None:
    """Pairs are compared within a fold: between folds, a constant would seem to order the rows, and wrongly."""
    sums = [each for fold in folds if (each := fold.sums[method]) is not None]
    total, first = sum(fold.total for fold in folds), folds[0]
    if len(sums) < len(folds) or not total:
        return None
    pairs, ranged = sum(each.pairs for each in sums), all(each.width is not None for each in sums)
    concordance = sum(each.ordered_pairs for each in sums) / pairs if pairs else None
    return Errors(
        mae=sum(each.absolute for each in sums) / total,
        rmse=(sum(each.squared for each in sums) / total) ** 0.5,
        coverage=sum(each.covered or 0.0 for each in sums) / total if ranged else None,
        width=sum(each.width or 0.0 for each in sums) / total if ranged else None,
        accuracy=sum(each.right for each in sums) / total if first.two_valued else None,
        auc=concordance if first.two_valued else None,
        concordance=None if first.two_valued else concordance,
    )


def censoring_weights(y: Floats, weights: Floats, censored: Mask, horizon: float) -> Floats:
    """Kaplan-Meier factors for min(y, horizon): a row censored before it hands its weight to the rows above."""
    y, unknown = np.minimum(y, horizon), censored & (y < horizon)
    lower, upper = rank_bounds(y, weights, unknown)
    level = np.unique(y, return_inverse=True)[1]
    known = np.bincount(level, weights * ~unknown)[level]
    return np.where(unknown, 0.0, (upper - lower) * weights.sum() / np.where(unknown, 1.0, known))
