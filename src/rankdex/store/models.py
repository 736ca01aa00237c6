"""`model.json`: all that prediction needs, as plain JSON."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from rankdex.core.errors import InputError
from rankdex.core.vector_index.model import IndexModel
from rankdex.store.formats import document_text, read_document
from rankdex.tables.encoding import Encoding

FORMAT = 1


@dataclass(frozen=True)
class SavedModel:
    run: dict[str, Any]  # the provenance of the run that fitted it
    response: dict[str, Any]  # name, kind, and the labels of a response in words
    encoding: Encoding
    index: IndexModel

    @property
    def selected(self) -> list[str]:
        return [self.encoding.group_names[group] for group in sorted(set(self.encoding.groups[self.index.selected]))]

    def write(self, path: Path) -> None:
        parts = {"encoding": self.encoding.to_dict(), "index": self.index.to_dict()}
        path.write_text(document_text({"format": FORMAT, "run": self.run, "response": self.response, **parts}))

    @classmethod
    def load(cls, path: Path) -> Self:
        stored = read_document(path, "model", FORMAT)
        try:
            encoding, index = Encoding.from_dict(stored["encoding"]), IndexModel.from_dict(stored["index"])
            return cls(stored["run"], stored["response"], encoding, index)
        except (KeyError, TypeError):
            raise InputError(f"{path} is not a rankdex model, or is damaged. Use a report's model.json.") from None
