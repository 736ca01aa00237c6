"""What a column holds. One format must explain all its cells: none that carries a value is ever made a gap."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rankdex.core.problem import Floats, Mask
from rankdex.core.wording import counted
from rankdex.tables.cell_format import CellFormat
from rankdex.tables.identifiers import named_as_identifier
from rankdex.tables.levels import GAP_WORDS
from rankdex.tables.options import ReadOptions
from rankdex.tables.reading.dates import read_dates, read_times
from rankdex.tables.reading.numbers import AMBIGUOUS, ASK_PERCENT, DECIMAL_COMMA, percent_scale, read_numbers, unit_key
from rankdex.tables.reading.source import Cells
from rankdex.tables.reading.typed import from_arrow
from rankdex.tables.reading.words import Reading, Words, matching, to_text
from rankdex.tables.table import Column, look_up

_FEW_VALUES = 20  # so few distinct values, if they repeat, lose little by being levels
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
        found = _quickly(found, context) or _from_words(name, Words.of(found), context)
    elif found.kind == "text" and context.fitted and written.kind != "text":
        found = _from_words(name, Words(pa.array(found.levels, pa.string()), found.values), context)
    else:
        own = {"kind": found.kind, "unit": found.format.unit, "truth": found.format.truth}
        kept = tuple(sorted(GAP_WORDS.intersection(found.levels)))
        found = replace(found, format=written.model_copy(update=own | {"not_missing": written.not_missing + kept}))
    found = _without_codes(found, context)
    return _as_fitted(found, written) if context.fitted and not found.doubt else found


def figures(cells: Cells, context: Context) -> Floats:
    """The cells that are numbers, and NaN for the others."""
    if column := _quickly(cells, context):
        return column.values
    words = Words.of(cells)
    return look_up(read_numbers(words, context.written, False, False).values, words.codes)


def _quickly(cells: Cells, context: Context) -> Column | None:
    """The usual columns, in which Arrow can read every cell but the gaps."""
    written = context.written
    if context.typed or written.not_missing or (context.fitted and written.kind == "text"):
        return None
    for kind in (pa.float64(), pa.timestamp("us"), pa.timestamp("us", "UTC")):
        with suppress(pa.ArrowInvalid):
            _cast(cells[:16], kind, written.decimal)  # a cast that fails is slow, so words are caught early
            column = from_arrow(_cast(cells, kind, written.decimal))
            if column.kind == "number":
                unclear = written.decimal is None and written.separator == ";" and matching(cells, AMBIGUOUS).any()
                if unclear or (np.abs(column.values) >= 2**53).any():
                    return None
            notes = (DECIMAL_COMMA,) * (
                written.decimal == "," and pc.any(pc.match_substring(cells, ",")).as_py() is True
            )
            return replace(column, notes=notes, format=written.model_copy(update={"kind": column.kind}))
    return None


def _cast(cells: Cells, kind: pa.DataType, decimal: str | None) -> Cells:
    if decimal == ",":  # a point then sets off thousands, which is left to `read_numbers`
        cells = pc.replace_substring(pc.replace_substring(cells, ".", "'"), ",", ".")
    with suppress(pa.ArrowInvalid):
        return cells.cast(kind)
    gaps = pc.match_substring_regex(cells, "^(?:NA|N/A|n/a|NULL|null)$")
    return pc.if_else(gaps, pa.nulls(len(cells), cells.type), cells).cast(kind)


def _from_words(name: str, words: Words, context: Context) -> Column:
    written, fitted = context.written, context.fitted
    if context.typed and not fitted:
        kept = tuple(
            sorted(
                GAP_WORDS.intersection(
                    words.distinct.filter(pc.match_substring_regex(words.distinct, "^.{1,4}$")).to_pylist()
                )
            )
        )
        as_words = written.model_copy(update={"not_missing": written.not_missing + kept})
    else:
        as_words = written

    def text() -> Column:
        return to_text(words, as_words, join=not (context.typed or fitted))

    gaps = words.gaps(written)
    if (fitted and written.kind == "text") or (gaps.all() and not fitted):
        return text()
    reading = max(_readings(words, gaps, context), key=lambda each: np.sum(each.shaped & ~gaps))
    values = np.where(gaps, np.nan, reading.values)
    strays, kind = np.isnan(values) & ~gaps, reading.format.kind
    if not fitted and _are_labels(name, words, reading, gaps, context.typed):
        column = text()
        said = f"it has words or ranges among its {kind}s, so all are levels (read.missing names gaps)"
        return replace(column, notes=column.notes + (said,) * _mostly(words, reading.shaped, gaps, 0.5))
    if strays.any() and not (reading.doubt and kind == "date"):
        held = (f"{written.kind}s" + f" in {written.unit!r}" * bool(written.unit)) if fitted else f"{kind}s"
        doubt = (
            f"has {words.examples(strays)}, which cannot be read like its {'fitted' if fitted else 'other'} {held}. "
        )
        doubt += "Correct such cells, or name them in read.missing if they are gaps"
        return replace(
            text(), doubt=doubt + ("." if fitted else ". Or name the column in columns.factors, or drop it.")
        )
    if reading.doubt:
        return replace(text(), doubt=reading.doubt)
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
    truth = written.model_copy(update={"kind": "number", "truth": True})
    yield Reading(np.where(true | false, true, np.nan), true | false, truth, ("true and false were read as 1 and 0",))
    if _mostly(words, matching(words.distinct, r"(?is).*\d.*|[-+]?inf.*"), gaps, 0.2) or context.fitted:
        if matching(words.distinct, r".*\d.*[-/.年년 ].*\d.*|.*[a-zA-Z]{3}.*\d\d.*").any():
            yield read_dates(words, written, options.dates is not None)
        if matching(words.distinct, r"\d+:\d.*").any():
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
    if np.sum(read & ~exact) >= np.sum(exact) or (few and matching(words.distinct, r".*\d\+").any()):
        return few or not _mostly(words, reading.shaped & (exact | ~read), gaps, 0.5)  # bands, such as 18-24 or 3+
    if (gaps | read).all():
        digits = (gaps | matching(words.distinct, r"-?\d+")).all()
        too_long = digits and np.nanmax(np.abs(reading.values)) >= 2**53  # for a float to tell the values apart
        return bool(too_long or (typed and repeat and matching(words.distinct, r"\d*").all()))
    unshaped = int(np.sum(~reading.shaped & ~gaps))
    like_values = _mostly(words, reading.shaped, gaps, 1 - _MOST_STRAYS) or unshaped <= min(2, distinct / 3)
    return few or named_as_identifier(name) or not like_values


def _without_codes(column: Column, context: Context) -> Column:
    """Turn the user's codes for a gap, such as -999, into gaps."""
    missing = context.written.missing
    if not missing or column.kind == "date":
        return column
    if column.kind == "text":
        codes = [at for at, level in enumerate(column.levels) if level in missing]
    else:
        codes = list(figures(pa.array(missing), Context(ReadOptions(), CellFormat(decimal="."), False, False)))
        if context.typed:  # a source may hold single precision, in which -999.9 is another number
            codes += [float(np.float32(code)) for code in codes if code % 1]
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
        held, was = (f"{each.kind}s" + f" in {each.unit!r}" * bool(each.unit) for each in (column.format, fitted))
        return replace(column, doubt=f"holds {held}, but the model was fitted on {was}.")
    if fitted.unit == "%" and not any("'%'" in note for note in column.notes):
        factor, unclear = percent_scale(column.values, np.zeros(len(column), dtype=bool), "%", fitted, True)
        column = replace(column, values=column.values * factor)
        if unclear.any():
            doubt = f"has {column.label(column.values[unclear][0])}, but was fitted on percentages. {ASK_PERCENT}"
            return replace(column, doubt=doubt)
    return replace(column, format=column.format.model_copy(update={"unit": unit or fitted.unit, "truth": fitted.truth}))
