"""A study's report as a list of blocks, written as one offline HTML page and, without its plots, as Markdown."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from rankdex.report.html import render

TEMPLATES = Path(__file__).parent / "templates"


@dataclass(frozen=True)
class Heading:
    text: str
    level: Literal[2, 3] = 2


@dataclass(frozen=True)
class Points:
    """A list of findings, each a short lead in bold and its explanation."""

    items: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Cell:
    text: str
    note: str = ""  # smaller lines below, such as the published value
    tone: Literal["", "good", "bad"] = ""  # bold green or marked red, and said in the caption


@dataclass(frozen=True)
class TableBlock:
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell | str]]
    labels: int = 1  # how many leading columns name the row; the rest are numbers


@dataclass(frozen=True)
class Plot:
    caption: str
    panels: Sequence[str]  # from `plots.svg`; side by side where there is room


Block = Heading | Points | TableBlock | Plot | str  # a str is a paragraph


def write_page(folder: Path, title: str, blocks: Sequence[Block]) -> None:
    """Write `report.html` and `report.md`."""
    html = render(TEMPLATES / "study.html", title=title, blocks=[(type(block).__name__, block) for block in blocks])
    (folder / "report.html").write_text(html, encoding="utf-8")
    parts = [f"# {_escaped(title)}", *(_markdown(block) for block in blocks if not isinstance(block, Plot))]
    (folder / "report.md").write_text("\n\n".join(parts) + "\n", encoding="utf-8")


def _markdown(block: Heading | Points | TableBlock | str) -> str:
    match block:
        case Heading(text, level):
            return f"{'#' * level} {_escaped(text)}"
        case Points(items):
            return "\n".join(f"- **{_escaped(lead)}** {_escaped(text)}" for lead, text in items)
        case TableBlock(caption, header, rows, labels):
            rule = ["---" if column < labels else "--:" for column in range(len(header))]
            lines = ("| " + " | ".join(map(_cell, row)) + " |" for row in (header, rule, *rows))
            return "\n".join([_escaped(caption), "", *lines])
    return _escaped(block)


def _cell(cell: Cell | str) -> str:
    if isinstance(cell, str):
        return _escaped(cell)
    text = {"": "{}", "good": "**{}**", "bad": "{} ✗"}[cell.tone].format(_escaped(cell.text))
    return "<br>".join([text, *_escaped(cell.note).splitlines()])


def _escaped(text: str) -> str:
    return text.translate({ord(mark): "\\" + mark for mark in "\\|*<["})
