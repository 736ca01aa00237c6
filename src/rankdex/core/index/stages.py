"""The order of a search: lines, then curves and pairs, then a link that turns, then averaging."""

from functools import partial

import numpy as np

from rankdex.core.index.averaging import averaged, in_doubt, was_cut_short
from rankdex.core.index.forms import Limits
from rankdex.core.index.options import ModelOptions
from rankdex.core.index.pilot import piloted
from rankdex.core.index.rates import Rates
from rankdex.core.index.search import Search, State
from rankdex.core.index.transformed import Transformed
from rankdex.core.index.turning import far_better_turning
from rankdex.core.index.working import KNOWN, Normal
from rankdex.core.problem import Problem

FIRST_ROUNDS = 2  # of lines alone, before curves are tried: one on the scores, and one on the scale that suits them
UNSETTLED = 0.3  # of the noise: a second step so long shows that the first index was far off
CLEAR_LEAD = 0.08  # of the whole gain: more than further rounds could add to the lines' evidence
ROWS_A_FIXED_EFFECT = 20  # with more, that bias is under 5%
ROWS_A_WEIGHT, MOST_WEIGHTS = 3, 30  # for a fit to every column that leaves enough rows, and is quick
MORE_COLUMNS = 2  # times as many found by least squares show that a separation hid them from the likelihood

Fitted = tuple[Transformed | Rates, State]


def best_choice(search: Search, used: Problem, options: ModelOptions) -> Fitted:
    predictors = search.predictors
    fit = partial(best_choice, options=options)
    if options.terms != "lines" and (fitted := piloted(search, used, options.terms, fit)):
        return fitted
    if used.exposure is not None:
        rates = Rates(used.y, used.exposure, predictors.weights)
        rates.most_overdispersion = _overdispersion_of_all(search, rates)
        return rates, search.from_nothing(rates, options.terms)

    family = Transformed(predictors, Limits(plain=has_fixed_effects(search)))
    empty = search.empty(family)
    if empty.working.correlation and family.starts_anew(empty.working.correlation):
        empty = search.empty(family)
    state = lines = _lines(search, family, empty, options.terms)
    turning_gain = family.turning_gain
    if options.terms != "lines":
        state = _with_curves(search, family, empty, lines, options.terms)
    if options.link == "auto" and state.working.correlation is None and not family.limits.plain:
        return far_better_turning(search, lines, turning_gain, state.evidence, empty.evidence) or (family, state)
    return family, state


def _overdispersion_of_all(search: Search, rates: Rates) -> float:
    """That of the fit to every column, if the rows can bear one. A smaller model's would hide what it leaves out."""
    predictors, everything = search.predictors, np.ones_like(search.forced)
    if np.maximum(predictors.levels - 1, 1).sum() > min(predictors.count / ROWS_A_WEIGHT, MOST_WEIGHTS):
        return np.inf
    return (
        Search(search.catalogue, None, everything, everything).from_nothing(rates, "lines").working.link.overdispersion
    )


def _lines(search: Search, family: Transformed, empty: State, terms: str) -> State:
    """The best lines, or only roughly that if curves are to follow."""
    state = search.climb(family, empty, "lines", FIRST_ROUNDS)
    if state.selection and state.step > UNSETTLED * search.predictors.count and family.response.all_exact:
        # With skewed columns and little noise, tails and bends get fitted to the errors of the index from the scores,
        # and slow its mending. Least squares on the response's own scale goes straight there.
        direct = search.climb(family, search.empty(family.starting_on(state.working.link.scale)), "lines", FIRST_ROUNDS)
        state = state if state.working.correlation else max(state, direct, key=lambda each: each.evidence)
    return search.climb(family, state, "lines") if terms == "lines" and state.selection and not state.settled else state


def _with_curves(search: Search, family: Transformed, empty: State, lines: State, terms: str) -> State:
    """The lines' link may have bent, or taken another scale, only to stand in for curves. It would then hide them, so
    the search also starts afresh, from a straight link on the scores."""
    bent, of_lines = len(lines.working.bends) > 0, lines.evidence
    if not lines.selection or lines.working.correlation or (lines.working.link.scale.name == "scores" and not bent):
        return search.climb(family, lines, terms)
    if not bent:
        before, lines = lines.selection, search.climb(family, lines, terms, rounds=1)
        if set(lines.selection.blocks) <= set(before.blocks):
            return lines if lines.settled else search.climb(family, lines, terms)
    family.scales = family.response.scales
    fresh = search.climb(family, empty, terms)
    if fresh.evidence > max(lines.evidence, of_lines + CLEAR_LEAD * (fresh.evidence - empty.evidence)):
        return fresh
    family.scales = family.response.scales
    return max(search.climb(family, lines, terms), fresh, key=lambda state: state.evidence)


def has_fixed_effects(search: Search) -> bool:
    """Unshrunk levels of few rows each bias every fit but least squares (the problem of incidental parameters)."""
    predictors = search.predictors
    return bool(predictors.levels[search.forced[predictors.groups]].sum() * ROWS_A_FIXED_EFFECT > predictors.count)


def choice_or_average(search: Search, family: Transformed | Rates, state: State) -> Fitted:
    """The hard choice, or the average over its near equals."""
    predictors, last, selection = search.predictors, state.working, None
    if last.correlation:  # a weak line that drifts has little evidence and a large part in the predictions
        return family, state
    informative = last.information.sum() ** 2 / (last.information**2 / predictors.weights).sum()
    if (
        isinstance(family, Transformed)
        and family.limits.rising
        and last.count >= KNOWN
        and informative < search.candidates.free_groups
    ):
        # A few of so many columns all but separate the classes, and the likelihood then says nothing of the others.
        # Least squares on the scores, which is discriminant analysis, hears every row.
        linear = search.from_nothing(Normal(predictors.response.scores, predictors.weights), "lines")
        selection = (averaged(search, linear) if in_doubt(search, linear) else None) or linear.selection
        paired = any(block.kind == "pair" for block in state.selection.blocks)
        if paired or len(selection.columns) <= MORE_COLUMNS * len(state.selection.columns):
            return family, state
        last = family.start()
    elif not in_doubt(search, state) or not (selection := averaged(search, state)):
        return family, state
    result = search.linked(family, selection, selection.index(predictors), last, search=not last.index.any())
    if was_cut_short(last, result.working) and (further := averaged(search, result)):
        result = search.linked(family, further, further.index(predictors), result.working, search=False)
    return family, result
