"""SparseIndex beside LassoCV, abess and a glmnet path; then on harder answers, and on a million rows."""

from collections.abc import Iterator
from importlib.util import find_spec

import numpy as np
from sklearn.linear_model import LassoCV

from benchmarks.harness import Row, measure, sparse_linear
from benchmarks.r import time_in_r
from rankdex import SparseIndex

FIT = "`SparseIndex().fit`"
SMALL, TALL, SQUARE, WIDE, HUGE = (100, 60), (25_000, 100), (5_000, 1_000), (200, 20_000), (1_000_000, 100)


def rows(quick: bool) -> Iterator[Row]:
    x, y = sparse_linear(*SMALL)
    for label, response in _responses(y).items():
        yield _beside_lasso(label, x, response)
    if quick:
        return
    for shape in (TALL, SQUARE):
        yield _beside_abess(*sparse_linear(*shape))
    x, y = sparse_linear(*WIDE)
    glmnet = time_in_r("glmnet", "glmnet(x, y)", "fit$lambda", x, y)
    yield Row(FIT, _size(x), _fit(x, y), "a glmnet path", glmnet, 1)

    x, y = sparse_linear(*TALL)
    for label, response in _responses(y).items():
        if label:
            yield Row(FIT + label, _size(x), _fit(x, response))
    for shape in (TALL, SQUARE):
        x, y = sparse_linear(*shape, active=shape[1] // 2, rho=0.9)
        yield Row(f"{FIT}, half the columns true, AR(0.9)", _size(x), _fit(x, y))
    x, y = sparse_linear(*HUGE)
    yield Row(FIT, _size(x), _fit(x, y), "forming XᵀX", measure(lambda: x.T @ x))


def _responses(y):
    noise = np.random.default_rng(1).standard_normal(len(y))
    return {"": y, ", yes/no": (y > 0) * 1.0, ", squared": y * y, ", pure noise": noise}


def _size(x):
    return "{:,} × {:,}".format(*x.shape)


def _fit(x, y):
    return measure(lambda: SparseIndex().fit(x, y))


def _beside_lasso(label, x, y):
    """The lasso keeps idle columns, so the answers agree if it keeps all of ours. It is timed on every response."""
    ours, lasso = _fit(x, y), measure(lambda: LassoCV().fit(x, y))
    if label:
        return Row(FIT + label, _size(x), ours, "LassoCV", lasso)
    return Row(FIT, _size(x), ours, "LassoCV", lasso, 10, lasso.result.coef_[ours.result.support_].all())


def _beside_abess(x, y):
    ours = _fit(x, y)
    if not find_spec("abess"):
        return Row(FIT, _size(x), ours, "abess", None, 20)
    from abess import LinearRegression

    peer = measure(lambda: LinearRegression().fit(x, y), memory=False)
    return Row(FIT, _size(x), ours, "abess", peer, 20, np.array_equal(peer.result.coef_ != 0, ours.result.support_))
