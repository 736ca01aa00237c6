"""The warnings, as data and in plain words."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field, JsonValue

from rankdex.core.arrays import Record
from rankdex.core.wording import joined

MOST_NAMED = 5  # a longer list is no longer read


class Finding(Record):
    columns: tuple[int, ...]

    @property
    def figures(self) -> dict[str, JsonValue]:
        return self.model_dump(mode="json", exclude={"code", "columns"}, exclude_none=True)

    def describe(self, column_names: Sequence[str], response: str = "the response", where: str = "") -> str:
        """`where` places the rows of a `FewRows`, as in "lines 4 and 9 of the file"."""
        return self._words([column_names[column] for column in self.columns], response, where)

    def _words(self, names: list[str], response: str, where: str) -> str:
        raise NotImplementedError


class NoSignal(Finding):
    code: Literal["no_signal"] = "no_signal"
    empty_share: float | None = None  # of the refits

    def _words(self, names: list[str], response: str, where: str) -> str:
        columns = joined(names, most=MOST_NAMED)
        if self.empty_share is not None:
            return (
                f"The signal is weak. Refitted on part of the rows, {self.empty_share:.0%} of the fits select "
                f"nothing, so treat {columns} as a lead, not a result."
            )
        found = f"The model holds only what was forced ({columns}), and no column" if names else "No column"
        return (
            f"{found} is related to {response} more clearly than chance would explain. "
            "A weak effect may still exist, and would need more rows to show."
        )


class Leak(Finding):
    code: Literal["leak"] = "leak"
    agreement: float
    together: bool

    def _words(self, names: list[str], response: str, where: str) -> str:
        one = len(names) == 1
        verb = "alone predicts" if one else "together predict" if self.together else "each predict"
        return (
            f"{joined(names, most=MOST_NAMED)} {verb} {response} almost perfectly (agreement in order: "
            f"{self.agreement:.1%}). Check how {'it was' if one else 'they were'} recorded. A column that is known "
            f"beforehand can stay. One that is computed from {response}, or known only afterwards, hides the real "
            "drivers, and will not be there when you need to predict."
        )


class LikelyExposure(Finding):
    code: Literal["exposure"] = "exposure"

    def _words(self, names: list[str], response: str, where: str) -> str:
        return (
            f"{response} looks like a count that grows in proportion to {names[0]}. If {names[0]} is what it was "
            "counted over, name it as the exposure (--exposure), and the answer will be about the rate."
        )


Pattern = Literal["curve", "interaction", "scatter"]


class SecondDirection(Finding):
    code: Literal["second_direction"] = "second_direction"
    pattern: Pattern
    z: float
    share: float  # of the variance of the response's normal scores

    def _words(self, names: list[str], response: str, where: str) -> str:
        columns = joined(names, most=MOST_NAMED)
        if self.pattern == "scatter":
            return (
                f"The scatter of {response} changes with {columns}, in a way that the model misses. Its ranges for "
                "single predictions are too narrow for some rows and too wide for others."
            )
        if len(names) > 1:
            pattern = f"The effects of {columns} depend on each other"
        else:
            pattern = f"The effect of {columns} {'bends' if self.pattern == 'curve' else 'depends on other columns'}"
        return f"{pattern}, in a way that the model misses. The effects shown are averages over that pattern."


class FewRows(Finding):
    code: Literal["few_rows"] = "few_rows"
    change: Literal["dropped", "added", "moved"]
    rows: tuple[int, ...]  # positions in the problem
    count: float  # the observations that they stand for
    range: tuple[float, float] | None = None  # of the column in those rows, if they are extreme in it

    def _words(self, names: list[str], response: str, where: str) -> str:
        name, count = names[0], len(self.rows)
        ends = " to ".join(dict.fromkeys(f"{end:.6g}" for end in self.range or ()))
        places = ", ".join(filter(None, [where, ends and f"where {name} is {ends}"]))
        change = {
            "dropped": f"{name} is no longer selected",
            "added": f"{name} is selected too",
            "moved": f"the effect of {name} changes by more than half",
        }[self.change]
        subject, them = (f"Just {count} rows decide", "them") if count > 1 else ("One row decides", "it")
        return (
            f"{subject} part of the answer{places and f' ({places})'}. Without {them}, {change}. "
            f"Check {them} for errors."
        )


class Substitutes(Finding):
    """The first column is in the model, and the others are not."""

    code: Literal["substitutes"] = "substitutes"
    correlation: float

    def _words(self, names: list[str], response: str, where: str) -> str:
        return (
            f"{joined(names[1:], 'or', most=MOST_NAMED)} could stand in for {names[0]} (correlation up to "
            f"{self.correlation:.3f}). They carry nearly the same information, so do not read much into which was "
            "chosen."
        )


AnyFinding = Annotated[
    NoSignal | Leak | LikelyExposure | SecondDirection | FewRows | Substitutes, Field(discriminator="code")
]
