"""A column of strings as its distinct words, so that each is parsed once."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from re import escape

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rankdex.core.problem import Floats, Ints, Mask
from rankdex.core.wording import counted, listed, tidy
from rankdex.tables.cell_format import CellFormat
from rankdex.tables.levels import GAP_WORDS, NO_VALUE, level_key, one_level
from rankdex.tables.parquet import to_arrow, to_floats
from rankdex.tables.reading.source import Cells
from rankdex.tables.table import Column, look_up


@dataclass(frozen=True)
class Words:
    distinct: pa.Array
    codes: Floats  # each row's position in `distinct`; NaN for an empty cell

    @classmethod
    def of(cls, cells: Cells) -> "Words":
        encoded = pc.utf8_trim_whitespace(pa.chunked_array(cells).cast(pa.large_string())).dictionary_encode()
        distinct = encoded.chunks[-1].dictionary if encoded.num_chunks else pa.nulls(0, cells.type)
        codes = to_floats(pa.chunked_array([chunk.indices for chunk in encoded.chunks], pa.int32()))
        return cls(pc.replace_substring_regex(distinct, '^="(.*)"$', r"\1"), codes)  # how Excel is told to keep 007

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.codes[~np.isnan(self.codes)].astype(np.int64), minlength=len(self.distinct))

    def gaps(self, written: CellFormat) -> Mask:
        """The words that are gaps in a column of numbers or dates."""
        gaps = matching(self.distinct, f"{NO_VALUE}|(?i:{_any_of(written.missing)})")
        return gaps if not written.not_missing else gaps & ~matching(self.distinct, _any_of(written.not_missing))

    def examples(self, chosen: Mask, most: int = 3) -> str:
        """The commonest of the chosen words, for an error. A note must not quote them."""
        positions = np.flatnonzero(chosen)
        return listed(pick(self.distinct, positions[np.argsort(-self.counts[positions], kind="stable")]), most)


@dataclass(frozen=True)
class Reading:
    values: Floats  # one for each distinct word; NaN where it cannot be read
    shaped: Mask  # the words that look like this kind of value, read or not
    format: CellFormat
    notes: tuple[str, ...] = ()
    doubt: str | None = None
    bounds: Floats | None = None


def matching(strings: Cells, pattern: str) -> Mask:
    return to_floats(pc.match_substring_regex(strings, f"^(?:{pattern})$")) == 1


def _any_of(words: Iterable[str]) -> str:
    return "|".join(map(escape, words))


def pick(strings: pa.Array, positions: Ints) -> list[str]:
    return strings.take(to_arrow(positions)).to_pylist() if len(positions) else []


def keeping(written: CellFormat, levels: Iterable[str]) -> CellFormat:
    """A typed source has gaps of its own, so its "NA" is a level."""
    return written.but(not_missing=tuple(sorted({*written.not_missing, *GAP_WORDS.intersection(levels)} - {""})))


def to_text(words: Words, written: CellFormat, typed: bool, fitted: bool) -> Column:
    """In a file that is to be fitted, a word in several styles becomes one level, under its commonest spelling."""
    spellings, join = [tidy(word) for word in words.distinct.to_pylist()], not (typed or fitted)
    written = keeping(written, spellings) if typed and not fitted else written
    gaps, missing = GAP_WORDS - set(written.not_missing), set(map(level_key, written.missing))
    rows: dict[str, int] = defaultdict(int)
    for spelling, count in zip(spellings, words.counts.tolist(), strict=True):
        if count and spelling not in gaps and not (missing and level_key(spelling) in missing):
            rows[spelling] += count
    alike, level = defaultdict(list), {spelling: spelling for spelling in rows}
    for spelling in rows if join else ():
        alike[level_key(spelling)].append(spelling)
    for group in alike.values():
        if len(group) > 1 and (one_level(group) or set(alike) == {"n", "y"}):
            level |= dict.fromkeys(group, min(group, key=lambda spelling: (-rows[spelling], spelling)))
    codes = {name: code for code, name in enumerate(sorted(set(level.values())))}
    joined, notes = len(rows) - len(codes), []
    if joined:
        notes.append(f"levels that differ only in case or spaces were joined ({counted(joined, 'spelling')})")
    if join and len(codes) > len(alike):
        notes.append("codes that differ only in case were kept apart")
    if "NA" in gaps and "NA" in spellings and rows and all(len(code) == 2 and code.isupper() for code in rows):
        notes.append("NA was read as a gap; read.not_missing=NA keeps it as a code")
    values = look_up([codes.get(level.get(spelling, ""), np.nan) for spelling in spellings], words.codes)
    return Column(values, "text", tuple(codes), notes=tuple(notes), format=written.but(kind="text"))
