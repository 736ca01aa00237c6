"""Typed results that pass through JSON with every float exact."""

from typing import Annotated

import numpy as np
from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator

from rankdex.core.problem import Floats, Ints

_AS_LIST = PlainSerializer(lambda array: array.tolist())

FloatArray = Annotated[Floats, PlainValidator(lambda values: np.asarray(values, dtype=np.float64)), _AS_LIST]
IntArray = Annotated[Ints, PlainValidator(lambda values: np.asarray(values, dtype=np.int64)), _AS_LIST]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)
