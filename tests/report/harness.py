"""An analysis's real stages, run in this process, and a table for each kind of answer."""

import json
import runpy
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from rankdex.config import Options
from rankdex.pipeline.analysis import plan_analysis
from rankdex.pipeline.step import Step
from rankdex.store.files import sha256

HOSTILE = ["<script>alert(1)</script>", "=1+1", "$\\frac{a$ {{ 7*7 }}", "سعر المنزل", "価格" * 40, "w" * 400]


@dataclass
class Analysis:
    folder: Path

    @property
    def summary(self):
        return json.loads((self.folder / "summary.json").read_text())

    @property
    def html(self):
        return (self.folder / "report.html").read_text(encoding="utf-8")

    def effects(self):
        return {term["term"]: term["effect"] for driver in self.summary["drivers"] for term in driver["terms"]}


def analyse(file, scratch, **settings):
    options = Options(**{"response": "y", "validation": {"resamples": 20}} | settings)
    done = {}

    def run(step):
        if not isinstance(step, Step):
            return file if isinstance(step, Path) else [run(each) for each in step]
        if step not in done:
            inputs = {"parts": []} if step.stage in ("criteria", "validate") else {}
            inputs |= {name: run(source) for name, source in step.inputs.items()}
            done[step] = scratch / (step.title + step.suffix)
            if not step.suffix:
                done[step].mkdir(exist_ok=True)
            runpy.run_path(step.script)["main"](**inputs, **step.settings, output=done[step])
        return done[step]

    return Analysis(run(plan_analysis("t", sha256(file), file, options)))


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
    return x.assign(y=2 * x.a + noise, times=rng.integers(1, 4, 80)), {"columns": {"weights": "times"}}


def dated():
    x, noise, _ = _normal()
    return x.assign(y=pd.Timestamp("2021-06-01") + pd.to_timedelta((90 * x.a + 30 * noise).round(), "D")), {}


def curved():
    x, noise, _ = _normal(400)
    return x.assign(y=(x.a + x.b) ** 2 + 0.3 * noise), {}


def spread():
    x, noise, _ = _normal(1000)
    return x.assign(y=np.exp(x.a) * noise), {}


def skewed():
    x, noise, _ = _normal(5000, 2)
    return x.assign(y=1e6 * np.exp(1.5 * x.a + 0.5 * noise)), {"validation": {"resamples": 0}}


def empty():
    x, noise, _ = _normal()
    return x.assign(y=noise), {}


def wide():
    x, noise, _ = _normal(60, 1500)
    return x.assign(y=x.a - x.b + 0.3 * noise), {"rivals": ["sir"], "subsets": {"max_candidates": 8}}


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
    x, noise, rng = _normal(2500, 50)
    level = rng.integers(0, 40, 2500)
    x = x.assign(town=[f"town {each}" for each in level], y=x.sum(axis=1) + level / 3 + noise)
    settings = {"validation": {"resamples": 0}, "subsets": {"max_candidates": 8}}
    return x.join(pd.DataFrame({f"copy of {name}": 2 * x[name] for name in x.columns[:50]})), settings


KINDS = {
    table.__name__: table
    for table in (
        *(linear, binary, ordered, censored, weighted, dated, curved, spread),
        *(skewed, empty, wide, weak, forced, exact, hostile, crowded),
    )
}
