"""Under plain `snakemake`: from the config to the plan of whichever analysis, study or cached file is asked for."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rankdex.config import STUDIES, Config
from rankdex.core.errors import InputError, suggestion
from rankdex.pipeline.failures import raise_refusal
from rankdex.pipeline.jobs import JOBS_FILE
from rankdex.pipeline.plan import explain
from rankdex.pipeline.publishing import is_published
from rankdex.pipeline.run import Run, Target
from rankdex.pipeline.step import Step, in_order
from rankdex.settings import flatten
from rankdex.store.files import write_text
from rankdex.store.workspace import Workspace
from rankdex.studies.catalog import plan_study, study_settings


class Planner:
    """`changes` are the settings of a study that Snakemake's --config gives.

    A published report's path holds no key, so Snakemake must be told, with `force`, when it is stale.
    """

    def __init__(
        self, config: Config, changes: dict[str, Any], dry: bool, cores: int, named: Path, force: Callable[[str], None]
    ) -> None:
        self._config, self._changes = config, flatten(changes)
        self._force = force
        self._planned: dict[str, Target] = {}
        self.run = Run(Workspace(Path()), dry, cores, thorough=True, named=named)

    def ask_for(self, study: str | None) -> list[str]:
        """The files that stand for a study, or else for every analysis. Each is published and recorded anew."""
        if not study and not self._config.analyses:
            raise InputError("There is no analysis in the config. Each has a `table` and a `response`.")
        files = []
        for name in [f"study-{study}"] if study else self._config.analyses:
            receipt = self.plan(name).publication.file.with_suffix(".done")
            files.append(str(receipt) if "{" in name else _page(name))
            if not self.run.dry:
                self._force(files[-1])
        return files

    def plan(self, name: str) -> Target:
        if name not in self._planned:
            target = self._planned[name] = self._add(name)
            self.run.jobs.by_key[target.publication.file.stem] = self.run.jobs.by_report[name]
            if self.run.dry:
                for line in explain(target.publication.stages, done=False):
                    print(f"{name}: {line}", file=sys.stderr)
            else:
                write_text(target.publication.file, target.publication.model_dump_json(), durable=False)
                self.run.jobs.save(JOBS_FILE)
            if target.pending or not is_published(self.run.workspace, target.publication, target.last.output):
                self._force(_page(name))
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


def _page(name: str) -> str:
    return f"reports/{name}/report.html"
