"""What a fitted index is like: its shape, its sign, its strength, and the columns that could stand in for its own."""

import numpy as np

from rankdex.core.moments import Moments
from rankdex.core.problem import Floats, Ints
from rankdex.core.vector_index.candidate import Curves
from rankdex.core.vector_index.forms import FormSearch, rung_of
from rankdex.core.vector_index.spline import spline_at

TURN = 0.02  # a centre is curved when this share of its variance goes against its main direction


def orientation(forms: FormSearch, curves: Curves, weights: Floats) -> tuple[str, float]:
    """The shape's name, and the sign that points the index to where the response rises."""
    form, order = curves.form, np.argsort(forms.index)
    index, shares = forms.index[order], forms.weights[order]
    inner = (index >= forms.places[5]) & (index <= forms.places[-6])  # the ends of a curve rest on few rows
    if inner.any() and np.ptp(index[inner]) > 1e-6:
        index, shares = index[inner], shares[inner]
    centre = spline_at(form.centre_knots, curves.centre, index)
    log_spread = spline_at(form.spread_knots, curves.log_spread, index.clip(form.lowest, form.highest))
    convention = float(np.sign(weights[np.abs(weights).argmax()]))
    if np.ptp(centre) < 0.5 * np.exp(shares @ log_spread / shares.sum()) * min(np.ptp(log_spread), 2.0):
        return "spread", convention
    if len(curves.centre) > 2:  # a wobble beyond the response's range says nothing about the response
        seen = centre.clip(2 * curves.scale.values[0], 2 * curves.scale.values[-1])
        centre = seen if np.ptp(seen) > 0 else centre
    centre = centre - shares @ centre / shares.sum()
    sign = 1.0 if (shares * index) @ centre >= 0 else -1.0
    centre *= sign
    reversals = (np.maximum.accumulate(centre) - np.minimum.accumulate(centre[::-1])[::-1]) / 2
    return ("curved", convention) if shares @ reversals**2 > TURN * (shares @ centre**2) else ("rising", sign)


def strength_of(forms: FormSearch, curves: Curves, index: Floats, freedom: float) -> float:
    """√(1 − e^(−2I)), with I the information that the index gives about a row's normal score."""
    gain = forms.gain_on_scores(rung_of(curves), index)
    by_chance = (freedom + curves.parameters - curves.scale.parameters - 1) / 2
    return float(np.sqrt(-np.expm1(-2 * max(gain - by_chance, gain / 4, 1e-6) / forms.arena.count)))


def exact_ties(moments: Moments, chosen: Ints) -> list[list[int]]:
    """Each chosen column that has copies, up to scale and shift, followed by those copies."""
    same = np.abs(moments.gram_columns(chosen)) > 1 - 1e-12
    same[chosen] = False
    return [[int(chosen[j]), *np.flatnonzero(same[:, j]).tolist()] for j in np.flatnonzero(same.any(axis=0))]
