"""Arrow's types as columns. A type is trusted: nothing here is guessed or merged."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from rankdex.core.problem import Floats
from rankdex.core.wording import tidy
from rankdex.tables.cell_format import CellFormat
from rankdex.tables.parquet import to_floats
from rankdex.tables.reading.source import Cells
from rankdex.tables.table import Column, look_up

_TICKS_PER_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}


def from_arrow(array: Cells) -> Column | Cells:
    """Strings stay strings, as do numbers that only their digits can give exactly."""
    kind, types = array.type, pa.types
    if types.is_floating(kind) or types.is_null(kind):
        return Column(to_floats(array))
    if types.is_boolean(kind):
        return Column(to_floats(array), format=CellFormat(truth=True))
    if types.is_integer(kind) and not (np.abs(values := to_floats(array)) >= 2**53).any():
        return Column(values)
    if types.is_decimal(kind):
        return Column(to_floats(array.cast(pa.large_string())))
    if types.is_integer(kind) or kind in (pa.string(), pa.large_string(), pa.string_view()):
        return array if kind == pa.string() else array.cast(pa.large_string())
    if types.is_dictionary(kind):
        return _factor(pa.chunked_array(array).unify_dictionaries().combine_chunks())
    if types.is_date(kind):
        return Column(to_floats(array.cast(pa.date32()).cast(pa.int32())), "date")
    if types.is_timestamp(kind):
        return Column(_seconds(array) / 86400, "date")
    if types.is_duration(kind):
        return Column(_seconds(array), notes=("lengths of time were counted in seconds",), format=CellFormat(unit="s"))
    if types.is_time(kind):
        hours = _seconds(array.cast(pa.time64("ns"))) / 3600
        return Column(hours, notes=("times were counted in hours",), format=CellFormat(unit="h"))
    return Column(np.full(len(array), np.nan), notes=(f"values of the type {kind} cannot be used",))


def _factor(array: pa.DictionaryArray) -> Column:
    own, codes = from_arrow(array.dictionary), to_floats(array.indices)
    written = list(map(own.label, own.values)) if isinstance(own, Column) else [w or "" for w in own.to_pylist()]
    labels = list(map(tidy, written))
    if len(set(labels)) < len(set(written)):  # levels that differ only in spaces
        labels = [label if label == word else repr(word) for label, word in zip(labels, written, strict=True)]
    used = [labels[int(code)] for code in np.unique(codes[~np.isnan(codes)]) if labels[int(code)]]
    levels = {level: at for at, level in enumerate(dict.fromkeys(used if array.type.ordered else sorted(used)))}
    column = Column(look_up([levels.get(label, np.nan) for label in labels], codes), "text", tuple(levels))
    return replace(column, ordered=array.type.ordered)


def _seconds(array: Cells) -> Floats:
    return to_floats(array.cast(pa.int64())) / _TICKS_PER_SECOND[array.type.unit]
