"""Progress by stage, read from the logs and outputs that the jobs leave."""

import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from rankdex.cli.terminal import say
from rankdex.pipeline.stage import PROGRESS
from rankdex.pipeline.step import Step

_COMPILING = "Compiling the numerical kernels. This happens once after an install."
_SECONDS_BETWEEN_LINES = 15


class StageProgress:
    """Bars on a terminal; elsewhere a line on stderr now and then, so that a short run prints only its answer."""

    def __init__(self, root: Path, steps: list[Step], on_compiling: Callable[[], object]) -> None:
        self._on_compiling = on_compiling
        self._root = root
        self._open = {step.key: step for step in steps}
        self._totals = Counter(step.stage for step in steps)
        self._done: Counter[str] = Counter()
        self._told_compiling = False
        self._last_line = time.monotonic()
        self._bars = Progress(
            SpinnerColumn(finished_text="✓"),
            TextColumn("{task.description}"),
            BarColumn(),
            MofNCompleteColumn(),
            TimeElapsedColumn(),
            TextColumn("{task.fields[within]}", markup=False),
            transient=True,
            disable=not sys.stdout.isatty(),
        )
        self._tasks = {
            name: self._bars.add_task(name, total=n, start=False, within="") for name, n in self._totals.items()
        }

    @contextmanager
    def shown(self) -> Iterator[None]:
        if self._bars.disable:
            yield
        else:
            with self._bars:
                yield

    def update(self) -> None:
        running: dict[str, str] = {}  # how far each stage has come within a job, if it says
        for step in list(self._open.values()):
            if any(source.key in self._open for source in step.upstream):
                continue
            if (self._root / step.output).exists():
                self._finish(step)
            if (log := self._read(step)) is None:
                continue
            if not self._told_compiling and "compiling numerical kernels" in log:
                self._told_compiling = True
                say(_COMPILING)
                self._on_compiling()
            if step.key in self._open:
                running[step.stage] = log.rpartition(PROGRESS)[2].partition("\n")[0] if PROGRESS in log else ""
                self._bars.start_task(self._tasks[step.stage])
                self._bars.update(self._tasks[step.stage], within=running[step.stage])
        if self._bars.disable and running and time.monotonic() - self._last_line > _SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            stages = ", ".join(f"{stage} ({within})" if within else stage for stage, within in running.items())
            say(f"[{self._done.total()}/{self._totals.total()}] {stages}", sys.stderr)

    def _finish(self, step: Step) -> None:
        del self._open[step.key]
        self._done[step.stage] += 1
        self._bars.start_task(self._tasks[step.stage])
        self._bars.update(self._tasks[step.stage], advance=1, within="")

    def _read(self, step: Step) -> str | None:
        try:
            return (self._root / step.log).read_text(errors="replace")
        except FileNotFoundError:
            return None  # the job has not started, or Snakemake is about to try it again
