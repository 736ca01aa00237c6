"""Everything that the stages found out about one table."""

from dataclasses import dataclass
from functools import cached_property

from rankdex.analysis.requests import Requests, read_requests
from rankdex.config import Options
from rankdex.core.effects.effects import Effects
from rankdex.core.fits import Failure, Fit
from rankdex.core.index.model import IndexModel
from rankdex.core.rank_l1 import RankL1Fit
from rankdex.core.rank_ols import RankOlsFit
from rankdex.core.subsets.select import CriterionResult
from rankdex.core.validation.results import Validation
from rankdex.provenance import Provenance
from rankdex.store.models import SavedModel
from rankdex.tables.design import Design


@dataclass(frozen=True)
class Results:
    design: Design
    model: IndexModel
    validation: Validation
    rank_ols: RankOlsFit | Failure
    rank_l1: RankL1Fit
    rivals: dict[str, Fit | Failure]
    criteria: dict[str, CriterionResult]
    run: Provenance
    from_file: bool = True  # or from a DataFrame, whose rows have no lines

    @cached_property
    def options(self) -> Options:
        return Options.model_validate(self.run.settings)

    @cached_property
    def requests(self) -> Requests:
        return read_requests(self.design, self.options.effects)

    @cached_property
    def effects(self) -> Effects:
        kind = self.design.schema.response.kind
        return Effects(
            self.design.problem,
            self.model,
            self.validation,
            self.requests.horizon,
            ordered=kind == "ordered",
            ratios=kind != "date",
        )

    @cached_property
    def saved_model(self) -> SavedModel:
        return SavedModel.of(self.design, self.model, self.run, self.effects.measure.horizon)

    @property
    def methods(self) -> dict[str, Fit | Failure]:
        """The cross-checks that give a direction."""
        return {"rank_ols": self.rank_ols, "rank_l1": self.rank_l1, **self.rivals}

    @property
    def order(self) -> list[int]:
        """The selected columns, in the one order that every file keeps."""
        return [step.column for step in self.validation.ladder]

    @cached_property
    def column_names(self) -> list[str]:
        return self.design.schema.column_names

    @cached_property
    def term_names(self) -> list[str]:
        """One for each of the model's weights. The files are shared, so an unused factor's levels go by number."""
        return self.design.schema.shared_names(self.model.selected)

    @cached_property
    def linear_names(self) -> list[str]:
        """The same for the cross-checks' weights."""
        return self.design.linear_names(self.model.selected)
