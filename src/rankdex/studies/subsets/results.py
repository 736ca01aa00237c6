"""The batches' sums, joined into means with their Monte Carlo errors."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from rankdex.core.problem import Floats
from rankdex.studies.metrics import Metric
from rankdex.studies.subsets.designs import DESIGNS
from rankdex.studies.subsets.measures import EACH_SUBSET, Batch


class SubsetMeans:
    """`mean`, `sd` and `error` are keyed by (design, method, metric), and hold one entry for each σ."""

    def __init__(self, batches: Iterable[Batch], sigmas: Sequence[float], seed: int) -> None:
        self.sigmas, self.seed, self.count = list(sigmas), seed, 0
        sums: dict[tuple[str, ...], Floats] = {}
        for batch in batches:
            self.count += batch.count
            for name, values in batch.sums.items():
                sums[tuple(name.split())] = sums.get(tuple(name.split()), 0) + values
        self.mean = {key: totals / self.count for key, (totals, _) in sums.items()}
        self.sd = {
            key: np.sqrt(np.maximum(squares - totals**2 / self.count, 0) / (self.count - 1))
            for key, (totals, squares) in sums.items()
        }
        self.error = {key: sd / np.sqrt(self.count) for key, sd in self.sd.items()}

    def metrics(self) -> Iterator[Metric]:
        for key, means in self.mean.items():
            design, method, metric = key
            p = len(DESIGNS[design].beta)
            for sigma, mean, sd in zip(self.sigmas, means, self.sd[key], strict=True) if method != EACH_SUBSET else ():
                yield Metric(design, f"sigma_{sigma:g}", p, method, metric, float(mean), float(sd), self.count)
