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
from rankdex.report.wording.opening import BADGES, Opening
from rankdex.report.words import all_named, percent, plain, short

MOST_LINES = 32  # with what a run prints around them, they fit in 40
WIDEST, NARROWEST = 120, 60
LONGEST_NAME = 24
LONGEST_POINT = 400


class Need(IntEnum):
    """When there is too much to say, the highest of these goes first, from the bottom up."""

    ALWAYS = 0
    FIRST = 1
    USEFUL = 2
    DETAIL = 3


@dataclass(frozen=True, eq=False)
class Point:
    heading: str
    lines: list[str]
    need: Need


def answer_text(summary: Summary, width: int | None = None) -> str:
    width = width or min(max(get_terminal_size((WIDEST, 0)).columns, NARROWEST), WIDEST)
    points = _Answer(summary, width).points()
    shown = list(points)
    while len(lines := _laid_out(shown, len(points) - len(shown))) > MOST_LINES:
        shown.remove(max(reversed(shown), key=lambda point: point.need))
    return "\n".join(lines)


def _laid_out(points: list[Point], left_out: int) -> list[str]:
    lines, heading = [], ""
    for point in points:
        if point.heading != heading:
            lines += ["", heading := point.heading]
        lines += point.lines
    return lines + [f"The report has {counted(left_out, 'more point')}."] * bool(left_out)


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
        return [
            self._point(heading, " ".join([opening.rows(), *opening.counting()]), Need.ALWAYS),
            *(self._point(heading, short(text, LONGEST_POINT), Need.DETAIL) for text in aside + opening.notes()),
        ]

    def _effects(self) -> list[Point]:
        opening, summary = self.opening, self.summary
        heading = f"Effects on {plain(self.effects.units.moved())}"
        if summary.validation.resamples:
            heading += " (95% intervals), with the share of the gain so far"
        labels = [self._labels(driver) for driver in opening.leading]
        widths = [max(map(cell_len, column)) for column in zip(*labels, strict=True)]
        points = []
        for place, (driver, cells) in enumerate(zip(opening.leading, labels, strict=True)):
            label = "  " + "".join(set_cell_size(c, w) + "  " for c, w in zip(cells, widths, strict=True) if w)
            texts = []
            for statement in self.effects.statements(driver):
                figures = "; ".join(self.effects.figures(statement))
                texts += [statement.brief, figures] if statement.shape else [f"{statement.brief}: {figures}"]
            lines = [line for text in texts for line in self._wrapped(text, self.width - cell_len(label))]
            lines = [label + lines[0], *(" " * cell_len(label) + line for line in lines[1:])]
            points.append(Point(heading, lines, Need.FIRST if place < 3 else Need.USEFUL))
        if opening.folded:
            others = all_named([driver.column for driver in opening.folded], most=5)
            points.append(self._point(heading, f"Also in the model: {others}.", Need.USEFUL))
        return points + [
            self._point(heading, self.effects.pair(pair), Need.DETAIL if place else Need.USEFUL)
            for place, pair in enumerate(summary.pair_effects)
        ]

    def _labels(self, driver: Driver) -> tuple[str, str, str]:
        share = self.opening.shares[driver.column]
        reached = "" if share is None else f"{percent(min(max(share, 0), 1)):>4}"
        return short(tidy(driver.column), LONGEST_NAME), reached, BADGES[driver.confidence].lower()

    def _point(self, heading: str, text: str, need: Need) -> Point:
        indent = "  " * bool(heading)
        return Point(heading, [indent + line for line in self._wrapped(text, self.width - len(indent))], need)

    def _wrapped(self, text: str, width: int) -> list[str]:
        return wrap(tidy(plain(text)), max(width - 1, 20), break_long_words=False, break_on_hyphens=False)
