"""`model.json`: all that prediction needs and no more, as plain JSON."""

from pathlib import Path
from typing import Self

from rankdex.core.arrays import Record
from rankdex.core.errors import InputError
from rankdex.core.index.model import IndexModel
from rankdex.provenance import Provenance
from rankdex.store.formats import document_text, read_document
from rankdex.store.old_models import from_format_1
from rankdex.tables.design import Design
from rankdex.tables.schema import Schema

FORMAT = 2


class SavedModel(Record):
    format: int = FORMAT
    run: Provenance
    variables: Schema  # the selected columns only, without their rare values
    index: IndexModel  # of those columns
    horizon: float | None = None  # of a censored response: the time at which chances are given
    follow_up: float | None = None  # of a censored response: the last time at which an event was seen

    @classmethod
    def of(cls, design: Design, model: IndexModel, run: Provenance, horizon: float | None = None) -> Self:
        y, censored = design.problem.y, design.problem.censored
        follow_up = float(y[~censored].max()) if censored is not None and censored.any() else None
        variables = design.schema.shared(model.selected)
        return cls(run=run, variables=variables, index=model.narrowed(), horizon=horizon, follow_up=follow_up)

    def write(self, path: Path) -> None:
        path.write_text(document_text(self.model_dump(mode="json")))

    @classmethod
    def load(cls, path: Path) -> Self:
        stored = read_document(path, "model", FORMAT)
        try:
            if stored["format"] == 1:
                variables, index = from_format_1(stored)
                return cls(run=stored["run"], variables=variables.shared(index.selected), index=index.narrowed())
            saved = cls.model_validate(stored)
            if saved.index.selected.tolist() != list(range(len(saved.variables.columns))):
                raise ValueError("the index and the columns do not match")
        except (KeyError, TypeError, ValueError, IndexError, AttributeError):
            raise InputError(f"{path} is not a rankdex model, or is damaged. Use a report's model.json.") from None
        return saved
