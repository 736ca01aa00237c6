import numpy as np

from rankdex.core.index.fit import fit_index
from rankdex.core.index.options import ModelOptions
from rankdex.core.validation.validate import validate

OPTIONS = ModelOptions()


def checked(problem, resamples=None, options=OPTIONS, **arguments):
    return validate(problem, fit_index(problem, options), options, resamples, **arguments)


def codes(result):
    return [finding.code for finding in result.warnings]


def table(n=300, p=8, seed=0):
    """y = x₀ − x₁ + 0.5e."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, p))
    return x, x[:, 0] - x[:, 1] + 0.5 * rng.normal(size=n), rng
