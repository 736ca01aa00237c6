"""The studies by name. Every run loads this, so it imports no numerical library."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import Field

from rankdex.config import STUDIES, Config
from rankdex.core.errors import InputError
from rankdex.pipeline.step import Step
from rankdex.settings import Settings, changed, validate
from rankdex.studies.plan import plan_simulation
from rankdex.studies.settings import Paper, Simulation, Stress
from rankdex.studies.subsets.plan import SubsetsStudy, plan_subsets


class Studies(Settings):
    paper: Paper = Field(default_factory=Paper)
    subsets: SubsetsStudy = Field(default_factory=SubsetsStudy)
    stress: Stress = Field(default_factory=Stress)


def study_settings(config: Config, study: str, changes: Mapping[str, Any]) -> Settings:
    """A study's settings from a config, with `changes` under dotted keys on top."""
    if study not in STUDIES:
        raise InputError(f"There is no study {study!r}. The studies are: {', '.join(STUDIES)}.")
    written = getattr(validate(Studies, config.studies), study)
    return validate(type(written), changed(type(written), written.model_dump(mode="json"), changes))


def plan_study(name: str, settings: Settings, workspace: Path) -> Step:
    """The study's last step, whose output is the folder of its report."""
    if isinstance(settings, SubsetsStudy):
        return plan_subsets(settings)
    assert isinstance(settings, Simulation)
    return plan_simulation(name, settings, workspace)
