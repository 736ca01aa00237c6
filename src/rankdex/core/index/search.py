"""Fit an index and its link in turn: each round offers some terms, applies the rule, and refits the link."""

from dataclasses import dataclass, replace

import numpy as np

from rankdex.core.dependence.correlation import Layout
from rankdex.core.index.blocks import Catalogue
from rankdex.core.index.candidates import Candidates
from rankdex.core.index.costs import FIRST, each_cost, offer_of
from rankdex.core.index.equations import Equations, normal_equations
from rankdex.core.index.evidence import Costs, select
from rankdex.core.index.selection import Selection
from rankdex.core.index.working import KNOWN, Family, Working
from rankdex.core.problem import Floats, Mask

MOST_ROUNDS = 12
SETTLED = 0.3  # a step is small when its χ² is under this share of the weights' own sampling error
NEW_FORM = 0.1  # a step whose χ² is this share of the rows may call for another form of link
SLACK = 0.1  # for each weight: the evidence is an approximation, and wavers by so much
SLIGHT = 1e-3  # of the noise: a step so small leaves nothing worth a pass over a long table
PATIENCE = 1  # rounds without a clear rise
LENIENT = 0.5  # of the costs. Columns that matter only together get in so, and are then judged in full


@dataclass(frozen=True)
class State:
    """The working index is the selection's, and has mean 0 and sd 1 unless it is empty."""

    selection: Selection
    working: Working
    step: float = np.inf  # the χ² of the round that led to it
    settled: bool = False  # that round changed little

    @property
    def evidence(self) -> float:
        """The log marginal likelihood, less all costs."""
        correlation = self.working.correlation
        return self.working.log_likelihood - self.selection.penalty + (correlation.evidence if correlation else 0.0)


class Search:
    def __init__(
        self, catalogue: Catalogue, layout: Layout | None, allowed: Mask, forced: Mask, most: int | None = None
    ) -> None:
        """The masks are by group, and `most` limits the groups that are not forced."""
        self.catalogue, self.predictors, self.layout, self.forced = catalogue, catalogue.predictors, layout, forced
        self.allowed, self.candidates = allowed, Candidates(catalogue, allowed, forced)
        predictors, free = self.predictors, self.candidates.free_groups
        held, count = int(forced.sum()), predictors.count
        bearable = free if count >= free + held + 3 else count // 2 - held  # more could fit every row
        limit = bearable if most is None else min(most, bearable)
        self.costs = Costs(each_cost(count), FIRST, float(free), float(held), float(limit), count)

    def empty(self, family: Family) -> State:
        return State(Selection(), family.start().with_correlation(self.layout, self.predictors.weights, None))

    def from_nothing(self, family: Family, terms: str) -> State:
        lines = self.climb(family, self.empty(family), "lines")
        return lines if terms == "lines" else self.climb(family, lines, terms)

    def free_in(self, selection: Selection) -> int:
        """How many of its groups are not forced."""
        return int(np.count_nonzero(~self.forced[np.unique(self.predictors.groups[selection.columns])]))

    def climb(self, family: Family, state: State, terms: str, rounds: int = MOST_ROUNDS) -> State:
        """Go on until a round changes little, or the evidence stops rising. A step that lowers it is taken back."""
        since_search, best, stalls = 0.0, None, 0
        slight = SLIGHT * self.predictors.count
        for _ in range(rounds):
            last, first = state.working, not state.selection
            selection = self.chosen(state, terms, first and terms == "lines")
            if not selection:
                return state if first else self.empty(family)
            index = selection.index(self.predictors)
            moved, small = _distance(index, last), SETTLED * (1 + selection.freedom) + slight
            search = first or since_search + moved > NEW_FORM * self.predictors.count
            since_search = 0.0 if search else since_search + moved
            state, slack = (
                self.linked(family, selection, index, last, search),
                SLACK * (10 + selection.freedom) + slight,
            )
            same_link = state.working.log_likelihood < last.log_likelihood + small or last.correlation is not None
            state = replace(state, step=moved, settled=not first and same_link and moved < small)
            # Dependent rows have no likelihood here, only estimating equations.
            rise = np.inf if best is None or state.working.correlation else state.evidence - best.evidence
            best, stalls = state if rise > -slack else best, stalls + (rise < (slack if selection.blocks else -slack))
            if stalls > PATIENCE or state.settled:
                break
        return best or state

    def linked(self, family: Family, selection: Selection, index: Floats, last: Working, search: bool) -> State:
        weights = self.predictors.weights
        mean = weights @ index / self.predictors.count
        index = index - mean
        sd = np.sqrt(weights @ index**2 / self.predictors.count)
        if not sd > 1e-12:
            return self.empty(family)
        working = family.update(index / sd, mean, sd, selection.freedom, last, search)
        return State(selection.standardised(mean, sd), working.with_correlation(self.layout, weights, last.correlation))

    def chosen(self, state: State, terms: str, lenient: bool = False) -> Selection:
        """One round's selection, on the scale of the state's index."""
        working = state.working
        selection = self.candidates.absorbing(state.selection, working, terms)
        strengths = self.strengths(selection) if terms != "lines" else np.zeros(0)
        offered = self.candidates.offered(selection, working, terms, strengths)
        if working.correlation:
            # Noise within units swamps a quick look at the decorrelated score of what varies only between them.
            plain = self.candidates.offered(selection, replace(working, correlation=None), terms, strengths)
            lines = np.setdiff1d(self.predictors.groups[plain.lines], self.predictors.groups[offered.lines])
            blocks = [block for block in plain.blocks if block not in offered.blocks]
            offered = offered.offering(*self.candidates.lines_of(lines), blocks)
        return self.ruled(offered, working, normal_equations(self.predictors, offered, working), lenient)

    def ruled(self, offered: Selection, working: Working, equations: Equations, lenient: bool = False) -> Selection:
        offer, results = offer_of(offered, self.predictors.groups, self.forced), []
        costs = self.costs if offered.absorbed is None else self._less_one(offered.absorbed.feature.axis.column)
        count = max(working.count - offered.sizes @ offer.unshrunk - offered.fixed_effects, 3.0)  # as in REML
        for strictness in ([1.0], [LENIENT, 1.0])[: 1 + lenient]:
            matrix, precisions = equations.matrix.copy(), offered.precisions.copy()
            occam, paid = select(matrix, offer, costs, count, offered.weights, precisions, np.array(strictness))
            value = count / 2 * np.log(max(matrix[-1, -1] / equations.matrix[-1, -1], 1e-10)) + occam + paid
            results.append((round(value, 3), occam + paid, matrix, precisions))
        _, penalty, matrix, precisions = min(results, key=lambda result: result[0])

        inside = precisions < np.inf
        entries = inside.repeat(offered.sizes)
        weights, alphas = (
            matrix[-1, :-1] * entries,
            np.where(offer.unshrunk, 0.0, precisions).repeat(offered.sizes)[entries],
        )
        tests = (
            np.add.reduceat(weights**2 / np.maximum(-matrix.diagonal()[:-1], 1e-30), offered.starts)
            if len(weights)
            else weights
        )
        prior = alphas @ weights[entries] ** 2
        fitted = weights @ equations.matrix[:-1, :-1] @ weights
        freedom = float(np.sum(1 + alphas * matrix.diagonal()[:-1][entries]))
        dispersion = max(matrix[-1, -1] / count, 1e-10) if working.count < KNOWN else 1.0
        absorbed = offered.absorbed if offered.absorbed and offered.absorbed.precision < 1e200 else None
        if absorbed:
            mass = np.bincount(absorbed.feature.nearest, working.information, len(absorbed.effects))
            kept = mass / (mass + absorbed.precision + 1e-300)
            effects = equations.absorbed_effects(weights - offered.weights, kept)
            absorbed, freedom = replace(absorbed, effects=effects), freedom + kept.sum()
            prior, fitted = prior + absorbed.precision * effects @ effects, fitted + mass @ effects**2
            penalty += np.log1p(mass / absorbed.precision).sum() / 2 if absorbed.precision else 0.0
        return replace(
            offered,
            precisions=precisions / dispersion,
            weights=weights,
            absorbed=absorbed,
            freedom=freedom,
            penalty=penalty + prior / dispersion / 2,
            reliability=fitted / (fitted + prior + 1e-300),
            tests=tests[: offered.line_parts][(inside & ~offer.unshrunk)[: offered.line_parts]] / dispersion,
            averaged=False,
        ).only(inside)

    def strengths(self, selection: Selection) -> Floats:
        """For each of the selection's columns, roughly the variance of its terms."""
        strengths = np.zeros(len(self.predictors.groups))
        strengths[selection.lines] = selection.weights[: len(selection.lines)] ** 2
        for features, values in selection.tables.items():
            shares = features[0].mass if len(features) == 1 else np.outer(features[0].mass, features[1].mass).ravel()
            shares, values = shares / shares.sum(), values.ravel()
            for feature in features:
                strengths[feature.axis.column] += shares @ (values - shares @ values) ** 2
        return strengths[selection.columns]

    def _less_one(self, column: int) -> Costs:
        taken = not self.forced[self.predictors.groups[column]]
        return self.costs._replace(forced=self.costs.forced + taken, most_columns=self.costs.most_columns - taken)


def _distance(index: Floats, working: Working) -> float:
    """The χ² of a change in the index, but for a change of level or scale, which the link undoes."""
    information, total = working.information, working.information.sum()
    old, change = working.index - information @ working.index / total, index - working.index
    change -= information @ change / total
    weighted = information * change
    return float(weighted @ change - (weighted @ old) ** 2 / (information @ old**2 + 1e-300))
