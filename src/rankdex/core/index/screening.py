"""Quick looks at the residuals, which say what is worth offering to the exact rule."""

import math
from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.typing import NDArray

from rankdex.core.compiled import kernel
from rankdex.core.index.blocks import CURVE_BANDS, PAIR_BANDS, Catalogue, Feature, interpolate, waves
from rankdex.core.index.evidence import best_precision
from rankdex.core.index.predictors import Predictors, chunks
from rankdex.core.problem import Floats, Ints

Bytes = NDArray[np.uint8]
Singles = NDArray[np.float32]

MOST_PAIRS = 200  # more than a round has room for
NORMAL_MEDIAN = 0.6745  # of the size of a standard normal variable
OUTSIDERS_BANDS = 2  # a column that is not in shows itself in its smooth bands, if at all


def chi_square_gain(chi: np.ndarray, functions: np.ndarray | int) -> Floats:
    """The gain of a block of equally well measured functions, from the sum of their χ² statistics."""
    ratio = np.maximum(chi / np.maximum(functions, 1), 1.0)
    return 0.5 * functions * (ratio - 1 - np.log(ratio))


def line_tests(predictors: Predictors, score: Floats, information: Floats) -> Floats:
    """Each column's χ², as if it were unrelated to those in the model."""
    total = information.sum()
    firsts, seconds, products = predictors.sums(information, score - information * (score.sum() / total))
    return products**2 / np.maximum(seconds - firsts**2 / total, 1e-12 * total)


def level_gain(
    feature: Feature, score: Floats, information: Floats, effects: Floats | float = 0.0
) -> tuple[float, float]:
    """The best precision of a category's levels, and its gain. `effects` are what the score already allows for."""
    return _level_gain(feature.nearest, score, information, np.zeros(feature.axis.cells) + effects)


@kernel
def _level_gain(levels: Ints, score: Floats, information: Floats, effects: Floats) -> tuple[float, float]:
    mass, sums = np.zeros(len(effects)), np.zeros(len(effects))
    total = whole = 0.0
    for i in range(len(levels)):
        mass[levels[i]] += information[i]
        sums[levels[i]] += score[i]
    seen = 0
    for k in range(len(mass)):
        if mass[k] > 0:
            sums[seen], mass[seen] = sums[k] + mass[k] * effects[k], mass[k]
            total, whole, seen = total + sums[seen], whole + mass[seen], seen + 1
    for k in range(seen):
        centred = sums[k] - mass[k] * (total / whole)
        mass[k] *= 1 - mass[k] / whole + 1e-12
        sums[k] = centred * centred / mass[k]
    precision, gain = best_precision(mass[:seen], sums[:seen], 1e12, 1e12)
    return precision, gain * (seen - 1) / seen  # centred levels are one fewer than they seem


def outlying_levels(feature: Feature, score: Floats, information: Floats, effects: Floats) -> Floats:
    """Each level's rough gain from a prior of its own, beside the one that it shares with the others."""
    mass = np.bincount(feature.nearest, information, feature.axis.cells)
    seen, gains = mass > 0, np.zeros(len(mass))
    effects = effects[seen] - _median(effects[seen])
    alone = effects + np.bincount(feature.nearest, score, len(mass))[seen] / mass[seen]
    gains[seen] = chi_square_gain(alone**2 / (1 / mass[seen] + (_median(np.abs(effects)) / NORMAL_MEDIAN) ** 2), 1)
    return gains


def _median(values: Floats) -> float:
    """A tenth of the time of NumPy's, on so few."""
    ordered = np.sort(values)
    return float(ordered[len(values) // 2] + ordered[(len(values) - 1) // 2]) / 2


@cache
def _all_waves(most: int) -> Floats:
    tables = np.zeros((most + 1, most, most))
    for knots in range(2, most + 1):
        tables[knots, : knots - 1, :knots] = waves(knots)
    return tables


@kernel(fastmath={"reassoc", "contract"})
def _band_sums(bins: Bytes, counts: Ints, depths: Ints, tables: Floats, by_row: Floats, sums: Floats) -> None:
    """For each column and each of its first `depths` bands, the sum of the functions' χ². Last, how much the size of
    the residuals follows the column's distance from its middle, as it does in a product."""
    histogram, usual = np.empty((tables.shape[1], 4)), 0.0
    for i in range(len(by_row)):
        usual += by_row[i, 1]
    for j in range(len(counts)):
        knots, column = counts[j], bins[j]
        if knots < 2:
            continue
        for cell in range(knots):
            for kind in range(4):
                histogram[cell, kind] = 0.0
        for i in range(len(column)):
            cell = column[i]
            histogram[cell, 0] += by_row[i, 0]
            histogram[cell, 1] += by_row[i, 1]
            histogram[cell, 2] += by_row[i, 2]
        for band in range(depths[j]):
            for k in range(CURVE_BANDS[band], min(CURVE_BANDS[band + 1], knots - 1)):
                wave, mean, product, variance = tables[knots, k], 0.0, 0.0, 1e-12 * usual + 1e-300
                for cell in range(knots):
                    mean += wave[cell] * histogram[cell, 2]
                for cell in range(knots):
                    product += (wave[cell] - mean) * histogram[cell, 0]
                    variance += (wave[cell] - mean) ** 2 * histogram[cell, 1]
                sums[j, band] += product * product / variance
                if k == 1:
                    for cell in range(knots):
                        sums[j, -1] += (wave[cell] - mean) * histogram[cell, 1]


def curve_gains(predictors: Predictors, score: Floats, inside: Ints) -> tuple[Floats, Floats]:
    """(columns, bands) of rough gains, and for each column a hint that it is in a pair."""
    counts, weights = predictors.knot_counts * predictors.is_line, predictors.weights
    depths = np.full(len(counts), OUTSIDERS_BANDS)
    depths[inside] = len(CURVE_BANDS) - 1
    sums = np.zeros((len(counts), len(CURVE_BANDS)))
    by_row = np.column_stack([score, score * score / weights, weights / predictors.count])
    _band_sums(predictors.bins, counts, depths, _all_waves(predictors.knots.shape[1]), by_row, sums)
    functions = np.diff(np.minimum(CURVE_BANDS, counts[:, None] - 1), axis=1)
    return chi_square_gain(sums[:, :-1], functions) * (counts[:, None] > 2), sums[:, -1]


@kernel
def _spread_out(
    exact: Floats,
    bins: Bytes,
    start: int,
    others: Ints,
    means: Singles,
    score: Floats,
    values: Singles,
    scored: Singles,
) -> None:
    """Fill in the `exact` functions and then the centred ranks of the `others`, as they are and times the score."""
    for k in range(len(values)):
        value, product = values[k], scored[k]
        if k < len(exact):
            for i in range(len(score)):
                value[i] = exact[k, i]
        else:
            ranks, mean = bins[others[k - len(exact)], start:], means[others[k - len(exact)]]
            for i in range(len(score)):
                value[i] = np.float32(ranks[i]) - mean
        for i in range(len(score)):
            product[i] = value[i] * np.float32(score[i])


@kernel(fastmath={"reassoc", "contract"})
def _square(values: Singles, roots: Floats, squared: Singles, sums: Floats) -> None:
    """Fill in root·value², and add root²·value² to each function's sum."""
    for k in range(len(values)):
        value, square, total = values[k], squared[k], np.float32(0)
        for i in range(len(roots)):
            square[i] = np.float32(roots[i]) * value[i] * value[i]
            total += square[i] * np.float32(roots[i])
        sums[k] += total


@kernel
def _add_by_pair(products: Floats, variances: Floats, owners: Ints, bands: Ints, chi: Floats, counts: Floats) -> None:
    """Add up the χ² of the functions' products, and count them, by their two columns and the rougher one's band."""
    for j in range(len(owners)):
        for k in range(j + 1, len(owners)):
            if owners[j] < owners[k]:
                cell = owners[j], owners[k], max(bands[j], bands[k])
                chi[cell] += products[j, k] ** 2 / (variances[j, k] + 1e-9)
                counts[cell] += 1


def pair_gains(
    catalogue: Catalogue, score: Floats, depths: dict[int, int], others: Ints, least: float
) -> Iterator[tuple[tuple[int, ...], int, float]]:
    """(columns, band, rough gain) for gains above `least`.

    The columns in `depths` are screened in so many bands, and the `others` by their ranks.
    """
    predictors = catalogue.predictors
    sides = {column: side for column in depths if (side := catalogue.side(column))}
    bands = [side.bands[side.bands < depths[column]] for column, side in sides.items()]
    columns = np.array([*sides, *others], dtype=np.int64)
    owners = np.repeat(np.arange(len(columns)), [*map(len, bands), *[1] * len(others)])
    if len(columns) < 2:
        return iter(())
    first_other, size = len(owners) - len(others), len(owners)
    products, variances = np.zeros((2, size, size))
    score = score / math.sqrt(score @ score / len(score) + 1e-300)
    roots, own = np.abs(score) / np.sqrt(predictors.weights), np.zeros(size)
    for rows in chunks(predictors.length, 4 * size):
        exact, start = np.empty((first_other, rows.stop - rows.start)), 0
        for side, used in zip(sides.values(), bands, strict=True):
            interpolate(side.feature.positions[rows], side.table[: len(used)], exact[start : start + len(used)])
            start += len(used)
        values, scored, squared = np.empty((3, size, exact.shape[1]), dtype=np.float32)  # half the digits are plenty
        _spread_out(exact, predictors.bins, rows.start, others, predictors.mean_bins, score[rows], values, scored)
        products += scored @ values.T
        _square(values, roots[rows], squared, own)
        variances[:first_other] += squared[:first_other] @ squared.T
    # Two ranks are near enough to independent, and their products are most of the work.
    variances[first_other:, first_other:] = np.outer(own[first_other:], own[first_other:]) / (roots @ roots + 1e-30)
    all_bands = np.concatenate([*bands, np.zeros(len(others), dtype=np.int64)])
    chi, functions = np.zeros((2, len(columns), len(columns), len(PAIR_BANDS) - 1))
    _add_by_pair(products, variances, owners, all_bands, chi, functions)
    first, second, band = possible = np.nonzero(chi > 2 * least)  # a gain is under half of its χ²
    gains = chi_square_gain(chi[possible], functions[possible])
    best = np.argsort(-gains, kind="stable")[: min(np.count_nonzero(gains > least), MOST_PAIRS)]
    pairs = np.sort(columns[np.column_stack([first, second])[best]], axis=1)
    return zip(map(tuple, pairs.tolist()), band[best].tolist(), gains[best].tolist(), strict=True)
