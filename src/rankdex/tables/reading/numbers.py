"""Numbers as people write them: 1.234,5 and 1,234.5, $12, (40), 7 %, 3 kg."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rankdex.core.problem import Mask
from rankdex.tables.parquet import to_arrow, to_floats
from rankdex.tables.reading.words import Reading, Words, matching, pick

_EXPONENT = r"(?:[eE][-+]?\d+)?"
_PARTS = (
    r"^(?P<before>\(?[-+]?)(?P<currency>[A-Z]{0,2}\p{Sc}|(?:USD|EUR|GBP|CHF|JPY|INR) )? ?(?P<minus>-?)"
    rf"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?{_EXPONENT}) ?"
    r"(?P<unit>[%‰\p{Sc}]|[\pL°][\pL°/]{0,7}[23]?)?(?P<after>\)?)$"
)
DECIMAL_COMMA = "the comma was read as the decimal mark"
AMBIGUOUS = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"  # a thousand and more, or three decimals


def _pattern(decimal: str) -> str:
    point, marks = (r"\.", "[, ']") if decimal == "." else (",", "[. ']")
    grouped = rf"[1-9]\d{{0,2}}(?:{marks}\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}}"  # the second is India's 12,34,567
    return rf"(?:(?:\d+|{grouped})(?:{point}\d*)?|{point}\d+){_EXPONENT}"


class Numbers:
    """The reading of each of a column's words as a number, under either decimal mark."""

    def __init__(self, words: Words) -> None:
        self.words = words
        text = words.distinct
        if not pc.all(pc.string_is_ascii(text)).as_py():
            text = pc.replace_substring_regex(pc.utf8_normalize(text, "NFKC"), "[−–]", "-")
            text = pc.replace_substring(text, "’", "'")
        self.infinite = matching(text, r"(?i)[-+]?(?:inf|infinity|∞)")
        self.negative = to_floats(pc.starts_with(text, "-")) == 1
        self.digits, self.unit = pc.utf8_ltrim(text, "+-"), ""
        plain = matching(text, rf"[-+]?[\d.,' ]+{_EXPONENT}")
        if matching(text.take(to_arrow(np.flatnonzero(~plain))), r"[^\d]{0,6}\d.{0,40}").any():
            plain = self._strip_units(text)
        self.with_point = plain & matching(self.digits, _pattern("."))
        self.with_comma = plain & matching(self.digits, _pattern(","))

    def _strip_units(self, text: pa.Array) -> Mask:
        """Allow the commonest currency or unit: with two of them the numbers would not be comparable."""
        parts = pc.extract_regex(text, _PARTS).flatten()
        before, currency, minus, self.digits, unit, after = parts
        parsed = to_floats(self.digits.is_valid()) == 1
        bracketed = matching(before, r"\(.*")
        parsed &= bracketed == matching(after, r"\)")
        self.negative = np.where(parsed, bracketed | matching(before, ".*-") | matching(minus, "-"), self.negative)
        bare = parsed & matching(currency, "") & matching(unit, "")
        for affix in (currency, unit):
            marked = Words.of(affix)
            rows = np.where(parsed & ~matching(affix, ""), self.words.counts, 0)
            if not rows.any():
                continue
            totals = np.bincount(np.nan_to_num(marked.codes).astype(np.int64), rows)
            commonest = int(np.argmax(totals))
            (name,) = pick(marked.distinct, np.array([commonest]))
            # Letters on a few values are a code or a typing slip, not the column's unit.
            allowed = not name[0].isalpha() or totals[commonest] > self.words.counts[parsed].sum() / 2
            parsed &= (rows == 0) | (allowed & (marked.codes == commonest))
            self.unit += name * bool(allowed)
        return parsed | bare

    @cached_property
    def valid(self) -> Mask:
        return self.with_point | self.with_comma | self.infinite

    @cached_property
    def ambiguous(self) -> Mask:
        return self.with_point & self.with_comma & matching(self.digits, AMBIGUOUS)

    @cached_property
    def marks(self) -> set[str]:
        """The decimal marks that some value proves to be in use."""
        proofs = {".": self.with_point & ~self.with_comma, ",": self.with_comma & ~self.with_point}
        return {mark for mark, proof in proofs.items() if proof.any()}

    def values(self, decimal: str) -> Reading:
        """Each word's value; `decimal` settles only those that could be read either way."""
        comma = self.with_comma & (~self.with_point | (self.ambiguous & (decimal == ",")))
        values, grouped = np.where(self.infinite, np.inf, np.nan), False
        for chosen, marks in ((self.with_point & ~comma, "[, ']"), (comma, "[. ']")):
            digits = self.digits.take(to_arrow(np.flatnonzero(chosen)))
            if pc.any(pc.match_substring_regex(digits, marks)).as_py():
                digits, grouped = pc.replace_substring_regex(digits, marks, ""), True
            values[chosen] = to_floats(pc.replace_substring(digits, ",", "."))
        remarks = {
            DECIMAL_COMMA: bool(comma.any()),
            "marks between thousands were removed": grouped,
            f"the unit {self.unit!r} was removed": bool(self.unit),
        }
        return Reading(np.where(self.negative, -values, values), [note for note, true in remarks.items() if true])
