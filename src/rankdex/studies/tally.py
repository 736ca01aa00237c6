"""Score every fit of a study against the truth, one batch at a time."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rankdex.core.errors import InputError
from rankdex.core.problem import Floats, Problem
from rankdex.simulate.scoring import recovery, selection_rates
from rankdex.studies.batches import Truth
from rankdex.studies.metrics import Metric

Setting = tuple[str, str, int]  # design, model, p


@dataclass
class Tally:
    """Batches must be added in order of replication, so that sums do not depend on how they were cut."""

    settings: dict[Setting, dict[str, Any]] = field(default_factory=dict)
    scores: defaultdict[tuple[Any, ...], array] = field(default_factory=lambda: defaultdict(lambda: array("d")))
    failures: Counter[tuple[str, str, str]] = field(default_factory=Counter)

    def add(
        self, designs: Sequence[tuple[Problem, Truth]], fits: Sequence[dict[str, Any]], name: str, cutoff: float | None
    ) -> None:
        """Score one method on a batch. A failed fit counts as an empty selection, and as `failed`."""
        for (problem, truth), fit in zip(designs, fits, strict=True):
            x = problem.x
            setting = (str(truth.setting["design"]), str(truth.setting["model"]), x.shape[1])
            beta = np.zeros(x.shape[1])
            beta[truth.columns] = truth.weights
            coef, details = np.array(fit.get("coef", np.zeros_like(beta))), fit.get("details", {})
            scores = recovery(x, beta, coef) | {"failed": "failure" in fit}
            scores["unconverged"] = details.get("converged") is False
            if cutoff is not None:
                large = np.sqrt(len(x)) * np.abs(_solution(fit, name, len(beta))) >= cutoff
                scores |= {f"{rate}_cutoff": share for rate, share in selection_rates(beta, large).items()}
            for metric, value in scores.items():
                self.scores[(*setting, name, metric)].append(value)
            if "failure" in fit:
                self.failures[name, setting[1], fit["failure"]] += 1
            if truth.number == 0:
                self.settings.setdefault(setting, truth.setting | {"beta": beta, "coefs": {}})["coefs"][name] = coef

    def result(self) -> dict[str, Any]:
        """The metrics, the failures by cause, and each setting with the fits of its first replication."""
        place = {setting: number for number, setting in enumerate(self.settings)}
        ordered = sorted(self.scores.items(), key=lambda item: place[item[0][:3]])
        return {
            "metrics": [Metric.of(*key, values=values) for key, values in ordered],  # type: ignore[misc]
            "settings": list(self.settings.values()),
            "failures": [[*cause, count] for cause, count in sorted(self.failures.items())],
        }


def _solution(fit: dict[str, Any], name: str, width: int) -> Floats:
    if "failure" in fit:
        return np.zeros(width)
    if "standardized_coef" not in fit["details"]:
        raise InputError(f"The method {name} has a cutoff, so its Fit needs details['standardized_coef'].")
    return np.array(fit["details"]["standardized_coef"])
