"""A finished analysis, as the terminal shows it."""

from pathlib import Path
from shutil import get_terminal_size
from textwrap import wrap

from rankdex.cli.terminal import aligned, say, say_list
from rankdex.pipeline.results import read_result
from rankdex.report.grids import shown_drivers
from rankdex.report.sentences import Wording
from rankdex.report.words import joined, number, percent, plain, short

MOST_ITEMS = 12
MOST_EFFECTS = 5


def show_answer(folder: Path) -> None:
    summary = read_result(folder / "summary.json")
    wording, data = Wording(summary), summary["data"]
    set_aside = [f"Set aside {joined(list(map(short, names)), most=12)}: {why}." for names, why in wording.set_aside()]
    _say_points(f"Data (version {data['version'][:12]})", [wording.rows(), *_cut(data["notes"]), *_cut(set_aside)])

    say("\n" + "\n".join(_lines(f"{wording.headline()} {wording.shape_note()}")))
    if summary["drivers"]:
        say("\n" + "\n".join(f"  {line}" for line in _weights(wording)))
    _say_points("Effects", [wording.driver(driver) for driver in summary["drivers"][:MOST_EFFECTS]])
    _say_points("Held-out error", [wording.prediction()] if wording.held_out else [])
    _say_points("Warnings", _cut([warning["message"] for warning in summary["warnings"]]))


def _weights(wording: Wording) -> list[str]:
    resampled = wording.summary["validation"]["resamples"] > 0
    rows = [["column", "weight", "standardised", *["95% interval", "chosen"] * resampled]]
    for driver in shown_drivers(wording.summary):
        for term in driver["terms"]:
            level = f"[{short(term['effect']['to'], 24)}]" if driver["kind"] == "text" else ""
            name = short(driver["column"], 24 if level else 40) + level
            rows.append([name, number(term["direction"], zeros=True), wording.weight(term["standardized"])])
            if resampled:
                chosen = "forced" if driver["forced"] else percent(driver["frequency"])
                rows[-1] += [f"{wording.weight(term['lower'])} to {wording.weight(term['upper'])}", chosen]
    rest = len(wording.summary["direction"]) - len(rows[1:])
    return aligned(rows) + [f"coefficients.csv has {rest:,} more."] * (rest > 0)


def _cut(items: list[str]) -> list[str]:
    rest = len(items[MOST_ITEMS:])
    return items[:MOST_ITEMS] + [f"summary.json has {rest:,} more."] * bool(rest)


def _say_points(heading: str, points: list[str]) -> None:
    say_list(heading, [line for point in points for line in _lines(short(point, 1000), indent="  ")])


def _lines(sentence: str, indent: str = "") -> list[str]:
    width = min(max(get_terminal_size((120, 0)).columns, 40), 120) - 3
    return wrap(plain(sentence), width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)
