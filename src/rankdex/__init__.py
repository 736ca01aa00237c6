"""Find the few columns that drive an outcome, from its ranks."""

from importlib import import_module
from typing import Any

__version__ = "0.2.1"

# Loaded on first use: every pipeline stage is a new process, and none of them needs scikit-learn.
_HOMES = {
    "analyse": "analysis.chain",
    "Analysis": "analysis.interface",
    "load": "prediction",
    "SparseIndex": "estimators.sparse_index",
    "RankOLS": "estimators.rank",
    "RankL1": "estimators.rank",
    "l1_path": "estimators.rank",
    "BestSubset": "estimators.best_subset",
    "SIR": "estimators.rivals",
    "MAVE": "estimators.rivals",
    "SparseMAVE": "estimators.rivals",
    "SeparatedCV": "estimators.rivals",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'rankdex' has no attribute {name!r}")
    return getattr(import_module(f"rankdex.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
