"""Numbers, dates and methods' names as a reader would write them."""

import math
from collections.abc import Sequence
from datetime import datetime, timedelta

from rankdex.core.wording import joined

METHODS = {
    "sparse_index": "This report's model",
    "least_squares": "Least squares",
    "lasso": "Lasso",
    "boosting": "Gradient boosting",
    "naive": "The naive guess",
    "constant": "The same guess for every row",
    "rank_ols": "Rank least squares",
    "rank_l1": "Rank ℓ1",
    "sir": "SIR",
    "mave": "MAVE",
    "sparse_mave": "Sparse MAVE",
    "separated_cv": "Separated CV",
    "naik_tsai": "Naik-Tsai AICc",
}
LONGEST_NAME = 100
NAME_START, NAME_END = "\u2068", "\u2069"

_EPOCH = datetime(1970, 1, 1)
_UNITS = {"year": 365, "day": 1, "hour": 1 / 24, "minute": 1 / 1440, "second": 1 / 86400}


def number(value: float, digits: int = 3, sign: bool = False, zeros: bool = False) -> str:
    """Rounded to significant digits, with an exponent only where plain figures would be hard to count.

    With `zeros`, trailing zeros stay, to show how closely a value was measured.
    """
    rounded = float(f"{value:.{digits}g}")
    if rounded == 0:
        return "0"
    if 1e-5 <= abs(rounded) < 1e12:
        text = f"{abs(rounded):,.{max(digits - 1 - math.floor(math.log10(abs(rounded))), 0)}f}"
        text = text.rstrip("0").rstrip(".") if "." in text and not zeros else text
    else:
        text = f"{abs(rounded):.{digits}g}"
    return ("−" if rounded < 0 else "+" if sign else "") + text


def alike(values: Sequence[float], sign: bool = False) -> list[str]:
    """An estimate and the ends of its interval, to one decimal place: the one that gives the width two digits.

    The largest keeps from two to four digits.
    """
    largest, width = max(map(abs, values)), max(values) - min(values)
    if not 1e-5 <= largest < 1e12:
        return [number(value, sign=sign) for value in values]
    top = math.floor(math.log10(largest))
    decimals = 1 - max(min(math.floor(math.log10(width or largest)), top), top - 2)
    rounded = [round(value, decimals) for value in values]
    return [("−" if each < 0 else "+" * (sign and each > 0)) + f"{abs(each):,.{max(decimals, 0)}f}" for each in rounded]


def cell(value: float) -> str:
    """A value of a column, whole. What may be a year or a postcode has no separator."""
    plain_figures = abs(value) < 10_000 or (abs(value) < 100_000 and value % 100 != 0)
    return number(value, 12).replace(",", "") if plain_figures else number(value, 12)


def label(value: float | str) -> str:
    return value if isinstance(value, str) else cell(value)


def fixed(value: float, decimals: int = 2) -> str:
    return f"{round(value, decimals) + 0.0:.{decimals}f}".replace("-", "−")


def percent(share: float) -> str:
    """Only all is 100%, and only none is 0%."""
    return ">99%" if 0.995 <= share < 1 else "<1%" if 0 < share <= 0.005 else f"{share:.0%}"


def duration(days: float, digits: int = 2) -> str:
    unit = next((unit for unit, length in _UNITS.items() if days >= 0.999 * length), "second")
    amount = number(days / _UNITS[unit], digits)
    return f"{amount} {unit}{'' if amount == '1' else 's'}"


def date(days: float) -> str:
    return (_EPOCH + timedelta(seconds=round(days * 86400))).isoformat(" ").removesuffix(":00").removesuffix(" 00:00")


def position(value: float | str) -> float:
    """A number itself, or an ISO date as days since 1970."""
    if not isinstance(value, str):
        return value
    moment = datetime.fromisoformat(value)
    return (moment.replace(tzinfo=None) - (moment.utcoffset() or timedelta()) - _EPOCH) / timedelta(days=1)


def short(name: str, most: int = LONGEST_NAME) -> str:
    """Long names often differ only at the end, so the middle goes."""
    return name if len(name) <= most else f"{name[: most - most // 3 - 1]}…{name[-(most // 3) :]}"


def named(name: str) -> str:
    """A user's name inside a sentence, between Unicode's isolating marks. A page sets it off; `plain` drops them."""
    return f"{NAME_START}{short(name)}{NAME_END}"


def plain(sentence: str) -> str:
    return sentence.replace(NAME_START, "").replace(NAME_END, "")


def capital(sentence: str) -> str:
    """A name at the start keeps its case, since its mark comes first."""
    return sentence[:1].upper() + sentence[1:]


def all_named(names: Sequence[str], word: str = "and", most: int = 6) -> str:
    return joined([named(name) for name in names], word, most)
