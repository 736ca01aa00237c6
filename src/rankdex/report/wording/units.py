"""What effects are effects on, and figures in the response's own terms."""

import math

from rankdex.report.summary import MISSING, Effect, Summary, Value
from rankdex.report.words import alike, cell, date, duration, named, number

_LEVEL_WORDS = {"(other)": "one of its rarer values", MISSING: "missing"}
_DOUBLED = 2.0  # past this, "3.5 times" reads more easily than "+250%"


def value_of(value: Value) -> str:
    """One of a column's values, inside a sentence."""
    return _LEVEL_WORDS.get(value) or named(value) if isinstance(value, str) else cell(value)


class Units:
    def __init__(self, summary: Summary) -> None:
        self.data, self.on = summary.data, summary.effect_on
        self.response, self.kind = named(self.data.response), self.data.response_kind
        self.chance = self.on.measure == "chance"
        self.dated = self.kind == "date" and not self.chance

    def moved(self) -> str:
        """What an effect is an effect on."""
        match self.on.measure:
            case "spread":
                return f"the range that holds 9 in 10 values of {self.response}"
            case "rate":
                return f"the rate of {self.response} per unit of {named(self.data.exposure or 'exposure')}"
            case "chance":
                return f"the chance that {self.response} {self.outcome()}"
        return f"{'the average of ' * (self.on.measure == 'mean')}{self.response}"

    def outcome(self) -> str:
        """What a chance is the chance of."""
        labels, above = self.data.response_labels, self.on.above
        assert above is not None
        if self.kind == "binary":
            return f"is {named(labels[1])}"
        if self.kind == "ordered":
            level = math.floor(above) + 1
            return f"is {named(labels[level])}{' or above' * (level + 1 < len(labels))}"
        return f"{'is after' if self.kind == 'date' else 'exceeds'} {self.value(above)}"

    def value(self, response: float) -> str:
        return date(response) if self.kind == "date" else number(response, 4)

    def distance(self, size: float) -> str:
        """A difference between two responses."""
        if self.kind == "date":
            return duration(size, 3)
        return number(size, 2, zeros=True) + " levels" if self.kind == "ordered" else number(size, zeros=True)

    def amount(self, size: float) -> str:
        """The size of an effect, roundly."""
        if self.dated:
            return duration(size)
        if not self.chance:
            return number(size, 2, zeros=True)
        points = number(100 * size, 2)
        return f"{points} percentage point{'s' * (points != '1')}"

    def way(self, change: float) -> str:
        if self.on.measure == "spread":
            return "wider" if change > 0 else "narrower"
        if self.dated:
            return "later" if change > 0 else "earlier"
        return "higher" if change > 0 else "lower"

    def change(self, estimate: float, lower: float | None = None, upper: float | None = None) -> tuple[str, str]:
        """A change with its sign and unit, and its interval."""
        scale, unit = (100, " points") if self.chance else (1, " days" * self.dated)
        figures = alike([scale * each for each in (estimate, lower, upper) if each is not None], sign=True)
        return figures[0] + unit, " to ".join(figures[1:])

    def ratio(self, effect: Effect) -> tuple[str, str]:
        """An effect's ratio as its field writes it, and its interval."""
        if effect.ratio is None:
            return "", ""
        ratios = [each for each in (effect.ratio, effect.ratio_lower, effect.ratio_upper) if each is not None]
        if self.on.ratio == "value" and effect.ratio < _DOUBLED:
            figures = [f"{each}%" for each in alike([100 * (each - 1) for each in ratios], sign=True)]
        else:
            decimals = 3 if abs(effect.ratio - 1) < 0.02 else 2
            figures = [f"{each:.{decimals}f}" if 0.1 <= each < 10 else number(each, 2) for each in ratios]
            figures[0] = "×" * (self.on.ratio == "value") + figures[0]
        return figures[0], " to ".join(figures[1:])

    @property
    def ratio_name(self) -> str:
        return "" if self.on.ratio in (None, "value") else f"{self.on.ratio} ratio"

    def estimate(self, effect: Effect, with_ratio: bool = True) -> str:
        """As in "+4.1 (+2.9 to +5.3), or +21% (+15% to +28%)"."""
        change, ratio = _bracketed(*self.change(effect.estimate, effect.lower, effect.upper)), self.ratio(effect)
        if not (with_ratio and ratio[0]):
            return change
        return f"{change}, {self.ratio_name or 'or'} {_bracketed(*ratio)}"


def _bracketed(figure: str, interval: str) -> str:
    return f"{figure} ({interval})" if interval else figure
