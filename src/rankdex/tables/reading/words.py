"""A column of strings as its distinct words, so that each is parsed once."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from re import escape
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rankdex.core.problem import Floats, Ints, Mask
from rankdex.core.wording import counted, listed, tidy
from rankdex.tables.cell_format import CellFormat
from rankdex.tables.levels import GAP_WORDS, NO_VALUE, level_key, one_level
from rankdex.tables.parquet import to_arrow, to_floats
from rankdex.tables.reading.source import Cells
from rankdex.tables.table import Column, look_up

_FOOTNOTE = r"(?:[⁰¹²³⁴-⁹⁽⁾①-⑳ᵃ-ᵛ]+|\[\w\w?\]|\([a-z]\))"
_RESPELT = (
    (r"\b10[⁰¹²³⁴-⁹]", "10^"),  # a power, and no footnote
    (rf"([\d%)]) ?{_FOOTNOTE}$|^{_FOOTNOTE} ?(\d)", r"\1\2"),
    (r"(\d)\p{No}", r"\1 ?"),  # such as ½ or ₂, which must not become a further digit
    ("[−–]", "-"),
    ("’", "'"),
    ("\x1a", ""),  # how DOS ended a file
)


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

    @cached_property
    def plain(self) -> pa.Array:
        """The words with ordinary digits, spaces and signs, and without footnote marks."""
        text = self.distinct
        for old, new in _RESPELT:
            text = pc.replace_substring_regex(text, old, new)
        return pc.utf8_normalize(text, "NFKC")

    def examples(self, chosen: Mask, most: int = 3) -> str:
        """The commonest of the chosen words, for an error. A note must not quote them."""
        positions = np.flatnonzero(chosen)
        order = positions[np.argsort(-self.counts[positions], kind="stable")]
        return listed(self.distinct.take(to_arrow(order)).to_pylist(), most)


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


def are_gaps(strings: Cells, written: CellFormat) -> Mask:
    """The words that are gaps in a column of numbers or dates."""
    gaps = matching(strings, rf"\s*(?:{NO_VALUE}|(?i:{_any_of(written.missing)}))\s*")
    return gaps if not written.not_missing else gaps & ~matching(strings, _any_of(written.not_missing))


def _any_of(words: Iterable[str]) -> str:
    return "|".join(map(escape, words))


def keeping(written: CellFormat, levels: Iterable[str]) -> CellFormat:
    """A typed source has gaps of its own, so its "NA" is a level."""
    return written.but(not_missing=tuple(sorted({*written.not_missing, *GAP_WORDS.intersection(levels)} - {""})))


def numbered(cells: Cells, written: CellFormat) -> Column:
    """Too many words to hold as Python's strings, or in a hash table: they are sorted, and stay as they are spelt."""
    blank = matching(cells, rf"\s*(?:{_any_of(GAP_WORDS - set(written.not_missing))})\s*")
    blank |= to_floats(cells.is_null()) == 1
    ranks = np.from_dlpack(pc.rank(cells, tiebreaker="dense")).view(np.int64)
    rows = np.full(ranks.max() + 1, -1, np.int32)  # one that holds each word
    rows[ranks] = np.where(blank, -1, np.arange(len(cells), dtype=np.int32))
    codes = np.where(blank, np.nan, np.cumsum(rows >= 0, dtype=np.int32)[ranks] - 1)
    return Column(codes, "text", ManyLevels(cells, rows[rows >= 0]), format=written.but(kind="text"))


@dataclass(frozen=True)
class ManyLevels(Sequence[str]):
    cells: Cells
    rows: NDArray[np.int32]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, slice):
            return [self[each] for each in range(len(self))[at]]
        return tidy(self.cells[int(self.rows[at])].as_py())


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
