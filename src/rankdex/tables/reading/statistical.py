"""Stata, SPSS and SAS files, whose numbers may have labels."""

import re
from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow as pa

from rankdex.core.errors import InputError
from rankdex.core.wording import listed
from rankdex.tables.levels import NO_VALUE
from rankdex.tables.limits import check_size
from rankdex.tables.options import ReadOptions
from rankdex.tables.parquet import to_floats
from rankdex.tables.reading.source import Source, typed_source

_READERS = {"Stata": "read_dta", "SPSS": "read_sav", "SAS": "read_sas7bdat", "SAS transport": "read_xport"}


def open_statistical(path: Path, form: str, options: ReadOptions) -> Source:
    import pyreadstat

    read = getattr(pyreadstat, _READERS[form])
    try:
        about = read(str(path), metadataonly=True, encoding=options.encoding, output_format="dict")[1]
        check_size(about.number_rows or 0, about.number_columns)
        frame, about = read(str(path), encoding=options.encoding)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, OverflowError) as error:
        raise InputError(
            f"The {form} file cannot be read ({error}). Set read.encoding, or export it as CSV."
        ) from error
    columns, partly = [pa.array(series) for _, series in frame.items()], []
    for at, name in enumerate(frame.columns):
        if (labels := about.variable_value_labels.get(name)) and not isinstance(frame[name].dropna().min(), str):
            columns[at] = _labelled(columns[at], labels, options)
            partly += [name] * (not pa.types.is_dictionary(columns[at].type))
    note = f"Only some values have labels in {listed(partly)}, so the numbers were used; read.missing names any gaps."
    return typed_source(list(frame.columns), len(frame), columns.__getitem__, notes=[note] * bool(partly))


def _labelled(cells: pa.Array, labels: dict[float, str], options: ReadOptions) -> pa.Array:
    """A factor in the codes' order if every value has a label, and else the numbers. "Refused" is a gap among those."""
    if not (pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type)):
        return cells
    values, labels = to_floats(cells), {code: text for code, text in labels.items() if not isinstance(code, str)}
    missing = {word.casefold() for word in options.missing}
    gaps = [code for code, text in labels.items() if {text.casefold(), f"{code:.15g}"} & missing]
    codes = np.setdiff1d(values[~np.isnan(values)], gaps)
    unanswered = [code for code, text in labels.items() if text not in ("", "None") and re.fullmatch(NO_VALUE, text)]
    if not set(codes) <= set(labels):
        return pa.array(values, mask=np.isin(values, gaps + unanswered))
    uses = Counter(labels[code] for code in codes)
    levels = [
        labels[code] if uses[labels[code]] == 1 and labels[code] else f"{labels[code]} ({code:.15g})" for code in codes
    ]
    positions = pa.array(np.searchsorted(codes, values), mask=~np.isin(values, codes))
    ordered = not np.isin(codes, unanswered).any()  # "Refused" is neither the top of a scale nor its bottom
    return pa.DictionaryArray.from_arrays(positions, pa.array(levels, pa.string()), ordered=ordered)
