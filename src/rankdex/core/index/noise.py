"""What one row adds to the likelihood. `tail` is 0 for normal noise, or Student's degrees of freedom: 8, 4, 2 or 1."""

import math

from rankdex.core.compiled import kernel
from rankdex.core.problem import Floats

TAILS = (0, 8, 4, 2, 1)
OPEN = 1e60  # the end of an interval that has none
LARGE_PRODUCT = 1e150  # its square is still a float
LOG_ROOT_TWO_PI = 0.5 * math.log(2 * math.pi)


@kernel
def log_peak(tail: int) -> float:
    """The log of the density at 0."""
    if tail == 0:
        return -LOG_ROOT_TWO_PI
    return math.lgamma((tail + 1) / 2) - math.lgamma(tail / 2) - 0.5 * math.log(tail * math.pi)


@kernel
def pull_at(r: float, tail: int) -> float:
    """Minus the derivative of the log density."""
    return r if tail == 0 else (tail + 1) * r / (tail + r * r)


@kernel
def shape_at(r: float, tail: int) -> float:
    """The density as a share of its peak."""
    if tail == 0:
        return math.exp(-0.5 * r * r)
    q = tail / (tail + r * r)
    return q if tail == 1 else math.sqrt(q) * (q if tail == 2 else q * q if tail == 4 else q * q * q * q)


@kernel(fastmath={"reassoc", "contract"})
def log_shapes(r: Floats, weights: Floats, tail: int) -> float:
    """The weighted sum of the logarithms of `shape_at`."""
    total, product = 0.0, 1.0
    if tail == 0:
        for i in range(len(r)):
            total += weights[i] * r[i] * r[i]
        return -0.5 * total
    inverse = 1 / tail
    for i in range(len(r)):
        factor = 1 + r[i] * r[i] * inverse
        if weights[i] == 1 and factor < LARGE_PRODUCT:  # one logarithm serves for many rows
            product *= factor
            if product > LARGE_PRODUCT:
                total, product = total + math.log(product), 1.0
        else:
            total += weights[i] * math.log(factor)
    return -0.5 * (tail + 1) * (total + math.log(product))


@kernel
def chance_below(r: float, tail: int) -> float:
    """The distribution function, accurate far into the lower tail."""
    if tail == 0:
        return 0.5 * math.erfc(-r / math.sqrt(2.0))
    if tail == 1:
        return math.atan2(1.0, -r) / math.pi
    root = math.sqrt(tail + r * r)
    q = tail / (2 * root * (root - r)) if r < 0 else 0.5 + r / (2 * root)
    if tail == 2:
        return q
    return q * q * (3 - 2 * q) if tail == 4 else q * q * q * q * (35 + q * (-84 + q * (70 - 20 * q)))


@kernel
def interval_terms(low: float, high: float, tail: int, peak: float) -> tuple[float, float, float, float, float, float]:
    """For noise between two bounds: the log chance, its derivatives by the centre and by the log spread, and a
    positive semi-definite information matrix for those two (centre, mixed, spread). `peak` is the density at 0."""
    sign = 1.0
    if low + high > 0:
        low, high, sign = -high, -low, -1.0
    chance = chance_below(high, tail) - (chance_below(low, tail) if low > -1e30 else 0.0)
    if not chance > 1e-250:  # so far out that all the mass lies at the nearer bound
        slope = pull_at(high, tail)
        return min(-0.5 * high * slope, -576.0), sign * slope, slope * high, 1.0, 0.0, 2.0 + slope * high
    by_centre = by_spread = centre = mixed = spread = 0.0
    for bound, side in ((low, -1.0), (high, 1.0)):
        if abs(bound) < 1e30:
            slope, ratio = pull_at(bound, tail), side * peak * shape_at(bound, tail) / chance
            by_centre -= ratio
            by_spread -= ratio * bound
            centre += ratio * slope
            mixed += ratio * slope * bound
            spread += ratio * slope * bound * bound
    centre += by_centre * by_centre
    mixed += by_centre * by_spread
    spread += by_spread * by_spread
    if tail != 0 and (centre < 0.25 * by_centre * by_centre or centre * spread < 0.99 * mixed * mixed):
        # Student's likelihood is not concave in its tails.
        centre, mixed = max(centre, 0.25 * by_centre * by_centre), 0.0
        spread = max(spread, 0.25 * by_spread * by_spread)
    return math.log(chance), sign * by_centre, by_spread, centre, sign * mixed, spread
