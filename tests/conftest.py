import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# Test processes run side by side, and the matrices are small.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=25, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def public_table():
    """The path of a public table with published answers. Their licences keep them out of the repository."""
    folder = Path(os.environ.get("RANKDEX_PUBLIC_TABLES", ROOT.parent / "shared" / "data"))

    def find(name):
        if not (folder / name).exists():
            pytest.skip(f"{name} is not there; set RANKDEX_PUBLIC_TABLES to a folder that holds it")
        return folder / name

    return find
