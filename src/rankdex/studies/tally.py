"""Score every fit of a study against the truth, one batch at a time."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from rankdex.core.arrays import FloatArray, Record
from rankdex.core.errors import InputError
from rankdex.core.fits import Failure, Fit
from rankdex.core.problem import Problem
from rankdex.simulate.scoring import correlation, recovery, selection_rates
from rankdex.studies.batches import Scenario, Truth
from rankdex.studies.metrics import Metric


class Example(Scenario):
    """A setting, with the truth of its first replication and each method's fit of it."""

    beta: FloatArray
    coefs: dict[str, FloatArray]


class Failures(Record):
    method: str
    model: str
    cause: str
    count: int


class Scores(Record):
    metrics: list[Metric]
    settings: list[Example]
    failures: list[Failures]


class Tally:
    """Batches must be added in order of replication, so that sums do not depend on how they were cut."""

    def __init__(self) -> None:
        self._examples: dict[Scenario, Example] = {}
        self._scores: defaultdict[tuple[Scenario, str], dict[str, array]] = defaultdict(dict)
        self._failures: Counter[tuple[str, str, str]] = Counter()

    def add(
        self, batch: Sequence[tuple[Problem, Truth]], fits: Sequence[Fit | Failure], name: str, cutoff: float | None
    ) -> None:
        """Score one method on a batch. A failed fit counts as an empty selection, and as `failed`."""
        for (problem, truth), outcome in zip(batch, fits, strict=True):
            x, setting = problem.x, truth.setting
            beta, nothing = np.zeros((2, x.shape[1]))
            beta[truth.columns] = truth.weights
            fit = Fit(coef=nothing, standardized_coef=nothing) if isinstance(outcome, Failure) else outcome
            scores = recovery(x, beta, fit.coef) | {"failed": fit is not outcome, "unconverged": fit.converged is False}
            if truth.index is not None:
                corr = correlation(truth.index, x @ fit.coef if fit.index is None else fit.index)
                scores |= {"corr": corr, "error": 1 - corr}
            scores["nonlinear"] = bool(fit.curves or fit.pairs)
            if cutoff is not None:
                if fit.standardized_coef is None:
                    raise InputError(f"The method {name} has a cutoff, so it must give a Fit with standardized_coef.")
                large = np.sqrt(len(x)) * np.abs(fit.standardized_coef) >= cutoff
                scores |= {f"{rate}_cutoff": share for rate, share in selection_rates(beta, large).items()}
            kept = self._scores[setting, name]
            for metric, value in scores.items():
                kept.setdefault(metric, array("d")).append(value)
            if isinstance(outcome, Failure):
                self._failures[name, setting.model, outcome.failure] += 1
            if truth.number == 0:
                self._examples.setdefault(setting, Example(**dict(setting), beta=beta, coefs={})).coefs[name] = fit.coef

    def result(self) -> Scores:
        place = {setting: number for number, setting in enumerate(self._examples)}
        return Scores(
            metrics=[
                Metric.of(setting.design, setting.model, setting.p, method, metric, values)
                for (setting, method), scores in sorted(self._scores.items(), key=lambda item: place[item[0][0]])
                for metric, values in scores.items()
            ],
            settings=list(self._examples.values()),
            failures=[
                Failures(method=method, model=model, cause=cause, count=count)
                for (method, model, cause), count in sorted(self._failures.items())
            ],
        )
