"""A finished fit as an `IndexModel`: its final link, its sign, its scale and its strength."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from rankdex.core.index.assembly import assemble
from rankdex.core.index.blocks import Catalogue
from rankdex.core.index.distributions import Link, RateLink
from rankdex.core.index.forms import Complexity, Curves, FormSearch
from rankdex.core.index.link import fitted_link, marginal_link
from rankdex.core.index.model import Column, Form, IndexModel, Prior, coef_sources
from rankdex.core.index.predictors import Predictors
from rankdex.core.index.rates import Rates
from rankdex.core.index.search import State
from rankdex.core.index.selection import Selection
from rankdex.core.index.transformed import FITTING_ROWS, Transformed
from rankdex.core.index.turning import shape_of
from rankdex.core.problem import Floats, Ints, Mask, unit_length

FINAL_ROWS = 4000  # the last choice of the link's form is the one that predictions keep, so it gets more rows
SAME = 1e-12  # columns that correlate to within this of ±1 are copies


@dataclass(frozen=True)
class _Linked:
    link: Link | RateLink
    form: Form
    strength: float
    shape: str = "rising"
    sign: float = 1.0


def describe(
    catalogue: Catalogue, family: Transformed | Rates, state: State, adjusters: Mask, unshrunk: Mask, rows: int | None
) -> IndexModel:
    """The masks are by group. `rows` is how many were fitted, if not all."""
    predictors, response, selection = catalogue.predictors, catalogue.predictors.response, state.selection
    sources, index, groups = coef_sources(predictors.levels), state.working.index, predictors.groups
    ends, counts = np.array([index.min(), index.max()]), isinstance(family, Rates)
    fields: dict[str, Any] = {
        "sources": sources,
        "outcomes": (response.values[0], response.values[1]) if response.two_valued and not counts else None,
        "dependence": state.working.correlation and state.working.correlation.record,
    }
    sampled: Form = {"rows": rows} if rows else {}
    if not selection:
        link, zeros = state.working.link.tabulated(ends, 0.0, 1.0) if counts else marginal_link(response), 0.0 * sources
        fields |= {"terms": (), "columns": (), "coef": zeros, "standardized_coef": zeros, "form": sampled}
        return IndexModel(**fields, shape="none", strength=0.0, link=link, index_range=(0.0, 0.0))

    parts = assemble(catalogue, selection)
    standardised, coef = parts.coef * parts.sds, unit_length(parts.coef)
    largest = np.abs(standardised).argmax()
    unit, shift = coef[largest] / parts.coef[largest], parts.offset + selection.mean
    if isinstance(family, Rates):
        strength = float(np.sqrt(1 - 1 / (1 + state.working.information @ index**2 / predictors.count)))
        form: Form = {"scale": "log rate", "noise": "negative binomial", "centre_knots": 2}
        linked = _Linked(state.working.link.tabulated(ends, unit * shift, unit), form, strength)
    else:
        linked = _final_link(family, state, ends, shift, unit, float(np.sign(standardised[largest])))
    unit *= linked.sign

    low, high = predictors.coding.low, predictors.coding.high
    columns = tuple(
        Column(
            position=j,
            importance=linked.strength * importance,
            range=None if predictors.levels[j] else (low[j], high[j]),
            date=predictors.dates[j],
            adjuster=adjusters[groups[j]],
        )
        for j, importance in parts.importance.items()
    )
    least, greatest = sorted(unit * (shift + ends))
    rounding = 1e-9 * (greatest - least) + 1e-12 * np.abs(coef) @ np.maximum(-low, high)[sources]
    fields |= {"shape": linked.shape, "strength": linked.strength, "link": linked.link}
    return IndexModel(
        **fields,
        terms=tuple(piece.scaled(unit) for piece in parts.pieces),
        columns=columns,
        coef=linked.sign * coef + 0.0,
        standardized_coef=linked.sign * linked.strength * standardised + 0.0,
        index_range=(least - rounding, greatest + rounding),
        ties=_copies(predictors, selection.columns),
        form=linked.form | sampled | {"freedom": selection.freedom, "shrunk": selection.averaged},
        priors=tuple(_priors(selection, unit, unshrunk[groups])),
    )


def _final_link(
    family: Transformed, state: State, ends: Floats, shift: float, unit: float, convention: float
) -> _Linked:
    """For the index unit·(shift + u), or its negation. A link that does not rise takes the sign `convention`."""
    index, freedom, share = state.working.index, state.selection.freedom, state.working.share
    forms = family.forms(index, freedom, FINAL_ROWS, share)
    curves = forms.best(family.scales, state.working.link)[0]
    if forms.count < family.predictors.count:
        forms = family.forms(index, freedom, FITTING_ROWS, share)
        curves = forms.fit(curves.scale, curves.complexity, curves)[1]
    shape = "rising" if family.limits.rising else shape_of(curves, forms.index, forms.weights)
    trend = (forms.weights * forms.index) @ curves.centre_at(forms.index)[0]
    sign = convention if shape != "rising" else 1.0 if trend >= 0 else -1.0
    reliability = state.selection.reliability if share == 1 else 1.0  # with dependence, no refit undid the shrinkage
    form: Form = {
        "scale": curves.scale.name,
        "noise": f"t{curves.tail}" if curves.tail else "normal",
        "centre_knots": len(curves.centre),
        "spread_knots": len(curves.log_spread),
    }
    link = fitted_link(forms, curves, ends, reliability, sign * unit * shift, sign * unit)
    return _Linked(link, form, _strength(family, forms, curves), shape, sign)


def _strength(family: Transformed, forms: FormSearch, fitted: Curves) -> float:
    """√(1 − e^(−2I)), with I the information that the index gives about a row's normal score."""
    normal, count = family.response.normal, family.predictors.count
    smooth = Complexity(0, max(fitted.complexity.centre, 2), fitted.complexity.spread)
    score, curves = forms.fit(normal, smooth, family.line(normal, 0.0), free_slope=True)
    gain = (score - forms.offset(curves)) / forms.count - family.without_index(normal, 0) / count
    by_chance = forms.freedom / count + (curves.parameters - normal.parameters - 1) / forms.count
    return float(np.sqrt(-np.expm1(-2 * max(gain - by_chance / 2, gain / 4, 1e-6 / count))))


def _copies(predictors: Predictors, chosen: Ints) -> list[list[int]]:
    """Each chosen number that has copies, up to scale and shift, followed by those copies."""
    marks, others, ties = np.abs(predictors.fingerprints), predictors.is_line.copy(), []
    others[chosen] = False
    for column in chosen[predictors.is_line[chosen]].tolist():
        if len(near := np.flatnonzero(others & (np.abs(marks - marks[column]) < 1e-7))):
            own = predictors.lines(np.array([column]))[0] * predictors.weights / predictors.count
            if same := [j for j in near.tolist() if abs(predictors.lines(np.array([j]))[0] @ own) > 1 - SAME]:
                ties.append([column, *same])
    return ties


def _priors(selection: Selection, unit: float, unshrunk: Mask) -> Iterator[Prior]:
    def prior(columns: tuple[int, ...], kind: Any, band: int, precision: float, absorbed: bool = False) -> Prior:
        variance = None if unshrunk[columns[0]] and kind in ("line", "levels") else unit**2 / precision
        return Prior(columns=columns, kind=kind, band=band, variance=variance, absorbed=absorbed)

    for column, precision in zip(selection.lines.tolist(), selection.precisions.repeat(selection.sizes), strict=False):
        yield prior((column,), "line", 0, precision)
    for block, precision in zip(selection.blocks, selection.precisions[selection.line_parts :], strict=True):
        yield prior(block.columns, block.kind, block.band, precision)
    if pooled := selection.absorbed:
        yield prior((pooled.feature.axis.column,), pooled.feature.axis.kind, 0, pooled.precision, absorbed=True)
