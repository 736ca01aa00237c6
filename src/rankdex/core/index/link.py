"""Turn fitted curves into the tables that predictions are read from."""

import math

import numpy as np
from scipy.special import ndtr, stdtr

from rankdex.core.index.distributions import Link
from rankdex.core.index.forms import GRID, Curves, FormSearch
from rankdex.core.index.noise import TAILS
from rankdex.core.index.response import FAR, Response, Scale
from rankdex.core.problem import Floats

NOISE = 0.5 * np.sinh(np.linspace(-7, 7, 99))
LEVELS = {tail: stdtr(tail, NOISE) if tail else ndtr(NOISE) for tail in TAILS}
FINE = np.linspace(-1, 1, 97)
MODEL_ROWS = 25.0  # the fitted noise counts as this many rows beside the residuals
TEMPER = 3.0  # a form's weight in the average falls by e for each so much score that it lacks
REACH = 3.0  # sds of the index past the fitted rows, beyond which only a plain linear fit is extrapolated
OVERSHOOT = 0.5  # nor do others leave the range of the response by more than this share of it


def marginal_link(response: Response) -> Link:
    """For an empty selection: the response's own distribution."""
    zero, (working, units) = np.zeros(1), response.inverse(response.normal)
    spread = np.full(1, 1 + 1 / response.count)
    return Link(
        index=zero, centre=zero, spread=spread, noise_level=LEVELS[0], noise=NOISE, working=working, response=units
    )


def fitted_link(forms: FormSearch, curves: Curves, ends: Floats, slope: float, offset: float, unit: float) -> Link:
    """The tables for the index offset + unit·u, where u is the one that `curves` were fitted to.

    `ends` are the least and the greatest u, and `slope` is the share of the centre's variation that new rows will show.
    """
    scale, response = curves.scale, forms.predictors.response
    lowest, highest = min(ends[0], forms.places[0]), max(ends[1], forms.places[-1])
    reach = FAR if scale.name == "linear" and len(curves.centre) == 2 else REACH
    grid = np.concatenate([[lowest - reach, lowest], np.interp(FINE, GRID, forms.places), [highest, highest + reach]])
    centre = _averaged_centre(forms, scale, grid)
    outer = curves.centre_at(grid[[0, 1, -2, -1]])[0]
    centre[0], centre[-1] = centre[1] + outer[0] - outer[1], centre[-2] + outer[3] - outer[2]
    if forms.limits.rising:  # a spline through rising values can still dip between them
        way = 1.0 if centre[-2] >= centre[1] else -1.0
        centre[1:-1] = (
            way * (np.maximum.accumulate(way * centre[1:-1]) + np.minimum.accumulate(way * centre[-2:0:-1])[::-1]) / 2
        )
        centre[0], centre[-1] = (
            way * min(way * centre[0], way * centre[1]),
            way * max(way * centre[-1], way * centre[-2]),
        )
    working, units = response.inverse(scale)
    if reach < FAR and response.censored is None:
        least, most = response.values[0], response.values[-1]
        low, high = np.interp([least - (most - least) * OVERSHOOT, most + (most - least) * OVERSHOOT], units, working)
        for end, last in ((0, 1), (-1, -2)):
            rise = centre[end] - centre[last]
            room = max(high - centre[last] if rise > 0 else centre[last] - low, 0.0)
            if abs(rise) > room:
                grid[end] = grid[last] + (grid[end] - grid[last]) * room / abs(rise)
                centre[end] = centre[last] + math.copysign(room, rise)
    middle = forms.weights @ np.interp(forms.index, grid, centre) / forms.count
    centre = middle + slope * (centre - middle)
    spread = np.exp(curves.log_spread_at(grid)[0])

    levels = LEVELS[curves.tail]
    if response.exact_mass.any():
        fitted, spreads = np.interp(forms.index, grid, centre), np.interp(forms.index, grid, spread)
        low, high = ((bound[forms.chosen] - fitted) / spreads for bound in (scale.rows.low, scale.rows.high))
        levels = _noise_levels(low, high, forms.weights, levels)
    # Residuals are smaller than the noise, and errors on new rows are larger, each by the parameters' share.
    share = min((forms.freedom + curves.parameters + 1 - scale.parameters / 2) / response.count, 0.6)
    spread *= math.sqrt((1 + share) / (1 - share))
    order = 1 if unit > 0 else -1
    index, centre, spread = (offset + unit * grid)[::order], centre[::order], spread[::order]
    return Link(
        index=index, centre=centre, spread=spread, noise_level=levels, noise=NOISE, working=working, response=units
    )


def _averaged_centre(forms: FormSearch, scale: Scale, grid: Floats) -> Floats:
    """The centres of all the forms that fit nearly as well as the best, averaged on its scale."""
    best = max(score for score, other in forms.tried if other.scale is scale)
    total, centre = 0.0, np.zeros(len(grid))
    for score, other in forms.tried:
        # A block of ties has no one place on a scale, so scales cannot be matched through it.
        comparable = other.scale is scale or not forms.predictors.response.has_blocks
        if comparable and (weight := math.exp((score - best) / TEMPER)) > 0.05:
            values = other.centre_at(grid)[0]
            if other.scale is not scale:
                known = other.scale.values
                values += np.interp(values, known, scale.values) - values.clip(known[0], known[-1])
            total, centre = total + weight, centre + weight * values
    return centre / total


def _noise_levels(low: Floats, high: Floats, weights: Floats, model: Floats) -> Floats:
    """The residuals' distribution function at `NOISE`. One that is known only to lie in an interval follows the
    fitted noise within it; an exact one is blurred a little."""
    blur = (low == high) * 0.6 * weights.sum() ** -0.2
    below, above = np.interp(low - blur, NOISE, model), np.interp(high + blur, NOISE, model)
    lost = above - below < 1e-9  # beyond the fitted noise's reach
    levels = (model - below[:, None]) / np.maximum(above - below, 1e-9)[:, None]
    levels[lost] = np.where(low > 0, low, high)[lost, None].clip(NOISE[1], NOISE[-1]) <= NOISE
    return (weights @ levels.clip(0, 1, out=levels) + MODEL_ROWS * model) / (weights.sum() + MODEL_ROWS)
