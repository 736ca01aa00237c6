"""The stages' results as a `Summary`."""

import math

import numpy as np

from rankdex.analysis.cautions import cautions
from rankdex.analysis.drivers import SelectedColumn, pair_effect
from rankdex.analysis.results import Results
from rankdex.core.fits import Failure, Fit
from rankdex.core.problem import Floats, Ints
from rankdex.core.rank_l1 import RankL1Fit
from rankdex.core.rank_ols import RankOlsFit
from rankdex.core.subsets.select import CriterionResult
from rankdex.report import summary as typed

NEARLY = 0.2  # the selection frequency from which a column that was left out is worth naming


def summarise(results: Results) -> typed.Summary:
    model, validation, names, order = results.model, results.validation, results.column_names, results.order
    measure = results.effects.measure
    pairs = _pairs(results)
    return typed.Summary(
        data=_data(results),
        selected=[names[column] for column in order],
        headline=[names[column] for column in validation.headline],
        ladder=[typed.LadderStep(column=names[step.column], share=step.share) for step in validation.ladder],
        direction={results.term_names[entry]: model.coef[entry] for entry in _largest_first(model.standardized_coef)},
        index=typed.Index(shape=model.shape, strength=model.strength, form=model.form),
        effect_on=typed.EffectOn(
            measure=measure.kind, above=measure.above, ratio=measure.ratio, horizon=measure.horizon
        ),
        drivers=[SelectedColumn(results, column).driver() for column in order],
        pairs=[(names[first], names[second]) for first, second in pairs],
        pair_effects=[pair_effect(results, first, second) for first, second in pairs],
        nearly_selected=_nearly_selected(results),
        validation=typed.Checks(
            resamples=validation.resamples,
            held_out=validation.held_out,
            unstable=validation.unstable,
            alternates=[
                typed.Alternates(columns=[names[column] for column in each.columns], frequency=each.frequency)
                for each in validation.alternates
            ],
        ),
        methods={name: _method(results, fit) for name, fit in results.methods.items()},
        failures={name: fit.failure for name, fit in results.methods.items() if isinstance(fit, Failure)},
        subsets={name: _subset(results, selection) for name, selection in results.criteria.items()},
        warnings=list(cautions(results)),
        run=results.run,
    )


def _data(results: Results) -> typed.Data:
    design, problem, response = results.design, results.design.problem, results.design.schema.response
    sample = results.validation.sample.of(problem)
    by_value = np.bincount(np.unique(sample.y, return_inverse=True)[1], sample.row_weights)
    return typed.Data(
        **dict(design.account),
        version=results.run.version,
        response=response.name,
        response_kind="number" if response.kind == "binary" and results.model.outcomes is None else response.kind,
        response_labels=list(response.labels),
        columns_used=len(design.schema.columns),
        commonest_share=by_value.max() / by_value.sum(),
        censored_rows=None if problem.censored is None else int(problem.censored.sum()),
        exposure=design.schema.exposure.name if design.schema.exposure else None,
        dependence=design.structure.sentences(),
    )


def _pairs(results: Results) -> list[list[int]]:
    """The pair that makes up most of the index comes first."""
    sample = results.validation.sample.of(results.design.problem)
    terms = [term for term in results.model.terms if term.form == "pair"]
    terms.sort(key=lambda term: -np.cov(term.contribution(sample.x), aweights=sample.row_weights, ddof=0))
    return [sorted(term.columns, key=results.order.index) for term in terms]


def _nearly_selected(results: Results) -> dict[str, float]:
    if (frequency := results.validation.frequency) is None:
        return {}
    often = np.setdiff1d(np.flatnonzero(frequency >= NEARLY), results.model.selected)
    return {results.column_names[column]: frequency[column] for column in sorted(often, key=lambda c: -frequency[c])}


def _method(results: Results, fit: Fit | Failure) -> typed.Method | None:
    if isinstance(fit, Failure):
        return None
    entries = _largest_first(fit.coef if fit.standardized_coef is None else fit.standardized_coef)
    selected = [results.column_names[column] for column in dict.fromkeys(results.design.view.sources[entries].tolist())]
    direction = {results.linear_names[entry]: fit.coef[entry] for entry in entries}
    if isinstance(fit, RankL1Fit):
        return typed.RankL1Method(selected=selected, direction=direction, r2=fit.r2, c=fit.c, empty_from=fit.empty_from)
    r2 = fit.r2 if isinstance(fit, RankOlsFit) else None
    return typed.Method(selected=selected, direction=direction, r2=r2, converged=fit.converged)


def _subset(results: Results, selection: CriterionResult) -> typed.BestSubset:
    def named(columns: list[int]) -> list[str]:
        return [results.column_names[column] for column in sorted(columns)]

    ranking = [
        typed.RankedSubset(variables=named(each.groups), value=_finite(each.value)) for each in selection.ranking
    ]
    terms = [results.linear_names[entry] for entry in selection.columns]
    return typed.BestSubset(
        variables=ranking[0].variables if ranking else [],
        value=ranking[0].value if ranking else None,
        coefficients=dict(zip(terms, map(_finite, selection.coef), strict=True)),
        intercept=_finite(selection.intercept),
        defined=bool(ranking),
        exact=selection.exact,
        candidates=None if selection.exact else named(selection.candidates),
        runners_up=ranking[1:],
        ties=[named(groups) for groups in selection.ties],
        notes=[typed.Note(code=note.code, message=note.message) for note in selection.notes],
    )


def _largest_first(weights: Floats) -> Ints:
    """The positions of the weights that are not zero."""
    return np.argsort(-np.abs(weights), kind="stable")[: np.count_nonzero(weights)]


def _finite(value: float) -> float | None:
    """An exact fit takes some criteria to infinity, which JSON cannot hold."""
    return value if math.isfinite(value) else None
