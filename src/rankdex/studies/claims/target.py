"""β_0, the population slope of F(Y) on X, which both theorems measure errors from."""

import numpy as np

from rankdex.core.problem import Floats
from rankdex.simulate.paper import NOISE_SD


def rank_slope(beta: Floats, column_variance: float) -> Floats:
    """β_0 for independent normal columns and any increasing function of u + ε.

    There F(Y) = Φ((u + ε)/s), with s the sd of u + ε, and Stein's lemma gives β_0 = β·E φ(Z)/s = β/(2√π·s).
    """
    return beta / (2 * np.sqrt(np.pi * (column_variance * beta @ beta + NOISE_SD**2)))
