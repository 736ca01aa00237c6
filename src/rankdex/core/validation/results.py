"""What validation finds. Columns are positions in the problem's x."""

from dataclasses import replace
from typing import Literal

from pydantic import Field

from rankdex.core.arrays import FloatArray, IntArray, Record
from rankdex.core.index.model import IndexModel
from rankdex.core.problem import Problem
from rankdex.core.validation.findings import AnyFinding

Confidence = Literal["firm", "likely", "tentative", "forced"]
Method = Literal["sparse_index", "least_squares", "lasso", "boosting", "naive", "constant"]


class Errors(Record):
    """One method on held-out rows. A yes/no response is scored as 0 or 1, so `rmse`² is its Brier score."""

    mae: float
    rmse: float
    coverage: float | None = None  # of the 90% interval, for a method that has one
    width: float | None = None
    accuracy: float | None = None  # yes/no only
    auc: float | None = None  # yes/no only
    concordance: float | None = None  # censored only: Harrell's C


class CalibrationBin(Record):
    """Held-out rows with similar predicted chances."""

    predicted: float
    observed: float
    lower: float  # a 95% interval for `observed`
    upper: float
    rows: float


class RiskGroup(Record):
    """Held-out rows with similar predicted risks, and the share of them that pass each of the `times`."""

    rows: float
    times: FloatArray
    predicted: FloatArray
    kaplan_meier: FloatArray


class HeldOut(Record):
    folds: int
    by_group: bool  # whole units were held out
    forward: bool  # each fold was predicted from earlier rows only
    rows: float
    horizon: float | None  # with censoring, errors count responses and predictions up to this value
    methods: dict[Method, Errors | None]  # None for one that could not be fitted; "naive" is there only if `forward`
    naive_lag: int | None = None  # the naive guess is the unit's value so many time steps before
    base_rate: float | None = None  # yes/no: the share of rows with the higher value
    calibration: tuple[CalibrationBin, ...] = ()
    risk_groups: tuple[RiskGroup, ...] = ()  # highest risk first


class LadderStep(Record):
    column: int
    share: float | None  # of the whole model's held-out gain; None without resampling, or if it gains nothing


class Alternates(Record):
    """Correlated columns that take turns in the refits. The first is in the model."""

    columns: tuple[int, ...]
    frequency: float  # the share of the refits that select at least one of them


class Refit(Record):
    """The whole fit again on a `share` of the evidence. `model` is narrowed: its x is the table's `x[:, columns]`."""

    share: float
    columns: IntArray
    model: IndexModel | None  # None where the rows were too few to fit
    unseen: dict[int, IntArray] = Field(default_factory=dict)  # for a selected factor, the levels that these rows lack


class Adjustment(Record):
    """Beside the likeliest columns that were left out, a column's effects would be `factor` times as large."""

    factor: float = 1.0
    error: float = 0.0  # what those columns add to the standard error, as a share of the effect
    doubtful: bool = False  # luck could give its evidence, or one of those columns could take its place


class Sample(Record):
    """The rows that warnings look at and effects are averaged over: on most tables, every distinct one."""

    rows: IntArray
    weights: FloatArray

    def of(self, problem: Problem) -> Problem:
        return replace(problem.rows(self.rows), weights=None if (self.weights == 1).all() else self.weights)


class Validation(Record):
    """Without resampling, `frequency`, `lower`, `upper` and `held_out` are None, and `confidence` is empty."""

    resamples: int
    ladder: tuple[LadderStep, ...]  # every selected column: the forced ones, then the order that adds most
    headline: tuple[int, ...]  # the first columns of the ladder that reach 90%
    warnings: tuple[AnyFinding, ...]
    frequency: FloatArray | None = None  # for each column, the share of the refits that select it
    confidence: dict[int, Confidence] = Field(default_factory=dict)  # for each selected column
    lower: FloatArray | None = None  # a 95% interval for each entry of the model's `standardized_coef`
    upper: FloatArray | None = None
    held_out: HeldOut | None = None
    unstable: bool = False  # other rows would give another headline
    alternates: tuple[Alternates, ...] = ()
    # What the effects need:
    sample: Sample
    refits: tuple[Refit, ...] = ()
    adjustments: dict[int, Adjustment] = Field(default_factory=dict)
    freedom: float = 1.0  # the degrees of freedom of a standard error: rows, units or blocks of time, less those used
