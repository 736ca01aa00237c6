"""A table for each kind of answer, with the settings to analyse it by."""

import numpy as np
import pandas as pd

import rankdex
from rankdex.report.summary import Summary
from rankdex.settings import flatten

HOSTILE = ["<script>alert(1)</script>", "=1+1", "$\\frac{a$ {{ 7*7 }}", "سعر المنزل", "価格" * 40, "w" * 400]


UNCHECKED = {"validation": {"resamples": 0}}


def analyse(table, settings):
    settings = {"response": "y", "validation.resamples": 10, "subsets.max_candidates": 8} | flatten(settings)
    return rankdex.analyse(table, settings.pop("response"), settings=settings, cores=1)


def typed(analysis):
    return Summary.model_validate(analysis.summary)


def effects_of(analysis, column):
    return typed(analysis).driver(column).effects


def _normal(rows=300, columns=5, seed=0):
    rng = np.random.default_rng(seed)
    names = list("abcde"[:columns]) + [f"x{column}" for column in range(5, columns)]
    return pd.DataFrame(rng.normal(size=(rows, columns)), columns=names), rng.normal(size=rows), rng


def linear():
    """y rises by 0.2 for each unit of a, by 0.01 a day, and by 3 for a flag; it falls by 4 for each unit of b."""
    x, noise, rng = _normal(600)
    shop, days = rng.choice(["north", "south", "east"], 600, p=[0.5, 0.3, 0.2]), rng.integers(0, 1100, 600)
    x = x.assign(a=500 + 50 * x.a, shop=shop, flag=rng.integers(0, 2, 600), constant=0.1)
    y = 0.2 * x.a - 4 * x.b + 0.01 * days + 3 * x.flag + x.shop.map({"north": 0, "south": 6, "east": -5}) + noise
    return x.assign(opened=pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D"), y=y), {}


def binary():
    x, noise, _ = _normal(500)
    return x.assign(y=np.where(x.a - 0.6 * x.b + noise > 0.3, "yes", "no")), {}


def ordered():
    x, noise, _ = _normal()
    words = ["poor $x_", "fair <b>", "良い", "excellent beyond all expectation"]
    return x.assign(y=np.array(words)[np.digitize(x.a + 0.5 * noise, [-1, 0, 1])]), {"columns": {"order": words}}


def censored():
    x, noise, rng = _normal()
    time, leaves = 100 * np.exp(0.5 * (x.a - x.b + noise)), rng.uniform(20, 200, 300)
    return x.assign(y=np.minimum(time, leaves), alive=1 * (time > leaves)), {"columns": {"censored": "alive"}}


def weighted():
    x, noise, rng = _normal(80)
    return x.assign(y=2 * x.a + noise, times=rng.integers(1, 4, 80)), {"columns": {"counts": "times"}} | UNCHECKED


def dated():
    x, noise, _ = _normal()
    return x.assign(y=pd.Timestamp("2021-06-01") + pd.to_timedelta((90 * x.a + 30 * noise).round(), "D")), {}


def curved():
    """y rises with a until 30 and stays there, and has its trough in b at 0."""
    x, noise, rng = _normal(400)
    x = x.assign(a=rng.uniform(0, 100, 400))
    return x.assign(y=np.minimum(x.a, 30) / 3 + 2 * x.b**2 + 0.5 * noise), {}


def paired():
    x, noise, rng = _normal(400, 3)
    x = x.assign(team=rng.choice(["red", "blue"], 400))
    return x.assign(y=x.a * np.where(x.team == "red", 3, 1) + x.b + 0.5 * noise), {}


def gapped():
    """The lab's value is noise, but its absence adds 4; so does the code 99999 for an age."""
    x, noise, rng = _normal(400, 2)
    absent, coded, age = rng.random(400) < 0.3, rng.random(400) < 0.1, rng.uniform(20, 70, 400).round()
    x = x.assign(lab=np.where(absent, np.nan, rng.normal(size=400)), age=np.where(coded, 99999, age))
    return x.assign(y=4 * absent + np.where(coded, 4, (age - 45) / 10) + 0.5 * noise), {}


def seasonal():
    x, noise, rng = _normal(900, 1)
    when = pd.Series(pd.Timestamp("2019-01-01") + pd.to_timedelta(rng.integers(0, 24 * 1461, 900), "h"))
    cycles = 3 * (when.dt.month == 7) - 2 * (when.dt.month == 1) + 3 * (when.dt.day_of_week == 5)
    return x.assign(when=when, y=cycles + 2 * np.cos((when.dt.hour - 15) / 24 * 2 * np.pi) + 0.3 * noise), UNCHECKED


def counts():
    x, _, rng = _normal(300, 2)
    years = rng.uniform(1, 20, 300)
    return x.assign(years=years, y=rng.poisson(years * np.exp(0.4 * x.a))), {"columns": {"exposure": "years"}}


def panel():
    x, noise, rng = _normal(4500, 1)
    firm = np.arange(4500) // 3
    x = x.assign(firm=[f"firm {each}" for each in firm], treated=1 * (rng.random(4500) < 0.5))
    y = x.a + 0.5 * x.treated + rng.normal(size=1500)[firm] + 0.5 * noise
    return x.assign(y=y), {"keep": ["firm", "treated"], "columns": {"fold_group": "firm"}} | UNCHECKED


def private():
    """The model needs none of its text."""
    x, noise, rng = _normal(300, 2)
    mail = [f"secret{row}@example.org" if row % 10 == 0 else None for row in range(300)]
    x = x.assign(mail=mail, ward=rng.choice(["secret ward", "secret wing", "secret hall"], 300))
    shop = rng.choice(["north", "south"], 300).astype(object)
    shop[:2] = "secret stall", "secret kiosk"
    return x.assign(shop=shop, y=x.a + 2 * (shop == "south") + 0.5 * noise), {"rivals": ["sir"]}


def spread():
    x, noise, _ = _normal(1000)
    return x.assign(y=np.exp(x.a) * noise), {}


def skewed():
    x, noise, _ = _normal(5000, 2)
    return x.assign(y=1e6 * np.exp(1.5 * x.a + 0.5 * noise)), UNCHECKED


def empty():
    x, noise, _ = _normal()
    return x.assign(y=noise), {}


def wide():
    x, noise, _ = _normal(60, 300)
    return x.assign(y=x.a - x.b + 0.3 * noise), {"rivals": ["sir"]} | UNCHECKED


def weak():
    x, noise, _ = _normal()
    return x.assign(y=x.a + 2 * noise), {"l1": {"c": 1.6}, "rivals": ["sir", "mave", "naik_tsai"]}


def forced():
    x, noise, _ = _normal()
    return x.assign(y=noise), {"keep": ["c"], "l1": {"c": 1.6}}


def exact():
    x, _, _ = _normal(30, 2)
    return x.assign(y=3 * x.a), {}


def hostile():
    x, noise, rng = _normal()
    level = rng.integers(0, 6, 300)
    x = x.assign(f=np.array(HOSTILE)[level], y=x.sum(axis=1) + level + 0.3 * noise)
    return x.set_axis([*HOSTILE, "</title><img src=x>"], axis=1), {"response": "</title><img src=x>"}


def crowded():
    x, noise, rng = _normal(1200, 50)
    level = rng.integers(0, 40, 1200)
    x = x.assign(town=[f"town {each}" for each in level], y=x.sum(axis=1) + level / 3 + noise)
    return x.join(pd.DataFrame({f"copy of {name}": 2 * x[name] for name in x.columns[:50]})), UNCHECKED


KINDS = {
    table.__name__: table
    for table in (
        *(linear, binary, ordered, censored, weighted, dated, curved, spread),
        *(paired, gapped, seasonal, counts, panel, private),
        *(skewed, empty, wide, weak, forced, exact, hostile, crowded),
    )
}
