"""Equations 12 to 17 of Zhu and Zhu (2010). A model is `model(u, rng)`: the response for each value of the index."""

import numpy as np
from numpy.random import Generator

from rankdex.core.problem import Floats

NOISE_SD = 0.05


def _noise(u: Floats, rng: Generator) -> Floats:
    return rng.normal(0.0, NOISE_SD, len(u))


def tobit(u: Floats, rng: Generator) -> Floats:
    """max(u + ε, 0)"""
    return np.maximum(u + _noise(u, rng), 0.0)


def tobit_exp(u: Floats, rng: Generator) -> Floats:
    """exp(u + ε) where u + ε > 0, else 0"""
    latent = u + _noise(u, rng)
    return np.where(latent > 0, np.exp(latent), 0.0)


def sin_add(u: Floats, rng: Generator) -> Floats:
    """sin(u) + ε"""
    return np.sin(u) + _noise(u, rng)


def sin_inner(u: Floats, rng: Generator) -> Floats:
    """sin(u + ε)"""
    return np.sin(u + _noise(u, rng))


def exp_add(u: Floats, rng: Generator) -> Floats:
    """exp(u) + ε"""
    return np.exp(u) + _noise(u, rng)


def exp_inner(u: Floats, rng: Generator) -> Floats:
    """exp(u + ε)"""
    return np.exp(u + _noise(u, rng))
