"""SparseIndex's speed: with curves beside LightGBM and mgcv, and where lines are true beside the lasso and abess."""

from collections.abc import Iterator
from importlib.util import find_spec

import numpy as np
from sklearn.linear_model import LassoCV

from benchmarks.harness import Row, Timing, measure, sparse_linear
from benchmarks.r import time_in_r
from rankdex import SparseIndex

FIT, LINES = "`SparseIndex().fit`", '`SparseIndex(terms="lines").fit`'
SMALL, TALL, WIDE = (100, 60), (25_000, 100), (200, 20_000)


def rows(quick: bool) -> Iterator[Row]:
    for shape in [SMALL] if quick else [SMALL, TALL, WIDE]:
        x, y = sparse_linear(*shape)
        ours, lines = _fit(x, y), _fit(x, y, terms="lines")
        same = ours.result.selected_ == lines.result.selected_
        yield Row(f"{FIT}, lines true", _size(x), ours, LINES, lines, 1 / 3, same)
        if shape == SMALL:
            lasso = measure(lambda x=x, y=y: LassoCV().fit(x, y))
            yield Row(LINES, _size(x), lines, "LassoCV", lasso, 10, lasso.result.coef_[lines.result.support_].all())
        elif shape == TALL:
            yield _beside_abess(x, y, "")
        else:
            yield Row(
                LINES, _size(x), lines, "a glmnet path", time_in_r("glmnet", "glmnet(x, y)", "fit$lambda", x, y), 1
            )
    for shape in [(2_500, 100)] if quick else [TALL, (500, 5_000), (1_000_000, 100)]:
        yield _beside_lightgbm(*shape)
    if not quick:
        x, y = sparse_linear(20_000, 80, seed=1)
        yield _beside_abess(x, np.exp(y / 2), ", skewed")
        yield from _public_tables()


def _size(x):
    return "{:,} × {:,}".format(*x.shape)


def _fit(x, y, **options):
    return measure(lambda: SparseIndex(**options).fit(x, y))


def _beside_lightgbm(n, p):
    from lightgbm import LGBMRegressor

    rng = np.random.default_rng(0)
    x = rng.random((n, p))
    y = rng.normal(10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2 + 10 * x[:, 3] + 5 * x[:, 4])
    ours, peer = _fit(x, y), measure(lambda: LGBMRegressor(n_jobs=1, verbose=-1).fit(x, y), memory=False)
    return Row(f"{FIT}, Friedman's model", _size(x), ours, "LightGBM", peer, 4, ours.result.support_[:5].all())


def _beside_abess(x, y, label):
    ours = _fit(x, y)
    if not find_spec("abess"):
        return Row(FIT + label, _size(x), ours, "abess", None, 20)
    from abess import LinearRegression

    peer = measure(lambda: LinearRegression().fit(x, y), memory=False)
    return Row(FIT + label, _size(x), ours, "abess", peer, 20, (peer.result.coef_[ours.result.support_] != 0).all())


def _public_tables():
    """Beside mgcv's `bam`, with shrinkage splines of at most 8 knots and factors as random effects."""
    from benchmarks.public_tables import MAIN, split

    seconds = []
    for table in map(split, MAIN):
        frame = table.train.fillna(table.train.median(numeric_only=True))
        terms = [_smooth(number, frame[column]) for number, column in enumerate(frame, 1)]
        x = frame.apply(lambda column: column.cat.codes if column.dtype == "category" else column).to_numpy(dtype=float)
        factors = [number for number, term in enumerate(terms, 1) if "'re'" in term]
        prepare = "d <- data.frame(x, y = y); " + "".join(f"d[[{j}]] <- factor(d[[{j}]]); " for j in factors)
        family = "binomial" if table.two_valued else "gaussian"
        call = f"bam(y ~ {' + '.join(filter(None, terms))}, data = d, family = {family}, discrete = TRUE)"
        peer = time_in_r(
            "mgcv", f"{{{prepare}names(d) <- c(paste0('v', 1:ncol(x)), 'y'); {call}}}", "0", x, table.y_train
        )
        ours = measure(lambda table=table: SparseIndex().fit(table.train, table.y_train), 0.3)
        seconds.append((ours.seconds, peer.seconds if peer else np.nan))
    ours, peer = np.exp(np.log(seconds).mean(axis=0)).tolist()
    size = f"{len(MAIN)} public tables, geometric mean"
    yield Row(FIT, size, Timing(ours), "mgcv's bam", None if np.isnan(peer) else Timing(peer), 2)


def _smooth(number, column):
    values = column.nunique()
    if values < 2:
        return ""
    if column.dtype == "category":
        return f"s(v{number}, bs = 're')"
    return f"s(v{number}, bs = 'cs', k = {min(8, values - 1)})" if values > 4 else f"v{number}"
