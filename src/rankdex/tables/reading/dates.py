"""Dates as days since 1970, and times as hours."""

import re
from datetime import date

import numpy as np

from rankdex.tables.cell_format import CellFormat
from rankdex.tables.reading.words import Reading, Words, matching, pick
from rankdex.tables.table import EPOCH

_MONTHS = ["january", "february", "march", "april", "may", "june", "july", "august", "september", "october"]
_MONTHS += ["november", "december"]
_MONTH = "(?P<month>" + "|".join(f"{name}|{name[:3]}" for name in _MONTHS) + r"|sept)\.?"
_ZONES = {"z": 0, "utc": 0, "gmt": 0, "bst": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9}
_ZONES |= {"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
_CLOCK = (
    r"(?P<hours>\d{1,4}):(?P<minutes>[0-5]\d)(?::(?P<seconds>[0-5]\d(?:[.,]\d+)?))? ?(?:(?P<half>[ap])\.?m\.?)? ?"
    rf"(?P<zone>{'|'.join(_ZONES)})? ?(?:(?P<sign>[-+])(?P<ahead>\d\d?):?(?P<part>\d\d)?)?"
)
_DAY, _YEAR, _WEEKDAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"'?(?P<year>\d{4}|\d\d)", r"(?:[a-z]+,? )?"
_DATES = [
    rf"(?i){form}(?:,?[ T]+{_CLOCK})?"
    for form in (
        r"(?P<year>\d{4})[-/.年년] ?(?P<month>\d\d?)[-/.月월] ?(?P<day>\d\d?)[.日일]?",
        rf"(?P<first>\d\d?)(?P<mark>[-/.]) ?(?P<second>\d\d?)[-/.] ?{_YEAR}",
        rf"{_WEEKDAY}{_DAY}[-. /]*{_MONTH}[-, /]*{_YEAR}",
        rf"{_WEEKDAY}{_MONTH}[- /]{_DAY},?[- /]{_YEAR}",
        rf"{_MONTH}[- ](?P<year>\d{{4}})",
        r"(?P<year>\d{4})[-/](?P<month>0[1-9]|1[0-2])",
        r"(?P<year>\d{4})[年년] ?(?P<month>\d\d?)[月월]",
    )
]
_POSIX_FIRST_YEAR = 1969
_UNCLEAR_YEARS = range(36, 69)  # as likely a birth in the last century as a due date in this one


def read_times(words: Words, written: CellFormat) -> Reading:
    shaped, hours = matching(words.distinct, f"(?i){_CLOCK}"), np.full(len(words.distinct), np.nan)
    hours[shaped] = [_hours(_parts([f"(?i){_CLOCK}"], word)) for word in pick(words.distinct, np.flatnonzero(shaped))]
    found = written.but(kind="number", unit="h")
    return Reading(hours, shaped, found, ("times were read as numbers, with 1:30 as 1.5",))


def read_dates(words: Words, written: CellFormat, order_is_set: bool) -> Reading:
    """Unless it is set, `written.dates` yields to the order that the column's own cells prove."""
    shaped = matching(words.distinct, "|".join(re.sub(r"\?P<\w+>", "?:", form) for form in _DATES))
    cells = pick(words.distinct, np.flatnonzero(shaped))
    parts = [_parts(_DATES, cell) for cell in cells]
    order, first_year, doubt, notes = written.dates, written.first_year, None, []
    if year_last := [(cell, part) for cell, part in zip(cells, parts, strict=True) if "first" in part]:
        day_first, month_first = (any(int(part[at]) > 12 for _, part in year_last) for at in ("first", "second"))
        if day_first != month_first and not order_is_set:
            order = "dmy" if day_first else "mdy"
        if order is None and not month_first and all(part["mark"] == "." for _, part in year_last):
            order = "dmy"  # nobody who writes points puts the month first
        if order is None:
            doubt = f"has dates such as {year_last[0][0]!r}, and it is unclear whether the day or the month comes "
            doubt += "first. Set read.dates=dmy or read.dates=mdy."
        notes.append(f"dates were read with the {'day' if order == 'dmy' else 'month'} first")
    if short := {int(part["year"]): cell for cell, part in zip(cells, parts, strict=True) if len(part["year"]) == 2}:
        if first_year is None and (unclear := [short[year] for year in _UNCLEAR_YEARS if year in short]):
            doubt = f"has dates such as {unclear[0]!r}, whose century is unclear. Give the earliest year that two "
            doubt += "digits can stand for, such as read.first_year=1930."
        notes.append(f"years of two digits were counted from {first_year or _POSIX_FIRST_YEAR} (see read.first_year)")
    days = np.full(len(shaped), np.nan)
    days[shaped] = [_days(part, order, first_year or _POSIX_FIRST_YEAR) for part in parts]
    return Reading(days, shaped, written.but(kind="date", dates=order), tuple(notes), doubt)


def _parts(forms: list[str], cell: str) -> dict[str, str]:
    found = next(filter(None, (re.fullmatch(form, cell) for form in forms)))
    return {name: text.lower() for name, text in found.groupdict().items() if text}


def _days(part: dict[str, str], order: str | None, first_year: int) -> float:
    if "first" in part:
        part = part | dict(
            zip(("day", "month")[:: 1 if order == "dmy" else -1], (part["first"], part["second"]), strict=True)
        )
    year = int(part["year"]) if len(part["year"]) == 4 else first_year + (int(part["year"]) - first_year) % 100
    month = int(part["month"]) if part["month"].isdigit() else [m[:3] for m in _MONTHS].index(part["month"][:3]) + 1
    try:
        days = (date(year, month, int(part.get("day", 1))) - EPOCH.date()).days
    except ValueError:
        return np.nan
    return (days * 86400 + round(_hours(part) * 3600, 6)) / 86400 if "hours" in part else days


def _hours(part: dict[str, str]) -> float:
    hours = int(part["hours"]) % 12 + 12 * (part["half"] == "p") if "half" in part else int(part["hours"])
    ahead = (int(part.get("ahead", 0)) + int(part.get("part", 0)) / 60) * (-1 if part.get("sign") == "-" else 1)
    clock = hours * 3600 + int(part["minutes"]) * 60 + float(part.get("seconds", "0").replace(",", "."))
    return clock / 3600 - (ahead if "sign" in part else _ZONES[part.get("zone", "utc")])
