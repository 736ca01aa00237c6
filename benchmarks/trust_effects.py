"""Simulated tables whose true effects are known, and the fit that is told their true model."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import approx_fprime, minimize
from scipy.special import expit, log_expit, ndtri

from rankdex.core.problem import Problem

HORIZON = 1.0


@dataclass(frozen=True)
class Family:
    """The noise's scale is a parameter, whether or not the family uses it."""

    draw: Callable  # (index, scale, rng) -> y, censored
    log_likelihood: Callable  # (index, scale, y, censored)
    measure: Callable  # (index, scale) -> the prediction that an effect moves


def _normal(u, scale, y, _):
    return -np.log(scale) - ((y - u) / scale) ** 2 / 2


def _weibull(u, scale, y, censored):
    z = (np.log(y) - u) / scale
    return ~censored * (z - np.log(scale)) - np.exp(z)


def _followed(u, scale, rng):
    times, limits = np.exp(u) * rng.exponential(size=len(u)) ** scale, rng.exponential(3, len(u))
    return np.minimum(times, limits), times > limits


NORMAL = Family(lambda u, scale, rng: (rng.normal(u, scale), None), _normal, lambda u, _: u)
LOGNORMAL = Family(
    lambda u, scale, rng: (np.exp(rng.normal(u, scale)), None),
    lambda u, scale, y, _: _normal(u, scale, np.log(y), None),
    lambda u, _: np.exp(u),
)
LOGISTIC = Family(
    lambda u, _, rng: (1.0 * (rng.random(len(u)) < expit(u)), None),
    lambda u, scale, y, _: log_expit((2 * y - 1) * u) - np.log(scale) ** 2,
    lambda u, _: expit(u),
)
WEIBULL = Family(_followed, _weibull, lambda u, scale: np.exp(-np.exp((np.log(HORIZON) - u) / scale)))


@dataclass(frozen=True)
class Known:
    basis: Callable  # of x's columns
    coef: tuple[float, ...]
    comparisons: tuple[tuple[int, float, float], ...]
    family: Family = NORMAL
    scale: float = 1.0
    n: int = 400
    p: int = 20
    correlation: float = 0.5  # between neighbouring columns
    alter: Callable | None = None  # changes x in place
    forced: bool = False  # the first column
    levels: int = 0  # of the first column
    unit_size: int = 1

    def draw(self, rng):
        units = np.arange(self.n) // self.unit_size
        x = rng.normal(size=(self.n, self.p))
        if self.unit_size > 1:
            x[:, ::2] = x[units * self.unit_size, ::2]  # every other column describes the unit
        for column in range(1, self.p):
            x[:, column] = self.correlation * x[:, column - 1] + np.sqrt(1 - self.correlation**2) * x[:, column]
        if self.alter:
            self.alter(x, rng)
        shared = (self.unit_size > 1) * rng.normal(0, 0.7, self.n)[units]
        y, censored = self.family.draw(self._design(x) @ self._parameters[:-1] + shared, self.scale, rng)
        problem = Problem.of(x, y, keep=np.arange(self.p) < self.forced, censored=censored)
        levels = (np.arange(self.p) == 0) * self.levels
        return replace(problem, levels=levels, units=units if self.unit_size > 1 else None)

    def true_columns(self):
        x = np.random.default_rng(0).integers(0, 2, (200, self.p)).astype(float)
        moves = [[self._effect(x, self._parameters, column, 0, end) for column in range(self.p)] for end in (1, 2)]
        return np.any(moves, axis=0)

    def truths(self, x):
        return np.array([self._effect(x, self._parameters, *each) for each in self.comparisons])

    def told_widths(self, problem):
        """Of the 95% intervals from maximum likelihood in the true model, by the delta method."""
        design = self._design(problem.x)

        def loss(values):
            return -self.family.log_likelihood(
                design @ values[:-1], np.exp(values[-1]), problem.y, problem.censored
            ).sum()

        best = minimize(loss, self._parameters).x
        hessian = approx_fprime(best, lambda values: approx_fprime(values, loss, 1e-5), 1e-4)
        slopes = approx_fprime(
            best, lambda values: np.array([self._effect(problem.x, values, *each) for each in self.comparisons])
        )
        slopes = np.atleast_2d(slopes)
        return 2 * ndtri(0.975) * np.sqrt(np.diag(slopes @ np.linalg.solve(hessian, slopes.T)))

    @property
    def _parameters(self):
        return np.array([0.0, *self.coef, np.log(self.scale)])

    def _design(self, x):
        return np.column_stack([np.ones(len(x)), *self.basis(x.T)])

    def _effect(self, x, parameters, column, start, end):
        def prediction(value):
            design = self._design(np.where(np.arange(self.p) == column, value, x))
            return self.family.measure(design @ parameters[:-1], np.exp(parameters[-1]))

        return (prediction(end) - prediction(start)).mean()


def _three(x):
    return [x[0], x[3], x[6]]


def _bent(x):
    return [x[0], x[0] ** 2, x[3], x[3] ** 2, x[3] ** 3, x[6]]


def _treated(x, rng):
    x[:, 0] = x[:, 1:6].sum(axis=1) + rng.normal(size=len(x)) > 0


def _dosed(x, rng):
    x[:, 0] = x[:, 1:6].sum(axis=1) * 0.6 + rng.normal(size=len(x))


def _coded(x, rng):
    x[:, 0] = rng.integers(0, 4, len(x))


_STEPS = tuple((column, -0.5, 0.5) for column in (0, 3, 6))
_STRETCHES = tuple((column, *ends) for column in (0, 3) for ends in ((-1.5, -0.5), (-0.5, 0.5), (0.5, 1.5)))
_BENDS = (0.5, -0.5, 1.2, 0.0, -0.2, 0.5)
_CONFOUNDED = {"basis": lambda x: list(x[:7]), "comparisons": ((0, 0, 1),), "p": 30, "correlation": 0.0, "forced": True}

KNOWN = {
    "lines": Known(_three, (1, -0.7, 0.5), _STEPS),
    "lines, 100 rows": Known(_three, (1.2, -1, 0.8), _STEPS, n=100),
    "lines, skewed response": Known(_three, (0.5, -0.35, 0.25), _STEPS, LOGNORMAL, scale=0.5),
    "curves": Known(_bent, _BENDS, _STRETCHES),
    "a kink and a wave": Known(
        lambda x: [x[0], np.abs(x[0]), np.sin(2 * x[3]), x[6]], (0.75, 0.75, 1, 0.5), _STRETCHES
    ),
    "a pair": Known(lambda x: [*_three(x), x[0] * x[3]], (1, -0.7, 0.5, 0.6), _STEPS),
    "a factor": Known(
        lambda x: [x[0] == 1, x[0] == 2, x[0] == 3, x[3]],
        (0.0, 0.7, 1.4, 1),
        tuple((0, 0, level) for level in (1, 2, 3)),
        alter=_coded,
        levels=4,
    ),
    "yes/no": Known(_three, (1.2, -1, 0.8), _STEPS, LOGISTIC, n=800),
    "yes/no, curves": Known(_bent, (0.7, -0.7, 1.7, 0, -0.3, 0.7), _STRETCHES, LOGISTIC, n=1000),
    "censored": Known(_three, (0.7, -0.5, 0.4), _STEPS, WEIBULL, scale=0.8, n=500),
    "ordinary strength (z = 6)": Known(_three, (0.3, -0.3, 0.3), _STEPS),
    "weak (z = 2 to 4)": Known(_three, (0.2, -0.15, 0.1), _STEPS),
    "weak neighbours": Known(lambda x: list(x[:7]), (1, 0.15, 0.15, -0.7, -0.15, 0.15, 0.5), _STEPS, correlation=0.7),
    "near copies (0.9)": Known(_three, (0.5, -0.5, 0.5), _STEPS, correlation=0.9),
    "forced treatment, confounded": Known(coef=(0.5, *[0.1] * 5, 1), alter=_treated, **_CONFOUNDED),
    "forced dose, confounded": Known(coef=(0.3, *[0.1] * 5, 1), alter=_dosed, **_CONFOUNDED),
    "50 units of 8 rows": Known(_three, (0.8, -0.4, 0.8), _STEPS, scale=0.7, correlation=0.0, unit_size=8),
}
