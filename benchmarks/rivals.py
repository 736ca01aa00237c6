"""Each rival at the paper's size, and at ten and a hundred times its rows, on a sparse and a dense index."""

from collections.abc import Iterator
from functools import partial

from benchmarks.harness import Row, measure, sparse_linear
from rankdex.core.problem import Problem
from rankdex.core.rivals.mave import mave
from rankdex.core.rivals.naik_tsai import naik_tsai
from rankdex.core.rivals.separated_cv import separated_cv
from rankdex.core.rivals.sir import sir
from rankdex.core.rivals.sparse_mave import sparse_mave

TABLES = [(100, 60, 5), (1_000, 60, 5), (1_000, 60, 60), (10_000, 60, 5)]  # rows, columns, true columns


def rows(quick: bool) -> Iterator[Row]:
    for rival in (sir, mave, sparse_mave, separated_cv, naik_tsai):
        for n, p, active in TABLES[:1] if quick else TABLES:
            timing = measure(partial(rival, Problem.of(*sparse_linear(n, p, active))), seconds=0.3)
            yield Row(rival.__name__, f"{n:,} × {p}" + (", dense" if active == p else ""), timing)
