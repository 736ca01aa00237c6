"""Numbers as people write them: 1.234,5 and 1,234.5, $1.2M, (40), 7 %, 3 kg, <0.9."""

import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rankdex.core.problem import Floats, Mask
from rankdex.tables.cell_format import CellFormat
from rankdex.tables.parquet import to_arrow, to_floats
from rankdex.tables.reading.words import Reading, Words, matching

AMBIGUOUS = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"  # a thousand and more, or three decimals
DECIMAL_COMMA = "the comma was read as the decimal mark"
_EXPONENT = r"(?:[eE][-+]?\d+)?"
_GROUPED = r"[1-9]\d{0,2}(?:[, ']\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3}"  # the second is India's 12,34,567
_WRITTEN = {".": rf"(?:(?:\d+|{_GROUPED})(?:\.\d*)?|\.\d+){_EXPONENT}"}
_WRITTEN[","] = rf"(?:(?:\d+|[1-9]\d{{0,2}}(?:[. ']\d{{3}})+)(?:,\d+)?|,\d+){_EXPONENT}"
_DIGITS = rf"[.,]?\d(?:[\d.,' ]*\d)?\.?{_EXPONENT}"
_POWERS = {"k|K|thousand": 3, "M|MM|mn|million|Mio": 6, "B|bn|billion|Mrd": 9}
_PARTS = (
    r"^(?P<limit>(?:[<>]=?|[≤≥])?) ?(?P<before>\(?[-+]? ?)"
    r"(?P<currency>(?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|INR|CAD|AUD|CNY|Rs\.?)?) *(?P<inside>\(?[-+]?)"
    rf"(?P<digits>{_DIGITS})(?: ?(?:-|to) ?\p{{Sc}}?(?P<upper>{_DIGITS}))?(?P<plus>\+?)"
    r"(?P<scale>(?:(?:[KMB]|MM| ?(?:k|thousand|mn|million|Mio|bn|billion|Mrd))\b\.?)?) ?"
    r"(?P<unit>(?:[%‰\p{Sc}]|[\pL°]+[23]?(?:\.? ?[/ ] ?[\pL°]+[23]?)?\.?)?)(?P<after>\)?-?) ?[*†‡]*$"
)
_MOST_UNITS = 5  # with more, the letters are parts of codes or addresses
ASK_PERCENT = "Set read.percent=fraction if 45% is 0.45 where it has no sign, or read.percent=points if it is 45."


def proven_marks(cells: Iterable[str]) -> set[str]:
    """The decimal marks that these cells of one column prove. Ticked boxes, such as 1 and 2,3, prove nothing."""
    bare = [re.sub(r"^[^\d.,]+|\D+$", "", cell).replace("\u00a0", " ").replace("\u202f", " ") for cell in cells]
    fits = [[mark for mark in ".," if re.fullmatch(_WRITTEN[mark], cell)] for cell in bare]
    return {marks[0] for marks in fits if len(marks) == 1} - set("," * _are_ticks(filter(None, bare)))


def _are_ticks(cells: Iterable[str]) -> bool:
    lists = (cell.split(",") for cell in cells)
    return all(re.fullmatch(r"([1-9]\d?,)+", ",".join(ticks) + ",") and _rise(list(map(int, ticks))) for ticks in lists)


def _rise(ticks: list[int]) -> bool:
    return ticks == sorted(set(ticks)) and ticks[-1] <= 20


def read_numbers(words: Words, written: CellFormat, mark_is_set: bool, fitted: bool) -> Reading:
    """`written.decimal` settles only cells that could be read either way, and unless set yields to the column's own."""
    part = dict(zip(re.findall(r"\?P<(\w+)>", _PARTS), pc.extract_regex(_plain(words), _PARTS).flatten(), strict=True))
    has = {name: matching(cells, ".+") for name, cells in part.items()}
    point, comma = (_values(part["digits"], mark) for mark in ".,")
    proofs = {".": ~np.isnan(point) & np.isnan(comma), ",": np.isnan(point) & ~np.isnan(comma)}
    marks, decimal, doubt = [mark for mark, proof in proofs.items() if proof.any()], written.decimal, None
    if (
        marks == [","]
        and decimal != ","
        and written.separator == ","
        and not fitted
        and _are_ticks(part["digits"].drop_null().to_pylist())
    ):
        return Reading(np.full(len(point), np.nan), np.zeros(len(point), dtype=bool), written)
    if marks and not mark_is_set:
        decimal = ("." if marks == ["."] else ",") if len(marks) == 1 else None
    if decimal is None and (unclear := point != comma).any() and (unclear := unclear & ~np.isnan(point + comma)).any():
        if marks or written.separator == ";" or matching(part["digits"], ".*,.*")[unclear].any():
            doubt = f"has {words.examples(unclear, 1)}, where the mark may set off decimals or thousands. "
            doubt += "Name the decimal mark: read.decimal=. or read.decimal=,"
    first, second = (comma, point) if decimal == "," else (point, comma)
    values = np.where(np.isnan(first), second, first)

    opens = matching(part["before"], r"\(.*") | matching(part["inside"], r"\(.*")
    minus = matching(part["before"], ".*-.*") | matching(part["inside"], ".*-") | matching(part["after"], ".*-")
    values[opens != matching(part["after"], r"\).*")] = np.nan
    millions = has["currency"] & matching(part["unit"], "m")
    scale = 10.0 ** sum(
        (power * matching(part["scale"], rf" ?(?:{word})\.?") for word, power in _POWERS.items()), 6 * millions
    )
    values = _times(np.where(opens | minus, -values, values), scale)
    upper = _times(_values(part["upper"], decimal or "."), scale)
    values[has["upper"] & ~(upper > values)] = np.nan  # 2019-20 is no range
    infinite = matching(words.distinct, r"(?i)[-+]?(?:inf|infinity|∞)")
    values[infinite] = np.where(matching(words.distinct, "-.*"), -np.inf, np.inf)[infinite]

    unit, shaped, alien = _unit(words, part, ~np.isnan(values), millions, written.unit if fitted else "")
    values[alien] = np.nan
    factor, unclear = percent_scale(values, matching(part["unit"], "%"), unit, written, fitted)
    if unclear.any():
        doubt = f"has {words.examples(unclear, 1)}, and percentages are written otherwise elsewhere. {ASK_PERCENT}"
    values, upper = _times(values, factor), _times(upper, factor)
    below, above = matching(part["limit"], "[<≤].*"), matching(part["limit"], "[>≥].*") | has["plus"]
    limits, bounds = (below | above | has["upper"]) & ~np.isnan(values), None
    if limits.any():
        upper = np.where(has["upper"] & limits, upper, values)
        bounds = np.column_stack([np.where(below & limits, -np.inf, values), np.where(above & limits, np.inf, upper)])
        values = (values + upper) / 2
    notes = {
        DECIMAL_COMMA: decimal == "," and matching(part["digits"], ".*,.*").any(),
        f"the unit {unit!r} was removed": unit,
        "short forms of thousands and millions were multiplied out": (scale > 1).any(),
        f"limits or ranges stand in {words.counts[limits].sum():,} of its cells": limits.any(),
    }
    found = {"kind": "number", "decimal": decimal, "unit": written.unit if fitted and unit == "%" else unit}
    said = tuple(note for note, holds in notes.items() if holds)
    return Reading(values, shaped, written.model_copy(update=found), said, doubt, bounds)


def percent_scale(values: Floats, signed: Mask, unit: str, written: CellFormat, fitted: bool) -> tuple[Floats, Mask]:
    """What brings each value to the column's scale, and the values for which that is unclear."""
    if fitted and written.unit != "%":
        other, factor, unclear = signed, 0.01, signed
    else:
        other = ~signed & (unit == "%")
        factor, unclear = 100, other & (np.abs(values) <= 1) & (values != 0)
    return np.where(other & (written.percent == "fraction"), factor, 1.0), unclear & (written.percent is None)


def _plain(words: Words) -> pa.Array:
    """With ordinary digits, spaces and signs. A raised digit marks a footnote, except after 10, where it is a power."""
    text = words.distinct
    if pc.all(pc.string_is_ascii(text)).as_py():
        return text
    for old, new in ((r"\b10[⁰¹²³⁴-⁹]", "10^"), ("([0-9])[⁰¹²³⁴-⁹]+", r"\1*"), ("[−–]", "-"), ("’", "'")):
        text = pc.replace_substring_regex(text, old, new)
    return pc.utf8_normalize(text, "NFKC")


def _values(digits: pa.Array, decimal: str) -> Floats:
    values, valid = np.full(len(digits), np.nan), np.flatnonzero(matching(digits, _WRITTEN[decimal]))
    if len(valid):
        bare = pc.replace_substring_regex(digits.take(to_arrow(valid)), "[, ']" if decimal == "." else "[. ']", "")
        values[valid] = to_floats(pc.replace_substring(bare, ",", "."))
    return values


def _times(values: Floats, factor: Floats) -> Floats:
    """The product as it would have been written: 1.1k is 1100, and not 1100.0000000000002."""
    product, scaled = values * factor, factor != 1
    product[scaled] = [float(f"{value:.15g}") for value in product[scaled]]
    return product


def _unit(words: Words, part: dict[str, pa.Array], read: Mask, millions: Mask, known: str) -> tuple[str, Mask, Mask]:
    """The column's one unit, the words that look like quantities, and those whose unit is another."""
    nothing = pc.utf8_slice_codeunits(part["unit"], 0, 0)
    affixes = Words.of(pc.binary_join_element_wise(part["currency"], part["unit"], nothing))
    spelt = np.array([*affixes.distinct.to_pylist(), ""], dtype=object)[
        np.nan_to_num(affixes.codes, nan=-1).astype(int)
    ]
    spelt[millions] = [unit[:-1] for unit in spelt[millions]]
    rows: dict[str, int] = {}
    for unit in affixes.distinct.to_pylist()[:100] + list(set(spelt[millions])):
        rows[unit] = int(words.counts[read & (spelt == unit)].sum()) if unit else 0
    unit = known or max(sorted(rows), key=rows.__getitem__, default="")
    alike = [other for other in rows if unit_key(other) == unit_key(unit)]
    carried = sum(rows[other] for other in alike)
    # Letters on a few values are a code or a typing slip, not the column's unit.
    if not known and (not carried or (unit.isalpha() and carried <= words.counts[read].sum() / 2)):
        unit, alike = "", []
    alien = read & ~np.isin(spelt, ["", *alike])
    return unit, read if sum(map(bool, rows.values())) <= _MOST_UNITS else read & ~alien, alien


def unit_key(unit: str) -> str:
    """Equal for kg, KG and kgs, but not for mW and MW."""
    unit = unit.replace(".", "").replace(" ", "")
    return re.sub(r"(?<=..)s$", "", unit[0] + unit[1:].lower() if unit[:1] in ("m", "M") else unit.lower())
