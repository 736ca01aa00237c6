"""Weights as effects: how the fitted response moves, over the table's rows, when one column changes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from rankdex.core.problem import Floats
from rankdex.report.results import Results
from rankdex.tables.coders import Factor

LUMPY = 0.2  # from this share of rows at one value, the median moves in jumps, or not at all
ONE_WAY = 0.9  # the share of all the movement that must go one way for an effect to have a sign
_LEVELS = (np.arange(100) + 0.5) / 100
_ROUND_DAYS = np.array(
    [
        1 / 86400,
        1 / 8640,
        1 / 1440,
        1 / 144,
        1 / 24,
        1 / 4,
        1,
        2,
        7,
        14,
        30,
        60,
        100,
        200,
        *(365 * np.array([1, 2, 5, 10, 20, 50])),
    ]
)


@dataclass(frozen=True)
class Measure:
    """What is said to move: the response's "median", "mean" or "spread", or the "chance" that it passes `above`."""

    kind: str
    at: Callable[[Floats], Floats]  # its value at each index
    above: float | None = None


def choose_measure(results: Results) -> Measure:
    model, sample, censored = results.model, results.sample, results.design.problem.censored
    values, shares = sample.levels
    if model.outcomes is not None:
        return Measure("chance", model.predict_at, model.outcomes[0])
    if model.shape == "spread":
        return Measure("spread", lambda index: np.diff(model.interval_at(index))[:, 0])
    if results.design.info["response"]["kind"] == "ordered" and len(values) > 1:
        middle = int(np.argmin(np.abs(np.cumsum(shares)[:-1] - 0.5)))
        cut = values[middle : middle + 2].mean()
        return Measure("chance", lambda index: model.link.chance_above(index, cut), float(values[middle + 1] - 1))
    if censored is not None and censored.any():
        seen = np.sort(results.design.problem.y[~censored])
        if np.average(model.predict_at(sample.index) >= seen[-1], weights=sample.weights) < 0.1:
            return Measure("median", model.predict_at)
        # Many rows' medians lie beyond all that was seen, so ask who passes a round value near the middle.
        low, halfway, high = np.quantile(seen, [0.35, 0.5, 0.65], method="inverted_cdf")
        time = next(each for digits in range(1, 18) if low <= (each := float(f"{halfway:.{digits}g}")) <= high)
        return Measure("chance", lambda index: model.link.chance_above(index, time), time)
    if shares.max() >= LUMPY or len(values) <= 20 < sample.weights.sum() / 2:
        return Measure("mean", lambda index: np.mean([model.link.quantile(index, level) for level in _LEVELS], axis=0))
    return Measure("median", model.predict_at)


def effect(results: Results, measure: Measure, column: int) -> dict[str, Any]:
    """The `change` in the measure for a `step` up in a matrix column, or for going `from` one value `to` another.

    With `both_ways` it rises in some rows and falls in others, and `change` is the size of the move.
    """
    problem, model, sample = results.design.problem, results.model, results.sample
    coder, weight = results.encoding.coders[problem.groups[column]], model.coef[column]
    contrast: dict[str, Any]
    if isinstance(coder, Factor):
        block = np.flatnonzero(problem.groups == problem.groups[column])
        start, move = sample.index - problem.x[np.ix_(sample.rows, block)] @ model.coef[block], weight
        contrast = {"from": coder.reference[0] or "(missing)", "to": list(coder.indicators)[column - block[0]]}
    else:
        values = problem.x[sample.rows, column]
        given, gaps = problem.x[:, column], results.design.gaps.get(column)
        given = given if gaps is None else np.delete(given, gaps)
        low, high = float(given.min()), float(given.max())
        if coder.kind == "number" and ((given == low) | (given == high)).all():
            start, move = sample.index - (values - low) * weight, (high - low) * weight
            contrast = {"from": low, "to": high}
        else:
            step = _round_step(
                values, sample.weights, high - low, coder.kind, whole=bool((given.round() == given).all())
            )
            contrast, move = {"step": step}, step * weight
            # The link is flat past the fitted range, so a step that would leave it is moved inside.
            first, last = model.index_range
            start = np.clip(sample.index - move / 2, first - min(move, 0), last - max(move, 0))
    changes = measure.at(start + move) - measure.at(start)
    net, size = (np.average(each, weights=sample.weights) for each in (changes, np.abs(changes)))
    both_ways = bool(abs(net) < (2 * ONE_WAY - 1) * size)
    if measure.kind in ("median", "spread"):  # in a skewed response, the highest rows would swamp a mean
        net, size = (_quantiles(each, sample.weights, 0.5) for each in (changes, np.abs(changes)))
    return contrast | {"change": float(size if both_ways else net), "both_ways": both_ways}


def _quantiles(values: Floats, weights: Floats, levels: float | list[float]) -> Any:
    return np.quantile(values, levels, weights=weights, method="inverted_cdf")


def _round_step(values: Floats, weights: Floats, extent: float, kind: str, whole: bool) -> float:
    """A round number near one standard deviation, which a few wild values do not inflate."""
    low, high = _quantiles(values, weights, [0.16, 0.84])
    usual = (high - low) / 2 or extent / 4
    steps = _ROUND_DAYS if kind == "date" else [float(f"{m}e{int(np.floor(np.log10(usual)))}") for m in (1, 2, 5, 10)]
    step = float(steps[np.argmin(np.abs(np.log(steps) - np.log(usual)))])
    return max(step, 1.0) if whole else step
