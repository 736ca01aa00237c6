"""Does "firm" mean firm on surveys, repeated rows, series and coded tables? Prints one Markdown table.

Each design is simulated with no true column, and again with one, `x`, and analysed with the defaults.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.signal import lfilter
from scipy.special import expit, ndtr
from threadpoolctl import threadpool_limits

import rankdex

IDLE = 6  # columns in each table
FIXED_EFFECTS: dict[str, object] = {"keep": ["firm_id"], "fold_group": "firm_id"}
SLOPE = 0.5  # of x, whose sd and the noise's are both about 1


@dataclass(frozen=True)
class Case:
    table: pd.DataFrame
    effect: float  # of x from 0 to 1
    options: dict[str, object] = field(default_factory=dict)


def _case(x, idle, noise, slope, options=None, **others):
    columns = {f"idle{number}": values for number, values in enumerate(idle)}
    return Case(pd.DataFrame({**others, "x": x, **columns, "y": slope * x + noise}), slope, options or {})


def _series(rng, shape, decay):
    """AR(1) along the last axis: of variance 1, or a random walk of unit steps."""
    steps = rng.normal(size=(*shape[:-1], shape[-1] + 100)) * (np.sqrt(1 - decay**2) if decay < 1 else 1)
    return lfilter([1], [1, -decay], steps)[..., 100:]


def independent(rng, slope, rows=200):
    x, noise, *idle = rng.normal(size=(IDLE + 2, rows))
    return _case(x, idle, noise, slope)


def sorted_by_response(rng, slope):
    case = independent(rng, slope)
    return Case(case.table.sort_values("y"), slope)


def survey(rng, slope, spread=None):
    weights = rng.uniform(500, 3000, 400) if spread is None else 1000 * rng.lognormal(0, spread, 400)
    return Case(independent(rng, slope, 400).table.assign(w=weights), slope, {"weights": "w"})


def informative_survey(rng, slope):
    """Rows with a high response and a high first idle column are oversampled, which only the weights undo."""
    table = independent(rng, slope, 1500).table
    chance = 0.1 + 0.6 * expit(2 * table.y * np.sign(table.idle0))
    return Case(table.assign(w=1 / chance)[rng.random(1500) < chance], slope, {"weights": "w"})


def visits(rng, slope, units=40, each=15, share=0.5, unequal=False, name="patient", x_share=0.5, **options):
    """Half of the idle columns are constant within a unit, and the others are partly so."""
    sizes = 1 + rng.geometric(1 / (each - 1), units) if unequal else np.full(units, each)
    unit = rng.permutation(np.arange(units).repeat(sizes))

    def draw(between):
        return np.sqrt(between) * rng.normal(size=units)[unit] + np.sqrt(1 - between) * rng.normal(size=len(unit))

    idle = [draw(1.0 if number % 2 else 0.5) for number in range(IDLE)]
    labels = {name: [f"P{label:03}" for label in unit]} if name else {}
    return _case(draw(x_share), idle, draw(share), slope, options, **labels)


def schools(rng, slope):
    """Units named by words, which stay a predictor, and an x that describes them."""
    case = visits(rng, slope, units=100, each=20, unequal=True, x_share=1.0, name="school")
    return Case(
        case.table.assign(school=case.table.school.str.translate(str.maketrans("0123456789", "abcdefghij"))), slope
    )


def yes_or_no(design, rng, slope):
    """The response is whether the design's, whose noise is standard normal, is above 0."""
    case = design(rng, slope)
    return Case(case.table.assign(y=case.table.y > 0), ndtr(slope) - 0.5, case.options)


def series(rng, slope, rows=200, decay=1.0, white=0.0, dated=False):
    x, noise, *idle = _series(rng, (IDLE + 2, rows), decay)
    case = _case(x - x.mean(), idle, noise + white * rng.normal(size=rows), slope)
    if not dated:
        return case
    return Case(case.table.assign(when=pd.date_range("2020-01-01", periods=rows)).sample(frac=1, random_state=0), slope)


def smooth_series(rng, slope):
    """Random walks whose steps are themselves dependent, as most economic series are."""
    x, noise, *idle = _series(rng, (IDLE + 2, 200), 0.7).cumsum(axis=1)
    return _case(x - x.mean(), idle, noise, slope)


def drifting(rng, slope, mean=0.0, dated=False):
    """Random walks that each drift at a pace of their own. With a large `mean`, every one of them only rises."""
    x, noise, *idle = (rng.normal(size=(IDLE + 2, 200)) + rng.normal(mean, 1, (IDLE + 2, 1))).cumsum(axis=1)
    return _case(
        x - x.mean(), idle, noise, slope, **{"when": pd.date_range("2020-01-01", periods=200)} if dated else {}
    )


def counted_series(rng, slope):
    """Whole numbers with many ties."""
    table = series(rng, slope, rows=300).table
    return Case(table.assign(y=table.y.round()), slope)


def trends(rng, slope):
    """Monthly figures with a trend and a season in every column."""
    months = np.arange(240)
    seasons = np.sin(2 * np.pi * (months / 12 + rng.random((IDLE + 2, 1))))
    x, noise, *idle = _series(rng, (IDLE + 2, 240), 0.5) + seasons + rng.normal(size=(IDLE + 2, 1)) * months / 60
    return _case(x - x.mean(), idle, noise, slope, month=pd.date_range("2000-01-01", periods=240, freq="MS"))


def panel(rng, slope, units=30, years=20, decay=0.9, common=0.0):
    """With `common`, the units share a shock in each year, and half of the idle columns vary only by year."""
    x, noise, *idle = _series(rng, (IDLE + 2, units, years), decay) + rng.normal(size=(IDLE + 2, units, 1))
    if common:
        noise += common * rng.normal(size=years)
        idle[::2] = np.repeat(rng.normal(size=(IDLE // 2, 1, years)), units, axis=1)
    labels = {"firm_id": np.arange(units).repeat(years), "year": np.tile(2000 + np.arange(years), units)}
    return _case(x.ravel(), [values.ravel() for values in idle], noise.ravel(), slope, **labels)


def bad_join(rng, slope, uneven=False):
    table = independent(rng, slope, 120 if uneven else 100).table
    copies = rng.integers(1, 7, len(table)) if uneven else 3
    return Case(table.loc[table.index.repeat(copies)].sample(frac=1, random_state=0), slope)


def far_codes(rng, slope, code=99999):
    table = independent(rng, slope, 300).table
    table.loc[rng.random(300) < 0.08, "x"] = table.loc[rng.random(300) < 0.08, "idle0"] = code
    return Case(table, slope)


def informative_gaps(rng, slope):
    """The value of `lab` is noise, and its absence matters."""
    table, absent = independent(rng, slope, 300).table, rng.random(300) < 0.3
    return Case(table.assign(lab=np.where(absent, np.nan, rng.normal(size=300)), y=table.y + 1.5 * absent), slope)


def zip_codes(rng, slope):
    table, area = independent(rng, slope, 600).table, rng.integers(0, 30, 600)
    codes, effects = rng.choice(90_000, 30, replace=False) + 10_000, rng.normal(size=30)
    return Case(table.assign(zip=codes[area], y=table.y + effects[area]), slope)


DESIGNS: dict[str, Callable[[Generator, float], Case]] = {
    "independent": independent,
    "sorted by y": sorted_by_response,
    "survey": survey,
    "survey, skewed weights": partial(survey, spread=1.0),
    "survey, informative": informative_survey,
    "visits": visits,
    "visits, unit given": partial(visits, fold_group="patient"),
    "visits, unequal": partial(visits, unequal=True, name="code"),
    "visits, faintly alike": partial(visits, share=0.1),
    "visits, no label": partial(visits, name=""),
    "visits, x by unit": partial(visits, units=100, each=6, x_share=1.0),
    "visits, 8 units": partial(visits, units=8, each=40),
    "visits, pairs": partial(visits, units=150, each=2, share=0.8),
    "schools": schools,
    "visits, yes/no": partial(yes_or_no, visits),
    "random walks": series,
    "random walks, short": partial(series, rows=80),
    "random walks, shuffled dates": partial(series, dated=True),
    "random walks plus noise": partial(series, rows=300, white=2.0),
    "random walks, smooth": smooth_series,
    "random walks, rounded": counted_series,
    "drifting": drifting,
    "drifting, dated": partial(drifting, dated=True),
    "drifting, all rising": partial(drifting, mean=3.0),
    "trends and seasons": trends,
    "AR(1), 0.8": partial(series, decay=0.8),
    "AR(1), 0.4": partial(series, decay=0.4),
    "AR(1), yes/no": partial(yes_or_no, partial(series, rows=500, decay=0.8)),
    "panel": panel,
    "panel, unit kept": lambda rng, slope: replace(panel(rng, slope, 100, 10), options=FIXED_EFFECTS),
    "panel, common shocks": partial(panel, common=0.7),
    "bad join": bad_join,
    "bad join, uneven": partial(bad_join, uneven=True),
    "far codes": far_codes,
    "informative gaps": informative_gaps,
    "zip codes": zip_codes,
}


# Designs that hold less evidence get a larger slope, so that x has a z of about 7 in a fit told the truth.
SLOPES = {"random walks, short": 0.8, "random walks plus noise": 0.8, "bad join": 0.7, "bad join, uneven": 0.65}
SLOPES |= {"visits, x by unit": 0.55, "schools": 0.55}


def analysed(case: Case, resamples: int | None) -> tuple["rankdex.Analysis", set[str]]:
    """The analysis, and the columns that it calls firm."""
    analysis = rankdex.analyse(case.table, "y", settings={"validation.resamples": resamples}, cores=1, **case.options)
    return analysis, {each["column"] for each in analysis.summary["drivers"] if each["confidence"] == "firm"}


def rates(name: str, runs: range, resamples: int | None) -> np.ndarray:
    """How often an idle column is firm without x, and beside it; x is firm; and its interval covers its effect."""
    outcomes = []
    for run in runs:
        _, by_chance = analysed(DESIGNS[name](np.random.default_rng([run, 0]), 0.0), resamples)
        case = DESIGNS[name](np.random.default_rng([run, 1]), SLOPES.get(name, SLOPE))
        analysis, firm = analysed(case, resamples)
        effect = analysis.effect("x", 0, 1)
        false = [any(column.startswith("idle") for column in columns) for columns in (by_chance, firm)]
        outcomes.append(
            [false[0] or "x" in by_chance, false[1], "x" in firm, effect.lower <= case.effect <= effect.upper]
        )
    return np.mean(outcomes, axis=0)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.dependence", description=__doc__)
    parser.add_argument("names", nargs="*", help="the designs whose names start so; all by default")
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--resamples", type=int)
    given = parser.parse_args()
    print("| design | idle firm, no signal | idle firm, beside x | x firm | interval covers |\n|---|--:|--:|--:|--:|")
    with threadpool_limits(1):
        for name in DESIGNS:
            if name.startswith(tuple(given.names) or ""):
                shares = rates(name, range(given.runs), given.resamples)
                print("|", name, "|", " | ".join(f"{share:.0%}" for share in shares), "|", flush=True)


if __name__ == "__main__":
    main()
