"""Natural cubic splines, given by their values at the knots. One knot makes a constant and two make a line."""

import numpy as np

from rankdex.core.compiled import kernel
from rankdex.core.problem import Floats


@kernel
def curvature_map(knots: Floats) -> Floats:
    """The matrix that takes the values at the knots to the second derivatives there."""
    size = len(knots)
    result = np.zeros((size, size))
    upper = np.zeros(size)
    for j in range(1, size - 1):
        left, right = knots[j] - knots[j - 1], knots[j + 1] - knots[j]
        pivot = 2 * (left + right) - left * upper[j - 1]
        upper[j] = right / pivot
        result[j, j - 1], result[j, j], result[j, j + 1] = 6 / left, -6 / left - 6 / right, 6 / right
        for i in range(size):
            result[j, i] = (result[j, i] - left * result[j - 1, i]) / pivot
    for j in range(size - 3, 0, -1):
        for i in range(size):
            result[j, i] -= upper[j] * result[j + 1, i]
    return result


@kernel
def spline_basis(knots: Floats, values: Floats, points: Floats, basis: Floats, value: Floats, slope: Floats) -> None:
    """Fill in the spline's value and slope at each point and, unless `basis` is empty, basis[j]: the value's
    derivative by values[j]."""
    size = len(knots)
    if size == 1:
        for i in range(len(points)):
            value[i], slope[i] = values[0], 0.0
            for j in range(len(basis)):
                basis[j, i] = 1.0
        return
    curvatures = curvature_map(knots)
    second = np.zeros(size)
    for j in range(size):
        for other in range(size):
            second[j] += curvatures[j, other] * values[other]
    for i in range(len(points)):
        left = 0
        for j in range(1, size - 1):
            left += points[i] > knots[j]
        right = left + 1
        width = knots[right] - knots[left]
        far = (points[i] - knots[left]) / width
        near = 1 - far
        # Clipping the cubes continues the spline as a line past its outer knots.
        a, b, sixth = max(near, 0.0), max(far, 0.0), width / 6
        bend_left, bend_right = (a * a * a - near) * width * sixth, (b * b * b - far) * width * sixth
        if len(basis):
            for j in range(size):
                basis[j, i] = bend_left * curvatures[left, j] + bend_right * curvatures[right, j]
            basis[left, i] += near
            basis[right, i] += far
        value[i] = near * values[left] + far * values[right] + bend_left * second[left] + bend_right * second[right]
        slope[i] = (values[right] - values[left]) / width + sixth * (
            (3 * b * b - 1) * second[right] - (3 * a * a - 1) * second[left]
        )


def basis_at(knots: Floats, points: Floats) -> Floats:
    """(knots, points): the spline's derivative by each of its values."""
    basis = np.empty((len(knots), len(points)))
    spline_basis(knots, knots, points, basis, np.empty(len(points)), np.empty(len(points)))
    return basis


def spline_at(knots: Floats, values: Floats, points: Floats) -> Floats:
    """(2, points): the spline, and its slope."""
    result = np.empty((2, len(points)))
    knots = np.ascontiguousarray(knots)  # or a slice of other knots would have the kernels compiled again
    spline_basis(knots, values, points, np.empty((0, 0)), result[0], result[1])
    return result
