"""What reproduces and what does not, worded from the numbers of this run."""

from collections.abc import Iterator
from typing import NamedTuple

from rankdex.studies.metrics import Metric
from rankdex.studies.paper.published import DESIGN, RIVAL_SHORTFALL, TOLERANCES, excess, published
from rankdex.studies.results import Setting, StudyResults

Finding = tuple[str, str]


class Pair(NamedTuple):
    setting: Setting
    found: Metric
    paper: float

    @property
    def gap(self) -> float:
        return self.found.mean - self.paper

    def __str__(self) -> str:
        return f"{self.found.text(3)} against {self.paper:.3f} published, on {self.setting}"


def findings(results: StudyResults) -> Iterator[Finding]:
    for finding in (_rank_methods, _design, _rates, _rivals, _rival_rates, _ranking, _sparse_index):
        yield from finding(results)
    failed = sum(results.count(method, "failed") for method in results.methods)
    fits = len(results.settings) * len(results.methods) * results.replications
    yield f"{failed:,} of {fits:,} fits failed.", "The last section counts them, and those that did not converge."


def _pairs(results: StudyResults, method: str, metric: str = "corr", design: str = DESIGN) -> list[Pair]:
    return [
        Pair(setting, found, figure.mean)
        for setting in results.settings
        if setting.design == design
        and (found := results.get(setting, method, metric))
        and (figure := published(results, setting, method, metric))
    ]


def _furthest(pairs: list[Pair]) -> Pair:
    return max(pairs, key=lambda pair: abs(pair.gap))


def _rank_methods(results: StudyResults) -> Iterator[Finding]:
    for method, tolerance in TOLERANCES.items():
        if pairs := _pairs(results, method):
            missed = [pair for pair in pairs if abs(pair.gap) > tolerance]
            unsure = all(abs(pair.gap) - tolerance < 3 * pair.found.error or pair.found.sd is None for pair in missed)
            state = "reproduce" if not missed else "need more replications" if unsure else "do not reproduce"
            yield (
                f"The correlations of {method} {state}.",
                f"On the {DESIGN} design, {len(pairs) - len(missed)} of {len(pairs)} are within {tolerance} of the "
                f"published value. The furthest is {_furthest(pairs)}.",
            )


def _design(results: StudyResults) -> Iterator[Finding]:
    pairs = _pairs(results, "rank_ols", design="gaussian")
    if pairs and abs((worst := _furthest(pairs)).gap) > TOLERANCES["rank_ols"] + 3 * worst.found.error:
        yield (
            "The design that the paper describes does not give its tables.",
            f"With independent standard normal columns (gaussian), rank_ols has {worst}. The index then has an sd of "
            "2.2, so a sine turns back on itself. Orthonormal columns, as in the ℓ1-magic demos, shrink that sd to "
            "0.22, where a sine is nearly a straight line and the noise matters ten times as much.",
        )


def _rates(results: StudyResults) -> Iterator[Finding]:
    exact, cut, found = (_pairs(results, "rank_l1", metric) for metric in ("fpr", "fpr_cutoff", "tpr_cutoff"))
    if exact and cut and abs((worst := _furthest(exact)).gap) > 0.02:
        same = next(pair for pair in cut if pair.setting == worst.setting)
        yield (
            "The selection rates of rank_l1 do not reproduce with exact zeros.",
            f"Its fpr is {worst}. Dropping weights under a cut-off of 0.1, which the paper does not mention, gives "
            f"{same.found.text(3)}. Both rates are shown.",
        )
    if found and (worst := _furthest(found)).gap > 0.05:
        yield (
            "One published rate is not explained by the cut-off either.",
            f"The tpr of rank_l1 with the cut-off is {worst}. The paper does not say how it counted a column as "
            "selected, and the cut-off was not tuned to fit.",
        )


def _rivals(results: StudyResults) -> Iterator[Finding]:
    pairs = [pair for method in results.methods if method not in TOLERANCES for pair in _pairs(results, method)]
    if pairs:
        better = sum(pair.gap > RIVAL_SHORTFALL for pair in pairs)
        worse = sum(pair.gap < -RIVAL_SHORTFALL for pair in pairs)
        low, high = min(pairs, key=lambda pair: pair.gap), max(pairs, key=lambda pair: pair.gap)
        yield (
            f"The rivals are {'stronger than' if better > worse else 'weaker than' if worse else 'as'} published.",
            f"Of their {len(pairs)} correlations, {better} are more than {RIVAL_SHORTFALL} above the paper's and "
            f"{worse} more than that below. The least favourable is {low.found.method}, {low}; the most is "
            f"{high.found.method}, {high}. They are rankdex's own implementations, and those that select columns are "
            "only after their authors'.",
        )


def _rival_rates(results: StudyResults) -> Iterator[Finding]:
    for method in results.methods:
        pairs = [] if method in TOLERANCES else _pairs(results, method, "fpr")
        if worse := [pair for pair in pairs if pair.gap > 3 * pair.found.error > 0]:
            yield (
                f"{method} keeps more idle columns than published in {len(worse)} of {len(pairs)} settings.",
                f"The furthest fpr is {_furthest(worse)}.",
            )


def _ranking(results: StudyResults) -> Iterator[Finding]:
    ours, theirs = _pairs(results, "rank_l1"), _pairs(results, "sparse_mave")
    if ours and theirs:
        then = sum(a.paper > b.paper for a, b in zip(ours, theirs, strict=True))
        now = sum(a.found.mean > b.found.mean for a, b in zip(ours, theirs, strict=True))
        yield (
            f"The lead of rank_l1 over sparse MAVE {'reproduces' if now >= then else 'does not reproduce'}.",
            f"It has the higher correlation in {then} of {len(ours)} published settings, and in {now} here.",
        )


def _sparse_index(results: StudyResults) -> Iterator[Finding]:
    cells = [
        (found, gap)
        for (setting, method, metric), found in results.metrics.items()
        if method == "sparse_index" and (gap := excess(results, setting, method, metric)) is not None
    ]
    if cells:
        corr = [found.mean for found, _ in cells if found.metric == "corr"]
        yield (
            f"sparse_index, which is not in the paper, meets {sum(gap <= 0 for _, gap in cells)} of its {len(cells)} "
            "targets.",
            f"Its correlation on the {DESIGN} design is {min(corr):.4f} to {max(corr):.4f}. The targets are 0.9975 on "
            "the Tobit models and 0.9983 on the others, above the best published cell of every row, with tpr at least "
            "0.999 and fpr at most 0.003.",
        )
