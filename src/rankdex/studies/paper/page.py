"""The order of the `paper` study's page."""

from collections.abc import Iterable

from rankdex.studies.claims.measurements import Measurements
from rankdex.studies.page import Block, Heading, Points, TableBlock
from rankdex.studies.paper.claims import claim_blocks, measured_claims
from rankdex.studies.paper.findings import findings
from rankdex.studies.paper.published import DESIGN, EQUATIONS
from rankdex.studies.paper.tables import stem_plots, tables
from rankdex.studies.results import StudyResults, best_method, failure_blocks

TITLE = "The paper study: Zhu and Zhu (2010), run again"


def paper_page(results: StudyResults, batches: Iterable[Measurements]) -> list[Block]:
    claims = measured_claims(batches)
    verdicts = " ".join(f"{claim.verdict}." for claim in claims)
    blocks: list[Block] = [
        "The simulations of “Stable direction recovery in single-index models with a diverging number of predictors” "
        f"(Science China Mathematics 53, doi 10.1007/s11425-010-0028-4), with {results.replications:,} replications of "
        f"each setting from seed {results.seed}. The paper used 1,000. Made by: rankdex study paper --set "
        f"replications={results.replications}",
        Points(best_method(results)),
        Heading("What reproduces"),
        Points([*findings(results), *([("The other claims.", verdicts)] if claims else [])]),
        Heading("Models"),
        _models(results),
        *stem_plots(results),
    ]
    for design in results.designs:
        blocks.append(Heading(f"Tables: {design} design"))
        blocks.append(
            "A cell is the mean ± its Monte Carlo error. Below it are the sd over replications, and the published mean "
            "(and sd). Rates count exact zeros; those marked cut-off also drop weights under 0.1 in the solution for "
            "unit-length columns."
            + (" ✗ marks a cell that misses a tolerance or target stated above." if design == DESIGN else "")
        )
        blocks += tables(results, design)
    return [*blocks, *claim_blocks(claims), *failure_blocks(results)]


def _models(results: StudyResults) -> TableBlock:
    about = {setting.model: each for setting, each in results.settings.items()}
    widths = {model: sorted({each.p for each in results.settings if each.model == model}) for model in about}
    rows = [
        [model, each.formula, str(EQUATIONS.get(model, "")), str(each.n), ", ".join(map(str, widths[model]))]
        for model, each in about.items()
    ]
    caption = (
        "The index is u = βᵀx. In the paper's models β has five entries of ±1 at random places, and ε has sd 0.05. "
        "rank_ols is the paper's βn0, and rank_l1 its βn."
    )
    return TableBlock(caption, ["model", "y", "equation", "n", "p"], rows, labels=2)
