"""The studies by name. Every run loads this, so it imports no numerical library."""

from pathlib import Path

from pydantic import Field

from rankdex.config import STUDIES, read_config
from rankdex.core.errors import InputError
from rankdex.pipeline.step import Step
from rankdex.settings import Settings, assign, validate
from rankdex.studies.plan import plan_simulation
from rankdex.studies.settings import Paper, Simulation, Stress
from rankdex.studies.subsets.plan import Subsets, plan_subsets


class Studies(Settings):
    paper: Paper = Field(default_factory=Paper)
    subsets: Subsets = Field(default_factory=Subsets)
    stress: Stress = Field(default_factory=Stress)


def study_settings(path: Path, study: str, assignments: list[str]) -> Settings:
    """A study's settings from a config, if there is one, with `key=value` assignments on top."""
    if study not in STUDIES:
        raise InputError(f"There is no study {study!r}. The studies are: {', '.join(STUDIES)}.")
    written = getattr(validate(Studies, read_config(path).get("studies") or {}), study)
    return validate(type(written), assign(type(written), written.model_dump(mode="json"), assignments))


def plan_study(name: str, settings: Settings, workspace: Path) -> Step:
    """The study's last step, whose output is the folder of its report."""
    if isinstance(settings, Subsets):
        return plan_subsets(settings)
    assert isinstance(settings, Simulation)
    return plan_simulation(name, settings, workspace)
