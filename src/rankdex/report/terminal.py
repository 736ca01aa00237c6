"""The answer as plain text that fits on one screen."""

from dataclasses import dataclass
from enum import IntEnum
from shutil import get_terminal_size
from textwrap import wrap

from rich.cells import cell_len, set_cell_size

from rankdex.core.wording import counted, tidy
from rankdex.report.summary import Driver, Summary
from rankdex.report.wording.accuracy import Accuracy
from rankdex.report.wording.effects import EffectWording
from rankdex.report.wording.opening import BADGES, MOST_FOLDED, Opening
from rankdex.report.words import all_named, percent, plain, short

MOST_LINES = 30  # with what a run prints around them, they fit in 40
WIDEST, NARROWEST = 120, 60
MOST_NOTES = 6
LONGEST_NAME = 24
LONGEST_POINT = 400


class Need(IntEnum):
    """When there is too much to say, the highest of these goes first, from the bottom up."""

    ALWAYS = 0
    FIRST = 1
    USEFUL = 2
    DETAIL = 3
    SPARE = 4  # only where there is room to spare


@dataclass(frozen=True, eq=False)
class Point:
    heading: str
    lines: list[str]
    need: Need


def answer_text(summary: Summary, width: int | None = None) -> str:
    width = width or min(max(get_terminal_size((WIDEST, 0)).columns, NARROWEST), WIDEST)
    shown = _Answer(summary, width).points()
    left_out: list[Point] = []
    while len(lines := _laid_out(shown) + _pointer(left_out)) > MOST_LINES:
        left_out.append(max(reversed(shown), key=lambda point: point.need))
        shown.remove(left_out[-1])
    return "\n".join(lines)


def _pointer(left_out: list[Point]) -> list[str]:
    if warnings := sum(point.heading == "Warnings" for point in left_out):
        return [f"The report has the rest, with {counted(warnings, 'more warning')}."]
    return ["The report has the rest."] * any(point.need < Need.SPARE for point in left_out)


def _laid_out(points: list[Point]) -> list[str]:
    lines, heading = [], ""
    for point in points:
        if point.heading != heading:
            lines += ["", *(heading := point.heading).splitlines()]
        lines += point.lines
    return lines


def _packed(figures: list[str], width: int) -> list[str]:
    """As many to a line as fit whole."""
    lines: list[str] = []
    for figure in map(plain, figures):
        fits = lines and len(lines[-1]) + len(figure) + 2 < width
        lines.append(f"{lines.pop()}; {figure}" if fits else figure)
    return lines


class _Answer:
    def __init__(self, summary: Summary, width: int) -> None:
        self.summary, self.width = summary, width
        self.opening, self.effects = Opening(summary), EffectWording(summary)

    def points(self) -> list[Point]:
        summary, opening = self.summary, self.opening
        points = [self._point("", text, Need.ALWAYS) for text in (opening.instability(), opening.headline())]
        points.append(self._point("", opening.note(), Need.FIRST))
        points += self._effects()
        if held_out := summary.validation.held_out:
            points.append(self._point("Held-out error", Accuracy(summary, held_out).verdict(), Need.ALWAYS))
        points += [
            self._point("Warnings", short(warning.message, LONGEST_POINT), Need.FIRST if place < 3 else Need.USEFUL)
            for place, warning in enumerate(summary.warnings)
        ]
        return [point for point in points + self._data() if point.lines]

    def _data(self) -> list[Point]:
        opening, heading = self.opening, f"Data (version {self.summary.data.version[:12]})"
        aside = [f"Set aside {all_named(names, most=8)}: {why}." for names, why in opening.set_aside()]
        notes = aside + opening.notes()
        if notes[MOST_NOTES:]:
            notes[MOST_NOTES - 1 :] = [f"The report has {len(notes) - MOST_NOTES + 1} more notes."]
        return [
            self._point(heading, " ".join([opening.rows(), *opening.counting()]), Need.ALWAYS),
            *(self._point(heading, short(text, LONGEST_POINT), Need.DETAIL) for text in notes),
        ]

    def _effects(self) -> list[Point]:
        opening = self.opening
        heading = f"Effects on {plain(self.effects.units.moved())}"
        if self.summary.validation.resamples:
            heading += " (95% intervals), after the share of the gain so far"
        heading = "\n".join(self._wrapped(heading, self.width))
        few = opening.folded if len(opening.folded) <= MOST_FOLDED else []
        told = [each for each in self.summary.drivers if each is self.summary.unit_driver or each in opening.leading]
        labels = [self._labels(driver) for driver in told + few]
        widths = [max(map(cell_len, column)) for column in zip(*labels, strict=True)]
        rows = [self._row(*each, widths) for each in zip(told + few, labels, strict=True)]
        count = len(told)
        points = [Point(heading, row, Need.FIRST if at < 3 else Need.USEFUL) for at, row in enumerate(rows[:count])]
        if opening.folded:
            others = f"Also in the model: {all_named([driver.column for driver in opening.folded], most=5)}."
            points.append(self._point(heading, others, Need.FIRST))
        points += [Point(heading, row, Need.SPARE) for row in rows[count:]]
        return points + [self._point(heading, self.effects.pair(pair), Need.USEFUL) for pair in opening.pairs]

    def _row(self, driver: Driver, cells: tuple[str, ...], widths: list[int]) -> list[str]:
        label = "  " + "".join(set_cell_size(c, w) + "  " for c, w in zip(cells, widths, strict=True) if w)
        room, texts = self.width - cell_len(label), []
        for statement in self.effects.statements(driver):
            figures = self.effects.figures(statement)
            texts += (
                [statement.brief, *_packed(figures, room)]
                if statement.shape
                else [": ".join([statement.brief, *figures])]
            )
        lines = [line for text in texts for line in self._wrapped(text, room)]
        return [label + lines[0], *(" " * cell_len(label) + line for line in lines[1:])]

    def _labels(self, driver: Driver) -> tuple[str, str, str]:
        share = self.opening.shares[driver.column]
        reached = "" if share is None else f"{percent(min(max(share, 0), 1)):>4}"
        return short(tidy(driver.column), LONGEST_NAME), reached, BADGES[driver.confidence].lower()

    def _point(self, heading: str, text: str, need: Need) -> Point:
        indent = "  " * bool(heading)
        return Point(heading, [indent + line for line in self._wrapped(text, self.width - len(indent))], need)

    def _wrapped(self, text: str, width: int) -> list[str]:
        return wrap(tidy(plain(text)), max(width - 1, 20), break_long_words=False, break_on_hyphens=False)
