"""Effects as data. Values are as the problem's x holds them: codes for a factor, days for a date, None for a gap."""

from typing import Literal

from rankdex.core.arrays import FloatArray, Record

Cycle = Literal["season", "weekday", "hour"]  # whose values are months 1 to 12, days 0 (Monday) to 6, and hours 0 to 23
Kind = Literal["chosen", "step", "stretch", "values", "level", "gap", "code"] | Cycle


class Comparison(Record):
    """A "step" is a round step along a line, a "stretch" part of a curve, and "values" a column's only two values.

    For a date those two move only the trend, and a cycle only itself.
    """

    column: int
    start: float | None
    end: float | None
    kind: Kind = "chosen"


class Effect(Comparison):
    """The intervals are None without resampling, and the ratios where the measure has none."""

    estimate: float
    lower: float | None = None
    upper: float | None = None
    ratio: float | None = None
    ratio_lower: float | None = None
    ratio_upper: float | None = None
    both_ways: bool = False  # the prediction rises in some rows and falls in others
    size: float = 0.0  # the average move, whichever way it goes
    rows: float | None = None  # how many rows hold `end`, for a level, a gap or a code


class EffectCurve(Record):
    """The average prediction with a column set to each of the `values`.

    The band is that of the difference from the `reference` value, where it therefore has no width.
    """

    column: int
    cycle: Cycle | None
    values: FloatArray
    prediction: FloatArray
    lower: FloatArray | None
    upper: FloatArray | None
    reference: float
    rows: FloatArray  # how many of the table's rows lie nearest to each value


class PairGrid(Record):
    """The average prediction with two columns set: one line along the `first` for each value of the `second`."""

    first: int
    second: int
    first_values: FloatArray
    second_values: FloatArray
    prediction: FloatArray  # (second values, first values)
    effects: tuple[Effect, ...]  # one comparison of the first column, at each value of the second
