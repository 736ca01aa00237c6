"""From the blocks of a finished fit to its terms, and to each column's slope and importance."""

from dataclasses import dataclass

import numpy as np

from rankdex.core.index.blocks import Catalogue, Feature, add_term
from rankdex.core.index.model import coef_sources
from rankdex.core.index.selection import Selection
from rankdex.core.index.terms import Axis, Term, TermForm
from rankdex.core.problem import Floats

STEP = 0.25  # sds each way, over which a curve's slope is taken; a shorter step would see only its noise
END_SHARE = 0.1  # of the rows: a curve goes on beyond its range as it ran over these
ONWARD = 0.5  # at this share of that slope, for this share of the range, and is flat after that


@dataclass(frozen=True)
class Piece:
    """A term before the index is scaled."""

    form: TermForm
    axes: tuple[Axis, ...]
    values: Floats

    def scaled(self, factor: float) -> Term:
        return Term(form=self.form, axes=self.axes, values=self.values * factor + 0.0)


@dataclass(frozen=True)
class Assembly:
    pieces: list[Piece]
    coef: Floats  # in the columns' own units
    sds: Floats  # of the column or the indicator behind each entry of `coef`
    importance: dict[int, float]
    offset: float  # the pieces' sum less the selection's index


def assemble(catalogue: Catalogue, selection: Selection) -> Assembly:
    predictors, coding = catalogue.predictors, catalogue.predictors.coding
    sources = coef_sources(predictors.levels)
    firsts = np.searchsorted(sources, np.arange(len(predictors.levels)))
    coef, sds = np.zeros(len(sources)), 1 / np.where(predictors.is_line, coding.scale, 1.0)[sources]
    lines, weights = selection.lines, selection.weights[: len(selection.lines)]
    coef[firsts[lines]] = slopes = weights * coding.scale[lines]
    offset, pieces = float(slopes @ coding.centre[lines]), []
    plain = dict(zip(lines.tolist(), slopes.tolist(), strict=True))
    importance = dict(zip(lines.tolist(), np.abs(weights).tolist(), strict=True))

    by_column: dict[int, dict[tuple[Feature, ...], Floats]] = {}
    for features, values in selection.tables.items():
        for feature in features:
            by_column.setdefault(feature.axis.column, {})[features] = values
        if len(features) == 2:
            pieces.append(Piece("pair", tuple(feature.axis for feature in features), values))
    for column, tables in by_column.items():
        part = predictors.combine(lines[lines == column], weights[lines == column])
        for features, values in tables.items():
            add_term(features, values, part)
        part -= predictors.weights @ part / predictors.count
        importance[column] = float(np.sqrt(predictors.weights @ part**2 / predictors.count))

        own = {
            features[0].axis.kind: (features[0], values) for features, values in tables.items() if len(features) == 1
        }
        if "number" in own or ("values" in own and column in plain and not catalogue.is_unordered(column)):
            pieces.append(
                _curve(catalogue, column, plain.pop(column, 0.0), own.pop("number", None), own.pop("values", None))
            )
            coef[firsts[column]] = _slope(catalogue, column, pieces[-1].axes[0].knots, pieces[-1].values)
        for kind, (feature, values) in own.items():
            values = _with_typical(feature, values)
            offset, values = offset - values[0], values - values[0]
            pieces.append(Piece("levels" if kind == "values" else kind, (feature.axis,), values))  # type: ignore[arg-type]
            if kind == "levels":
                entries, shares = (
                    slice(firsts[column], firsts[column] + len(values) - 2),
                    feature.mass[1:-1] / predictors.count,
                )
                coef[entries], sds[entries] = values[1:-1], np.sqrt(shares * (1 - shares))
            elif kind == "values":
                coef[firsts[column]] = _slope(catalogue, column, feature.axis.knots, values[:-1])
        for features, values in tables.items():
            if len(features) == 2 and predictors.is_line[column]:
                mine = int(features[1].axis.column == column)
                coef[firsts[column]] += _paired_slope(
                    catalogue, features[mine], features[1 - mine], values.T if mine else values
                )
        if not coef[sources == column].any():  # it acts through its gaps, its season or a pair alone
            coef[sources == column] = 1e-12 * importance[column] / np.maximum(sds[sources == column], 1e-300)
    pieces += [Piece("line", (catalogue.axis(column),), np.array([slope])) for column, slope in plain.items()]
    pieces.sort(key=lambda piece: (len(piece.axes), [axis.column for axis in piece.axes]))
    return Assembly(pieces, coef, sds, dict(sorted(importance.items())), offset)


def _with_typical(feature: Feature, values: Floats) -> Floats:
    """A category that the fit did not see gets the mean of the rows, or for a gap what an ordinary value gets."""
    typical = values[0] if feature.axis.kind == "gap" else feature.mass @ values / feature.mass.sum()
    return np.where(feature.mass > 0, values, typical)


def _curve(
    catalogue: Catalogue,
    column: int,
    slope: float,
    curve: tuple[Feature, Floats] | None,
    levels: tuple[Feature, Floats] | None,
) -> Piece:
    """A column's line, its curve, and the departures of its whole values from those, in one table."""
    fill = catalogue.predictors.coding.fill[column]
    parts = [part for part in (curve, levels) if part]
    knots = np.unique(np.concatenate([feature.axis.knots for feature, _ in parts]))
    values = slope * knots
    for feature, table in parts:
        values += np.interp(knots, feature.axis.knots, table[: len(feature.axis.knots)])

    feature, span = parts[0][0], knots[-1] - knots[0]
    mass = np.cumsum(feature.mass) / feature.mass.sum()
    inner = feature.axis.knots[np.searchsorted(mass, [END_SHARE, 1 - END_SHARE]).clip(max=len(feature.axis.knots) - 1)]
    inner = np.array([max(inner[0], knots[0] + END_SHARE * span), min(inner[1], knots[-1] - END_SHARE * span)])
    onward = (
        ONWARD * (values[[0, -1]] - np.interp(inner, knots, values)) / np.abs(knots[[0, -1]] - inner) * ONWARD * span
    )
    onward = onward.clip(-ONWARD * np.ptp(values), ONWARD * np.ptp(values))
    knots = np.concatenate([[knots[0] - ONWARD * span], knots, [knots[-1] + ONWARD * span]])
    values = np.concatenate([[values[0] + onward[0]], values, [values[-1] + onward[1]]])
    return Piece("curve", (catalogue.axis(column, knots=knots, fill=fill),), values)


def _around(catalogue: Catalogue, feature: Feature) -> Floats:
    """Two rows: a step below and a step above each knot, within the column's range."""
    knots, step = feature.axis.knots, STEP / catalogue.predictors.coding.scale[feature.axis.column]
    return np.clip([knots - step, knots + step], knots[0], knots[-1])


def _slope(catalogue: Catalogue, column: int, knots: Floats, values: Floats) -> float:
    feature = catalogue.feature(column, "number")
    assert feature is not None
    below, above = _around(catalogue, feature)
    slopes = (np.interp(above, knots, values) - np.interp(below, knots, values)) / (above - below)
    return float(feature.mass @ slopes / feature.mass.sum())


def _paired_slope(catalogue: Catalogue, own: Feature, other: Feature, values: Floats) -> float:
    cells = len(own.axis.knots)
    joint = np.bincount(own.nearest * values.shape[1] + other.nearest, own.weights, values.size).reshape(values.shape)
    around = _around(catalogue, own)
    below, above = np.maximum(1 - np.abs(own.axis.positions(around)[..., None] - np.arange(cells)), 0.0)
    return float((joint * ((above - below) @ values)).sum(axis=1) @ (1 / (around[1] - around[0])) / joint.sum())
