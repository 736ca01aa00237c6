"""The ℓ1 fit beside spgl1, cvxpy and its floor; the whole path beside glmnet; and validation by itself."""

from collections.abc import Iterator
from importlib.util import find_spec

import numpy as np
from scipy.stats import rankdata

from benchmarks.harness import Row, measure, sparse_linear
from benchmarks.r import time_in_r
from rankdex import RankL1, l1_path
from rankdex.core.index.fit import fit_index
from rankdex.core.index.options import ModelOptions
from rankdex.core.problem import Problem
from rankdex.core.validation.validate import validate

C = 1.6
FIT = f"`RankL1(c={C}).fit`"
SMALL, TALL, SQUARE, WIDE = (100, 60), (25_000, 100), (5_000, 1_000), (200, 20_000)


def rows(quick: bool) -> Iterator[Row]:
    for shape in [SMALL] if quick else [SMALL, TALL, SQUARE]:
        yield from _fit_rows(shape)
    for shape in [SMALL] if quick else [SMALL, TALL, SQUARE, WIDE]:
        yield _path_row(shape)
    for shape in [SMALL] if quick else [SMALL, (2_500, 100), TALL, WIDE]:
        yield _validation_row(shape)


def _size(shape):
    return "{:,} × {:,}".format(*shape)


def _fit_rows(shape):
    x, y = sparse_linear(*shape)
    ours = measure(lambda: RankL1(c=C).fit(x, y))
    coef = ours.result.standardized_coef_
    assert coef.any(), "an empty answer would be no test of speed"
    if shape == SMALL:
        peer = measure(_spgl1(x, y)) if find_spec("spgl1") else None
        yield Row(FIT, _size(shape), ours, "spgl1", peer, 2, peer and np.allclose(peer.result, coef, atol=1e-3))
    else:
        floor = measure(lambda: (rankdata(y), x.T @ x))
        yield Row(FIT, _size(shape), ours, "ranking y and forming XᵀX", floor, 1 / 1.5)
    if shape != SQUARE:
        peer = measure(lambda: RankL1(c=C, solver="cvxpy").fit(x, y), memory=shape == SMALL)
        agree = abs(np.abs(peer.result.standardized_coef_).sum() - np.abs(coef).sum()) < 1e-6
        yield Row(FIT, _size(shape), ours, "cvxpy", peer, 100 if shape == TALL else None, agree)


def _spgl1(x, y):
    """Only its solve is timed: it is handed the standardised columns, the scores and the bound."""
    from spgl1 import spg_bpdn

    standard, scores = (x - x.mean(axis=0)) / x.std(axis=0), (rankdata(y) - 0.5) / len(y) - 0.5
    bound = C * np.linalg.norm(scores - standard @ np.linalg.lstsq(standard, scores)[0])
    return lambda: spg_bpdn(standard, scores, bound)[0]


def _path_row(shape):
    """glmnet solves at most 100 values of λ, to a tolerance, and stops early. The exact path goes on to λ = 0."""
    x, y = sparse_linear(*shape)
    ours = measure(lambda: l1_path(x, y))
    peer = time_in_r("glmnet", "glmnet(x, y)", "c(tail(fit$lambda, 1), fit$beta[, length(fit$lambda)])", x, y)
    agree = None
    if peer:
        path, penalty = ours.result, peer.result[0]
        exact = [np.interp(-penalty, -path.penalties, column) for column in path.coef[:, path.entry_order].T]
        theirs = _objective(x, y, peer.result[1:], penalty)
        agree = 1 - 1e-9 <= theirs / _objective(x[:, path.entry_order], y, np.array(exact), penalty) < 1.01
    return Row("the whole ℓ1 path", _size(shape), ours, "glmnet", peer, 2, agree)


def _objective(x, y, coef, penalty):
    return np.var(y - x @ coef) / 2 + penalty * np.abs(coef) @ x.std(axis=0)


def _validation_row(shape):
    problem = Problem.of(*sparse_linear(*shape))
    model = fit_index(problem)
    ours = measure(lambda: validate(problem, model, ModelOptions(), threads=2), memory=False)
    return Row(f"`validate`, {ours.result.resamples} resamples, two threads", _size(shape), ours)
