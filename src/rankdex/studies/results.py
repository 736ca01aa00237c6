"""A study's tally as its page reads it, and the parts that every such page has."""

import re
from typing import NamedTuple

from pydantic import JsonValue

from rankdex.studies.metrics import Metric
from rankdex.studies.page import Block, Cell, Heading, TableBlock
from rankdex.studies.tally import Scores
from rankdex.studies.winner import winner


class Setting(NamedTuple):
    design: str
    model: str
    p: int

    def __str__(self) -> str:
        return f"{self.model}, p\u00a0=\u00a0{self.p}"


class StudyResults:
    def __init__(self, scores: Scores, seed: int, options: dict[str, dict[str, JsonValue]]) -> None:
        rows = scores.metrics
        self.metrics = {(Setting(row.design, row.model, row.p), row.method, row.metric): row for row in rows}
        self.settings = {Setting(each.design, each.model, each.p): each for each in scores.settings}
        self.methods = list(dict.fromkeys(row.method for row in rows))
        self.designs = list(dict.fromkeys(row.design for row in rows))
        self.replications = rows[0].replications
        self.failures, self.seed, self.options = scores.failures, seed, options

    def get(self, setting: Setting, method: str, metric: str) -> Metric | None:
        return self.metrics.get((setting, method, metric))

    def count(self, method: str, metric: str) -> int:
        """In how many fits of a method a yes/no metric was yes."""
        return sum(round(self.metrics[each, method, metric].mean * self.replications) for each in self.settings)


def short(text: str) -> str:
    """Numbers below 1 without their leading zero, for dense tables."""
    return re.sub(r"(?<![\d.])0\.(?=\d)", ".", text)


def best_method(results: StudyResults) -> list[tuple[str, str]]:
    """The finding on which method has the least error, over the settings that have an index."""
    settings = [each for each in results.settings if results.get(each, results.methods[0], "error")]
    errors = {method: [results.metrics[each, method, "error"] for each in settings] for method in results.methods}
    if not settings or len(errors) < 2:
        return []
    means = {method: [each.mean for each in found] for method, found in errors.items()}
    uncertainty = {method: [each.error for each in found] for method, found in errors.items()}
    return [winner("error (1 − correlation with the true index)", means, uncertainty)]


def failure_blocks(results: StudyResults) -> list[Block]:
    fits = len(results.settings) * results.replications
    rows = [
        [method, ", ".join(f"{key} = {value}" for key, value in results.options[method].items()), f"{fits:,}"]
        + [f"{results.count(method, metric):,}" for metric in ("failed", "unconverged", "empty")]
        for method in results.methods
    ]
    caption = (
        "A failed fit stays in every mean, as an empty selection: correlation 0 and no column found. A fit that had "
        "not converged at its iteration limit is scored as it stood."
    )
    header = ["method", "options", "fits", "failed", "not converged", "empty or failed"]
    blocks: list[Block] = [Heading("Failed fits"), TableBlock(caption, header, rows, labels=2)]
    blocks += [f"{f.method} on {f.model} ({f.count:,} failed): {f.cause}" for f in results.failures[:30]]
    return blocks


def verdict(gap: float, error: float) -> str:
    """Whether a requirement holds, given by how much it is missed and the Monte Carlo error of that."""
    return "met" if gap <= 0 else "missed" if gap > 2 * error else "missed, within Monte Carlo error"


def judged(text: str, note: str, missed: bool) -> Cell:
    return Cell(short(text), short(note), "bad" if missed else "")
