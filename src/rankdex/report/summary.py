"""`summary.json` and `coefficients.csv`."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from rankdex.core.problem import Ints
from rankdex.core.validation.vector_findings import Finding, describe
from rankdex.report.effects import Measure, choose_measure, effect
from rankdex.report.results import Results, Stored
from rankdex.report.words import METHODS, joined, number

FORMAT = 1
NEARLY = 0.2  # the selection frequency from which a column that was left out is worth naming


def summarise(results: Results) -> dict[str, Any]:
    model, validation, names = results.model, results.validation, results.design.names
    measure = choose_measure(results)
    drivers = [_driver(results, measure, group) for group in results.importance]
    return {
        "format": FORMAT,
        "data": _data(results),
        "selected": results.group_names(list(results.importance)),
        "direction": {names[column]: model.coef[column] for column in _largest_first(model.standardized_coef)},
        "index": {"shape": model.shape, "strength": model.strength, "form": model.form},
        "effect_on": {"measure": measure.kind, "above": measure.above},
        "drivers": drivers,
        "nearly_selected": _nearly_selected(results),
        "validation": {"resamples": validation["resamples"], "held_out": validation["held_out"]},
        "methods": {name: _method(results, fit) for name, fit in results.methods.items()},
        "failures": {name: fit["failure"] for name, fit in results.methods.items() if "failure" in fit},
        "subsets": {name: _subset(results, selection) for name, selection in results.criteria.items()},
        "warnings": list(_warnings(results)),
        "run": results.run,
    }


def coefficient_table(results: Results, summary: dict[str, Any]) -> dict[str, list[Any]]:
    """One row for each matrix column, in file order."""
    design, model, validation = results.design, results.model, results.validation
    groups, absent = design.problem.groups.tolist(), [None] * len(design.names)
    effects = {term["term"]: term["effect"] for driver in summary["drivers"] for term in driver["terms"]}
    return {
        "term": design.names,
        "column": results.group_names(groups),
        "selected": [int(group in results.importance) for group in groups],
        "direction": model.coef.tolist(),
        "standardized": model.standardized_coef.tolist(),
        "lower": validation["lower"] or absent,
        "upper": validation["upper"] or absent,
        "frequency": [validation["frequency"][group] for group in groups] if validation["frequency"] else absent,
        **{
            f"effect_{key}": [effects.get(name, {}).get(key) for name in design.names]
            for key in ("step", "from", "to", "change", "both_ways")
        },
        **{name: fit.get("coef", absent) for name, fit in results.methods.items()},
    }


def _data(results: Results) -> dict[str, Any]:
    info, problem = results.design.info, results.design.problem
    kind = info["response"]["kind"]
    return {
        "version": results.run["version"],
        "response": info["response"]["name"],
        "response_kind": "number" if kind == "binary" and results.model.outcomes is None else kind,
        "response_labels": info["response"]["labels"],
        **{key: value for key, value in info.items() if key not in ("response", "encoding")},
        "columns_used": len(results.design.group_names),
        "commonest_share": float(results.sample.levels[1].max()),
        "total_weight": None if problem.weights is None else problem.count,
        "censored_rows": None if problem.censored is None else int(problem.censored.sum()),
    }


def _driver(results: Results, measure: Measure, group: int) -> dict[str, Any]:
    problem, model, validation = results.design.problem, results.model, results.validation
    columns = model.selected[problem.groups[model.selected] == group].tolist()
    return {
        "column": results.design.group_names[group],
        "kind": results.encoding.coders[group].kind,
        "importance": results.importance[group],
        "forced": bool(problem.keep[columns[0]]),
        "frequency": validation["frequency"] and validation["frequency"][group],
        "terms": [
            {
                "term": results.design.names[column],
                "direction": model.coef[column],
                "standardized": model.standardized_coef[column],
                "lower": validation["lower"] and validation["lower"][column],
                "upper": validation["upper"] and validation["upper"][column],
                "effect": effect(results, measure, column),
            }
            for column in columns
        ],
    }


def _nearly_selected(results: Results) -> dict[str, float]:
    frequency = results.validation["frequency"] or []
    often = [group for group, share in enumerate(frequency) if share >= NEARLY and group not in results.importance]
    return {results.design.group_names[group]: frequency[group] for group in sorted(often, key=lambda g: -frequency[g])}


def _method(results: Results, fit: Stored) -> dict[str, Any] | None:
    if "failure" in fit:
        return None
    details = fit["details"]
    columns = _largest_first(details.get("standardized_coef", fit["coef"]))
    return {
        "selected": results.column_names(columns),
        "direction": {results.design.names[column]: fit["coef"][column] for column in columns},
        **{key: details[key] for key in ("c", "empty_from", "r2", "converged") if key in details},
    }


def _subset(results: Results, selection: Stored) -> dict[str, Any]:
    ranking = [
        {"variables": results.group_names(sorted(each["groups"])), "value": _finite(each["value"])}
        for each in selection["ranking"]
    ]
    terms = [results.design.names[column] for column in selection["columns"]]
    return {
        **(ranking[0] if ranking else {"variables": [], "value": None}),
        "coefficients": dict(zip(terms, map(_finite, selection["coef"]), strict=True)),
        "intercept": _finite(selection["intercept"]),
        "defined": bool(ranking),
        "exact": selection["exact"],
        "candidates": None if selection["exact"] else results.group_names(sorted(selection["candidates"])),
        "runners_up": ranking[1:],
        "ties": [results.group_names(sorted(groups)) for groups in selection["ties"]],
        "notes": selection["notes"],
    }


def _warnings(results: Results) -> Iterator[dict[str, Any]]:
    for stored in results.validation["warnings"]:
        finding = Finding(**stored)
        message = describe(finding, results.design.group_names, results.design.info["response"]["name"])
        yield _warning(finding.code, message, results.group_names(finding.groups), **finding.figures)

    l1 = results.methods["rank_l1"]
    for tied in dict.fromkeys(tuple(results.column_names(each)) for each in results.model.ties + l1["details"]["ties"]):
        if len(tied) > 1:
            message = f"{joined(tied[1:], 'or')} would fit exactly as well as {tied[0]}. The choice is arbitrary."
            yield _warning("exact_tie", message, list(tied))

    keep, c, empty_from = results.design.problem.keep, results.run["settings"]["l1"]["c"], l1["details"]["empty_from"]
    if c != "auto" and not keep.all() and not np.compress(~keep, l1["coef"]).any():
        message = f"The ℓ1 cross-check selects nothing{' but the forced columns' * bool(keep.any())} at C = {c:g}."
        if empty_from is not None:
            message += (
                f" C allows an error {c:g} times that of the fit with every column, and selecting nothing makes it "
                f"only {number(empty_from, 4)} times as large."
            )
        message += " Lower l1.c, or leave it at auto. The main answer does not depend on C."
        yield _warning("l1_empty", message, [], c=c, empty_from=empty_from)

    for name in results.run["settings"]["rivals"]:
        if why := results.methods[name].get("failure"):
            yield _warning(
                "rival_failed", f"The cross-check with {METHODS[name]} gave no answer. {why}", [], method=name
            )


def _warning(code: str, message: str, columns: list[str], /, **figures: Any) -> dict[str, Any]:
    return {"code": code, "message": message, "columns": columns, "figures": figures}


def _largest_first(weights: Any) -> Ints:
    """The positions of the weights that are not zero."""
    return np.argsort(-np.abs(weights), kind="stable")[: np.count_nonzero(weights)]


def _finite(value: float | None) -> float | None:
    """An exact fit takes some criteria to infinity, which JSON cannot hold."""
    return value if value is not None and np.isfinite(value) else None
