"""Dates as days since 1970, and times as hours."""

from collections import defaultdict

import numpy as np
import pyarrow.compute as pc

from rankdex.core.problem import Floats
from rankdex.tables.cell_format import CellFormat
from rankdex.tables.reading.words import Reading, Words
from rankdex.tables.table import look_up

_MONTHS = "jan(?:uary)? feb(?:ruary)? mar(?:ch)? apr(?:il)? may june? july? aug(?:ust)? sep(?:t|tember)? oct(?:ober)? "
_MONTHS += "nov(?:ember)? dec(?:ember)?"
_ZONES = {"z": 0, "utc": 0, "gmt": 0, "bst": 1, "cet": 1, "ces": 2, "eet": 2, "ees": 3, "jst": 9}
_ZONES |= {"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
_MEANINGS = _ZONES | {name[:3]: number for number, name in enumerate(_MONTHS.split(), 1)}  # by three letters
_MEANINGS |= {"a": 0, "p": 12, "+": 1, "-": -1, ".": 1}
_CLOCK = (
    r"(?P<hours>\d{1,6})[:時时](?P<minutes>[0-5]\d(?:\.\d\b)?)(?:[:分](?P<seconds>[0-5]\d(?:[.,]\d+)?)秒?)?分? ?"
    rf"(?:(?P<half>[ap])\.?m\.?)? ?\(?(?P<zone>(?:{'|'.join(_ZONES)})t?)? ?"
    r"(?:(?P<sign>[-+])(?P<ahead>\d\d?):?(?P<part>\d\d)?)?\)?(?: \([a-z ]+\))?"
)
_MONTH, _WEEKDAY = rf"(?P<month>{_MONTHS.replace(' ', '|')})\.?", "(?:[a-z]+,? )?"
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"'?(?:(?P<year>\d{4})|(?P<short>\d\d))"
_DATES = [
    rf"{form}(?:,?[ T:]+(?:at )?{_CLOCK})?"
    for form in (
        r"(?P<year>\d{4})[-/.年년] ?(?P<month>\d\d?)[-/.月월] ?(?P<day>\d\d?)[.日일]?",
        rf"(?P<first>\d\d?)(?:[-/]|(?P<point>\.)) ?(?P<second>\d\d?)[-/.] ?{_YEAR}",
        rf"{_WEEKDAY}{_DAY}[-. /]*{_MONTH}[-, /]*{_YEAR}",
        rf"{_WEEKDAY}{_MONTH}[- /]{_DAY},?[- /]{_YEAR}",
        rf"{_MONTH}[- ](?P<year>\d{{4}})",
        r"(?P<year>\d{4})[-/](?P<month>0[1-9]|1[0-2])",
        r"(?P<year>\d{4})[年년] ?(?P<month>\d\d?)[月월]",
    )
]
_LEADING: dict[str | None, str] = {"dmy": "day", "mdy": "month", "ymd": "year"}
_POSIX_FIRST_YEAR = 1969
_UNCLEAR_YEARS = range(36, 69)  # as likely a birth in the last century as a due date in this one
_Fields = dict[str, Floats]  # for each word, or NaN


def read_times(words: Words, written: CellFormat) -> Reading:
    part = _fields(words, [f"(?P<minus>-)?{_CLOCK}"])
    hours, found = _seconds(part) * np.nan_to_num(part["minus"], nan=1) / 3600, written.but(kind="number", unit="h")
    return Reading(hours, ~np.isnan(hours), found, ("times were read as numbers, with 1:30 as 1.5",))


def read_dates(words: Words, written: CellFormat, order_is_set: bool) -> Reading:
    """Unless it is set, `written.dates` yields to the order that the column's own cells prove."""
    part, order, first_year, doubt, notes = _fields(words, _DATES), written.dates, written.first_year, None, []
    first, second, short = part["first"], part["second"], part["short"]
    if (in_figures := ~np.isnan(first)).any():
        day_first, month_first = (first > 12).any(), (second > 12).any()
        if day_first != month_first and not order_is_set and order != "ymd":
            # In 24-01-15 the year may lead: then that field goes beyond the days, or varies far less than the last.
            leads = (short < 32).all() and (first.max() > 31 or 2 * len(set(first)) < len(set(short)))
            order = None if leads and day_first and not order else "dmy" if day_first else "mdy"
        elif order is None and not month_first and (part["point"][in_figures] == 1).all():
            order = "dmy"  # nobody who writes points puts the month first
        if order is None:
            doubt = f"has dates such as {words.examples(in_figures, 1)}, and it is unclear whether the day, the month "
            doubt += "or the year comes first. Set read.dates=dmy, read.dates=mdy or read.dates=ymd."
        notes.append(f"dates were read with the {_LEADING.get(order)} first")
        if order == "ymd":
            first, short = np.where(in_figures, short, np.nan), np.where(in_figures, first, short)
    if not np.isnan(short).all():
        if first_year is None and not doubt and (unclear := np.isin(short, _UNCLEAR_YEARS)).any():
            doubt = f"has dates such as {words.examples(unclear, 1)}, whose century is unclear. Give the earliest year "
            doubt += "that two digits can stand for, such as read.first_year=1930."
        notes.append(f"years of two digits were counted from {first_year or _POSIX_FIRST_YEAR} (see read.first_year)")
    first_year = first_year or _POSIX_FIRST_YEAR
    year = np.fmax(part["year"], first_year + (short - first_year) % 100)
    day, month = (second, first) if order == "mdy" else (first, second)
    day, month = np.where(in_figures, day, np.nan_to_num(part["day"], nan=1)), np.fmax(month, part["month"])
    months = np.nan_to_num(12 * (year - 1970) + month - 1).astype(np.int64).view("M8[M]")
    start, end = (each.astype("M8[D]").view(np.int64) for each in (months, months + 1))
    exists = (month >= 1) & (month <= 12) & (day >= 1) & (start + day <= end) & (year >= 1)
    days = np.where(exists, ((start + day - 1) * 86400 + np.nan_to_num(_seconds(part))) / 86400, np.nan)
    return Reading(days, ~np.isnan(month), written.but(kind="date", dates=order), tuple(notes), doubt)


def _fields(words: Words, forms: list[str]) -> _Fields:
    """What the forms' named groups stand for."""
    fields: _Fields = defaultdict(lambda: np.full(len(words.distinct), np.nan))
    for form in forms:
        found = pc.extract_regex(words.plain, f"(?i)^{form}$")
        for name, cells in zip(found.type.names, found.flatten(), strict=True) if found.null_count < len(found) else ():
            own = Words.of(cells)
            spelt = [word.lower().replace(",", ".") or "nan" for word in own.distinct.to_pylist()]
            fields[name] = np.fmax(fields[name], look_up([float(_MEANINGS.get(w[:3], w)) for w in spelt], own.codes))
    return fields


def _seconds(part: _Fields) -> Floats:
    """Since midnight in UTC."""
    hours = np.where(np.isnan(part["half"]), part["hours"], part["hours"] % 12 + part["half"])
    offset = part["sign"] * (60 * part["ahead"] + np.nan_to_num(part["part"]))
    ahead = np.nan_to_num(np.where(np.isnan(offset), 60 * part["zone"], offset))
    return 60 * (60 * hours + part["minutes"] - ahead) + np.nan_to_num(part["seconds"])
