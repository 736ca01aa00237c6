"""What a column holds. One format must explain all its cells: none that carries a value is ever made a gap."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rankdex.core.problem import Floats, Mask
from rankdex.core.wording import counted
from rankdex.tables.cell_format import CellFormat, unit_key
from rankdex.tables.identifiers import named_as_identifier
from rankdex.tables.options import ReadOptions
from rankdex.tables.parquet import to_arrow
from rankdex.tables.reading.dates import read_dates, read_times
from rankdex.tables.reading.numbers import AMBIGUOUS, DECIMAL_COMMA, read_numbers
from rankdex.tables.reading.source import Cells
from rankdex.tables.reading.typed import from_arrow
from rankdex.tables.reading.units import ASK_PERCENT, percent_scale, times
from rankdex.tables.reading.words import Reading, Words, are_gaps, keeping, matching, numbered, to_text
from rankdex.tables.table import Column, look_up

CELLS_AT_ONCE = 1 << 18
_QUICK_TYPES = pa.float64(), pa.timestamp("us"), pa.timestamp("us", "UTC")
_PROBED_FROM = 1000  # cells; a cast that fails is slow, so a long column's first cells are tried alone
_FEW_VALUES = 20  # so few distinct values, if they repeat, lose little by being levels
_MANY_CODES = 100  # more whole numbers in a row than ages have: with 136A among them, they number things
_MOST_STRAYS = 0.1  # of the rows or of the distinct words; with more, the column is one of codes


@dataclass(frozen=True)
class Context:
    """What is known before a column's cells are seen."""

    options: ReadOptions
    written: CellFormat  # the settings, then the file's other columns, then the fit
    fitted: bool  # `written.kind` and `written.unit` are the fit's, and must hold
    typed: bool


def type_column(name: str, cells: Cells, context: Context) -> Column:
    written, found = context.written, from_arrow(cells)
    if not isinstance(found, Column):
        found = (
            quickly(found, context) or _in_parts(name, found, context) or _from_words(name, Words.of(found), context)
        )
    elif found.kind == "text" and context.fitted and written.kind != "text":
        found = _from_words(name, Words(pa.array(found.levels, pa.string()), found.values), context)
    else:
        own = keeping(written, found.levels).but(kind=found.kind, unit=found.format.unit, truth=found.format.truth)
        found = replace(found, format=own)
    found = _without_codes(found, context)
    return _as_fitted(found, written) if context.fitted and not found.doubt else found


def figures(cells: Cells, context: Context) -> Floats:
    """The cells that are numbers, and NaN for the others."""
    parts = (Words.of(cells[start : start + CELLS_AT_ONCE]) for start in range(0, len(cells), CELLS_AT_ONCE))
    return np.hstack([look_up(read_numbers(part, context.written, False, False).values, part.codes) for part in parts])


def quickly(cells: Cells, context: Context) -> Column | None:
    """The usual columns, in which Arrow can read every cell but the gaps."""
    written = context.written
    if context.typed or written.not_missing or (context.fitted and written.kind == "text"):
        return None
    for kind in _QUICK_TYPES:
        with suppress(pa.ArrowInvalid):
            if len(cells) > _PROBED_FROM:
                _cast(cells[:16], kind, written.decimal)
            column = from_arrow(_cast(cells, kind, written.decimal))
            unclear = written.decimal is None and written.separator == ";" and matching(cells, AMBIGUOUS).any()
            if unclear or (np.abs(column.values) >= 2**53).any():
                return None
            commas = written.decimal == "," and pc.any(pc.match_substring(cells, ",")).as_py() is True
            own = written.but(kind=column.kind, unit="")
            return Column(column.values, column.kind, notes=(DECIMAL_COMMA,) * commas, format=own)
    return None


def _cast(cells: Cells, kind: pa.DataType, decimal: str | None) -> Cells:
    if decimal == ",":  # a point then sets off thousands, which is left to `read_numbers`
        cells = pc.replace_substring(pc.replace_substring(cells, ".", "'"), ",", ".")
    with suppress(pa.ArrowInvalid):
        return cells.cast(kind)
    gaps = pc.match_substring_regex(cells, "^(?:NA|N/A|n/a|NULL|null)$")
    return pc.if_else(gaps, pa.nulls(len(cells), cells.type), cells).cast(kind)


def _in_parts(name: str, cells: Cells, context: Context) -> Column | None:
    """Millions of different words would not fit in memory with their parts, so a sample chooses their format."""
    if len(cells) <= CELLS_AT_ONCE:
        return None
    chosen = np.random.default_rng(0).random(len(cells)) < CELLS_AT_ONCE / 4 / len(cells)  # a stride could alias
    sample = Words.of(cells.filter(to_arrow(chosen)))
    if len(sample.distinct) < CELLS_AT_ONCE // 16:
        return None
    column = _from_words(name, sample, context)
    if column.kind == "text":
        return replace(numbered(cells, column.format), doubt=column.doubt)
    context = replace(context, written=column.format, fitted=True)
    values, bounds = np.empty(len(cells)), None
    for start in range(0, len(cells), CELLS_AT_ONCE):
        span = slice(start, start + CELLS_AT_ONCE)
        part = _from_words(name, Words.of(cells[span]), context)
        if part.doubt:
            return replace(numbered(cells, column.format), doubt=part.doubt)
        values[span] = part.values
        if part.bounds is not None:
            bounds = np.full((len(cells), 2), np.nan) if bounds is None else bounds
            bounds[span] = part.bounds
    bounds = None if bounds is None else np.where(np.isnan(bounds), values[:, None], bounds)
    notes = tuple(re.sub(r"[\d,]+ cells?$", "some cells", note) for note in column.notes)
    return replace(column, values=values, bounds=bounds, notes=notes)


def _from_words(name: str, words: Words, context: Context) -> Column:
    written, fitted = context.written, context.fitted
    text, gaps = partial(to_text, words, written, context.typed, fitted), are_gaps(words.distinct, written)
    if written.kind == "text" if fitted else gaps.all():
        return text()
    reading = max(_readings(words, gaps, context), key=lambda each: np.sum(each.shaped & ~gaps))
    values = np.where(gaps, np.nan, reading.values)
    strays, kind = np.isnan(values) & ~gaps, reading.format.kind
    if not fitted and _are_labels(name, words, reading, gaps, context.typed):
        column, said = text(), f"the cells were read as levels, because only some of them are {kind}s"
        return replace(column, notes=column.notes + (said,) * bool(strays.any() and _mostly(words, ~strays, gaps, 0.5)))
    if reading.doubt:
        return replace(text(), doubt=reading.doubt)
    if strays.any():
        fault = f"but was fitted as a {written.described()}" if fitted else f"unlike its other {kind}s"
        doubt = (
            f"has {words.examples(strays)}, {fault}. Correct such cells, or name those that are gaps in read.missing."
        )
        return replace(text(), doubt=doubt + " Or name the column in columns.factors, or drop it." * (not fitted))
    worded = int(words.counts[gaps & ~matching(words.distinct, "(?i)|n/?a|nan|null")].sum())
    notes = reading.notes + (f"a gap stands for the words or signs in {counted(worded, 'cell')}",) * bool(worded)
    bounds = None
    if reading.bounds is not None:
        bounds = np.column_stack([look_up(np.where(gaps, np.nan, end), words.codes) for end in reading.bounds.T])
    return Column(look_up(values, words.codes), kind, notes=notes, format=reading.format, bounds=bounds)


def _readings(words: Words, gaps: Mask, context: Context) -> Iterator[Reading]:
    """The readings that are worth trying; of equally good ones, the first counts."""
    written, options = context.written, context.options
    true, false = matching(words.distinct, "(?i)true"), matching(words.distinct, "(?i)false")
    truth = written.but(kind="number", truth=True)
    yield Reading(np.where(true | false, true, np.nan), true | false, truth, ("true and false were read as 1 and 0",))
    if _mostly(words, matching(words.distinct, r"(?is).*\d.*|[-+]?inf.*"), gaps, 0.2) or context.fitted:
        if matching(words.distinct, r".*\d.*[-/.年년 ].*\d.*|.*[a-zA-Z]{3}.*\d\d.*").any():
            yield read_dates(words, written, options.dates is not None)
        if matching(words.distinct, r"-?\d+:\d.*").any():
            yield read_times(words, written)
        yield read_numbers(words, written, options.decimal is not None, context.fitted)


def _mostly(words: Words, chosen: Mask, gaps: Mask, share: float) -> bool:
    """Whether the chosen words are more than this share of the rows, or of the distinct words."""
    chosen = chosen & ~gaps
    return bool(chosen.sum() > share * np.sum(~gaps) or words.counts[chosen].sum() > share * words.counts[~gaps].sum())


def _are_labels(name: str, words: Words, reading: Reading, gaps: Mask, typed: bool) -> bool:
    """Whether the words are levels, though some or all of them look like numbers or dates."""
    read, distinct = ~np.isnan(reading.values) & ~gaps, int(np.sum(~gaps))
    repeat = words.counts[~gaps].sum() >= 2 * distinct
    few = repeat and distinct <= _FEW_VALUES
    exact = read if reading.bounds is None else reading.bounds[:, 0] == reading.bounds[:, 1]
    if np.sum(read & ~exact) >= max(np.sum(exact), 1) or (few and matching(words.distinct, r".*\d\+|\d+-").any()):
        return few or not _mostly(words, reading.shaped & (exact | ~read), gaps, 0.5)  # bands, such as 18-24 or 3+
    if (gaps | read).all():
        too_long = np.nanmax(np.abs(reading.values)) >= 2**53 and (gaps | matching(words.distinct, r"-?\d+")).all()
        if too_long:  # for a float to be sure of telling the values apart
            return named_as_identifier(name) or len(np.unique(reading.values[read])) < distinct
        return bool(typed and repeat and matching(words.distinct, r"\d*").all())  # it could have held them as numbers
    unshaped = int(np.sum(~reading.shaped & ~gaps))
    like_values = _mostly(words, reading.shaped, gaps, 1 - _MOST_STRAYS) or unshaped <= min(2, distinct / 3)
    numbers, coded = reading.values[read], matching(words.distinct, r"\d+[a-zA-Z]|[a-zA-Z]\d+")
    in_series = len(numbers) > _MANY_CODES and (len(numbers) > np.ptp(numbers) / 2 or coded.sum() > 2)
    serial = in_series and (gaps | read | coded).all() and not any(numbers % 1)
    postal = matching(words.distinct, r"0\d+|\d{5}-\d{4}").any()  # no quantity is padded, or has a ZIP code's suffix
    postal &= reading.format.kind == "number" and not reading.format.unit
    return bool(few or serial or postal or named_as_identifier(name) or not like_values)


def _without_codes(column: Column, context: Context) -> Column:
    """Turn the user's codes for a gap, such as -999, into gaps."""
    if not context.written.missing:
        return column
    codes: list[float] = [at for at, level in enumerate(column.levels) if level in context.written.missing]
    for word in context.written.missing if column.kind != "text" else ():
        with suppress(ValueError):
            codes.append(float(word if column.kind == "number" else np.datetime64(word, "D").astype(int)))
    if context.typed:  # a source may hold single precision, in which -999.9 is another number
        codes += [float(np.float32(code)) for code in codes if code % 1 or 2**53 < abs(code) < 1e38]
    if not (coded := np.isin(column.values, codes)).any():
        return column
    note = f"a gap stands for the codes in read.missing ({counted(int(coded.sum()), 'cell')})"
    bounds = None if column.bounds is None else np.where(coded[:, None], np.nan, column.bounds)
    return replace(column, values=np.where(coded, np.nan, column.values), notes=(*column.notes, note), bounds=bounds)


def _as_fitted(column: Column, fitted: CellFormat) -> Column:
    """New rows, whichever way they were read, must be of the fit's kind and in its unit."""
    if fitted.kind == "text" or np.isnan(column.values).all():
        return column.as_text() if fitted.kind == "text" else Column(column.values, fitted.kind, format=fitted)
    unit = column.format.unit
    if column.kind != fitted.kind or (unit and fitted.unit and unit_key(unit) != unit_key(fitted.unit)):
        return replace(column, doubt=f"is a {column.format.described()}, but was fitted on a {fitted.described()}.")
    if fitted.unit == "%" and not unit:
        factor, unclear = percent_scale(column.values, np.zeros(len(column), dtype=bool), "%", fitted, True)
        if unclear.any():
            doubt = f"has {column.label(column.values[unclear][0])}, but was fitted on percentages. {ASK_PERCENT}"
            return replace(column, doubt=doubt)
        column = replace(column, values=times(column.values, factor))
    return replace(column, format=column.format.but(unit=unit or fitted.unit, truth=fitted.truth))
