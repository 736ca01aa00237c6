"""Fit an index and its link in turn: each round offers some terms, applies the rule, and refits the link."""

import itertools
from dataclasses import dataclass, replace

import numpy as np

from rankdex.core.dependence.correlation import Layout
from rankdex.core.index.blocks import Catalogue
from rankdex.core.index.candidates import Candidates
from rankdex.core.index.costs import FIRST, each_cost, offer_of
from rankdex.core.index.equations import normal_equations
from rankdex.core.index.evidence import Costs
from rankdex.core.index.rule import apply_rule
from rankdex.core.index.selection import Selection
from rankdex.core.index.working import Family, Working
from rankdex.core.problem import Floats, Mask
from rankdex.core.progress import progress

MOST_ROUNDS = 12
SETTLED = 0.3  # a step is small when its χ² is under this share of the weights' own sampling error
NEW_FORM = 0.1  # a step whose χ² is this share of the rows may call for another form of link
SLACK = 0.1  # for each weight: the evidence is an approximation, and wavers by so much
SLIGHT = 1e-3  # of the noise: a step so small leaves nothing worth a pass over a long table
RUNAWAY = 20  # times the index's sd. Where noise all but vanishes, rounding can give such a step; real ones are < 8
PATIENCE = 1  # rounds without a clear rise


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
        self._rounds = itertools.count()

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
            progress("of the search's rounds done", next(self._rounds))
            last, first = state.working, not state.selection
            selection = self.chosen(state, terms, first and terms == "lines")
            if not selection:
                return state if first else self.empty(family)
            index = selection.index(self.predictors)
            if not first and not self._mean_and_sd(index)[1] < RUNAWAY:
                break
            moved, small = _distance(index, last), SETTLED * (1 + selection.freedom) + slight
            search = first or since_search + moved > NEW_FORM * self.predictors.count
            since_search = 0.0 if search else since_search + moved
            state = self.linked(family, selection, index, last, search)
            same_link = state.working.log_likelihood < last.log_likelihood + small or last.correlation is not None
            state = replace(state, step=moved, settled=not first and same_link and moved < small)
            # Dependent rows have no likelihood here, only estimating equations.
            rise = np.inf if best is None or state.working.correlation else state.evidence - best.evidence
            slack = SLACK * (10 + selection.freedom) + slight
            best = state if rise > -slack else best
            stalls += rise < (slack if selection.blocks else -slack)  # rounds of lines are cheap, and may creep on
            if stalls > PATIENCE or state.settled:
                break
        return best or state

    def linked(self, family: Family, selection: Selection, index: Floats, last: Working, search: bool) -> State:
        weights, (mean, sd) = self.predictors.weights, self._mean_and_sd(index)
        if not sd > 1e-12:
            return self.empty(family)
        working = family.update((index - mean) / sd, mean, sd, selection.freedom, last, search)
        return State(selection.standardised(mean, sd), working.with_correlation(self.layout, weights, last.correlation))

    def _mean_and_sd(self, index: Floats) -> tuple[float, float]:
        mean = float(self.predictors.weights @ index / self.predictors.count)
        return mean, float(np.sqrt(self.predictors.weights @ (index - mean) ** 2 / self.predictors.count))

    def chosen(self, state: State, terms: str, lenient: bool = False) -> Selection:
        """One round's selection, on the scale of the state's index."""
        working = state.working
        selection = self.candidates.absorbing(state.selection, working, terms)
        strengths = selection.strengths() if terms != "lines" else np.zeros(0)
        offered = self.candidates.offered(selection, working, terms, strengths)
        if working.correlation:
            # Noise within units swamps a quick look at the decorrelated score of what varies only between them.
            plain = self.candidates.offered(selection, replace(working, correlation=None), terms, strengths)
            lines = np.setdiff1d(self.predictors.groups[plain.lines], self.predictors.groups[offered.lines])
            blocks = [block for block in plain.blocks if block not in offered.blocks]
            offered = offered.offering(*self.candidates.lines_of(lines), blocks)
        return self.ruled(offered, working, lenient)

    def ruled(self, offered: Selection, working: Working, lenient: bool = False) -> Selection:
        costs, groups = self.costs, self.predictors.groups
        if offered.absorbed and not self.forced[groups[offered.absorbed.feature.axis.column]]:
            costs = costs._replace(forced=costs.forced + 1, most_columns=costs.most_columns - 1)  # it has paid its way
        equations = normal_equations(self.predictors, offered, working)
        return apply_rule(offered, offer_of(offered, groups, self.forced), costs, working, equations, lenient)


def _distance(index: Floats, working: Working) -> float:
    """The χ² of a change in the index, but for a change of level or scale, which the link undoes."""
    information, total = working.information, working.information.sum()
    old, change = working.index - information @ working.index / total, index - working.index
    change -= information @ change / total
    weighted = information * change
    return float(weighted @ change - (weighted @ old) ** 2 / (information @ old**2 + 1e-300))
