"""`summary.json`, typed. Columns and levels go by their names."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field, JsonValue

from rankdex.core.arrays import Record
from rankdex.core.effects.results import Cycle, Kind
from rankdex.core.index.model import Form, Shape
from rankdex.core.validation.results import Confidence, HeldOut
from rankdex.provenance import Provenance
from rankdex.report.shapes import Pace, Trend
from rankdex.tables.account import Account

FORMAT = 2
MISSING = "(missing)"

Value = float | str  # of a column: a number, an ISO date, a level, a month, a weekday, an hour or MISSING
_ABSENT_IF_NONE = Field(exclude_if=lambda value: value is None)


class Data(Account):
    version: str
    response: str
    response_kind: Literal["number", "date", "binary", "ordered"]
    response_labels: list[str]
    columns_used: int
    commonest_share: float
    censored_rows: int | None
    exposure: str | None = None
    dependence: list[str] = Field(default_factory=list)  # those of the notes that say which unit and order were used


class Index(Record):
    shape: Shape
    strength: float
    form: Form


class EffectOn(Record):
    measure: Literal["median", "mean", "chance", "rate", "spread"]
    above: float | None
    ratio: Literal["value", "odds", "rate", "hazard"] | None = None
    horizon: float | None = None


class Effect(Record):
    """The average change in the prediction when `column` is set from `start` to `end`, with 95% intervals."""

    column: str
    start: Value
    end: Value
    estimate: float
    lower: float | None = None
    upper: float | None = None
    ratio: float | None = None
    ratio_lower: float | None = None
    ratio_upper: float | None = None
    kind: Kind = "chosen"
    both_ways: bool = False  # the prediction rises in some rows and falls in others
    size: float = 0.0  # the average move, whichever way it goes
    rows: float | None = None  # that hold `end`, for a level, a gap or a code

    @property
    def is_clear(self) -> bool:
        return not self.allows(0.0)

    def allows(self, change: float) -> bool:
        """Whether the interval holds it. With no interval, only the estimate is allowed."""
        if self.lower is None or self.upper is None:
            return change == self.estimate
        return self.lower <= change <= self.upper


class Stretch(Record):
    start: Value
    end: Value
    trend: Trend
    pace: Pace


class Curve(Record):
    """The average prediction at each value. The band is that of the difference from the `reference`."""

    cycle: Cycle | None
    categorical: bool
    values: list[Value]
    prediction: list[float]
    lower: list[float] | None
    upper: list[float] | None
    reference: Value
    rows: list[float]  # at or nearest to each value


class TermEffect(Record):
    """One figure for a term: the `change` for a `step` up, or for going `from` one value `to` another."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    step: Annotated[float | None, _ABSENT_IF_NONE] = None
    start: Annotated[Value | None, _ABSENT_IF_NONE, Field(validation_alias="from", serialization_alias="from")] = None
    end: Annotated[Value | None, _ABSENT_IF_NONE, Field(validation_alias="to", serialization_alias="to")] = None
    change: float  # with `both_ways`, only its size
    both_ways: bool


class Term(Record):
    term: str
    direction: float
    standardized: float
    lower: float | None
    upper: float | None
    effect: TermEffect
    rows: Annotated[int | None, _ABSENT_IF_NONE] = None  # that hold a level


class Driver(Record):
    column: str
    kind: Literal["number", "date", "text"]
    form: Literal["line", "curve", "levels"]
    importance: float
    forced: bool
    frequency: float | None
    confidence: Confidence | None
    terms: list[Term]
    adjuster: bool = False  # it is in the model because it predicts a forced column
    levels: int | None = None  # how many a factor has; `terms` and `effects` hold the commonest
    effects: list[Effect] = Field(default_factory=list)
    shape: list[Stretch] = Field(default_factory=list)  # of a curve
    curves: list[Curve] = Field(default_factory=list)  # what is plotted: the column itself, then a date's cycles


class PairEffect(Record):
    """One line along the `first` column for each of some values of the `second`, and one effect on each line."""

    first: str
    second: str
    categorical: bool  # the first
    first_values: list[Value]
    second_values: list[Value]
    prediction: list[list[float]]
    effects: list[Effect]

    @property
    def extremes(self) -> list[int]:
        """The places of the lines with the least and the greatest effect, in order."""
        estimates = [effect.estimate for effect in self.effects]
        return sorted({estimates.index(min(estimates)), estimates.index(max(estimates))})

    @property
    def is_marked(self) -> bool:
        """Whether each of those two effects lies outside the other's interval."""
        one, other = self.effects[self.extremes[0]], self.effects[self.extremes[-1]]
        return not (one.allows(other.estimate) or other.allows(one.estimate))


class LadderStep(Record):
    column: str
    share: float | None


class Alternates(Record):
    columns: list[str]
    frequency: float  # the share of the resamples that choose at least one


class Checks(Record):
    resamples: int
    held_out: HeldOut | None
    unstable: bool = False
    alternates: list[Alternates] = Field(default_factory=list)


class Method(Record):
    selected: list[str]
    direction: dict[str, float]
    r2: Annotated[float | None, _ABSENT_IF_NONE] = None
    converged: Annotated[bool | None, _ABSENT_IF_NONE] = None


class RankL1Method(Method):
    r2: float | None
    c: float | None
    empty_from: float | None


class Note(Record):
    code: str
    message: str


class RankedSubset(Record):
    variables: list[str]
    value: float | None


class BestSubset(RankedSubset):
    coefficients: dict[str, float | None]
    intercept: float | None
    defined: bool
    exact: bool
    candidates: list[str] | None
    runners_up: list[RankedSubset]
    ties: list[list[str]]
    notes: list[Note]


class Caution(Record):
    code: str
    message: str
    columns: list[str]
    figures: dict[str, JsonValue]


class Summary(Record):
    format: Literal[2] = 2
    data: Data
    selected: list[str]
    headline: list[str]
    ladder: list[LadderStep]
    direction: dict[str, float]
    index: Index
    effect_on: EffectOn
    drivers: list[Driver]
    pairs: list[tuple[str, str]]
    pair_effects: list[PairEffect]
    nearly_selected: dict[str, float]
    validation: Checks
    methods: dict[str, RankL1Method | Method | None]
    failures: dict[str, str]
    subsets: dict[str, BestSubset]
    warnings: list[Caution]
    run: Provenance

    def driver(self, column: str) -> Driver:
        return self.drivers[self.selected.index(column)]

    @property
    def unit_driver(self) -> Driver | None:
        """A panel's forced units. They are there to be held fixed, and are not the question."""
        return next((each for each in self.drivers if each.forced and each.column == self.data.unit), None)
