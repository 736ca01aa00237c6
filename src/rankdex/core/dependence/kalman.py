"""The Kalman filter for noise that is a unit's effect, plus an AR(1) process within the unit, plus white noise.

Rows come sorted by unit and time. `gaps` holds the time since the row before, and infinity where a unit starts. A row
of weight w is the mean of w observations, multiplied by `roots`, the root of w.
"""

import numpy as np

from rankdex.core.compiled import kernel
from rankdex.core.problem import Floats, Ints

# The columns of a table of gains, which has a line for each row.
SAME_UNIT, DECAY, UNIT_GAIN, SERIAL_GAIN, PRECISION_ROOT, GAIN_COLUMNS = range(6)


@kernel
def fill_gains(
    gaps: Floats, roots: Floats, unit: float, serial: float, white: float, memory: float, gains: Floats
) -> float:
    """The part of the filter that no data enter. Returns the log determinant of the rows' covariance."""
    unit_variance = covariance = serial_variance = decay = log_determinant = 0.0
    product, last_gap = 1.0, -1.0
    for i in range(len(gaps)):
        starts = gaps[i] == np.inf
        if starts:
            unit_variance, covariance, serial_variance = unit, 0.0, serial
        else:
            if gaps[i] != last_gap:
                last_gap, decay = gaps[i], np.exp(-gaps[i] / memory)
            covariance *= decay
            serial_variance = serial + decay * decay * (serial_variance - serial)
        with_unit, with_serial = roots[i] * (unit_variance + covariance), roots[i] * (covariance + serial_variance)
        variance = white + roots[i] * (with_unit + with_serial)
        precision = 1 / variance
        gains[i, SAME_UNIT], gains[i, DECAY] = (0.0, 0.0) if starts else (1.0, decay)
        gains[i, UNIT_GAIN], gains[i, SERIAL_GAIN] = with_unit * precision, with_serial * precision
        gains[i, PRECISION_ROOT] = np.sqrt(precision)
        unit_variance -= with_unit * with_unit * precision
        covariance -= with_unit * with_serial * precision
        serial_variance -= with_serial * with_serial * precision
        product *= variance
        if not 1e-100 < product < 1e100:  # a logarithm for each row would double the time
            log_determinant, product = log_determinant + np.log(product), 1.0
    return log_determinant + np.log(product)


@kernel
def innovations(gains: Floats, roots: Floats, order: Ints, matrix: Floats, out: Floats) -> None:
    """L times each line of `matrix`: what earlier rows do not foretell, at variance 1. `order` sorts the rows."""
    for line in range(matrix.shape[0]):
        unit = serial = 0.0
        for i in range(len(order)):
            unit, serial = unit * gains[i, SAME_UNIT], serial * gains[i, DECAY]
            surprise = matrix[line, order[i]] - roots[i] * (unit + serial)
            unit += gains[i, UNIT_GAIN] * surprise
            serial += gains[i, SERIAL_GAIN] * surprise
            out[line, order[i]] = surprise * gains[i, PRECISION_ROOT]


@kernel
def transposed_innovations(gains: Floats, roots: Floats, order: Ints, vector: Floats) -> None:
    """Lᵀ times `vector`, in place: the steps of `innovations` run backwards."""
    unit = serial = 0.0
    for i in range(len(order) - 1, -1, -1):
        value = vector[order[i]] * gains[i, PRECISION_ROOT]
        value += gains[i, UNIT_GAIN] * unit + gains[i, SERIAL_GAIN] * serial
        vector[order[i]] = value
        unit = (unit - roots[i] * value) * gains[i, SAME_UNIT]
        serial = (serial - roots[i] * value) * gains[i, DECAY]
