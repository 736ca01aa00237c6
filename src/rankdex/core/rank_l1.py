"""β_n: the least ‖β‖₁ with ‖F_n(y) − Xβ‖₂ ≤ C·‖F_n(y) − Xβ_n0‖₂ (Zhu and Zhu 2010)."""

from numbers import Real
from typing import Any

import numpy as np

from rankdex.core.arrays import FloatArray, IntArray, Record
from rankdex.core.errors import InputError
from rankdex.core.fits import Fit
from rankdex.core.l1.choice import PERFECT_FIT, best_knot, size_cap
from rankdex.core.l1.homotopy import DEPENDENT
from rankdex.core.l1.path import Path, lasso_path
from rankdex.core.l1.reference import solve_with_cvxpy
from rankdex.core.least_squares import least_rss
from rankdex.core.moments import Moments
from rankdex.core.problem import Floats, Problem, unit_length
from rankdex.core.rank_ols import has_enough_rows, rank_moments

PLOTTED_KNOTS = 120
PLOTTED_COLUMNS = 40


class PlottedPath(Record):
    """A path small enough to plot. All but `columns` and `chosen` have one entry for each point."""

    columns: IntArray  # the selected columns, largest first, then the earliest of the others
    coefs: FloatArray  # `coefs[point, i]` belongs to `columns[i]`
    penalties: FloatArray
    sizes: IntArray
    norms: FloatArray  # ‖β‖₁
    c: FloatArray | None
    chosen: int  # the point that is the solution


class RankL1Fit(Fit):
    standardized_coef: FloatArray  # the solution itself
    c: float | None  # the C used; None where β_n0 is undefined or perfect
    r2: float | None  # the rank R² of β_n0
    empty_from: float | None  # the least C that selects nothing
    penalty: float  # the lasso's λ at this solution
    ties: list[tuple[int, int]]  # (selected column, column left out) that are copies of each other
    path: PlottedPath | None = None


def rank_l1(
    problem: Problem, c: float | str = "auto", ties: str = "average", solver: str = "homotopy", with_path: bool = False
) -> RankL1Fit:
    """Forced columns are left out of the norm. With `c="auto"` an extended BIC picks the point on the path."""
    _check_options(problem, c, solver)
    moments = rank_moments(problem, ties)
    full_rss = least_rss(moments) if has_enough_rows(problem) else None
    forced, free = int((problem.keep & moments.varies).sum()), int((~problem.keep & moments.varies).sum())
    cap = size_cap(moments.count, free, forced)

    if c == "auto":
        path = lasso_path(moments, problem.keep, max_size=cap)
        knot = best_knot(path, moments.count, free, forced)
        rss, coef, penalty = float(path.rss[knot]), path.coef(knot), float(path.penalties[knot])
    else:
        assert full_rss is not None
        rss = float(c) * float(c) * full_rss
        path = lasso_path(moments, problem.keep, min_rss=rss)
        coef, penalty = path.at_rss(rss)
    # At either end of the path there is nothing to optimise, and a conic solver has no interior to work in.
    if solver == "cvxpy" and path.penalties[0] > penalty > 1e-6 * path.penalties[0]:
        coef = solve_with_cvxpy(moments, problem.keep, rss)

    unit = full_rss if full_rss is not None and full_rss > PERFECT_FIT * moments.z_variance else None
    plotted = None
    if with_path:
        longer = lasso_path(moments, problem.keep, max_size=max(cap, int(np.count_nonzero(coef)) + 1))
        plotted = _thinned(longer, coef, penalty, unit)
    return RankL1Fit(
        coef=unit_length(coef / moments.sds),
        standardized_coef=coef,
        c=float(c) if c != "auto" else None if unit is None else float(_c_at(rss, unit)),
        r2=None if full_rss is None else 1 - full_rss / moments.z_variance,
        empty_from=None if unit is None else float(_c_at(path.rss[0], unit)),
        penalty=penalty,
        ties=_copies(moments, coef),
        path=plotted,
    )


def _check_options(problem: Problem, c: Any, solver: str) -> None:
    if solver not in ("homotopy", "cvxpy"):
        raise InputError(f'solver must be "homotopy" or "cvxpy", not {solver!r}.')
    if isinstance(c, str) and c == "auto":
        return
    if not isinstance(c, Real) or not 1 <= float(c) < np.inf:
        raise InputError(f'C must be "auto" or a number of at least 1, not {c!r}.')
    if not has_enough_rows(problem):
        raise InputError(
            f"A fixed C needs more than {problem.x.shape[1] + 1} rows for {problem.x.shape[1]} columns, and there are "
            f'{problem.count:g}: least squares leaves no residual for C to multiply. Leave C at "auto".'
        )


def _c_at(rss: Floats | float, full_rss: float) -> Floats:
    return np.sqrt(np.maximum(rss / full_rss, 1.0))


def _copies(moments: Moments, coef: Floats) -> list[tuple[int, int]]:
    used = np.flatnonzero(coef)
    others, places = np.nonzero(np.abs(moments.gram_columns(used)) > 1 - DEPENDENT)
    return [(int(used[place]), int(other)) for other, place in zip(others, places, strict=True) if coef[other] == 0]


def _thinned(path: Path, coef: Floats, penalty: float, full_rss: float | None) -> PlottedPath:
    last = len(path.rss) - 1
    # Knots crowd together late in the path, so the early ones are all kept.
    knots = np.unique(np.geomspace(1, last + 1, PLOTTED_KNOTS).round().astype(int) - 1)
    knots = np.arange(last + 1) if last < PLOTTED_KNOTS else knots
    knots = knots[path.penalties[knots] != penalty]
    chosen = int((path.penalties[knots] > penalty).sum())
    shown = np.argsort(-np.abs(coef[path.columns]), kind="stable")[:PLOTTED_COLUMNS]
    coefs = np.insert(path.coefs[knots], chosen, coef[path.columns], axis=0)
    rss = np.insert(path.rss[knots], chosen, np.interp(-(penalty**2), -(path.penalties**2), path.rss))
    return PlottedPath(
        columns=path.columns[shown],
        coefs=coefs[:, shown],
        penalties=np.insert(path.penalties[knots], chosen, penalty),
        sizes=np.count_nonzero(coefs, axis=1),
        norms=np.abs(coefs).sum(axis=1),
        c=None if full_rss is None else _c_at(rss, full_rss),
        chosen=chosen,
    )
