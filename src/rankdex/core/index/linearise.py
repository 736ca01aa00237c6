"""A fitted model as a linear regression near its solution, which gives standard errors given the chosen terms."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np

from rankdex.core.dependence.correlation import Layout
from rankdex.core.index.blocks import Catalogue
from rankdex.core.index.distributions import RateLink
from rankdex.core.index.equations import Basis, normal_equations
from rankdex.core.index.fit import prepare
from rankdex.core.index.forms import CENTRE_KNOTS, SPREAD_KNOTS, Complexity, Limits
from rankdex.core.index.model import IndexModel
from rankdex.core.index.noise import TAILS
from rankdex.core.index.predictors import chunks
from rankdex.core.index.rates import LogRate, Rates
from rankdex.core.index.selection import Absorbed, Selection
from rankdex.core.index.terms import Term
from rankdex.core.index.transformed import FITTING_ROWS, Transformed
from rankdex.core.index.working import Working
from rankdex.core.problem import Floats, Ints, Problem

LEAST_UNITS = 10  # the scatter of fewer says too little


class Linearisation:
    """`score` and `information` are the log-likelihood's first derivative by each row's `index`, and minus its second.

    They include the row's weight. The problem may be a sample of the rows that the model was fitted to.
    """

    def __init__(self, model: IndexModel, problem: Problem) -> None:
        self.model, self.index = model, model.index(problem.x)
        self._used, self._catalogue = prepare(problem)
        predictors = self._catalogue.predictors
        rows, weights = predictors.cells.rows, predictors.weights
        mean = float(weights @ self.index[rows] / predictors.count)
        self._sd = float(np.sqrt(weights @ (self.index[rows] - mean) ** 2 / predictors.count)) or 1.0
        self._selection = _selection(self._catalogue, model, self._sd)
        self._working = self._at((self.index[rows] - mean) / self._sd, mean)
        self.score, self.information = np.zeros((2, len(self.index)))
        self.score[rows], self.information[rows] = (
            self._working.score / self._sd,
            self._working.information / self._sd**2,
        )

    def error(self, sums: Iterable[tuple[int, Floats, Floats]]) -> float:
        """The standard error of the total of weights @ terms[position].contribution(x), over (position, x, weights).

        x has only the selected columns, and the link is held fixed. It is the larger of the posterior sd, which
        allows for a curve's smoothing, and the sandwich estimate, by unit where there are units.
        """
        contrast, absorbed = np.zeros(len(self._selection.weights)), self._selection.absorbed
        by_level = np.zeros(len(absorbed.effects) if absorbed else 0)
        for position, x, weights in sums:
            self._add(self.model.terms[position], x, weights, contrast, by_level)
        own, (posterior, sandwich, level_means, level_variances) = 0.0, self._covariances
        if absorbed:
            own, contrast = float(level_variances @ by_level**2), contrast - level_means @ by_level
        used = np.flatnonzero(contrast)
        variance = max(float(contrast[used] @ each[used][:, used] @ contrast[used]) for each in (posterior, sandwich))
        return self._sd * float(np.sqrt(max(variance, 0.0) + own))

    def _add(self, term: Term, x: Floats, weights: Floats, contrast: Floats, by_level: Floats) -> None:
        selection, coding = self._selection, self._catalogue.predictors.coding
        values, column = x[:, np.searchsorted(self.model.selected, term.columns)].T, term.columns[0]
        kinds = {"line": (), "curve": ("number", "values"), "levels": ("levels", "values")}.get(term.form, (term.form,))
        if term.form in ("line", "curve"):
            line = (term.axes[0].filled(values[0]) - coding.centre[column]) * coding.scale[column]
            contrast[np.flatnonzero(selection.lines == column)] += weights @ line
        for block, start in zip(selection.blocks, selection.starts[selection.line_parts :].tolist(), strict=True):
            if block.columns == term.columns and block.kind in kinds:
                functions = np.empty((len(block), len(x)))
                block.fill_at(
                    [each.axis.positions(own) for each, own in zip(block.features, values, strict=True)], functions
                )
                contrast[start : start + len(block)] += functions @ weights
        if selection.absorbed and (axis := selection.absorbed.feature.axis).column == column and axis.kind in kinds:
            by_level += np.bincount(axis.positions(values[0]).astype(np.int64), weights, len(by_level))

    @cached_property
    def _covariances(self) -> tuple[Floats, Floats, Floats, Floats]:
        predictors, selection, working, used = self._catalogue.predictors, self._selection, self._working, self._used
        equations = normal_equations(predictors, selection, replace(working, gain=0.0))
        information, precisions = equations.matrix[:-1, :-1], selection.precisions.repeat(selection.sizes)
        posterior = np.linalg.inv(information + np.diag(precisions + 1e-10 * information.diagonal() + 1e-12))

        basis, meat = Basis(predictors, selection, working), np.zeros_like(posterior)
        level_means, first = basis.level_means(), basis.nuisance
        by_unit = used.units is not None and len(np.unique(used.units)) >= LEAST_UNITS
        for rows in [slice(None)] if working.correlation or by_unit else chunks(predictors.length, basis.size):
            values = basis.whitened(rows, level_means)
            values = values[first:] - equations.nuisance.T @ values[:first]
            scores = values[:-1] * values[-1]
            if by_unit and used.units is not None:
                scores = np.array([np.bincount(used.units, each) for each in scores]).reshape(-1, used.units.max() + 1)
            elif not used.sampled:
                scores /= np.sqrt(predictors.weights[rows])
            meat += scores @ scores.T
        # Residuals are smaller than the noise by the weights' share.
        inflation = predictors.count / max(predictors.count - selection.freedom - 1, 0.2 * predictors.count)
        means, variances = np.zeros((len(posterior), 0)), np.zeros(0)
        if selection.absorbed and level_means:
            mass = np.bincount(selection.absorbed.feature.nearest, working.information, len(selection.absorbed.effects))
            variances = (mass > 0) / (mass + selection.absorbed.precision + 1e-300)
            means = level_means[0][first:-1] * mass * variances
        return inflation * posterior, inflation * posterior @ meat @ posterior, means, inflation * variances

    def _at(self, index: Floats, mean: float) -> Working:
        model, used, predictors, link = self.model, self._used, self._catalogue.predictors, self.model.link
        freedom, share = self._selection.freedom, model.dependence.effective_share if model.dependence else 1.0
        if isinstance(link, RateLink):
            assert used.exposure is not None
            slope = self._sd * float(np.diff(link.log_rate)[0] / np.diff(link.index)[0])
            start = LogRate(float(np.interp(mean, link.index, link.log_rate)), slope, link.overdispersion)
            working = Rates(used.y, used.exposure, predictors.weights).working(index, start, freedom)
        else:
            family, form = Transformed(predictors, Limits(rising=model.shape in ("rising", "none"))), model.form
            scale = next((each for each in family.scales if each.name == form.get("scale")), family.response.normal)
            tail = 0 if form.get("noise", "normal") == "normal" else TAILS.index(int(form["noise"][1:]))
            knots = CENTRE_KNOTS.index(form.get("centre_knots", 1)), SPREAD_KNOTS.index(form.get("spread_knots", 1))
            forms = family.forms(index, freedom, FITTING_ROWS, share)
            places = forms.places[:: len(forms.places) // 8]
            centre = np.interp(mean + self._sd * places, link.index, link.centre)
            saved = replace(family.line(scale), centre_knots=places, centre=centre)
            working = family.working(index, forms.fit(scale, Complexity(tail, *knots), saved)[1])
        if model.dependence and (layout := Layout.of(used.units, used.times)):
            return replace(working, correlation=layout.correlation(model.dependence, predictors.weights))
        return working


def linearise(model: IndexModel, problem: Problem) -> Linearisation:
    return Linearisation(model, problem)


def _selection(catalogue: Catalogue, model: IndexModel, sd: float) -> Selection:
    """The model's blocks and their priors, for a standardised index."""
    lines: dict[int, float] = {}
    blocks, absorbed = {}, None
    for prior in model.priors:
        precision = 0.0 if prior.variance is None else sd**2 / prior.variance
        if prior.kind == "line":
            lines[prior.columns[0]] = precision
        elif prior.absorbed and prior.kind != "pair" and (feature := catalogue.feature(prior.columns[0], prior.kind)):
            absorbed = Absorbed(feature, precision, np.zeros(feature.axis.cells))
        elif block := catalogue.block(prior.columns, prior.kind, prior.band):
            blocks[block] = precision
    for lone in [block for block in blocks if block.kind == "levels" and block.band]:
        # The other levels may have been pooled to nothing, but are known no better than their rows tell.
        pooled = catalogue.block(lone.columns, "levels", 0)
        if pooled and not (absorbed and absorbed.feature in pooled.features):
            blocks.setdefault(pooled, catalogue.predictors.count / len(pooled) * model.strength**2)
    columns: Ints = np.array(list(lines), dtype=np.int64)
    offered = Selection().offering(columns, np.ones_like(columns), list(blocks))
    return replace(
        offered,
        precisions=np.array([*lines.values(), *blocks.values()]),
        absorbed=absorbed,
        freedom=model.form.get("freedom", 0.0),
    )
