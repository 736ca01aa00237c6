"""A column has one unit and one scale."""

import re

import numpy as np

from rankdex.core.problem import Floats, Ints, Mask
from rankdex.tables.cell_format import CellFormat, unit_key
from rankdex.tables.reading.words import Words
from rankdex.tables.table import look_up

ASK_PERCENT = "Set read.percent=fraction if 45% is 0.45 where it has no sign, or read.percent=points if it is 45."
_FAR = 10  # times the largest value: a scale is a hundred at least
_MOST_UNITS = 5  # with more, the letters are parts of codes or addresses


def one_unit(affixes: Words, values: Floats, counts: Ints, fitted: str | None) -> tuple[str, Mask, bool]:
    """The commonest unit, the words that have another, and whether those are codes such as 12A, and not quantities."""
    spellings, rows = affixes.distinct.to_pylist(), counts * ~np.isnan(values)
    totals = np.bincount(np.nan_to_num(affixes.codes).astype(np.int64), rows, len(spellings))
    carried = {unit: total for unit, total in sorted(zip(spellings, totals, strict=False)) if unit and total}
    unit = fitted or max(carried, key=carried.__getitem__, default="")
    alike = {other for other in carried if unit_key(other) == unit_key(unit)}
    if not fitted and unit[:1].isalpha() and sum(carried[other] for other in alike) <= rows.sum() / 2:
        unit, alike = "", set()  # letters on a few values are a code or a typing slip
    alien = look_up([other in carried and other not in alike for other in spellings], affixes.codes, 0) == 1
    if fitted is None and unit.isalpha():
        # The letters may be a scale or a sign (1.2 M, 40 CR), so a bare number must look like the others.
        size, bare = np.abs(values), look_up([not other for other in spellings], affixes.codes, 0) == 1
        far = (size > _FAR * np.nanmax(size[~bare])) | (size < np.nanmin(size[~bare]) / _FAR)
        alien |= bare & (size > 0) & (far | (unit.isupper() and len(unit) < 3))
    letters = len(carried) > 1 and all(re.fullmatch("[A-Z]", other) for other in carried) and not (values % 1 > 0).any()
    return unit, alien, letters or len(carried) > _MOST_UNITS


def percent_scale(values: Floats, signed: Mask, unit: str, written: CellFormat, fitted: bool) -> tuple[Floats, Mask]:
    """What brings each value to the column's scale, and the values for which that is unclear."""
    if fitted and written.unit != "%":
        other, factor, unclear = signed, 0.01, signed
    else:
        other = ~signed & (unit == "%")
        factor, unclear = 100, other & (np.abs(values) <= 1) & (values != 0)
    return np.where(other & (written.percent == "fraction"), factor, 1.0), unclear & (written.percent is None)


def times(values: Floats, factor: Floats) -> Floats:
    """The product as it would have been written: 1.1k is 1100, and not 1100.0000000000002."""
    product, scaled = values * factor, factor != 1
    product[scaled] = [float(f"{value:.15g}") for value in product[scaled]]
    return product
