"""Progress by stage, read from the logs and outputs that the jobs leave."""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from rankdex.cli.terminal import say
from rankdex.pipeline.step import Step

_COMPILING = "Compiling the numerical kernels. This happens once after an install."


class StageProgress:
    """Bars on a terminal; elsewhere a line when a stage ends, and at each tenth of a stage with many jobs."""

    def __init__(self, root: Path, steps: list[Step]) -> None:
        self._root = root
        self._open = {step.key: step for step in steps}
        self._totals = Counter(step.stage for step in steps)
        self._done: Counter[str] = Counter()
        self._told_compiling = False
        self._bars = Progress(
            SpinnerColumn(finished_text="✓"),
            TextColumn("{task.description}"),
            BarColumn(),
            MofNCompleteColumn(),
            TimeElapsedColumn(),
            transient=True,
            disable=not sys.stdout.isatty(),
        )
        self._tasks = {name: self._bars.add_task(name, total=n, start=False) for name, n in self._totals.items()}

    @contextmanager
    def shown(self) -> Iterator[None]:
        if self._bars.disable:
            yield
        else:
            with self._bars:
                yield

    def update(self) -> None:
        for step in list(self._open.values()):
            if any(source.key in self._open for source in step.upstream):
                continue
            log = self._root / step.log
            if (self._root / step.output).exists():
                self._finish(step)
            elif log.exists():
                self._bars.start_task(self._tasks[step.stage])
                self._notice_compiling(log)

    def _finish(self, step: Step) -> None:
        del self._open[step.key]
        self._done[step.stage] += 1
        done, total = self._done[step.stage], self._totals[step.stage]
        self._bars.start_task(self._tasks[step.stage])
        self._bars.advance(self._tasks[step.stage])
        if self._bars.disable and (done == total or (total >= 10 and 10 * done // total > 10 * (done - 1) // total)):
            say(f"[{self._done.total()}/{self._totals.total()}] {step.stage}" + f" {done}/{total}" * (total > 1))

    def _notice_compiling(self, log: Path) -> None:
        try:
            if not self._told_compiling and b"compiling numerical kernels" in log.read_bytes():
                self._told_compiling = True
                say(_COMPILING)
        except FileNotFoundError:
            pass  # Snakemake removes a log when it tries the job again
