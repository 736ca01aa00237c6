"""Under plain `snakemake`: from the config to the plan of whichever analysis, study or cached file is asked for."""

import sys
import time
from pathlib import Path
from typing import Any

from rankdex.config import STUDIES, Config
from rankdex.core.errors import InputError, suggestion
from rankdex.pipeline.failures import raise_refusal
from rankdex.pipeline.jobs import JOBS_FILE
from rankdex.pipeline.plan import explain
from rankdex.pipeline.publishing import is_published
from rankdex.pipeline.run import Run, Target, not_older
from rankdex.pipeline.step import Step, in_order
from rankdex.settings import flatten
from rankdex.store.files import write_text
from rankdex.store.workspace import Workspace
from rankdex.studies.catalog import plan_study, study_settings


class Planner:
    """`changes` are the settings of a study that Snakemake's --config gives."""

    def __init__(self, config: Config, changes: dict[str, Any], dry: bool, cores: int, named: Path) -> None:
        self._config, self._changes = config, flatten(changes)
        self._planned: dict[str, Target] = {}
        self.run = Run(Workspace(Path()), dry, cores, thorough=True, named=named)

    def ask_for(self, study: str | None) -> list[str]:
        """Plan a study, or else every analysis, to be published and recorded even if nothing has changed."""
        if not study and not self._config.analyses:
            raise InputError("There is no analysis in the config. Each has a `table` and a `response`.")
        names = [f"study-{study}"] if study else list(self._config.analyses)
        for name in names:
            self._publish_again(self.plan(name))
        return names

    def plan(self, name: str) -> Target:
        if name not in self._planned:
            target = self._planned[name] = self._add(name)
            if self.run.dry:
                for line in explain(target.publication.stages, done=False):
                    print(f"{name}: {line}", file=sys.stderr)
            else:
                write_text(target.publication.file, target.publication.model_dump_json(), durable=False)
                self.run.jobs.save(JOBS_FILE)
            if not target.pending and not is_published(self.run.workspace, target.publication, target.last.output):
                self._publish_again(target)
        return self._planned[name]

    def find(self, key: str) -> None:
        """Plan whatever leads to the cached file with this key."""
        for name in self._config.analyses if not self._changes else ():
            if key not in self.run.jobs.by_key:
                self.plan(name)
        for study in STUDIES:
            if key not in self.run.jobs.by_key and any(step.key == key for step in in_order(self._study(study))):
                self.plan(f"study-{study}")

    def raise_refusal(self) -> None:
        raise_refusal(self.run.workspace, self.run.pending)

    def _add(self, name: str) -> Target:
        if name.startswith("study-") and name.removeprefix("study-") in STUDIES:
            return self.run.add_study(name.removeprefix("study-"), self._study(name.removeprefix("study-")))
        if name not in self._config.analyses:
            raise InputError(f"The config has no analysis {name!r}.{suggestion(name, self._config.analyses)}")
        for key in self._changes:
            raise InputError(f"--config changes only a study's settings. Put {key!r} in the config file.")
        return self.run.add_configured(name, self._config.analyses[name])

    def _study(self, study: str) -> Step:
        return plan_study(study, study_settings(self._config, study, self._changes), self.run.workspace.root)

    def _publish_again(self, target: Target) -> None:
        """Snakemake runs the `publish` rule if the cached report is newer than the published one."""
        shown = self.run.workspace.reports / target.publication.name / "report.html"
        if not self.run.dry and shown.exists():
            not_older(target.last.output, max(time.time_ns(), shown.stat().st_mtime_ns + 1_000_000))
