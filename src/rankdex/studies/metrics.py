"""`metrics.csv`: one row for each setting, method and metric."""

import math
from collections.abc import Iterable
from dataclasses import astuple, dataclass, fields
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from rankdex.tables.write import write_csv


@dataclass(frozen=True)
class Metric:
    design: str
    model: str
    p: int
    method: str
    metric: str
    mean: float
    sd: float | None  # None for a single replication
    replications: int

    @classmethod
    def of(cls, design: str, model: str, p: int, method: str, metric: str, values: ArrayLike) -> Self:
        """Summarise one value for each replication."""
        each = np.asarray(values, dtype=np.float64)
        sd = float(each.std(ddof=1)) if len(each) > 1 else None
        return cls(design, model, p, method, metric, float(each.mean()), sd, len(each))

    @property
    def error(self) -> float:
        """The Monte Carlo standard error of the mean; 0 where one replication cannot tell."""
        return (self.sd or 0.0) / math.sqrt(self.replications)

    def text(self, digits: int = 4) -> str:
        return f"{self.mean:.{digits}f}" + ("" if self.sd is None else f" ± {self.error:.{digits}f}")


def write_metrics(folder: Path, metrics: Iterable[Metric]) -> None:
    write_csv(folder / "metrics.csv", [field.name for field in fields(Metric)], map(astuple, metrics))
