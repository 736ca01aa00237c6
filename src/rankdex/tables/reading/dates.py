"""Dates as days since 1970, and times as hours."""

import re

import numpy as np
import pyarrow.compute as pc

from rankdex.core.problem import Floats, Mask
from rankdex.tables.parquet import to_floats
from rankdex.tables.reading.words import Reading, Words, matching, pick

_TIME = r"(?:,?[ T]+\d{1,2}:\d\d.{0,24})?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_YEAR_FIRST = rf"\d{{4}}(?:[-/.]\d\d?[-/.]\d\d?{_TIME}|[-/](?:0[1-9]|1[0-2]))"
_YEAR_LAST = rf"(\d\d?)([-/.])(\d\d?)[-/.](\d{{4}}|\d\d)({_TIME})"
_MONTH_NAMED = (
    rf"(?i)(?:[a-z]+,? )?(?:\d\d?(?:st|nd|rd|th)?[-. /]*{_MONTH}[-, /]*(?:\d{{4}}|\d\d)"
    rf"|{_MONTH}[- ](?:\d\d?(?:st|nd|rd|th)?,? )?\d{{4}}){_TIME}"
)
_CLOCK = r"(?P<hours>\d{1,3}):(?P<minutes>[0-5]\d)(?::(?P<seconds>[0-5]\d(?:\.\d+)?))?"


def like_dates(words: Words) -> Mask:
    return matching(words.distinct, f"{_YEAR_FIRST}|{_YEAR_LAST}|{_MONTH_NAMED}")


def like_times(words: Words) -> Mask:
    return matching(words.distinct, _CLOCK)


def read_times(words: Words) -> Reading:
    parts = pc.extract_regex(words.distinct, f"^{_CLOCK}$").flatten()
    hours, minutes, seconds = (to_floats(pc.utf8_lpad(part, 1, "0")) for part in parts)
    return Reading(hours + minutes / 60 + seconds / 3600, ["times were read as numbers, with 1:30 as 1.5"])


def read_dates(words: Words, chosen: Mask, order: str | None) -> Reading:
    text, notes = words.distinct, []
    year_last = np.flatnonzero(matching(text, _YEAR_LAST))
    rewritten = np.array(text.to_pylist(), dtype=object)
    if len(year_last):
        parts = [re.findall(_YEAR_LAST, word)[0] for word in pick(text, year_last)]
        day_first, month_first = (any(int(part[at]) > 12 for part in parts) for at in (0, 2))
        if order is None and day_first != month_first:
            order = "dmy" if day_first else "mdy"
        if order is None and not month_first and all(part[1] == "." for part in parts):
            order = "dmy"  # nobody who writes points puts the month first
        if order is None:
            example = text[int(year_last[0])].as_py()
            doubt = f"has dates such as {example!r}, and it is unclear whether the day or the month comes first. "
            return Reading(np.zeros(len(text)), [], doubt + "Use --set read.dates=dmy or --set read.dates=mdy.")
        rewritten[year_last] = [_year_first(part, order) for part in parts]
        notes.append(f"dates were read with the {'day' if order == 'dmy' else 'month'} first")
    days = np.full(len(text), np.nan)
    days[chosen] = _days(rewritten[chosen].tolist())
    return Reading(days, notes)


def _year_first(parts: tuple[str, ...], order: str) -> str:
    first, _, second, year, time = parts
    day, month = (first, second) if order == "dmy" else (second, first)
    century = "" if len(year) == 4 else "20" if year < "69" else "19"  # as POSIX has it
    return f"{century}{year}-{month:0>2}-{day:0>2}{time}" if int(month) <= 12 else ""


def _days(dates: list[str]) -> Floats:
    import pandas as pd

    days = np.full(len(dates), np.nan)
    for form in ("ISO8601", "%Y-%m-%d %I:%M %p", "%Y-%m-%d %I:%M:%S %p", "mixed"):  # the last is by far the slowest
        if not (left := np.isnan(days)).any():
            break
        times = pd.to_datetime(pd.Series(dates)[left], format=form, errors="coerce", utc=True)
        days[left] = (times.dt.as_unit("us") - pd.Timestamp(0, unit="s", tz="UTC")).dt.total_seconds() / 86400
    return days
