"""Numbers as people write them: 1.234,5 and 1,234.5, $1.2M, (40), 7 %, 3 kg, <0.9."""

import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rankdex.core.problem import Floats, Mask
from rankdex.tables.cell_format import CellFormat
from rankdex.tables.parquet import to_arrow, to_floats
from rankdex.tables.reading.units import ASK_PERCENT, one_unit, percent_scale, times
from rankdex.tables.reading.words import Reading, Words, matching

AMBIGUOUS = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"  # a thousand and more, or three decimals
DECIMAL_COMMA = "the comma was read as the decimal mark"
_EXPONENT = r"(?:[eE][-+]?\d+)?"
_GROUPED = r"[1-9]\d{0,2}(?:[, ']\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3}"  # the second is India's 12,34,567
_WRITTEN = {".": rf"(?:(?:\d+|{_GROUPED})(?:\.\d*)?|\.\d+){_EXPONENT}"}
_WRITTEN[","] = rf"(?:(?:\d+|[1-9]\d{{0,2}}(?:[. ']\d{{3}})+)(?:,\d+)?|,\d+){_EXPONENT}"
_FORMS, _AFFIXES = {mark: re.compile(form) for mark, form in _WRITTEN.items()}, re.compile(r"^[^\d.,]+|\D+$")
_DIGITS = rf"[.,]?\d(?:[\d.,' ]*\d)?\.?{_EXPONENT}"
_POWERS = {"k|K|thousand": 3, "M|MM|mn|million|Mio": 6, "B|bn|billion|Mrd": 9}
_PARTS = (
    r"^(?P<limit>(?:[<>]=?|[≤≥])?) ?(?P<before>\(?[-+]? ?)"
    r"(?P<currency>(?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|INR|CAD|AUD|CNY|SEK|NOK|DKK|Rs\.?)?) *(?P<inside>\(?[-+]?)"
    rf"(?P<digits>{_DIGITS})(?: ?(?:-|to) ?\p{{Sc}}?(?P<upper>{_DIGITS}))?(?P<plus>\+?)"
    r"(?P<scale>(?:(?:[KMB]|MM| ?(?:k|thousand|mn|million|Mio|bn|billion|Mrd))\b\.?)?) ?"
    r"(?P<unit>(?:[%‰\p{Sc}]|/?[\pL°]+[23]?(?:\.? ?[/ ] ?[\pL°]+[23]?){0,2}\.?)?)(?P<after>\)?-?) ?[*†‡]*$"
)
_AMOUNT_AND_MORE = r"(?:[-+~≈]?\d+\.\d+[ (±]|\p{Sc} ?\d).{0,14}"  # surely meant as a number: 1.5 ± 0.2, $5 (est)
_TICKS = {str(box) for box in range(1, 25)}
_ASK_DECIMAL = "Name the decimal mark: read.decimal=. or read.decimal=,"


def proven_marks(cells: Iterable[str]) -> set[str]:
    """The decimal marks that these cells of one column prove. Ticked boxes, such as 1 and 2,3, prove nothing."""
    bare = [" ".join(_AFFIXES.sub("", cell).replace("’", "'").split()) for cell in cells]
    fits = [[mark for mark, form in _FORMS.items() if form.fullmatch(cell)] for cell in bare]
    return {marks[0] for marks in fits if len(marks) == 1} - set("," * _are_ticks(filter(None, bare)))


def _are_ticks(cells: Iterable[str]) -> bool:
    """Whether every cell lists a few small numbers in rising order."""
    lists = ([int(tick) if tick in _TICKS else 0 for tick in cell.split(",")] for cell in cells)
    return all(ticks[0] and ticks == sorted(set(ticks)) for ticks in lists)


def read_numbers(words: Words, written: CellFormat, mark_is_set: bool, fitted: bool) -> Reading:
    """`written.decimal` settles only cells that could be read either way, and unless set yields to the column's own."""
    found = pc.extract_regex(_plain(words.distinct), _PARTS)
    part = dict(zip(found.type.names, found.flatten(), strict=True))
    values, decimal, unclear = _digits(part["digits"], written, mark_is_set)
    doubt = f"has {words.examples(unclear, 1)}, where the mark may set off decimals or thousands. {_ASK_DECIMAL}"
    doubt *= bool(unclear.any())
    may_be_ticks = (written.separator, written.decimal, decimal) == (",", ".", ",") and not fitted
    if may_be_ticks and _are_ticks(part["digits"].drop_null().to_pylist()):
        values[:] = np.nan

    opens = matching(part["before"], r"\(.*") | matching(part["inside"], r"\(.*")
    minus = matching(part["before"], ".*-.*") | matching(part["inside"], ".*-") | matching(part["after"], ".*-")
    values = np.where(opens != matching(part["after"], r"\).*"), np.nan, np.where(opens | minus, -values, values))
    ranges, upper = matching(part["upper"], ".+"), _values(part["upper"], decimal or ".")
    values[matching(part["digits"], r".*\.") & matching(part["unit"], r"\pL.*")] = np.nan  # "2. Married" is a label
    values[ranges & ~(upper > values)] = np.nan  # 2019-20 is no range

    nothing = pc.utf8_slice_codeunits(part["unit"], 0, 0)
    affixes = Words.of(pc.binary_join_element_wise(part["currency"], part["unit"], nothing))
    unit, alien, are_codes = one_unit(affixes, words.counts * ~np.isnan(values), written.unit if fitted else "")
    shaped = (~np.isnan(values) & ~(alien & are_codes)) | matching(words.distinct, _AMOUNT_AND_MORE)
    factor, unclear = percent_scale(values, matching(part["unit"], "%"), unit, written, fitted)
    if unclear.any():
        doubt = f"has {words.examples(unclear, 1)}, and percentages are written otherwise elsewhere. {ASK_PERCENT}"
    power = sum(power * matching(part["scale"], rf" ?(?:{word})\.?") for word, power in _POWERS.items())
    values, upper = (times(np.where(alien, np.nan, each), factor * 10.0**power) for each in (values, upper))
    values, bounds = _with_limits(values, np.where(ranges, upper, values), part)
    limits = 0 if bounds is None else words.counts[bounds[:, 0] < bounds[:, 1]].sum()
    notes = {
        DECIMAL_COMMA: decimal == "," and matching(part["digits"], ".*,.*").any(),
        f"the unit {unit!r} was removed": unit,
        "short forms of thousands and millions were multiplied out": np.any(power),
        f"limits or ranges stand in {limits:,} of the cells": limits,
    }
    own = written.but(kind="number", decimal=decimal, unit=written.unit if fitted and unit == "%" else unit)
    return Reading(values, shaped, own, tuple(note for note, holds in notes.items() if holds), doubt or None, bounds)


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
    below = read & matching(part["limit"], "[<≤].*")
    above = read & (matching(part["limit"], "[>≥].*") | matching(part["plus"], ".+"))
    if not np.any(below | above | (high > low)):
        return low, None
    return (low + high) / 2, np.column_stack([np.where(below, -np.inf, low), np.where(above, np.inf, high + 0 * low)])


def _plain(text: pa.Array) -> pa.Array:
    """With ordinary digits, spaces and signs."""
    if not pc.all(pc.string_is_ascii(text)).as_py():
        # A raised digit marks a footnote, except after 10, where it is a power.
        for old, new in ((r"\b10[⁰¹²³⁴-⁹]", "10^"), ("([0-9])[⁰¹²³⁴-⁹]+", r"\1*"), ("[−–]", "-"), ("’", "'")):
            text = pc.replace_substring_regex(text, old, new)
        text = pc.utf8_normalize(text, "NFKC")
    text = pc.replace_substring_regex(text, r"(?i)^([-+]?)(?:inf|infinity|∞)$", r"\11e999")
    return pc.replace_substring_regex(text, r"(\p{Sc}[\d.,]+)m\b", r"\1M")  # only money has m for millions


def _values(digits: pa.Array, decimal: str) -> Floats:
    values, valid = np.full(len(digits), np.nan), np.flatnonzero(matching(digits, _WRITTEN[decimal]))
    if len(valid):
        bare = pc.replace_substring_regex(digits.take(to_arrow(valid)), "[, ']" if decimal == "." else "[. ']", "")
        values[valid] = to_floats(pc.replace_substring(bare, ",", "."))
    return values
