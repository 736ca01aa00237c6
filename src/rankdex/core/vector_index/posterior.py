"""The posterior mean of regression weights, under a prior that is learnt from the same data.

The prior mixes a point at zero with normals of many widths, as in Stephens' adaptive shrinkage, so it can describe
a few strong weights, many weak ones or both. Expectation propagation deals with the correlation between columns.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from rankdex.core.problem import Floats

MOST_ROUNDS = 30
DAMPING = 0.5
SHORT_LIST = 10  # so few columns cannot teach a prior; as many again are imagined, with weights of the usual size


@dataclass(frozen=True)
class Equations:
    """RSS(β) = square − 2·cross·β + β·information·β on `count` rows, in units of the noise's variance at `start`."""

    information: Floats
    cross: Floats
    start: Floats  # a sparse solution, whose RSS is `count`
    count: float
    flat: int  # the first so many weights are not shrunk
    unseen: int  # columns that were screened out
    least_rss: float  # below which the equations do not hold

    def rss(self, beta: Floats) -> float:
        change = (beta - self.start) @ (self.information @ (beta + self.start) - 2 * self.cross)
        return max(self.count + float(change), self.least_rss)


@dataclass(frozen=True)
class Posterior:
    mean: Floats
    dispersion: float  # the noise's variance
    freedom: float  # the effective number of weights, which is also the fit's expected squared error
    evidence: float  # the log Bayes factor against β = 0, where no weight is flat


class _Prior:
    def __init__(self, narrowest: float, widest: float, columns: int, unseen: int, variety: float) -> None:
        """`variety` is 1 for unrelated columns. Those that are much alike teach as little as a shorter list would."""
        self.variances = np.append(0.0, narrowest * 3.0 ** np.arange(2 + int(np.log(widest / narrowest) / np.log(3))))
        self.columns, self.unseen = columns + unseen, unseen
        self.usual_count = SHORT_LIST**2 / (self.columns * variety)
        self.shares = np.full(len(self.variances), 0.5 / (len(self.variances) - 1))
        self.shares[0] = 0.5 + unseen / columns

    def update(self, estimates: Floats, doubts: Floats, total_square: float) -> tuple[Floats, Floats, float]:
        """Learn from independent estimates with variances `doubts`. Returns the weights' posterior means and
        variances, and the estimates' log density."""
        widths = self.variances[1:]
        usual = np.exp(-0.5 * np.log(widths / max(total_square / self.columns, widths[0])) ** 2)
        imagined = np.append(0.3 + self.unseen, 1 / len(widths) + self.usual_count * usual / usual.sum())
        totals = doubts[:, None] + self.variances
        logs = -0.5 * (np.log(totals) + estimates[:, None] ** 2 / totals)
        peaks = logs.max(axis=1)
        densities = np.exp(logs - peaks[:, None])
        for _ in range(8):
            self.shares = self.shares * ((1 / (densities @ self.shares)) @ densities) + imagined
            self.shares /= self.shares.sum()
        marginal, kept = densities @ self.shares, self.variances / totals
        factor = (densities * kept) @ self.shares / marginal
        scatter = (densities * kept * kept) @ self.shares / marginal - factor**2
        log_density = (peaks + np.log(marginal)).sum() + self.unseen * np.log(self.shares[0])
        return factor * estimates, factor * doubts + estimates**2 * scatter, float(log_density)


def posterior(equations: Equations) -> Posterior:
    information, cross, start, count = equations.information, equations.cross, equations.start, equations.count
    size, free = len(cross), slice(equations.flat, None)
    unit = float(information.diagonal()[free].mean())
    widest = max(float((start[free] ** 2).max()), float((cross[free] ** 2).max()) / unit**2, 4 / unit)
    variety = np.sqrt((information.diagonal()[free] ** 2).sum() / (information[free, free] ** 2).sum())
    narrowest = min(0.5, 2 * count / size**1.5) / unit
    prior = _Prior(narrowest, widest, size - equations.flat, equations.unseen, float(variety))
    # With enough columns to fit every row, the usual estimate of the noise can sink towards 0, so err the other way.
    rows_a_weight = 2 if size >= count else 1
    # Each weight's prior is stood in for by a normal one, with this precision and this precision times mean.
    precision, shift = 1 / (start**2 + 1 / unit), np.zeros(size)
    precision[: equations.flat] = 1e-9 * unit
    dispersion, last = 1.0, np.zeros(size)
    for rounds_left in reversed(range(MOST_ROUNDS)):
        matrix = information / dispersion
        matrix.flat[:: size + 1] += precision + 1e-12 * matrix.diagonal()
        root = dpotrf(matrix.T, lower=True, overwrite_a=True)[0]
        inverse_root = dtrtri(root, lower=True)[0]
        variance = np.einsum("ij,ij->j", inverse_root, inverse_root)
        mean = inverse_root.T @ (inverse_root @ (cross / dispersion + shift))
        freedom = size - float(precision @ variance)
        # What the data and the other weights' priors say about each weight.
        doubts = 1 / np.maximum(1 / variance - precision, 1e-9 * unit)[free]
        estimates = (mean / variance - shift)[free] * doubts
        means, variances, log_density = prior.update(estimates, doubts, (mean**2 + variance)[free].sum())
        if (mean - last) @ information @ (mean - last) < 0.003 * dispersion or not rounds_left:
            break
        last = mean
        wanted = np.maximum(1 / np.maximum(variances, 1e-6 / unit) - 1 / doubts, 0.05 / (means**2 + doubts))
        precision[free] += DAMPING * (wanted - precision[free])
        shift[free] += DAMPING * (means * (wanted + 1 / doubts) - estimates / doubts - shift[free])
        dispersion += DAMPING * (
            equations.rss(mean) / max(count - rows_a_weight * freedom - 1, 0.1 * count) - dispersion
        )

    # The evidence under the stand-ins, with each then replaced by the real prior.
    stand_ins, spreads, square = shift[free] / precision[free], doubts + 1 / precision[free], equations.rss(0 * mean)
    twice = mean @ (cross / dispersion + shift) - stand_ins @ shift[free] - square / dispersion
    twice += (
        np.log(precision).sum() - 2 * np.log(root.diagonal()).sum() + count * (1 - np.log(dispersion * count / square))
    )
    twice += (np.log(spreads) + (estimates - stand_ins) ** 2 / spreads).sum()
    return Posterior(mean, dispersion, freedom, float(twice / 2 + log_density))
