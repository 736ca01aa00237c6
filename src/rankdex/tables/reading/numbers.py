"""Numbers as people write them: 1.234,5 and 1,234.5, $1.2M, (40), 7 %, 3 kg, <0.9."""

import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rankdex.core.problem import Floats, Mask
from rankdex.core.wording import counted
from rankdex.tables.cell_format import CellFormat
from rankdex.tables.parquet import to_arrow, to_floats
from rankdex.tables.reading.units import ASK_PERCENT, one_unit, percent_scale, times
from rankdex.tables.reading.words import Reading, Words, matching
from rankdex.tables.table import look_up

AMBIGUOUS = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"  # a thousand and more, or three decimals
DECIMAL_COMMA = "the comma was read as the decimal mark"
_LETTERS = r"a-zA-ZµÀ-ÖØ-öø-\x{1fff}\x{3040}-\x{d7af}"  # \pL would take milliseconds to compile, for every column
_EXPONENT = r"(?:[eE][-+]?\d+)?"
_GROUPED = r"[1-9]\d{0,2}(?:[, ']\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3}"  # the second is India's 12,34,567
_WRITTEN = {".": rf"(?:(?:\d+|{_GROUPED})(?:\.\d*)?|\.\d+){_EXPONENT}"}
_WRITTEN[","] = rf"(?:(?:\d+|[1-9]\d{{0,2}}(?:[. ']\d{{3}})+)(?:,\d+)?|,\d+){_EXPONENT}"
_FORMS, _AFFIXES = {mark: re.compile(form) for mark, form in _WRITTEN.items()}, re.compile(r"^[^\d.,]+|\D+$")
_DIGITS = rf"[.,]?\d(?:[\d.,' ]*\d)?\.?{_EXPONENT}"
_POWERS = {"k|thousand|tsd|千": 3, "万": 4, "lakhs?": 5, "mm?|mn|millions?|mio": 6, "crores?": 7, "[億亿]": 8}
_POWERS |= {"bn?|billions?|mrd": 9, "tn?|trillions?": 12}
_CURRENCIES = "USD|EUR|GBP|CHF|JPY|INR|CAD|AUD|NZD|CNY|RMB|HKD|SGD|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR|AED|Rs|Rp|[kK]r"
_SCALES = r"[KMB]|MM| ?(?:k|mn|bn|tn|(?i:thousand|tsd|lakhs?|crores?|mio|mrd|(?:m|b|tr)illions?))"
_PARTS = (
    r"^(?P<limit>(?:[<>]=?|[≤≥≦≧])?) ?(?P<before>\(?[-+]? ?)"
    rf"(?P<currency>(?:[A-Z]{{0,2}}\p{{Sc}}|(?:{_CURRENCIES})\.?)?) *(?P<inside>\(?[-+]?)"
    rf"(?P<digits>{_DIGITS})(?: ?(?:-|to) ?\p{{Sc}}?(?P<upper>{_DIGITS}))?(?P<plus>\+?)"
    rf"(?P<scale>(?:(?:{_SCALES})\b\.?|[千万億亿])?) ?"
    rf"(?P<unit>(?:[%‰\p{{Sc}}]|/?[{_LETTERS}°]+\^?[23]?(?:\.? ?(?:[ ·]|/[\d.]*) ?[{_LETTERS}°]+\^?[23]?){{0,2}}\.?)?)"
    r"(?P<after>\)?-?) ?[*†‡]*$"
)
_MONEY = {"k": "k", "m": "M", "b": "B", "t": "tn"}
_IN_SIGNS = {
    r"(?i)^([-+]?)(?:inf|infinity|∞)$": r"\11e999",
    r"(?i) ?(?:per ?cent|pct\.?)$": "%",
    r"(?i)^(?:less than|under|below) (\d)": r"<\1",
    r"(?i)^(?:more than|over|above) (\d)": r">\1",
    r"(?i)(\d) (?:or more|and over)$": r"\1+",
    r"(\d),-$": r"\1",
    # Only beside money do these letters stand for thousands, millions, billions and trillions.
    **{rf"(\p{{Sc}} ?[\d.,]+) ?(?i:{letter})\b": rf"\1{scale}" for letter, scale in _MONEY.items()},
}
# Surely meant as a number, though it cannot be read: 1.5 ± 0.2, $5 (est), about 2.5, ~40, 12 (30%), 5 ft 11 in.
_LIKE_A_NUMBER = (
    rf"(?:[-+~≈]?\d+\.\d+[ (±×x]|\p{{Sc}} ?\d).{{0,14}}|[{_LETTERS}.]{{1,8}} \d[\d,]*\.\d\d?"
    rf"|[^{_LETTERS}\d#]{{0,2}}\d[\d,]*(?:\.\d+)?[^{_LETTERS}\d]{{0,3}}"
    r"""|\d+ (?:\(\d.*\)|\d/\d)|\d+ ?(?:'|ft|h|hrs?|min|days?|lbs?),? ?\d[\d:]* ?(?:"|[a-z]{0,4})"""
)
_TICKS = {str(box) for box in range(1, 25)}
_ASK_DECIMAL = "Name the decimal mark: read.decimal=. or read.decimal=,"


def proven_marks(cells: Iterable[str]) -> set[str]:
    """The decimal marks that these cells of one column prove. Ticked boxes, such as 1 and 2,3, prove nothing."""
    bare = [" ".join(_AFFIXES.sub("", cell).replace("’", "'").split()) for cell in cells]
    fits = [[mark for mark, form in _FORMS.items() if form.fullmatch(cell)] for cell in bare]
    return {marks[0] for marks in fits if len(marks) == 1} - set("," * _are_ticks(filter(None, bare)))


def _are_ticks(cells: Iterable[str]) -> bool:
    """Whether every cell lists a few small numbers: in rising order, or else those that also stand alone."""
    lists = []
    for cell in cells:
        lists.append(ticks := [int(tick) if tick in _TICKS else 0 for tick in cell.split(",")])
        if 0 in ticks or len(set(ticks)) < len(ticks):
            return False
    return all(ticks == sorted(ticks) or all([tick] in lists for tick in ticks) for ticks in lists)


def read_numbers(words: Words, written: CellFormat, mark_is_set: bool, fitted: bool) -> Reading:
    """`written.decimal` settles only cells that could be read either way, and unless set yields to the column's own."""
    text = words.plain
    for old, new in _IN_SIGNS.items():
        text = pc.replace_substring_regex(text, old, new)
    found = pc.extract_regex(text, _PARTS)
    part = dict(zip(found.type.names, found.flatten(), strict=True))
    values, decimal, unclear = _digits(part["digits"], written, mark_is_set)
    doubt = None
    if unclear.any():
        doubt = f"has {words.examples(unclear, 1)}, where the mark may set off decimals or thousands. {_ASK_DECIMAL}"
    may_be_ticks = (written.separator, written.decimal, decimal) == (",", ".", ",") and not fitted
    if may_be_ticks and _are_ticks(part["digits"].drop_null().to_pylist()):
        return Reading(values * np.nan, np.zeros(len(values), dtype=bool), written)

    opens = matching(part["before"], r"\(.*") | matching(part["inside"], r"\(.*")
    minus = matching(part["before"], ".*-.*") | matching(part["inside"], ".*-") | matching(part["after"], ".*-")
    values = np.where(opens != matching(part["after"], r"\).*"), np.nan, np.where(opens | minus, -values, values))
    ranges, upper = matching(part["upper"], ".+"), _values(part["upper"], decimal or ".")
    values[matching(text, rf"\d+\. ?[{_LETTERS}].*") & matching(part["unit"], ".+")] = np.nan  # "2. Married" is a label
    values[ranges & ~(upper > values)] = np.nan  # 2019-20 is no range

    scales = Words.of(part["scale"])
    powers = [_power(word.rstrip(".").lower()) for word in scales.distinct.to_pylist()]
    scale = 10 ** look_up(powers, scales.codes, 0)
    nothing = pc.utf8_slice_codeunits(part["unit"], 0, 0)
    affixes = Words.of(pc.binary_join_element_wise(part["currency"], part["unit"], nothing))
    unit, alien, are_codes = one_unit(affixes, values * scale, words.counts, written.unit if fitted else None)
    shaped = (~np.isnan(values) & ~(alien & are_codes)) | matching(text, _LIKE_A_NUMBER)
    factor, unclear = percent_scale(values, matching(part["unit"], "%"), unit, written, fitted)
    if unclear.any():
        doubt = f"has {words.examples(unclear, 1)}, and percentages are written otherwise elsewhere. {ASK_PERCENT}"
    values, upper = (times(np.where(alien, np.nan, each), factor * scale) for each in (values, upper))
    values, bounds = _with_limits(values, np.where(ranges, upper, values), part)
    limits = 0 if bounds is None else words.counts[bounds[:, 0] < bounds[:, 1]].sum()
    notes = {
        DECIMAL_COMMA: decimal == "," and matching(part["digits"], ".*,.*").any(),
        f"the unit {unit!r} was removed": unit,
        "short forms of thousands and millions were multiplied out": any(powers),
        f"limits or ranges stand in {counted(int(limits), 'cell')}": limits,
    }
    own = written.but(kind="number", decimal=decimal, unit=written.unit if fitted and unit == "%" else unit)
    return Reading(values, shaped, own, tuple(note for note, holds in notes.items() if holds), doubt, bounds)


def _digits(digits: pa.Array, written: CellFormat, mark_is_set: bool) -> tuple[Floats, str | None, Mask]:
    """The values, the decimal mark, and the words that nothing tells how to read."""
    point, comma = _values(digits, "."), _values(digits, ",")
    marks = [
        mark
        for mark, own, other in ((".", point, comma), (",", comma, point))
        if np.any(~np.isnan(own) & np.isnan(other))
    ]
    decimal = written.decimal if mark_is_set or not marks else marks[0] if len(marks) == 1 else None
    unclear = (point != comma) & ~np.isnan(point + comma) & (decimal is None)
    if not marks and written.separator != ";":  # with no sign of another custom, a point is a decimal point
        unclear &= matching(digits, ".*,.*")
    first, second = (comma, point) if decimal == "," else (point, comma)
    return np.where(np.isnan(first), second, first), decimal, unclear


def _with_limits(low: Floats, high: Floats, part: dict[str, pa.Array]) -> tuple[Floats, Floats | None]:
    """A limit stands for the values beyond it, and a range's middle for the range."""
    read = ~np.isnan(low)
    below = read & matching(part["limit"], "[<≤≦].*")
    above = read & (matching(part["limit"], "[>≥≧].*") | matching(part["plus"], ".+"))
    if not np.any(below | above | (high > low)):
        return low, None
    return (low + high) / 2, np.column_stack([np.where(below, -np.inf, low), np.where(above, np.inf, high + 0 * low)])


def _power(scale: str) -> int:
    return next((power for words, power in _POWERS.items() if re.fullmatch(words, scale)), 0)


def _values(digits: pa.Array, decimal: str) -> Floats:
    values, valid = np.full(len(digits), np.nan), np.flatnonzero(matching(digits, _WRITTEN[decimal]))
    if len(valid):
        bare = pc.replace_substring_regex(digits.take(to_arrow(valid)), "[, ']" if decimal == "." else "[. ']", "")
        values[valid] = to_floats(pc.replace_substring(bare, ",", "."))
    return values
