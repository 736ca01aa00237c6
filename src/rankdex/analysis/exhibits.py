"""The data behind the page's plots of the fit and of the cross-checks."""

import numpy as np

from rankdex.analysis.results import Results
from rankdex.core.fits import Fit
from rankdex.core.problem import Floats, unit_length
from rankdex.report.exhibits import PAPER_C, ComparisonExhibit, Exhibits, LinkExhibit, PathExhibit

MOST_DOTS = 1000  # more only darken a small plot
CURVE_POINTS = 200
COMPARED_COLUMNS = 16
ONE_WAY = 0.5  # a curve has a sign when its average slope makes up this share of its size


def exhibits(results: Results) -> Exhibits:
    return Exhibits(
        link=_link(results) if results.order else None, path=_path(results), comparison=_comparison(results)
    )


def _link(results: Results) -> LinkExhibit:
    model, sample = results.model, results.validation.sample.of(results.design.problem)
    index, weights = model.index(sample.x), sample.row_weights
    y = sample.y if sample.exposure is None else sample.y / sample.exposure
    rows = np.lexsort((y, index))
    if len(rows) > MOST_DOTS:
        mass = np.cumsum(weights[rows])
        # Even steps would fall in step with any regular pattern in the table; golden-ratio offsets do not.
        places = np.arange(MOST_DOTS) + np.arange(MOST_DOTS) * 0.6180339887 % 1
        rows = rows[np.searchsorted(mass, places * mass[-1] / MOST_DOTS)]
    # Half the points follow the rows, so that a far outlier cannot leave the bulk of the curve coarse.
    levels = np.linspace(0, 1, CURVE_POINTS // 2)
    grid = np.union1d(np.quantile(index[rows], levels), np.interp(levels, [0, 1], index[rows[[0, -1]]]))
    exposure = None if sample.exposure is None else np.full(len(grid), np.median(sample.exposure))
    lower, upper = model.interval_at(grid, exposure=exposure).T
    return LinkExhibit(
        index=index[rows],
        y=y[rows] if model.outcomes is None else 1.0 * (y[rows] == model.outcomes[1]),
        censored=[False] * len(rows) if sample.censored is None else sample.censored[rows].tolist(),
        grid=grid,
        centre=model.predict_at(grid),
        lower=lower,
        upper=upper,
    )


def _path(results: Results) -> PathExhibit:
    path, paper = results.rank_l1.path, None
    assert path is not None
    if path.c is not None and path.c[-1] <= PAPER_C:
        # Between knots, C² is linear in the squared penalty, and the norm in the penalty.
        penalty = np.sqrt(np.interp(-(PAPER_C**2), -np.square(path.c), path.penalties**2))
        paper = float(np.interp(-penalty, -path.penalties, path.norms))
    terms = [results.linear_names[column] for column in path.columns]
    return PathExhibit(terms=terms, coefs=path.coefs, norms=path.norms, chosen=path.chosen, paper=paper)


def _comparison(results: Results) -> ComparisonExhibit:
    """The model's columns in their order, then those to which the other methods give most."""
    model, sources, count = results.model, results.design.view.sources, len(results.column_names)
    factors = results.design.schema.levels > 0
    ours, curved = np.zeros(count), factors.copy()
    for column, size in model.importance.items():
        slope = model.standardized_coef[model.sources == column][0]
        curved[column] = model.form_of(column) == "levels" or abs(slope) < ONE_WAY * size
        ours[column] = size if curved[column] else np.copysign(size, slope)

    def by_column(weights: Floats) -> Floats:
        return np.where(factors, np.sqrt(np.bincount(sources, weights**2, count)), np.bincount(sources, weights, count))

    weights = {"sparse_index": unit_length(ours)}
    for name, fit in results.methods.items():
        if isinstance(fit, Fit) and fit.standardized_coef is not None:
            weights[name] = unit_length(by_column(fit.standardized_coef))
    largest = np.abs(list(weights.values())).max(axis=0)
    theirs = np.lexsort((-largest, -np.abs(weights["rank_l1"])))[: np.count_nonzero(largest)].tolist()
    order = list(dict.fromkeys(results.order + theirs))
    shown = order[:COMPARED_COLUMNS]
    return ComparisonExhibit(
        columns=[results.column_names[column] for column in shown],
        weights={name: each[shown] for name, each in weights.items()},
        unsigned={name: (curved if name == "sparse_index" else factors)[shown].tolist() for name in weights},
        omitted=len(order) - len(shown),
    )
