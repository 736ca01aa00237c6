"""The posterior mean of regression weights, under a prior that is learnt from the same data.

The prior mixes a point at zero with normals of many widths, as in Stephens' adaptive shrinkage (2017), so it can
describe a few strong weights, many weak ones or both. Expectation propagation deals with the correlation between
columns.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from rankdex.core.problem import Floats, Ints

MOST_ROUNDS = 30
DAMPING = 0.5
CONVERGED = 0.01  # the χ² of a round's change
SHORT_LIST = 10  # so few columns cannot teach a prior; as many again are imagined, with weights of the usual size
NULLS = 0.3  # idle columns imagined, so that the point at zero never vanishes


@dataclass(frozen=True)
class Regression:
    """RSS(β) = square − 2·cross·β + β·information·β, on `count` rows. Weights in a group share a prior width."""

    information: Floats
    cross: Floats
    square: float
    count: float
    sizes: Ints  # of the groups
    unseen: int  # groups that were screened out
    least_rss: float  # below which the equations do not hold

    def rss(self, beta: Floats) -> float:
        return max(self.square + float(beta @ (self.information @ beta - 2 * self.cross)), self.least_rss)


@dataclass(frozen=True)
class Posterior:
    mean: Floats
    variance: Floats
    dispersion: float  # the noise's variance
    freedom: float  # the effective number of weights, which is also the fit's expected squared error
    evidence: float  # the log Bayes factor against β = 0


class _Prior:
    def __init__(self, narrowest: float, widest: float, sizes: Ints, unseen: int, variety: float) -> None:
        """`variety` is 1 for unrelated columns. Those that are much alike teach as little as a shorter list would."""
        self.variances = np.append(0.0, narrowest * 3.0 ** np.arange(2 + int(np.log(widest / narrowest) / np.log(3))))
        self.sizes, self.starts, self.groups, self.unseen = sizes, np.cumsum(sizes) - sizes, len(sizes) + unseen, unseen
        self.usual_count = SHORT_LIST**2 / (self.groups * variety)
        self.shares = np.full(len(self.variances), 0.5 / (len(self.variances) - 1))
        self.shares[0] = 0.5 + unseen / len(sizes)

    def update(self, estimates: Floats, doubts: Floats, total_square: float) -> tuple[Floats, Floats, float]:
        """Learn from independent estimates with variances `doubts`. Returns the weights' posterior means and
        variances, and the estimates' log density."""
        widths = self.variances[1:]
        usual = np.exp(-0.5 * np.log(widths / np.clip(total_square / self.groups, widths[0], widths[-1])) ** 2)
        imagined = np.append(NULLS + self.unseen, 1 / len(widths) + self.usual_count * usual / usual.sum())
        totals = doubts[:, None] + self.variances
        logs = np.add.reduceat(-0.5 * (np.log(totals) + estimates[:, None] ** 2 / totals), self.starts)
        peaks = logs.max(axis=1)
        densities = np.exp(logs - peaks[:, None])
        for _ in range(8):
            self.shares = self.shares * ((1 / (densities @ self.shares)) @ densities) + imagined
            self.shares /= self.shares.sum()
        marginal, kept = densities @ self.shares, self.variances / totals
        chances = (densities * self.shares / marginal[:, None]).repeat(self.sizes, axis=0) * kept
        factor = chances.sum(axis=1)
        scatter = (chances * kept).sum(axis=1) - factor**2
        log_density = (peaks + np.log(marginal)).sum() + self.unseen * np.log(self.shares[0])
        return factor * estimates, factor * doubts + estimates**2 * scatter, float(log_density)


def posterior(regression: Regression, start: Floats) -> Posterior:
    information, cross, count, size = regression.information, regression.cross, regression.count, len(start)
    unit = float(information.trace() / len(regression.sizes))
    widest = max(float((start**2).max()), float((cross**2).max()) / unit**2, 4 / unit)
    variety = np.sqrt((information.diagonal() ** 2).sum() / (information**2).sum())
    narrowest = min(0.5, 2 * min(count, 1e6) / size**1.5) / unit
    prior = _Prior(narrowest, widest, regression.sizes, regression.unseen, float(variety))
    # With enough columns to fit every row, the usual estimate of the noise can sink towards 0, so err the other way.
    rows_a_weight = 2 if size >= count else 1
    # Each weight's prior is stood in for by a normal one, with this precision and this precision times mean.
    precision, shift = 1 / (start**2 + 1 / unit), np.zeros(size)
    dispersion, last = 1.0, np.zeros(size)
    for rounds_left in reversed(range(MOST_ROUNDS)):
        matrix = information / dispersion
        matrix.flat[:: size + 1] += precision + 1e-10 * matrix.diagonal()
        root = dpotrf(matrix.T, lower=True, overwrite_a=True)[0]
        inverse_root = dtrtri(root, lower=True)[0]
        variance = np.einsum("ij,ij->j", inverse_root, inverse_root)
        mean = inverse_root.T @ (inverse_root @ (cross / dispersion + shift))
        freedom = size - float(precision @ variance)
        # What the data and the other weights' priors say about each weight.
        doubts = 1 / np.maximum(1 / variance - precision, 1e-9 * unit)
        estimates = (mean / variance - shift) * doubts
        means, variances, log_density = prior.update(
            estimates, doubts, (mean**2 + variance) @ information.diagonal() / unit
        )
        if (mean - last) @ information @ (mean - last) < CONVERGED * dispersion or not rounds_left:
            break
        last = mean
        wanted = np.maximum(1 / np.maximum(variances, 1e-6 / unit) - 1 / doubts, 0.05 / (means**2 + doubts))
        precision += DAMPING * (wanted - precision)
        shift += DAMPING * (means * (wanted + 1 / doubts) - estimates / doubts - shift)
        dispersion += DAMPING * (
            regression.rss(mean) / max(count - rows_a_weight * freedom - 1, 0.1 * count) - dispersion
        )

    # The evidence under the stand-ins, with each then replaced by the real prior.
    stand_ins, spreads, square = shift / precision, doubts + 1 / precision, regression.square
    twice = mean @ (cross / dispersion + shift) - stand_ins @ shift
    ratio = max(square / (dispersion * count), 1e-12) - 1
    twice += np.log(precision).sum() - 2 * np.log(root.diagonal()).sum() + count * (np.log1p(ratio) - ratio)
    twice += (np.log(spreads) + (estimates - stand_ins) ** 2 / spreads).sum()
    return Posterior(mean, variance, dispersion, freedom, float(twice / 2 + log_density))
