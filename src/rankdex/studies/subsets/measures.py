"""What the study measures in each draw, and its sums over a batch."""

from collections.abc import Iterator, Sequence

import numpy as np

from rankdex.core.arrays import FloatArray, Record
from rankdex.core.problem import Floats
from rankdex.studies.subsets.designs import DESIGNS, draw_tables
from rankdex.studies.subsets.every_subset import RULES, all_subsets, choices, tabulate

DRAWS_AT_ONCE = 500
EACH_SUBSET = "each_subset"  # in place of a method: one value for each subset of the fixed design


class Batch(Record):
    count: int
    sums: dict[str, FloatArray]  # under "design method metric": the sum and the sum of squares, for each σ


def measure_batch(sigmas: Sequence[float], seed: int, numbers: range) -> Batch:
    sums: dict[str, Floats] = {}
    for design in DESIGNS:
        for start in range(0, len(numbers), DRAWS_AT_ONCE):
            for method, metric, values in _measure(design, np.array(sigmas), seed, numbers[start:][:DRAWS_AT_ONCE]):
                key, values = f"{design} {method} {metric}", values.astype(np.float64)
                sums[key] = sums.get(key, 0) + np.array([values.sum(axis=0), np.square(values).sum(axis=0)])
    return Batch(count=len(numbers), sums=sums)


def _measure(design: str, sigmas: Floats, seed: int, numbers: range) -> Iterator[tuple[str, str, Floats]]:
    beta = np.array(DESIGNS[design].beta, dtype=np.float64)
    table = tabulate(*draw_tables(design, sigmas, seed, numbers), beta, sigmas)
    picks, subsets = {rule: choices(table, rule) for rule in RULES}, all_subsets(len(beta))

    def of_choice(rule: str) -> dict[str, Floats]:
        at = {name: np.take_along_axis(values, picks[rule][..., None], -1)[..., 0] for name, values in table.items()}
        kept = subsets[picks[rule]]
        return {
            "kept_error": at["kept_error"],
            "error_per_kept": at["kept_error"] / kept.sum(axis=-1),
            "whole_error": at["whole_error"],
            "gain": at["full_fit_error"] - at["kept_error"],
            "true_delta": at["oracle_delta"],
            "claimed_delta": at["delta"],
            "size": kept.sum(axis=-1),
            "drops_largest": ~kept[..., np.abs(beta).argmax()],
        }

    ours = of_choice("delta")
    for rule in RULES:
        theirs = of_choice(rule)
        yield from ((rule, metric, values) for metric, values in theirs.items())
        for metric in ("kept_error", "error_per_kept", "whole_error") if rule != "delta" else ():
            yield rule, f"{metric}_over_delta", theirs[metric] - ours[metric]

    yield "delta", "same_as_oracle", picks["delta"] == picks["oracle_delta"]
    yield "delta", "rank_corr_with_oracle", _rank_correlation(table["delta"], table["oracle_delta"])
    for side in ("full_fit", "kept"):
        yield "theorem_1", f"{side}_ratio", (table[f"{side}_error"] / table[f"{side}_theory"]).mean(axis=-1)
    if design == "wang":
        for name in ("delta", "oracle_delta", "full_fit_error", "full_fit_theory", "kept_error", "kept_theory"):
            yield EACH_SUBSET, name, table[name]


def _rank_correlation(first: Floats, second: Floats) -> Floats:
    """Spearman's, along the last axis, for values with no ties."""
    count = first.shape[-1]
    gaps = first.argsort().argsort() - second.argsort().argsort()
    return 1 - 6 * np.square(gaps).sum(axis=-1) / (count * (count**2 - 1))
