"""A finished fit as an `IndexModel`: its final link, its sign, its scale and its strength."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from rankdex.core.index.assembly import assemble
from rankdex.core.index.blocks import Catalogue
from rankdex.core.index.distributions import Link, RateLink
from rankdex.core.index.forms import Complexity, FormSearch
from rankdex.core.index.link import fitted_link, marginal_link
from rankdex.core.index.model import Column, Form, IndexModel, Prior, coef_sources
from rankdex.core.index.predictors import Predictors
from rankdex.core.index.rates import Rates
from rankdex.core.index.search import State
from rankdex.core.index.selection import Selection
from rankdex.core.index.turning import shape_of
from rankdex.core.index.working import FITTING_ROWS, Transformed
from rankdex.core.problem import Ints, Mask, unit_length

FINAL_ROWS = 4000  # the last choice of the link's form is the one that predictions keep, so it gets more rows
SAME = 1e-12  # columns that correlate to within this of ±1 are copies


def describe(
    catalogue: Catalogue, family: Transformed | Rates, state: State, kept: Mask, unshrunk: Mask, rows: int | None
) -> IndexModel:
    """The masks are by group: those that the user forced in, and those together with their adjusters."""
    predictors, response, selection = catalogue.predictors, catalogue.predictors.response, state.selection
    sources, index = coef_sources(predictors.levels), state.working.index
    rates = isinstance(family, Rates)
    common = {
        "sources": sources,
        "outcomes": (response.values[0], response.values[1]) if response.two_valued and not rates else None,
        "dependence": state.working.correlation and state.working.correlation.record,
    }
    link: Link | RateLink
    if not selection:
        link = family.link(index, 0.0, 1.0) if isinstance(family, Rates) else marginal_link(response)
        nothing = {
            "terms": (),
            "columns": (),
            "coef": np.zeros(len(sources)),
            "standardized_coef": np.zeros(len(sources)),
        }
        return IndexModel.model_validate(
            nothing | common | {"shape": "none", "strength": 0, "link": link, "index_range": (0, 0)}
        )

    parts = assemble(catalogue, selection)
    standardised, coef = parts.coef * parts.sds, unit_length(parts.coef)
    largest = np.abs(standardised).argmax()
    unit, ends = coef[largest] / parts.coef[largest], np.array([index.min(), index.max()])
    # The working index is the selection's less its mean.
    shift = parts.offset + float(predictors.weights @ selection.index(predictors)) / predictors.count
    if isinstance(family, Rates):
        shape, sign, link = "rising", 1.0, family.link(index, unit * shift, unit)
        strength = float(np.sqrt(1 - 1 / (1 + state.working.information @ index**2 / predictors.count)))
        form = Form(
            scale="log rate",
            noise="negative binomial",
            centre_knots=2,
            freedom=selection.freedom,
            shrunk=selection.averaged,
            rows=rows,
        )
    else:
        share = state.working.share
        forms = FormSearch(predictors, index, selection.freedom, FINAL_ROWS, family.rising, share)
        curves = forms.best(family.scales, family.curves)[0]
        if forms.count < predictors.count:
            forms = FormSearch(predictors, index, selection.freedom, FITTING_ROWS, family.rising, share)
            curves = forms.fit(curves.scale, curves.complexity, curves)[1]
        shape = "rising" if family.rising else shape_of(curves, forms.index, forms.weights)
        trend = (forms.weights * forms.index) @ curves.centre_at(forms.index)[0]
        sign = 1.0 if (trend if shape == "rising" else standardised[largest]) >= 0 else -1.0
        unit *= sign
        link = fitted_link(forms, curves, ends, selection.reliability if share == 1 else 1.0, unit * shift, unit)
        strength = _strength(family, forms, curves.complexity)
        form = Form(
            scale=curves.scale.name,
            noise=f"t{curves.tail}" if curves.tail else "normal",
            centre_knots=len(curves.centre),
            spread_knots=len(curves.log_spread),
            freedom=selection.freedom,
            shrunk=selection.averaged,
            rows=rows,
        )

    low, high, groups = predictors.coding.low, predictors.coding.high, predictors.groups
    columns = [
        Column(
            position=j,
            importance=strength * importance,
            range=None if predictors.levels[j] else (low[j], high[j]),
            date=predictors.dates[j],
            adjuster=unshrunk[groups[j]] and not kept[groups[j]],
        )
        for j, importance in parts.importance.items()
    ]
    ends = np.sort(unit * (shift + ends))
    rounding = 1e-9 * np.ptp(ends) + 1e-12 * np.abs(coef * np.maximum(-low, high)[sources]).sum()
    return IndexModel.model_validate(
        common
        | {
            "terms": [piece.scaled(unit) for piece in parts.pieces],
            "columns": columns,
            "coef": sign * coef + 0.0,
            "standardized_coef": sign * strength * standardised + 0.0,
            "shape": shape,
            "strength": strength,
            "link": link,
            "index_range": (ends[0] - rounding, ends[1] + rounding),
            "ties": _copies(predictors, selection.columns),
            "form": form,
            "priors": tuple(_priors(selection, unit, unshrunk[groups])),
        }
    )


def _strength(family: Transformed, forms: FormSearch, complexity: Complexity) -> float:
    """√(1 − e^(−2I)), with I the information that the index gives about a row's normal score."""
    normal, predictors = family.response.normal, family.predictors
    smooth = Complexity(0, max(complexity.centre, 2), complexity.spread)
    score, curves = forms.fit(normal, smooth, family.line(normal))
    gain = (score - forms.offset(curves)) / forms.count - family.without_index(normal, 0) / predictors.count
    by_chance = forms.freedom / predictors.count + (curves.parameters - normal.parameters - 1) / forms.count
    return float(np.sqrt(-np.expm1(-2 * max(gain - by_chance / 2, gain / 4, 1e-6 / predictors.count))))


def _copies(predictors: Predictors, chosen: Ints) -> list[list[int]]:
    """Each chosen number that has copies, up to scale and shift, followed by those copies."""
    probe = predictors.weights * np.sin(np.arange(predictors.length) ** 2.0)
    marks, ties = np.abs(predictors.sums(probe, probe)[0]) / np.sqrt(probe @ probe + 1e-300), []
    others = predictors.is_line.copy()
    others[chosen] = False
    for column in chosen[predictors.is_line[chosen]].tolist():
        if len(near := np.flatnonzero(others & (np.abs(marks - marks[column]) < 1e-6))):
            own = predictors.lines(np.array([column]))[0] * predictors.weights / predictors.count
            if same := [j for j in near.tolist() if abs(predictors.lines(np.array([j]))[0] @ own) > 1 - SAME]:
                ties.append([column, *same])
    return ties


def _priors(selection: Selection, unit: float, unshrunk: Mask) -> Iterator[Prior]:
    def prior(columns: tuple[int, ...], kind: Any, band: int, precision: float, absorbed: bool = False) -> Prior:
        flat = unshrunk[columns[0]] and kind in ("line", "levels")
        return Prior(
            columns=columns, kind=kind, band=band, variance=None if flat else unit**2 / precision, absorbed=absorbed
        )

    for column, precision in zip(selection.lines.tolist(), selection.precisions.repeat(selection.sizes), strict=False):
        yield prior((column,), "line", 0, precision)
    for block, precision in zip(selection.blocks, selection.precisions[selection.line_parts :], strict=True):
        yield prior(block.columns, block.kind, block.band, precision)
    if pooled := selection.absorbed:
        yield prior((pooled.feature.axis.column,), pooled.feature.axis.kind, 0, pooled.precision, absorbed=True)
