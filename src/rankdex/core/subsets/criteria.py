"""The subset criteria: what each aims at, and how many candidates it searches by default."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral

from rankdex.core.errors import InputError, suggestion

MaxCandidates = int | Mapping[str, int] | None

MOST_DELTA_CANDIDATES = 48  # 2^48 subsets take days of processor time
DELTA_CANDIDATES_IN_A_JOB = 33  # some 15 seconds of one core
MOST_DELTA_JOBS = 256


@dataclass(frozen=True)
class Criterion:
    label: str
    aim: str
    max_candidates: int


CRITERIA = {
    "delta": Criterion(
        "Δ*", "Accurate weights for the columns that it keeps. It ignores the rest, so it may drop a main driver.", 30
    ),
    "cp": Criterion("Cp", "The least error in the fitted values of these rows.", 60),
    "sp": Criterion("Sp", "The least error in predicting new rows drawn like these.", 60),
    "press": Criterion("PRESS", "The least error in predicting each row from all the others.", 24),
    "aic": Criterion("AIC", "The model that predicts best, at the price of keeping a few idle columns.", 60),
    "aicc": Criterion("AICc", "The same as AIC, corrected for a table with few rows.", 60),
    "bic": Criterion("BIC", "The columns that truly matter. It is usually the strictest.", 60),
    "adj_r2": Criterion("Adjusted R²", "The least residual variance. It is usually the most lenient.", 60),
}
SEARCHES = CRITERIA | {"rss": Criterion("RSS", "The closest fit of each size.", 40)}


def check_criteria(names: Iterable[str]) -> None:
    for name in names:
        if name not in SEARCHES:
            hint = suggestion(str(name), SEARCHES) or f" The criteria are: {', '.join(SEARCHES)}."
            raise InputError(f"Unknown criterion {name!r}.{hint}")


def requested_candidates(name: str, max_candidates: MaxCandidates) -> int | None:
    """The user's limit for a criterion, or None where the default holds."""
    if isinstance(max_candidates, Mapping):
        check_criteria(max_candidates)
        max_candidates = max_candidates.get(name)
    if max_candidates is not None and not (isinstance(max_candidates, Integral) and max_candidates >= 1):
        raise InputError(f"max_candidates must be a whole number of at least 1, not {max_candidates!r}.")
    return max_candidates


def delta_jobs(max_candidates: MaxCandidates, columns: int) -> int:
    """How many cluster jobs the Δ* search of a table with about this many columns is worth."""
    candidates = min(requested_candidates("delta", max_candidates) or CRITERIA["delta"].max_candidates, columns)
    if candidates > MOST_DELTA_CANDIDATES:
        return 1  # which refuses it
    return min(MOST_DELTA_JOBS, 2 ** max(0, candidates - DELTA_CANDIDATES_IN_A_JOB))
