"""A column of strings as its distinct words, so that each is parsed once."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from re import escape

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rankdex.core.problem import Floats, Ints, Mask
from rankdex.core.wording import listed, tidy
from rankdex.tables.levels import GAP_WORDS, level_key
from rankdex.tables.parquet import to_arrow, to_floats
from rankdex.tables.table import Column, look_up


@dataclass(frozen=True)
class Words:
    distinct: pa.Array
    codes: Floats  # each row's position in `distinct`; NaN for an empty cell

    @classmethod
    def of(cls, cells: pa.Array) -> "Words":
        encoded = pc.utf8_trim_whitespace(cells).dictionary_encode()
        return cls(encoded.dictionary, to_floats(encoded.indices))

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.codes[~np.isnan(self.codes)].astype(np.int64), minlength=len(self.distinct))

    def among(self, spellings: Collection[str]) -> Mask:
        return matching(self.distinct, "(?i)" + "|".join(map(escape, sorted(spellings))))

    def examples(self, chosen: Mask, most: int = 3) -> str:
        """The commonest of the chosen words, for a message."""
        positions = np.flatnonzero(chosen)
        return listed(pick(self.distinct, positions[np.argsort(-self.counts[positions], kind="stable")]), most)

    def spread(self, by_word: Floats) -> Floats:
        return look_up(by_word, self.codes)


@dataclass(frozen=True)
class Reading:
    values: Floats  # one for each distinct word; NaN where it cannot be read
    notes: list[str]
    doubt: str | None = None


def matching(strings: pa.Array, pattern: str) -> Mask:
    return to_floats(pc.match_substring_regex(strings, f"^(?:{pattern})$")) == 1


def pick(strings: pa.Array, positions: Ints) -> list[str]:
    return strings.take(to_arrow(positions)).to_pylist()


def to_text(words: Words, missing: Collection[str] = (), sort: bool = True) -> Column:
    """Levels that differ only in case or spaces become one, under their commonest spelling."""
    spellings = [tidy(word) for word in words.distinct.to_pylist()]
    counts = words.counts.tolist()
    gaps = GAP_WORDS | {level_key(word) for word in missing}
    members = defaultdict(list)
    for position, key in enumerate(map(level_key, spellings)):
        if key not in gaps and counts[position]:
            members[key].append(position)

    levels, merged = {}, []
    for positions in members.values():
        if len(positions) > 1:
            positions.sort(key=lambda position: (-counts[position], spellings[position]))
            if others := [spellings[at] for at in positions if spellings[at] != spellings[positions[0]]]:
                merged.append(f"{others[0]!r} is {spellings[positions[0]]!r}")
        levels[spellings[positions[0]]] = positions
    names = sorted(levels) if sort else list(levels)
    code = [np.nan] * len(spellings)
    for number, name in enumerate(names):
        for position in levels[name]:
            code[position] = number
    notes = [f"levels that differ only in case or spaces were joined ({', '.join(sorted(merged)[:3])})"] * bool(merged)
    return Column(words.spread(np.array(code, dtype=np.float64)), "text", tuple(names), notes=tuple(notes))
