"""Indexes that are not linear. Each takes the true columns, which are standard normal, one in each row."""

import numpy as np
from scipy.special import ndtr

from rankdex.core.problem import Floats


def curved(x: Floats) -> Floats:
    """sin 2x₁ + |x₂| + tanh 2x₃ + x₄/2"""
    return np.sin(2 * x[0]) + np.abs(x[1]) + np.tanh(2 * x[2]) + x[3] / 2


def paired(x: Floats) -> Floats:
    """x₁ + x₂x₃"""
    return x[0] + x[1] * x[2]


def friedman(x: Floats) -> Floats:
    """Friedman's first function, of Φ(x)"""
    a, b, c, d, e = ndtr(x)
    return 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e
