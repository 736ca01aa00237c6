"""The ℓ1 problem as it is stated, handed to a general conic solver. It shares no code with the homotopy."""

import numpy as np

from rankdex.core.moments import Moments
from rankdex.core.problem import Floats, Mask

SOLVER_ZERO = 1e-4  # an interior-point solver never reaches zero; entries below this share of the largest are zeroed


def solve_with_cvxpy(moments: Moments, keep: Mask, rss: float) -> Floats:
    """Minimise the ℓ1 norm of the unforced coefficients, subject to a mean squared residual of at most `rss`."""
    import cvxpy

    root = np.sqrt(moments.shares)
    scale = np.sqrt(moments.z_variance)
    columns, response = moments.columns(slice(None)) * root[:, None], moments.z * root / scale
    coef = cvxpy.Variable(len(keep))
    program = cvxpy.Problem(
        cvxpy.Minimize(cvxpy.norm1(cvxpy.multiply(~keep, coef))),
        [cvxpy.norm2(response - columns @ coef) <= np.sqrt(rss) / scale],
    )
    program.solve(solver=cvxpy.CLARABEL, tol_gap_abs=1e-9, tol_gap_rel=1e-9, tol_feas=1e-9)
    if coef.value is None:
        raise ArithmeticError(f"cvxpy found no solution: the problem is {program.status}.")
    value = np.asarray(coef.value) * moments.varies
    return np.where(keep | (np.abs(value) > SOLVER_ZERO * np.abs(value).max()), value, 0.0) * scale
