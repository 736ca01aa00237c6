"""The base of typed documents that hold no arrays, so that the command line reads them without NumPy."""

from pydantic import BaseModel, ConfigDict


class Document(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)
