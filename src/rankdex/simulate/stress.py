"""Links and noises that are hard for a linear fit. The index u has sd 1, and e is standard normal."""

import numpy as np
from numpy.random import Generator

from rankdex.core.problem import Floats


def linear(u: Floats, rng: Generator) -> Floats:
    """u + 0.5e"""
    return rng.normal(u, 0.5)


def skewed(u: Floats, rng: Generator) -> Floats:
    """exp(1.5(u + 0.5e))"""
    return np.exp(1.5 * rng.normal(u, 0.5))


def cauchy(u: Floats, rng: Generator) -> Floats:
    """u + 0.2·Cauchy"""
    return u + 0.2 * rng.standard_cauchy(len(u))


def outliers(u: Floats, rng: Generator) -> Floats:
    """u + 0.2e, with 10% replaced by N(0, 20²)"""
    y = rng.normal(u, 0.2)
    replaced = rng.choice(len(u), len(u) // 10, replace=False)
    y[replaced] = rng.normal(0, 20, len(replaced))
    return y


def censored(u: Floats, rng: Generator) -> Floats:
    """max(u + 0.3e, 0)"""
    return np.maximum(rng.normal(u, 0.3), 0.0)


def ordinal(u: Floats, rng: Generator) -> Floats:
    """u + 0.3e, cut at −0.7, 0 and 0.7"""
    return np.digitize(rng.normal(u, 0.3), [-0.7, 0.0, 0.7]).astype(np.float64)


def binary(u: Floats, rng: Generator) -> Floats:
    """u + 0.3e > 0"""
    return (rng.normal(u, 0.3) > 0).astype(np.float64)


def wide(u: Floats, rng: Generator) -> Floats:
    """exp(u + 0.3e)"""
    return np.exp(rng.normal(u, 0.3))


def square(u: Floats, rng: Generator) -> Floats:
    """u² + 0.3e"""
    return rng.normal(u * u, 0.3)


def sine(u: Floats, rng: Generator) -> Floats:
    """sin 2u + 0.2e"""
    return rng.normal(np.sin(2 * u), 0.2)


def spread(u: Floats, rng: Generator) -> Floats:
    """exp(u)·e"""
    return rng.normal(0, np.exp(u))


def mild(u: Floats, rng: Generator) -> Floats:
    """u + 0.35e"""
    return rng.normal(u, 0.35)


def slight(u: Floats, rng: Generator) -> Floats:
    """u + 0.2e"""
    return rng.normal(u, 0.2)


def null(u: Floats, rng: Generator) -> Floats:
    """e"""
    return rng.standard_normal(len(u))
