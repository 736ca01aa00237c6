"""Everything that the stages found out about one table."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rankdex.core.problem import Floats, Ints
from rankdex.core.vector_index.model import IndexModel
from rankdex.tables.encoding import Encoding
from rankdex.tables.interim import Design

SAMPLE_ROWS = 2000

Stored = dict[str, Any]  # a stage's result, as it comes back from JSON


@dataclass(frozen=True)
class Sample:
    """Rows in the order of their index. Of a long table, a sample that is spread evenly along it."""

    rows: Ints
    index: Floats
    y: Floats
    weights: Floats

    @cached_property
    def levels(self) -> tuple[Floats, Floats]:
        """The distinct responses, and the share of the rows at each."""
        values, level = np.unique(self.y, return_inverse=True)
        return values, np.bincount(level, self.weights) / self.weights.sum()


@dataclass(frozen=True)
class Results:
    design: Design
    model: IndexModel
    methods: dict[str, Stored]  # rank_ols, rank_l1 and the rivals: `coef` and `details`, or `failure`
    criteria: dict[str, Stored]
    validation: Stored
    run: dict[str, Any]

    @cached_property
    def encoding(self) -> Encoding:
        return Encoding.from_dict(self.design.info["encoding"])

    @cached_property
    def sample(self) -> Sample:
        problem = self.design.problem
        blocks = np.array_split(problem.x, 1 + len(problem.y) // 50_000)  # or many chosen columns would be copied whole
        index = np.concatenate([self.model.index(block) for block in blocks])
        rows = np.lexsort((problem.y, index))
        weights = np.ones(len(rows)) if problem.weights is None else problem.weights[rows]
        if len(rows) > SAMPLE_ROWS:
            mass = np.cumsum(weights)
            # Even steps would fall in step with any regular pattern in the table; golden-ratio offsets do not.
            places = np.arange(SAMPLE_ROWS) + np.arange(SAMPLE_ROWS) * 0.6180339887 % 1
            rows, weights = rows[np.searchsorted(mass, places * mass[-1] / SAMPLE_ROWS)], np.ones(SAMPLE_ROWS)
        return Sample(rows, index[rows], problem.y[rows], weights)

    @cached_property
    def importance(self) -> dict[int, float]:
        """For each selected group, greatest first: the sd of its part of the standardised index."""
        problem, selected = self.design.problem, self.model.selected
        sizes = {}
        for group in np.unique(problem.groups[selected]).tolist():
            columns = selected[problem.groups[selected] == group]
            weights = self.model.standardized_coef[columns]
            correlations = np.ones((1, 1))
            if len(columns) > 1:
                shares = np.array([np.average(problem.x[:, column], weights=problem.weights) for column in columns])
                odds = np.sqrt(shares / (1 - shares))
                correlations = np.diag(1 + odds**2) - np.outer(odds, odds)  # of indicators that exclude each other
            sizes[group] = float(np.sqrt(weights @ correlations @ weights))
        return dict(sorted(sizes.items(), key=lambda item: -item[1]))

    def column_names(self, columns: Ints | list[int]) -> list[str]:
        """The user's columns behind these matrix columns, each once, in the order given."""
        return self.group_names(list(dict.fromkeys(self.design.problem.groups[columns].tolist())))

    def group_names(self, groups: list[int]) -> list[str]:
        return [self.design.group_names[group] for group in groups]
