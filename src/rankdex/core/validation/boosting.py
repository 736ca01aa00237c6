"""scikit-learn's histogram gradient boosting, as the measure of what a readable model costs."""

from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from rankdex.core.problem import Floats, Ints
from rankdex.core.validation.baselines import Predictions, Training
from rankdex.core.validation.columns import standardised

# Fewer and smaller trees than scikit-learn's 100 of 31 leaves, with longer steps: over eleven public tables the error
# was 0.96 times that of its defaults (1.11 at worst), in 0.4 of the time.
TREES, LEARNING_RATE, LEAVES, BINS = 50, 0.15, 12, 63
ROWS_A_TREE, FEWEST_TREES = 4, 20  # a small table supports few trees, and each has a fixed cost
LEAF_ROWS, LEAF_SHARE = 20, 0.1  # scikit-learn's least leaf, but no more than this share of a small table
MOST_COLUMNS = 100  # time grows with the columns, and on wider tables screening helps more than it costs
PRIOR_ROWS = 10  # by which a level's mean response is pulled towards the overall mean


def boosting(train: Training, x: Floats, selected: Ints) -> Predictions | None:
    """`selected` are the fold's own model's columns, which pass the screen. None if the response does not vary."""
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    used = train.weights > 0
    y, weights, rate = train.y[used], train.weights[used], train.rows.exposure is not None
    if not np.ptp(y):
        return None
    logged = not (train.two_valued or rate) and y.min() > 0 and _skew(np.log(y), weights) < _skew(y, weights)
    y = np.log(y) if logged else y
    fitted, new = _features(train.rows.x[used], x, train.rows.level_counts, y, weights, selected)
    if not fitted.size:
        return None
    settings = {
        "max_iter": int(np.clip(len(y) // ROWS_A_TREE, FEWEST_TREES, TREES)),
        "learning_rate": LEARNING_RATE,
        "max_leaf_nodes": LEAVES,
        "min_samples_leaf": int(np.clip(LEAF_SHARE * len(y), 1, LEAF_ROWS)),
        "early_stopping": False,
    }
    sample_weight = None if (weights == 1).all() else weights
    with _threadpools().limit(limits=1, user_api="openmp"):  # OpenMP's limit holds only in the thread that sets it
        if train.two_valued:
            classifier = HistGradientBoostingClassifier(**settings).fit(fitted, y, sample_weight)
            return Predictions(classifier.predict_proba(new)[:, 1])
        centre, unit = (0.0, y.mean()) if rate else (y.mean(), np.abs(y - y.mean()).max())  # it sums in float32
        regressor = HistGradientBoostingRegressor(loss="poisson" if rate else "squared_error", **settings)
        values = centre + unit * regressor.fit(fitted, (y - centre) / unit, sample_weight).predict(new)
    return Predictions(np.exp(values) if logged else values)


def _features(x: Floats, new: Floats, levels: Ints, y: Floats, weights: Floats, selected: Ints) -> list[Floats]:
    """A factor becomes its levels' mean responses, which allows any number of levels; every column, its bin."""
    both = np.vstack([x, new])
    centred = weights * (y - np.average(y, weights=weights))
    for column in np.flatnonzero(levels):
        codes = np.nan_to_num(both[:, column], nan=levels[column]).astype(np.int64)
        sums, mass = (np.bincount(codes[: len(x)], each, levels[column] + 1) for each in (centred, weights))
        both[:, column] = (sums / (mass + PRIOR_ROWS))[codes]
    promise = np.abs(centred @ standardised(both[: len(x)], weights))
    promise[selected] += promise.max()
    # In the order of their promise, so that the order of the table's columns cannot settle a tie between splits.
    both = both[:, np.argsort(-promise, kind="stable")[: min(MOST_COLUMNS, np.count_nonzero(promise))]]
    for column in both.T:
        known = np.sort(column[: len(x)][~np.isnan(column[: len(x)])])
        edges = np.unique(known)
        edges = edges if len(edges) <= BINS else known[len(known) * np.arange(1, BINS + 1) // (BINS + 1)]
        column[:] = np.where(np.isnan(column), np.nan, np.searchsorted(edges[:-1] / 2 + edges[1:] / 2, column))
    return np.split(both, [len(x)])


def _skew(values: Floats, weights: Floats) -> float:
    return abs(float(weights @ standardised(values[:, None], weights)[:, 0] ** 3))


@cache
def _threadpools() -> ThreadpoolController:
    return ThreadpoolController()
