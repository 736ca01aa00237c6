"""Deciding what each column of strings holds: numbers, dates, true and false, or levels."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rankdex.core.problem import Floats, Mask
from rankdex.core.wording import counted
from rankdex.tables.identifiers import named_as_identifier
from rankdex.tables.levels import GAP_WORDS, GAP_WORDS_AMONG_NUMBERS
from rankdex.tables.limits import MOST_LEVELS
from rankdex.tables.options import ReadOptions
from rankdex.tables.parquet import to_floats, to_strings
from rankdex.tables.reading.dates import like_dates, like_times, read_dates, read_times
from rankdex.tables.reading.numbers import AMBIGUOUS, DECIMAL_COMMA, Numbers
from rankdex.tables.reading.raw import Cells, RawTable
from rankdex.tables.reading.words import Reading, Words, matching, to_text
from rankdex.tables.table import Column, Kind

_FEW_VALUES = 20  # so few distinct numbers could as well be levels
_USUAL_GAPS = to_strings(sorted(GAP_WORDS | {word.upper() for word in GAP_WORDS}))


def type_columns(raw: RawTable, options: ReadOptions) -> list[Column]:
    plain = [_plain_numbers(name, cells) for name, cells in zip(raw.names, raw.columns, strict=True)]
    parsed = {j: Numbers(Words.of(raw.columns[j])) for j, column in enumerate(plain) if column is None}
    marks = {mark for numbers in parsed.values() if _mostly(numbers.words, numbers.valid) for mark in numbers.marks}
    with_comma = {j for j, column in enumerate(plain) if column is not None and DECIMAL_COMMA in column.notes}
    if with_comma:
        marks.add(",")

    # Where commas may be decimal marks, a point is no longer sure to be one.
    if options.decimal == "," or (options.decimal is None and ("," in marks or raw.separator == ";")):
        for j, cells in enumerate(raw.columns):
            if j not in parsed and j not in with_comma and not isinstance(cells, Column):
                ambiguous = matching(cells, AMBIGUOUS)
                if (matching(cells, r".*\.\d.*") & ~ambiguous).any():
                    marks.add(".")
                elif ambiguous.any():
                    parsed[j] = Numbers(Words.of(cells))
    elif parsed and any(c is not None and not c.notes and (c.values > np.floor(c.values)).any() for c in plain):
        marks.add(".")

    decimal = options.decimal or (marks.pop() if len(marks) == 1 else None)
    if decimal is None and raw.separator == "," and not marks:
        decimal = "."
    columns = []
    for j, column in enumerate(plain):
        typed = _from_words(raw.names[j], parsed[j], decimal, options) if column is None or j in parsed else column
        columns.append(_without_codes(typed, options.missing))
    return columns


def _plain_numbers(name: str, cells: Column | Cells) -> Column | None:
    """The quick way for the usual columns, in which Arrow can read every cell but the NAs."""
    if isinstance(cells, Column):
        return cells
    values = _cast(cells)
    if values is None:
        cells = pc.if_else(pc.is_in(cells, _USUAL_GAPS), pa.nulls(len(cells), pa.string()), cells)
        values = _cast(cells)
    if values is None and not pc.any(pc.match_substring(cells, ".")).as_py():
        values = _cast(pc.replace_substring(cells, ",", "."))
        if values is None or not (matching(cells, ".*,.*") & ~matching(cells, AMBIGUOUS)).any():
            return None
        return Column(values, notes=(DECIMAL_COMMA,))
    return None if values is None or _long_identifier(name, values) else Column(values)


def _cast(cells: Cells) -> Floats | None:
    try:
        to_floats(cells[:16])  # a cast that fails is slow, so words are caught early
        return to_floats(cells)
    except pa.ArrowInvalid:
        return None


def _long_identifier(name: str, values: Floats) -> bool:
    """Too many digits for a float to tell the values apart."""
    return named_as_identifier(name) and bool((np.abs(values) >= 2**53).any())


def _from_words(name: str, numbers: Numbers, decimal: str | None, options: ReadOptions) -> Column:
    words = numbers.words
    gaps = words.among(GAP_WORDS_AMONG_NUMBERS | set(options.missing))
    kind: Kind = "number"
    reading = None
    if _mostly(words, numbers.valid, gaps):
        reading = _read_numbers(numbers, options.decimal, decimal)
    elif _mostly(words, dates := like_dates(words), gaps):
        reading, kind = read_dates(words, dates, options.dates), "date"
    elif _mostly(words, like_times(words), gaps):
        reading = read_times(words)
    elif not gaps.all() and (gaps | words.among(["true", "false"])).all():
        reading = Reading(words.among(["true"]).astype(np.float64), ["true and false were read as 1 and 0"])
    if reading is None or _long_identifier(name, reading.values):
        return to_text(words, options.missing)
    if reading.doubt:
        return replace(to_text(words, options.missing), doubt=reading.doubt)

    values = np.where(gaps, np.nan, reading.values)
    strays = np.isnan(values) & ~gaps
    if strays.any() and not _are_slips(words, strays, ~np.isnan(values)):
        text = to_text(words, options.missing)
        note = f"its {kind}s are levels, because of {words.examples(strays)} (name any gaps in read.missing)"
        return replace(text, notes=(*text.notes, note))
    notes = list(reading.notes)
    if (lost := np.isnan(values) & ~words.among(GAP_WORDS)).any():
        cells = counted(int(words.counts[lost].sum()), "cell")
        notes.append(f"a gap stands for {words.examples(lost)} among the {kind}s ({cells})")
    spelt = to_text(words, options.missing) if notes and len(values) <= 2 * MOST_LEVELS else None
    return Column(words.spread(values), kind, notes=tuple(notes), spelt=spelt)


def _mostly(words: Words, chosen: Mask, gaps: Mask | None = None) -> bool:
    """Whether the chosen words fill most rows, or are so varied that the rest can only be remarks among them."""
    if not chosen.any():
        return False
    gaps = words.among(GAP_WORDS_AMONG_NUMBERS) if gaps is None else gaps
    chosen, others = chosen & ~gaps, ~chosen & ~gaps
    varied = chosen.sum() > max(_FEW_VALUES, 4 * others.sum())
    return bool(varied or words.counts[chosen].sum() > words.counts[others].sum())


def _are_slips(words: Words, strays: Mask, read: Mask) -> bool:
    """Whether the words that could not be read are better lost than the order of those that could."""
    rows, total = words.counts[strays].sum(), words.counts[strays | read].sum()
    if read.sum() > _FEW_VALUES:
        return bool(strays.sum() <= read.sum() / 2 or rows <= total / 10)
    brackets = strays & matching(words.distinct, r".*\d.*") & (words.counts >= 5)  # such as "3+" after 0, 1 and 2
    return not brackets.any() and bool(rows <= max(total / 10, min(2, total / 4)))


def _read_numbers(numbers: Numbers, chosen: str | None, of_file: str | None) -> Reading:
    own = next(iter(numbers.marks)) if len(numbers.marks) == 1 else None
    decimal = chosen or own or of_file
    if decimal is None and numbers.ambiguous.any():
        doubt = (
            f"has values such as {numbers.words.examples(numbers.ambiguous, 1).partition(' and ')[0]}, where the mark "
            "may set off decimals or thousands. Name the decimal mark with --set read.decimal=. or --set read.decimal=,"
        )
        return Reading(np.empty(0), [], doubt)
    return numbers.values(decimal or ".")


def _without_codes(column: Column, missing: tuple[str, ...]) -> Column:
    """Turn the user's numeric codes for a gap, such as -999, into gaps."""
    if not missing or column.kind != "number":
        return column
    codes = Numbers(Words.of(to_strings(missing))).values(".").values
    coded = np.isin(column.values, codes)
    if not coded.any():
        return column
    note = f"a gap stands for the codes in read.missing ({counted(int(coded.sum()), 'cell')})"
    return replace(column, values=np.where(coded, np.nan, column.values), notes=(*column.notes, note))
