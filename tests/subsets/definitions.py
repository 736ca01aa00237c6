"""Every criterion from its definition, one subset at a time. Nothing here comes from rankdex."""

from itertools import combinations

import numpy as np

LARGEST_WINS = ("delta", "adj_r2")


def table(seed, n=40, t=7, rho=0.6, active=3, noise=1.0):
    """AR(rho) columns with mixed units and means."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, t))
    for j in range(1, t):
        x[:, j] = rho * x[:, j - 1] + np.sqrt(1 - rho**2) * x[:, j]
    beta = np.zeros(t)
    beta[rng.choice(t, active, replace=False)] = rng.uniform(0.2, 1, active) * rng.choice([-1, 1], active)
    y = x @ beta + noise * rng.normal(size=n) + 0.5
    return (x + rng.normal(size=t)) * rng.uniform(0.3, 3, t), y


def all_values(name, x, y, groups=None, keep=(), intercept=True, standardize=True):
    """{groups of a subset: value}, the best first. `keep` lists forced groups."""
    groups = np.arange(x.shape[1]) if groups is None else np.asarray(groups)
    free = [group for group in np.unique(groups).tolist() if group not in keep]
    design = np.column_stack([np.ones((len(y), int(intercept))), x])
    variance = _fit(design, y)[0] / (len(y) - np.linalg.matrix_rank(design))
    if name == "delta":
        x, y = _delta_basis(x, groups, intercept, standardize), y - intercept * y.mean()
    values = {}
    for size in range(len(free) + 1):
        for chosen in combinations(free, size):
            subset = tuple(sorted([*keep, *chosen]))
            kept = np.isin(groups, subset)
            if name != "delta":
                values[subset] = _value(
                    name, design[:, np.append([True] * intercept, kept) > 0], y, variance, intercept
                )
            elif subset:
                values[subset] = delta_from_t_and_b(x, y, kept, variance)
    sign = -1 if name in LARGEST_WINS else 1
    return dict(sorted(((k, v) for k, v in values.items() if np.isfinite(v)), key=lambda item: sign * item[1]))


def t_and_b(x, kept):
    t = np.linalg.solve(x[:, kept].T @ x[:, kept], x[:, kept].T @ x[:, ~kept])
    z = x[:, ~kept] - x[:, kept] @ t
    return t, z.T @ z


def delta_from_t_and_b(x, y, kept, variance):
    if kept.all():
        return 0.0
    t, b = t_and_b(x, kept)
    s = np.trace(t @ np.linalg.solve(b, t.T))
    q = np.sum((t @ np.linalg.lstsq(x, y)[0][~kept]) ** 2)
    return variance * s - q / (q + 5 * variance * s) * q


def _delta_basis(x, groups, intercept, standardize):
    x = x - intercept * x.mean(axis=0)
    for group in np.unique(groups) if standardize else ():
        x[:, groups == group] = np.linalg.qr(x[:, groups == group])[0] * np.sqrt(len(x))
    return x


def _fit(design, y):
    basis, values, _ = np.linalg.svd(design, full_matrices=False)
    basis = basis[:, values > 1e-11 * values.max(initial=0)]
    residuals = y - basis @ (basis.T @ y)
    return residuals @ residuals, residuals, np.sum(basis**2, axis=1)


def _value(name, design, y, variance, intercept):
    n, m = design.shape
    rss, residuals, leverage = _fit(design, y)
    match name:
        case "rss":
            return rss
        case "cp":
            return rss / variance - n + 2 * m
        case "sp":
            return rss / ((n - m) * (n - m - 1)) if n > m + 1 else np.inf
        case "press":
            return np.sum((residuals / (1 - leverage)) ** 2) if leverage.max() < 1 - 1e-9 else np.inf
        case "aic":
            return n * np.log(rss / n) + 2 * m
        case "aicc":
            return n * np.log(rss / n) + 2 * n * (m + 1) / (n - m - 2) - 2 if n > m + 2 else np.inf
        case "bic":
            return n * np.log(rss / n) + m * np.log(n)
        case "adj_r2":
            return 1 - rss / (n - m) / (np.sum((y - intercept * y.mean()) ** 2) / (n - intercept))


def codes(selection):
    return [note.code for note in selection.notes]
