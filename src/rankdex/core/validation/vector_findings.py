"""A warning as data, and in plain words."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

MOST_NAMED = 5


@dataclass(frozen=True)
class Finding:
    code: str  # no_signal, leak, second_direction, few_rows or substitutes
    groups: list[int]  # the user's columns that it concerns
    figures: dict[str, Any] = field(default_factory=dict)


def describe(finding: Finding, group_names: Sequence[str], response: str = "the response") -> str:
    names = [group_names[group] for group in finding.groups]
    return _WORDINGS[finding.code](names, finding.figures, response)


def _no_signal(names: list[str], figures: dict[str, Any], response: str) -> str:
    if "empty_share" in figures:
        return (
            f"The signal is weak. Refitted on two thirds of the rows, {figures['empty_share']:.0%} of the fits select "
            f"nothing, so treat {_listed(names)} as a lead, not a result."
        )
    found = f"The model holds only what was forced ({_listed(names)}), and no column" if names else "No column"
    return (
        f"{found} is related to {response} more clearly than chance would explain. "
        "A weak effect may still exist, and would need more rows to show."
    )


def _leak(names: list[str], figures: dict[str, Any], response: str) -> str:
    one = len(names) == 1
    verb = "alone gives" if one else "together give" if figures["together"] else "each give"
    return (
        f"{_listed(names)} {verb} {response} away (agreement in order: "
        f"{figures['agreement']:.1%}). If {'it is' if one else 'one is'} computed from {response}, or known only "
        "afterwards, drop it and fit again: it hides the real drivers."
    )


def _second_direction(names: list[str], figures: dict[str, Any], response: str) -> str:
    columns, one = _listed(names), len(names) == 1
    pattern = {
        "curve": f"The effect of {columns} on {response} is curved",
        "interaction": f"The effect of {columns} depends on the other columns"
        if one
        else f"The effects of {columns} depend on each other",
        "scatter": f"The scatter of {response} changes with {columns}",
        "level": f"The level of {response} changes with {columns}",
    }[figures["pattern"]]
    return f"{pattern}, in a way that the weights miss. They tell only part of the story."


def _few_rows(names: list[str], figures: dict[str, Any], response: str) -> str:
    count, name = round(figures["count"]), names[0]
    ends = " to ".join(dict.fromkeys(f"{end:.6g}" for end in figures["range"] or []))
    where = f" (where {name} is {ends})" if ends else ""
    if figures["change"] == "left_out":
        subject, them = (f"{count} rows were", "them") if count > 1 else ("One row was", "it")
        return (
            f"{subject} left out of the fit{where}, because wild values there hid the effect of {_listed(names)}. "
            f'Check {them} for errors, or for a code that means "unknown".'
        )
    change = {
        "dropped": f"{name} is no longer selected",
        "added": f"{name} is selected too",
        "moved": f"the weight of {name} changes by more than half",
    }[figures["change"]]
    subject, them = (f"Just {count} rows decide", "them") if count > 1 else ("One row decides", "it")
    return f"{subject} part of the answer. Without {them}{where}, {change}. Check {them} for errors."


def _substitutes(names: list[str], figures: dict[str, Any], response: str) -> str:
    return (
        f"{_listed(names[1:], 'or')} could stand in for {names[0]} (correlation up to {figures['correlation']:.3f}). "
        "They carry nearly the same information, so do not read much into which was chosen."
    )


def _listed(names: list[str], word: str = "and") -> str:
    if len(names) > MOST_NAMED:
        names = [*names[: MOST_NAMED - 1], f"{len(names) - MOST_NAMED + 1} others"]
    return f"{', '.join(names[:-1])} {word} {names[-1]}" if len(names) > 1 else "".join(names)


_WORDINGS = {
    "no_signal": _no_signal,
    "leak": _leak,
    "second_direction": _second_direction,
    "few_rows": _few_rows,
    "substitutes": _substitutes,
}
