"""The settings of the model (`model.*`)."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class ModelOptions:
    terms: Literal["pairs", "curves", "lines"] = "pairs"  # the richest kind of term that the index may hold
    link: Literal["auto", "rising"] = "auto"
    max_columns: int | None = None
